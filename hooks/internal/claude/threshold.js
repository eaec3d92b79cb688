// Makes the host compact, by lowering the threshold at which it does so. That is the whole process's,
// so one loop lowers it at a time, and any other may reach it meanwhile.
/** @import { EngineInterface } from "claude-code" */
/** @import { Loop } from "./loop.js" */

/** No user would choose this percentage, so a process that inherits it can tell that it is ours. */
const lowThreshold = "0.0173";
/** If no request follows within this many milliseconds, the threshold is put back. */
const longestLowering = 10_000;

/** @type {{ loop: Loop, previous: Promise<string | undefined> } | undefined} */
let lowered;
let restores = 0;

export function isLowered() {
	return lowered !== undefined;
}

/**
 * A parent process, or this plugin before a reload, may have been in the middle of a sweep.
 * @param {EngineInterface} $
 */
export async function clearInheritedThreshold($) {
	const inherited = await $.env.get("CLAUDE_AUTOCOMPACT_PCT_OVERRIDE");
	if (inherited === lowThreshold) await $.env.set("CLAUDE_AUTOCOMPACT_PCT_OVERRIDE", undefined);
}

/**
 * Makes the host compact before the loop's next request.
 * @param {EngineInterface} $
 * @param {Loop} loop
 */
export async function lowerThreshold($, loop) {
	const lowering = { loop, previous: $.env.get("CLAUDE_AUTOCOMPACT_PCT_OVERRIDE") };
	lowered = lowering;
	$.clock.after(longestLowering, async () => {
		if (lowered !== lowering) return;
		// The host was slow, which does not show that it refuses to compact.
		loop.wanted = undefined;
		await restoreThreshold($, loop);
	});
	await lowering.previous;
	if (lowered === lowering) await $.env.set("CLAUDE_AUTOCOMPACT_PCT_OVERRIDE", lowThreshold);
}

/**
 * Puts the user's threshold back, if this loop has lowered it.
 * @param {EngineInterface} $
 * @param {Loop} loop
 */
export async function restoreThreshold($, loop) {
	const lowering = lowered;
	if (lowering?.loop !== loop) return;
	await $.env.set("CLAUDE_AUTOCOMPACT_PCT_OVERRIDE", await lowering.previous);
	if (lowered === lowering) lowered = undefined;
	restores++;
}

/**
 * Puts the threshold back, and takes note that the loop is past the host's check of it.
 * @param {EngineInterface} $
 * @param {Loop} loop
 */
export async function passThreshold($, loop) {
	await restoreThreshold($, loop);
	loop.restoresSeen = restores;
}

/**
 * A loop may have read the threshold while it was low, and compact only after it has been put back.
 * @param {Loop} loop
 */
export function mayHaveSeenLowThreshold(loop) {
	return isLowered() || loop.restoresSeen < restores;
}
