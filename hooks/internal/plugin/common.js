// What every plugin shares. It needs nothing of Node, which Claude Code does not offer.
/** @import { Answer, Event } from "./protocol.js" */
import { command, host, store } from "./installed.js";

export const commands = [
	{
		name: "jev",
		description: "Context pruning: status, on, off, observe, sweep, sweeps on, threshold N, buffer N, diff, restore ID",
	},
	{ name: "rejev", description: "Judge the context afresh for the current task" },
];

export const unreachable = "jevctx did not answer. Run `jevctx doctor` to see why.";

/**
 * Returns the folder for this host's last answers and latest failure, inside the store that the hook uses.
 * @param {string | undefined} named the value of JEVCTX_STORE
 */
export function folderFor(named) {
	return `${named && !command.includes("--store") ? named : store}/hooks/${host}`;
}

/**
 * How long to wait for an answer, in milliseconds. It exceeds jevctx's own deadlines, so it only ends a hang.
 * @param {Event} event
 */
export function patience({ event }) {
	if (event === "command" || event === "tool") return 120_000;
	return event === "compact" || event === "sweep" ? 15_000 : 5000;
}

/**
 * @param {{ exitCode: number | string | null, stdout: string, stderr: string }} ended
 * @returns {Answer}
 */
export function answerOf({ exitCode, stdout, stderr }) {
	if (exitCode !== 0) throw new Error(`ended with ${exitCode}: ${stderr.slice(0, 300).trim()}`);
	const answer = JSON.parse(stdout);
	if (typeof answer !== "object" || answer === null) throw new Error("its answer is not a JSON object");
	return answer;
}

/**
 * The record of a failure that jevctx could not log itself.
 * @param {Event} event
 * @param {unknown} error
 */
export function failureRecord({ event }, error) {
	return JSON.stringify({
		time: new Date(),
		cause: `${event} hook: ${error instanceof Error ? error.message : error}`,
	});
}
