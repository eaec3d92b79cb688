// Sweeps by compaction, for a session with no proxy whose user has chosen that.
//
// The plugin lowers the threshold at which the host compacts, and answers that compaction with the same rows.
// The host then stores each row again, which is when a result gets its new text. A row is never built afresh,
// since it would lose what is attached to it: a message typed during the turn, a CLAUDE.md, a hook's context.
/** @import { EngineInterface, SessionCompactInput, SessionCompactResult } from "claude-code" */
/** @import { SessionLoadInput, SessionMessage } from "claude-code" */
/** @import { Block } from "./logs.js" */
/** @import { Loop } from "./loop.js" */
/** @import { View } from "./protocol.js" */
import { access, hearsCompactions } from "./access.js";
import { ask } from "./ask.js";
import { Editor, withText } from "./editor.js";
import { leastSpacing, loopOf } from "./loop.js";
import { cacheState } from "./offer.js";
import { isLowered, lowerThreshold, mayHaveSeenLowThreshold, passThreshold, restoreThreshold } from "./threshold.js";

const mostMisfires = 3;

/**
 * The main conversation's rows that a sweep has replaced with copies. The host shortens the results in these too,
 * but keeps their thinking, which was signed over the whole results. @type {Set<string | undefined>}
 */
const replacedRows = new Set();
/** The user has rewound to such rows, so their thinking must go before the next request. */
let rewoundAcrossSweep = false;

/** @param {SessionLoadInput} load */
export function noteLoad({ messages = [] }) {
	rewoundAcrossSweep = messages.some(({ handle }) => handle && replacedRows.has(handle));
}

/**
 * Starts a sweep before the loop's next request, if jevctx wants one.
 * @param {EngineInterface} $
 * @param {Loop} loop
 * @param {boolean} newTurn
 */
export async function beforeRequest($, loop, newTurn) {
	if (!access.barrier) return;
	loop.requestsSinceCompaction += newTurn ? leastSpacing : 1;
	loop.resting &&= !newTurn;
	await confirm($, loop);
	const mayAsk = !loop.stopped && !loop.resting && loop.requestsSinceCompaction >= leastSpacing;
	const mustMend = rewoundAcrossSweep && newTurn && !loop.agent;
	if (!hearsCompactions() || !(mayAsk || mustMend)) return;

	/** @type {Loop["wanted"]} */
	const wanted = { new_turn: newTurn, cache: loop.agent ? undefined : await cacheState($) };
	const model = loop.agent ? undefined : await $.session.model();
	const row = newTurn ? loop.lastRow : undefined;
	const { due, bound, cache, text, error } = await ask($, { event: "due", agent: loop.agent, model, row, ...wanted });
	if (text) $.ui.log(text);
	loop.resting = bound === true || error !== undefined;
	if (!(due || mustMend) || isLowered()) return;
	loop.wanted = { ...wanted, cache };
	await lowerThreshold($, loop);
}

/**
 * Takes note that the model has replied, so that the host's chance to compact is over.
 * @param {EngineInterface} $
 * @param {Loop} loop
 */
export async function afterRequest($, loop) {
	await passThreshold($, loop);
	if (loop.notice && !loop.agent) $.ui.log(loop.notice);
	loop.notice = undefined;
	if (loop.wanted) await stop($, loop, "it did not compact when asked to, as where auto-compaction is off");
	if (loop.misfires === mostMisfires) await stop($, loop, `${mostMisfires} in a row came to nothing`);
}

/**
 * @param {EngineInterface} $
 * @param {Loop} loop
 */
export async function afterTurn($, loop) {
	loop.wanted = undefined;
	loop.copying = false;
	await restoreThreshold($, loop);
	await confirm($, loop);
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
 * Gives up sweeping a loop until the user types /jev on.
 * @param {EngineInterface} $
 * @param {Loop} loop
 * @param {string} cause
 */
async function stop($, loop, cause) {
	loop.wanted = undefined;
	loop.misfires = 0;
	loop.stopped = cause;
	// Subagents often run on a model for which the host has no threshold, which is no news.
	if (loop.agent) return;
	rewoundAcrossSweep = false;
	const { text } = await ask($, { event: "swept", failed: true, text: cause });
	if (text) $.ui.log(text);
}

/**
 * Answers a compaction, or returns nothing to let the host summarize.
 * @param {EngineInterface} $
 * @param {SessionCompactInput} e
 * @returns {Promise<SessionCompactResult | undefined>}
 */
export async function compact($, e) {
	const loop = loopOf(e.agentId);
	const byThreshold = e.trigger === "auto" || e.trigger === "precompute";
	loop.provoked = byThreshold && mayHaveSeenLowThreshold(loop);
	// What is computed ahead of time may never be installed.
	if (e.trigger === "precompute") return loop.provoked ? { skip: "jevctx is sweeping" } : undefined;

	const wanted = loop.wanted;
	loop.wanted = undefined;
	loop.keptAllRows = false;
	loop.editor = new Editor({ epoch: 0 });
	await passThreshold($, loop);
	const result = loop.provoked ? await sweep($, e, wanted) : await replaceSummary($, e);
	loop.copying = !result?.skip;
	if (loop.copying && !loop.agent) rewoundAcrossSweep = false;
	return result;
}

/**
 * Answers a compaction that the low threshold has caused.
 * @param {EngineInterface} $
 * @param {SessionCompactInput} e
 * @param {Loop["wanted"]} wanted
 * @returns {Promise<SessionCompactResult>}
 */
async function sweep($, e, wanted) {
	if (!wanted) return { skip: "jevctx was sweeping another conversation" };
	loopOf(e.agentId).misfires++;
	const { view, text } = await ask($, { event: "sweep", agent: e.agentId, row: e.messages.at(-1)?.handle, ...wanted });
	const mustMend = rewoundAcrossSweep && !e.agentId;
	if (!view && !mustMend) return { skip: "jevctx did not sweep after all" };
	return rewrite($, e, view, text);
}

/**
 * Answers a compaction that the user or the host has started, if a sweep will do in place of the summary.
 * @param {EngineInterface} $
 * @param {SessionCompactInput} e
 * @returns {Promise<SessionCompactResult | undefined>}
 */
async function replaceSummary($, e) {
	if (access.proxied) return undefined;
	// After the terminal's /compact, the host stores the copies without showing them to a hook.
	const editsLater = e.trigger !== "auto" && access.interactive;
	const { view, text } = await ask($, {
		event: "compact",
		agent: e.agentId,
		row: e.messages.at(-1)?.handle,
		text: e.instructions,
		edits_later: editsLater,
		stopped: loopOf(e.agentId).stopped,
	});
	if (view) return rewrite($, e, view, text);
	return text ? { skip: text } : undefined;
}

/**
 * Returns the conversation's own rows, and gets ready to edit their copies.
 * @param {EngineInterface} $
 * @param {SessionCompactInput} e
 * @param {View | undefined} view
 * @param {string | undefined} notice
 * @returns {SessionCompactResult}
 */
function rewrite($, e, view, notice) {
	const loop = loopOf(e.agentId);
	const dropped = new Set(view?.drop_rows);
	let messages = e.messages.filter(({ handle }) => !dropped.has(handle ?? ""));
	if (!loop.agent) {
		if (rewoundAcrossSweep) messages = messages.filter((row) => !isThinking(row));
		for (const { handle } of e.messages) replacedRows.add(handle);
		$.ui.log("sweeping; the conversation is drawn again below");
	}
	if (view) loop.editor = new Editor(view);
	loop.keptAllRows = true;
	loop.unconfirmed = view?.epoch;
	loop.notice = notice;
	loop.lastRow = undefined;
	loop.requestsSinceCompaction = 0;
	loop.misfires = 0;
	return { messages };
}

/** @param {SessionMessage} row */
function isThinking(row) {
	return row.role === "assistant" && !row.text && row.toolUses.length === 0;
}

/**
 * Returns the copy of a result as the host should store it.
 * @param {Loop} loop
 * @param {Block} block
 * @returns {Block}
 */
export function copyOf(loop, block) {
	/** @param {string} text */
	const shortened = (text) => ({
		...block,
		content: Array.isArray(block.content) ? withText(block.content, text) : text,
	});
	const [edited] = loop.editor.result(String(block.tool_use_id), block, shortened);
	return edited ?? block;
}
