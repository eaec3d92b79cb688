// Runs `jevctx hook` for Pi and OpenCode, and falls back on its last answer. Nothing here throws.
/** @import { Answer, Event, Session, Toolset, View } from "./protocol.js" */
import { spawn } from "node:child_process";
import { mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { answerOf, failureRecord, folderFor, patience } from "./common.js";
import { Editor } from "./editor.js";
import { command } from "./installed.js";

const folder = folderFor(process.env.JEVCTX_STORE);

/** A hook that is late may go on for this many milliseconds, since the first import of a long session is slow only once. */
const overtime = 30_000;
/** While any hook is late, requests go ahead without jevctx. */
let late = 0;

/**
 * Lets a hook finish without holding up the host.
 * @param {import("node:child_process").ChildProcess} child
 */
function leaveRunning(child) {
	late++;
	const timer = setTimeout(() => child.kill("SIGKILL"), overtime).unref();
	child.once("exit", () => {
		late--;
		clearTimeout(timer);
	});
	for (const stream of [child.stdout, child.stderr]) stream?.destroy();
	child.unref();
}

/**
 * @param {Event} event
 * @param {string} transcript
 * @returns {Promise<Answer>}
 */
async function run(event, transcript) {
	const [binary, ...args] = command;
	// A host that exits after the turn ends its process group, which would cut the import short.
	const child = spawn(binary, args, {
		windowsHide: true,
		detached: event.event === "turn" && process.platform !== "win32",
	});
	const ended = { stdout: "", stderr: "" };
	child.stdout.setEncoding("utf8").on("data", (text) => (ended.stdout += text));
	child.stderr.setEncoding("utf8").on("data", (text) => (ended.stderr += text));
	// A broken pipe is explained by the exit status.
	child.stdin.on("error", () => {}).end(`${JSON.stringify(event)}\n${transcript}`);
	/** @type {NodeJS.Timeout | undefined} */
	let timer;
	/** @type {Promise<number | string | null>} */
	const exit = new Promise((resolve, reject) => {
		child.on("error", reject).on("close", (code, signal) => resolve(code ?? signal));
		timer = setTimeout(() => {
			if (child.exitCode === null && child.signalCode === null) leaveRunning(child);
			reject(new Error(`no answer within ${patience(event) / 1000} s`));
		}, patience(event));
	});
	return answerOf({ exitCode: await exit.finally(() => clearTimeout(timer)), ...ended });
}

/** What each file holds. It serves in place of a file that cannot be written. @type {Map<string, string>} */
const written = new Map();

/** @param {string} name @param {string} text */
function write(name, text) {
	if (written.get(name) === text) return;
	written.set(name, text);
	try {
		mkdirSync(folder, { recursive: true, mode: 0o700 });
		const temporary = join(folder, `${name}.${process.pid}`);
		writeFileSync(temporary, text, { mode: 0o600 });
		renameSync(temporary, join(folder, name));
	} catch {
		// The copy in memory lasts until the host exits.
	}
}

/** @param {string} name @returns {unknown} */
function read(name) {
	try {
		return JSON.parse(written.get(name) ?? readFileSync(join(folder, name), "utf8"));
	} catch {
		return undefined;
	}
}

/**
 * Returns jevctx's answer, which is empty on any failure.
 * @param {Event} event
 * @returns {Promise<Answer>}
 */
export async function ask(event, transcript = "") {
	if (late > 0 && event.event !== "command" && event.event !== "tool") return {};
	try {
		return await run(event, transcript);
	} catch (error) {
		write("failure.json", failureRecord(event, error));
		return {};
	}
}

/**
 * Returns the tools and the catalog to show. They must not change on a failure, as they start every request.
 * @param {string} cwd
 * @returns {Promise<Toolset>}
 */
export async function askToolset(cwd) {
	const { surface: toolset } = await ask({ event: "start", cwd });
	if (toolset) write("surface.json", JSON.stringify(toolset));
	return /** @type {Toolset | undefined} */ (read("surface.json")) ?? { id: "none", tools: [] };
}

/** @typedef {{ view: View, status?: string, fellBack?: boolean }} LastAnswer */

/** @param {string} session */
const lastAnswerFile = (session) => `session-${session.replaceAll(/[^\w-]/g, "_")}.json`;

/**
 * Returns a session's status line. jevctx gives a new one after each turn and command.
 * @param {LastAnswer | undefined} last
 */
const statusOf = (last) => (last?.fellBack ? "jevctx failed: see jevctx doctor" : last?.status);

/** @param {string} session */
export const lastStatus = (session) => statusOf(/** @type {LastAnswer | undefined} */ (read(lastAnswerFile(session))));

/** One session's exchanges with jevctx. */
export class Conversation {
	/** The edits of the latest request, by session. @type {Map<string, Editor>} */
	static #editors = new Map();
	#session;
	#transcript;
	#file;

	/** @param {Session & { session: string }} session @param {unknown} [transcript] */
	constructor(session, transcript) {
		this.#session = session;
		this.#transcript = transcript === undefined ? "" : JSON.stringify(transcript);
		this.#file = lastAnswerFile(session.session);
	}

	/** @returns {LastAnswer} */
	#last() {
		const last = /** @type {LastAnswer | undefined} */ (read(this.#file));
		return last?.view ? last : { view: { epoch: 0 } };
	}

	/** @param {Omit<Event, keyof Session>} event */
	async ask(event) {
		const { view, fellBack } = this.#last();
		const sent = { ...this.#session, ...event, ...(fellBack && { fell_back_to: view.epoch }) };
		const answer = await ask(sent, this.#transcript);
		if (answer.status) write(this.#file, JSON.stringify({ ...this.#last(), status: answer.status }));
		return answer;
	}

	/**
	 * Returns the edits for the next request: new ones, or on any failure the last.
	 * @param {Pick<Event, "outputs" | "surface">} details
	 */
	async request(details) {
		const { view } = await this.ask({ event: "request", ...details });
		const earlier = this.#last();
		/** @type {LastAnswer} */
		const last = view ? { view, status: earlier.status } : { ...earlier, fellBack: true };
		write(this.#file, JSON.stringify(last));
		const editor = new Editor(last.view);
		Conversation.#editors.set(this.#file, editor);
		return { editor, status: statusOf(last) };
	}

	/** Returns the edits of the latest request, for a side question over the same history. */
	aside() {
		return new Editor(this.#last().view);
	}

	/**
	 * Returns the edits for what the host's summarizer reads.
	 * @param {Pick<Event, "surface" | "shares_cache">} details
	 */
	async compact(details) {
		const { view } = await this.ask({ event: "compact", ...details });
		return new Editor(view ?? this.#last().view);
	}

	/** Has the finished turn imported. */
	endTurn() {
		const edits = Conversation.#editors.get(this.#file)?.tally();
		Conversation.#editors.delete(this.#file);
		return this.ask({ event: "turn", edits });
	}
}
