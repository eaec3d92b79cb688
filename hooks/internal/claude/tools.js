// Defers the large tools that the user never calls, by the host's own tool search. jevctx chooses them.
//
// The host keeps a conversation's list across resume and fork, and asks again only after a compaction and a restart.
// jevctx then answers with the list that the transcript shows.
/** @import { EngineInterface, ToolDescribeInput, ToolDescribeResult } from "claude-code" */
/** @import { Block } from "./logs.js" */
import { ask } from "./ask.js";

/** A shorter description, in characters, is not worth a load. */
const leastLength = 400;

/**
 * @typedef {object} Choice
 * @property {string} session
 * @property {Promise<string[]>} names the tools that jevctx would defer
 * @property {Map<string, string>} placed the descriptions of those that the host was told to defer
 * @property {Map<string, string>} deferred those that it has deferred, and that have not been loaded
 */

/** @type {Choice | undefined} */
let chosen;
let isNewSession = false;

/** @param {string} source how the session started */
export function noteStart(source) {
	isNewSession = source === "startup" || source === "clear";
}

/**
 * Returns where a tool should be listed, given where it would be without jevctx.
 * @param {EngineInterface} $
 * @param {ToolDescribeInput} e
 * @param {ToolDescribeResult} usual
 * @returns {Promise<ToolDescribeResult>}
 */
export async function place($, e, usual) {
	const isPlaced = e.isDeferred !== undefined || usual.isDeferred !== undefined;
	if (isPlaced || e.provider.tier !== "core" || usual.description.length < leastLength) return usual;
	const { names, placed } = await choiceOf($);
	if (!(await names).includes(e.tool)) return usual;
	placed.set(e.tool, usual.description);
	return { ...usual, isDeferred: true };
}

/**
 * Takes the host's list of deferred tools as proof of a saving. Where it has no tool search, it sends them all whole.
 * @param {EngineInterface} $
 * @param {string} list has one name to a line
 */
export async function noteListed($, list) {
	const { placed, deferred } = await choiceOf($);
	const listed = [...placed].filter(([tool]) => list.split("\n").includes(tool));
	for (const [tool, description] of listed) {
		placed.delete(tool);
		deferred.set(tool, description);
	}
	if (listed.length > 0) await report($, deferred);
}

/**
 * Ends the saving on each tool that a search has loaded.
 * @param {EngineInterface} $
 * @param {readonly Block[]} results
 */
export async function noteLoads($, results) {
	const deferred = chosen?.deferred;
	if (!deferred?.size) return;
	const parts = results.flatMap(({ content }) => (Array.isArray(content) ? content : []));
	const before = deferred.size;
	for (const part of parts) {
		if (part.type === "tool_reference") deferred.delete(part.tool_name);
	}
	if (deferred.size < before) await report($, deferred);
}

/**
 * @param {EngineInterface} $
 * @param {Map<string, string>} deferred
 */
function report($, deferred) {
	return ask($, { event: "deferred", descriptions: Object.fromEntries(deferred), new_session: isNewSession });
}

/**
 * Has the host place its tools as a session starts. Otherwise it names the deferred ones to the model
 * before it asks the plugin, and the first request would neither hold ours nor name them.
 * @param {EngineInterface} $
 */
export async function placeEarly($) {
	const { names } = await choiceOf($);
	// A summary sizes every tool, and sends no request.
	if ((await names).length > 0) await $.session.usage({ breakdown: "summary" }).catch(() => {});
}

/** @param {EngineInterface} $ */
async function choiceOf($) {
	const session = await $.session.id();
	if (chosen?.session !== session) chosen = { session, names: choose($), placed: new Map(), deferred: new Map() };
	return chosen;
}

/** @param {EngineInterface} $ */
async function choose($) {
	const tools = (await $.tool.list()).map(({ name }) => name);
	// The user may have taken the search away, and then nothing could be loaded.
	if (!tools.includes("ToolSearch")) return [];
	const { defer = [] } = await ask($, { event: "defer", tools });
	return defer;
}
