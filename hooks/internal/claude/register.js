// jevctx for Claude Code, which stores what these hooks return and lets nothing edit a request.
// No hook here takes part in a tool call, so permissions are as they would be without it.
//
// To sweep, the plugin lowers the threshold at which the host compacts, and answers that compaction with the same rows.
// The host then stores each row again, which is when a result gets its new text. A row is never built afresh,
// since it would lose what is attached to it: a message typed during the turn, a CLAUDE.md, a hook's context.
/** @import { EngineInterface, Register, SessionCompactInput, SessionCompactResult } from "claude-code" */
/** @import { Answer, Event, Session, Toolset } from "./protocol.js" */
import { answerOf, commands, failureRecord, folderFor, patience, unreachable } from "./common.js";
import { Editor, withText } from "./editor.js";
import { command } from "./installed.js";

/** No user would choose this percentage, so a process that inherits it can tell that it is ours. */
const lowThreshold = "0.0173";
/** If no request follows within this many milliseconds, the threshold is put back. */
const longestLowering = 10_000;
/** The host takes compactions that are fewer requests apart within a turn for thrashing, and ends the turn. */
const leastSpacing = 4;
const mostMisfires = 3;

/** What the plugin knows of the main conversation, or of a subagent's. */
class Loop {
	/** The arguments of shell calls that await their result, by call id. @type {Map<unknown, unknown>} */
	running = new Map();
	/** The calls whose results the host is storing again. @type {Set<unknown>} */
	copying = new Set();
	repliesToCopy = 0;
	editor = new Editor({ epoch: 0 });
	/** The newest reply or result. The transcript lags behind it. @type {string | undefined} */
	lastRow;
	/** A sweep that the host has been asked to compact for. @type {Pick<Event, "new_turn" | "cache"> | undefined} */
	wanted;
	/** The view of a sweep that has yet to be found in the transcript. @type {number | undefined} */
	unconfirmed;
	/** The line that tells the user of that sweep. @type {string | undefined} */
	notice;
	requestsSinceCompaction = leastSpacing;
	/** How many times the threshold had been put back when this loop last got past the host's check of it. */
	restoresSeen = 0;
	/** The compaction at hand may be due to the low threshold, so it must not reach the summarizer. */
	provoked = false;
	/** How many compactions in a row were asked for and then skipped. */
	misfires = 0;
	stopped = false;
	/** jevctx is not asked again in this turn: it cannot sweep in it, or it has failed and must not slow every request. */
	resting = false;

	/** @param {string | undefined} agent */
	constructor(agent) {
		this.agent = agent;
	}
}

/** @type {Map<string | undefined, Loop>} */
const loops = new Map();

/** @param {string | undefined} agent */
function loopOf(agent) {
	const loop = loops.get(agent) ?? new Loop(agent);
	loops.set(agent, loop);
	return loop;
}

/** The threshold is the whole process's, so one loop lowers it at a time. @type {{ loop: Loop, previous: Promise<string | undefined> } | undefined} */
let lowered;
let restores = 0;
/** While jevctx has nothing to show, it takes no room in the status line. */
const idle = "jevctx on";
let status = idle;

/**
 * Returns jevctx's answer, which holds only an error on any failure.
 * @param {EngineInterface} $
 * @param {Omit<Event, keyof Session> & { agent?: string }} details
 * @returns {Promise<Answer>}
 */
async function ask($, details) {
	const [session, cwd, { transcriptPath }, { version }] = await Promise.all([$.session.id(), $.session.cwd(), $.session.info(), $.session.version()]);
	const event = { ...details, session, cwd, path: transcriptPath, host_version: version };
	try {
		const answer = answerOf(await $.process.run(command, { stdin: JSON.stringify(event), timeoutMs: patience(event) }));
		if (answer.status && answer.status !== status && !details.agent) {
			status = answer.status;
			$.ui.invalidate("ui.render");
		}
		return answer;
	} catch (error) {
		await $.fs.write(`${folderFor(await $.env.get("JEVCTX_STORE"))}/failure.json`, failureRecord(event, error)).catch(() => {});
		return { error: unreachable };
	}
}

/**
 * Makes the host compact before the loop's next request.
 * @param {EngineInterface} $
 * @param {Loop} loop
 */
async function lowerThreshold($, loop) {
	const lowering = (lowered = { loop, previous: $.env.get("CLAUDE_AUTOCOMPACT_PCT_OVERRIDE") });
	$.clock.after(longestLowering, () => lowered === lowering && restoreThreshold($, loop));
	await lowering.previous;
	if (lowered === lowering) await $.env.set("CLAUDE_AUTOCOMPACT_PCT_OVERRIDE", lowThreshold);
}

/**
 * Puts the user's threshold back, if this loop has lowered it.
 * @param {EngineInterface} $
 * @param {Loop} loop
 */
async function restoreThreshold($, loop) {
	const lowering = lowered;
	if (lowering?.loop !== loop) return;
	await $.env.set("CLAUDE_AUTOCOMPACT_PCT_OVERRIDE", await lowering.previous);
	if (lowered === lowering) lowered = undefined;
	restores++;
}

/**
 * Has jevctx look for the latest sweep in the transcript.
 * @param {EngineInterface} $
 * @param {Loop} loop
 */
async function confirm($, loop) {
	const { unconfirmed: view, agent, lastRow: row } = loop;
	// Only a row that is newer than the copies shows that they have all been written.
	if (view === undefined || row === undefined) return;
	loop.unconfirmed = undefined;
	const { text } = await ask($, { event: "swept", agent, row, view });
	if (text) $.ui.log(text);
}

/**
 * Starts a sweep before the loop's next request, if jevctx wants one.
 * @param {EngineInterface} $
 * @param {Loop} loop
 * @param {boolean} newTurn
 */
async function beforeRequest($, loop, newTurn) {
	loop.requestsSinceCompaction += newTurn ? leastSpacing : 1;
	loop.resting &&= !newTurn;
	await confirm($, loop);
	if (loop.stopped || loop.resting || loop.requestsSinceCompaction < leastSpacing) return;
	const known = loop.agent ? undefined : (await $.session.usage()).promptCache;
	/** @type {Loop["wanted"]} */
	const wanted = { new_turn: newTurn, cache: known && (known.isWarm ? "warm" : "cold") };
	const { due, bound, error } = await ask($, { event: "due", agent: loop.agent, row: newTurn ? loop.lastRow : undefined, ...wanted });
	loop.resting = bound === true || error !== undefined;
	if (!due || lowered) return;
	loop.wanted = wanted;
	await lowerThreshold($, loop);
}

/**
 * Takes note that the model has replied, so that the host's chance to compact is over.
 * @param {EngineInterface} $
 * @param {Loop} loop
 */
async function afterRequest($, loop) {
	await restoreThreshold($, loop);
	loop.restoresSeen = restores;
	if (loop.notice && !loop.agent) $.ui.log(loop.notice);
	loop.notice = undefined;
	if (loop.wanted) await stop($, loop, "it did not compact when asked to, as where auto-compaction is off");
	if (loop.misfires === mostMisfires) await stop($, loop, `${mostMisfires} in a row came to nothing`);
}

/**
 * Gives up sweeping a loop for as long as this process lasts.
 * @param {EngineInterface} $
 * @param {Loop} loop
 * @param {string} cause
 */
async function stop($, loop, cause) {
	[loop.wanted, loop.misfires, loop.stopped] = [undefined, 0, true];
	// Subagents often run on a model for which the host has no threshold, which is no news.
	if (loop.agent) return;
	const { text } = await ask($, { event: "swept", failed: true, text: cause });
	if (text) $.ui.log(text);
}

/**
 * Answers a compaction with the conversation's own rows, if jevctx has a view for them.
 * @param {EngineInterface} $
 * @param {SessionCompactInput} e
 * @param {Omit<Event, keyof Session>} event
 * @returns {Promise<SessionCompactResult | undefined>}
 */
async function rewrite($, e, event) {
	const { view, text } = await ask($, { ...event, agent: e.agentId, row: e.messages.at(-1)?.handle });
	if (!view) return undefined;
	const loop = loopOf(e.agentId);
	const dropped = new Set(view.drop_rows);
	const messages = e.messages.filter(({ handle }) => !dropped.has(handle ?? ""));
	loop.copying = new Set(messages.flatMap(({ toolResults = [] }) => toolResults.map((result) => result.tool_use_id)));
	loop.repliesToCopy = messages.filter(({ role }) => role === "assistant").length;
	loop.editor = new Editor(view);
	[loop.unconfirmed, loop.notice, loop.lastRow] = [view.epoch, text, undefined];
	loop.requestsSinceCompaction = loop.misfires = 0;
	return { messages };
}

/** @type {Register} */
export const register = (on) => {
	/** @type {Toolset | undefined} */
	let toolset;
	/** Tells a new prompt's row from the copy of an old one. */
	let submitted = false;

	on("session.start", async ($, e, next) => {
		// A parent process, or this plugin before a reload, may have been in the middle of a sweep.
		if ((await $.env.get("CLAUDE_AUTOCOMPACT_PCT_OVERRIDE")) === lowThreshold) await $.env.set("CLAUDE_AUTOCOMPACT_PCT_OVERRIDE", undefined);
		for (const spec of commands) await $.command.register(spec);
		({ surface: toolset } = await ask($, { event: "start" }));
		return next(e);
	});

	on("classic.SessionStart", { source: ["clear", "resume", "fork"] }, (_$, e, next) => {
		loops.delete(undefined);
		return next(e);
	});

	on("prompt.submit", async ($, e, next) => {
		submitted = true;
		if (!toolset?.hints || e.command || e.isMeta) return next(e);
		const { text } = await ask($, { event: "prompt", text: e.text });
		return next(text ? { ...e, context: [...(e.context ?? []), text] } : e);
	});

	// The host does not wait for turn.start in the main loop. A prompt that has a row has passed every hook that could block it.
	on("session.append", { door: "prompt" }, async ($, e, next) => {
		if (submitted && !e.agentId) {
			submitted = false;
			await beforeRequest($, loopOf(undefined), true);
		}
		return next(e);
	});

	// Only a subagent that is taken up again has anything to sweep at its start.
	on("turn.start", { agentId: /./ }, async ($, e, next) => {
		await beforeRequest($, loopOf(e.agentId), true);
		return next(e);
	});

	on("classic.PostToolBatch", async ($, e, next) => {
		const result = await next(e);
		await beforeRequest($, loopOf(e.agent_id), false);
		return result;
	});

	on("session.append", { door: "response" }, async ($, e, next) => {
		const loop = loopOf(e.agentId);
		if (loop.repliesToCopy-- > 0) return next(e);
		loop.lastRow = e.uuid;
		for (const block of e.message.content) {
			if (block.type === "tool_use" && block.name === "Bash") loop.running.set(block.id, block.input);
		}
		await afterRequest($, loop);
		return next(e);
	});

	on("session.append", { door: "tool-result" }, async ($, e, next) => {
		const loop = loopOf(e.agentId);
		const content = await Promise.all(
			e.message.content.map(async (block) => {
				const id = block.tool_use_id;
				if (loop.copying.delete(id)) {
					const [edited] = loop.editor.result(String(id), block, (text) => ({ ...block, content: Array.isArray(block.content) ? withText(block.content, text) : text }));
					return edited ?? block;
				}
				loop.lastRow = e.uuid;
				const args = loop.running.get(id);
				if (!loop.running.delete(id) || typeof block.content !== "string") return block;
				const { text } = await ask($, { event: "output", agent: e.agentId, name: "Bash", call_id: String(id), arguments: args, text: block.content, failed: block.is_error === true });
				return text ? { ...block, content: text } : block;
			}),
		);
		return next({ ...e, message: { ...e.message, content } });
	});

	on("session.compact", async ($, e, next) => {
		const loop = loopOf(e.agentId);
		// Another loop may have read the threshold while it was low, and get here only after it has been put back.
		loop.provoked = (e.trigger === "auto" || e.trigger === "precompute") && (lowered !== undefined || loop.restoresSeen < restores);
		// What is computed ahead of time may never be installed.
		if (e.trigger === "precompute") return loop.provoked ? { skip: "jevctx is sweeping" } : next(e);
		const { wanted, provoked } = loop;
		[loop.wanted, submitted] = [undefined, false];
		await restoreThreshold($, loop);
		loop.restoresSeen = restores;
		if (!provoked) return (await rewrite($, e, { event: "compact", text: e.instructions })) ?? next(e);
		if (!wanted) return { skip: "jevctx was sweeping another conversation" };
		loop.misfires++;
		return (await rewrite($, e, { event: "sweep", ...wanted })) ?? { skip: "jevctx did not sweep after all" };
	}).catch((_$, e, next) => (loopOf(e.agentId).provoked ? { skip: "jevctx could not sweep" } : next(e)));

	on("turn.complete", async ($, e, next) => {
		const loop = loopOf(e.agentId);
		loop.wanted = undefined;
		await restoreThreshold($, loop);
		await confirm($, loop);
		return next(e);
	});

	on("prompt.attachment", { type: "skill_listing" }, async ($, e, next) => {
		if (toolset?.hints) await ask($, { event: "prompt", skills: e.text });
		return toolset?.catalog ? { text: toolset.catalog } : next(e);
	});

	on("ui.render", { component: "StatusLine" }, (_$, e, next) => {
		if (status === idle) return next(e);
		return next({ ...e, props: { ...e.props, text: e.props.text ? `${e.props.text} · ${status}` : status } });
	});

	// The host draws a command's text as Markdown, which would swallow the asterisks and underscores of a path or a command.
	on("ui.render", { component: "CommandOutput", props: { command: ["jev", "rejev"] } }, (_$, e, next) =>
		next({ ...e, props: { ...e.props, text: e.props.text.replaceAll(/[!-/:-@[-`{-~]/g, "\\$&") } }),
	);

	on("command.run", { command: ["jev", "rejev"] }, async ($, e) => {
		if (e.args.trim() === "on") loopOf(undefined).stopped = false;
		const { text, error } = await ask($, { event: "command", name: e.command, text: e.args });
		return { text: text ?? error ?? unreachable, isTextDisplayOnly: true };
	});
};
