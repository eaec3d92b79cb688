// What the plugins and `jevctx hook` say to each other. It mirrors protocol.go.

export interface Session {
	session?: string;
	agent?: string;
	cwd: string;
	/** The transcript's file. Without one, the transcript follows the event on stdin. */
	path?: string;
}

export type Kind =
	| "start"
	| "prompt"
	| "request"
	| "route"
	| "defer"
	| "deferred"
	| "idle"
	| "due"
	| "sweep"
	| "swept"
	| "output"
	| "turn"
	| "compact"
	| "command"
	| "status"
	| "tool";

export interface Event extends Session {
	event: Kind;
	/** A prompt, a command's arguments, a tool's output, or why a rewrite failed. */
	text?: string;
	/** A slash command or a tool. */
	name?: string;
	arguments?: unknown;
	call_id?: string;
	failed?: boolean;
	/** The host's own list of skills, in the host's own form. */
	skills?: string;
	/** The host's files of full output, by call id. */
	outputs?: Record<string, string>;
	/** The id of the toolset in use. */
	surface?: string;
	fell_back_to?: number;
	/** How many results the latest view shortened, and how many of them the plugin found. */
	edits?: { asked: number; applied: number };
	/** The user has just spoken. */
	new_turn?: boolean;
	cache?: "warm" | "cold";
	shares_cache?: boolean;
	/** The id of a row that the host holds, and may not have written yet. */
	row?: string;
	/** The version of the view that a rewrite applied. */
	view?: number;
	host_version?: string;
	access?: Access;
	/** The names of the session's tools. */
	tools?: string[];
	/** The descriptions of the deferred ones, by name. */
	descriptions?: Record<string, string>;
	/** The session is neither resumed nor a fork. */
	new_session?: boolean;
	/** The model that the next request will name. */
	model?: string;
	/** Why the plugin has given up sweeping this session. */
	stopped?: string;
	/** This compaction cannot change a result's text. */
	edits_later?: boolean;
}

/** What keeps a session from using a proxy. */
export type Barrier = "managed" | "subscription" | "cloud" | "signed" | "transport" | "late" | "failed";

/** How a session of Claude Code reaches its model. */
export interface Access {
	barrier?: Barrier;
	failure?: string;
	proxied?: boolean;
	interactive?: boolean;
}

/** Later uses of one call id are keyed ID#1, ID#2 and so on. */
export interface View {
	epoch: number;
	/** Shortened results, by call id. */
	results?: Record<string, string>;
	/** Calls to leave out, with their results. */
	drop_calls?: string[];
	/** The endings of the signatures of thinking to leave out. */
	drop_thinking?: string[];
	/** Assistant texts to replace. An empty replacement leaves the text out. */
	texts?: { from: string; nth: number; to: string }[];
	/** The ids of the rows that a rewrite leaves out. Each holds only thinking. */
	drop_rows?: string[];
}

export interface Tool {
	name: string;
	description: string;
	parameters: { type: "object"; properties: Record<string, Record<string, unknown>>; required?: string[] };
}

/** What jevctx adds to, and takes from, the start of every request. */
export interface Toolset {
	id: string;
	tools: Tool[];
	/** Text to show in place of the skills catalog. */
	catalog?: string;
	hints?: boolean;
}

export interface Answer {
	error?: string;
	surface?: Toolset;
	view?: View;
	/** The host should rewrite its history before the next request. */
	due?: boolean;
	/** No sweep will be due before the next turn. */
	bound?: boolean;
	/** The tools that may be deferred. */
	defer?: string[];
	/** The session needs no proxy. */
	direct?: boolean;
	/** The state of the cache that `due` went by. */
	cache?: "warm" | "cold";
	text?: string;
	failed?: boolean;
	status?: string;
}
