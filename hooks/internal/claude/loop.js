import { Editor } from "./editor.js";
/** @import { Event } from "./protocol.js" */

/** The host takes compactions that are fewer requests apart within a turn for thrashing, and ends the turn. */
export const leastSpacing = 4;

/** What the plugin knows of the main conversation, or of a subagent's. */
export class Loop {
	/** The arguments of shell calls that await their result, by call id. @type {Map<unknown, unknown>} */
	running = new Map();
	/** The newest reply or result. The transcript lags behind it. @type {string | undefined} */
	lastRow;

	/** The host has compacted and has yet to send a request, so the rows that it stores are copies. */
	copying = false;
	/** Gives those copies their new text. */
	editor = new Editor({ epoch: 0 });
	/** The latest compaction was answered with the conversation's own rows. */
	keptAllRows = false;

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
	/** Why sweeps have stopped, if they have. @type {string | undefined} */
	stopped;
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
export function loopOf(agent) {
	const loop = loops.get(agent) ?? new Loop(agent);
	loops.set(agent, loop);
	return loop;
}

export function forgetMainLoop() {
	loops.delete(undefined);
}
