// Offers a sweep to a user who has not chosen sweeps by compaction. It is worth most while the cache is cold,
// so the line must be on the screen before they type: at a resume, or when the cache expires during a break.
/** @import { EngineInterface } from "claude-code" */
import { access } from "./access.js";
import { ask } from "./ask.js";

/** In milliseconds. It lets the host draw a resumed conversation first. */
const moment = 1000;

/** @type {{ cancel(): void } | undefined} */
let timer;

/** @param {EngineInterface} $ */
export function offerSoon($) {
	offerAfter($, moment);
}

/**
 * Offers a sweep when the cache expires.
 * @param {EngineInterface} $
 */
export async function offerAfterBreak($) {
	const expiry = (await $.session.usage()).promptCache?.expiresAt;
	if (expiry) offerAfter($, expiry - (await $.clock.now()) + moment);
}

/**
 * @param {EngineInterface} $
 * @param {number} delay
 */
function offerAfter($, delay) {
	timer?.cancel();
	if (!access.interactive || !access.barrier) return;
	timer = $.clock.after(Math.max(delay, moment), async () => {
		const { text } = await ask($, { event: "idle", cache: await cacheState($) });
		if (text) $.ui.log(text);
	});
}

/**
 * Returns what the host knows of the main conversation's cache. After a resume it knows nothing.
 * @param {EngineInterface} $
 */
export async function cacheState($) {
	const cache = (await $.session.usage()).promptCache;
	if (!cache) return undefined;
	return cache.isWarm ? "warm" : "cold";
}
