// Keeps a private proxy for the session, where access.js allows one. The host's own history then stays whole.
//
// The proxy serves until its stdin closes, so it ends with the host, however that ends.
/** @import { Child, EngineInterface } from "claude-code" */
/** @import { Destination } from "./destination.js" */
import { access, findBarrier } from "./access.js";
import { ask } from "./ask.js";
import { destinationOf } from "./destination.js";
import { askForHints, networkProxy, pointAt, pointBack } from "./environment.js";
import { command } from "./installed.js";

/** @typedef {{ token: Child, url: string, upstream: string }} Proxy */

/** How long the proxy may take to print its URL, in milliseconds. */
const longestStart = 5000;
/** After this many failures with no good turn between them, requests go direct until /jev on. */
const mostFailures = 3;
/** The base URL of a proxy that the user has put in front with `jevctx proxy` or `jevctx wrap`. */
const usersProxy = /^http:\/\/(127\.0\.0\.1|\[::1\]):\d+\/[A-Z2-7]{26}(\/|$)/;

/** @type {Proxy | undefined} */
let running;
let failures = 0;
/** Why requests go direct until the next prompt. @type {string | undefined} */
let failure;
/** jevctx has said that this session's settings leave a proxy nothing to do. */
let unneeded = false;
/** The session and the access that jevctx was last told of. */
let told = "";
let closed = false;
/** Hooks run side by side, so changes of route wait their turn here. */
let queue = Promise.resolve();

/**
 * Points the host's next request at the proxy or past it. It starts a process only if something has changed.
 * @param {EngineInterface} $
 */
export function route($) {
	return inTurn(async () => {
		await update($);
		await tell($);
	});
}

/** @param {() => Promise<void>} change */
function inTurn(change) {
	queue = queue.then(() => (closed ? undefined : change())).catch(() => {});
	return queue;
}

/**
 * Is `route` for a moment at which jevctx's settings may have changed, and a failed proxy gets another try.
 * @param {EngineInterface} $
 */
export function reroute($) {
	if (failures < mostFailures) failure = undefined;
	// No setting of ours removes a barrier.
	if (!access.barrier) told = "";
	return route($);
}

export function retryProxy() {
	failures = 0;
	failure = undefined;
}

/**
 * Takes a turn that went through the proxy as proof that it works.
 * @param {EngineInterface} $
 */
export async function noteTurnEnded($) {
	await route($);
	if (access.proxied) failures = 0;
}

/**
 * Gives the host its own URL back, for when it goes on without the plugin or restarts itself.
 * @param {EngineInterface} $
 */
export async function closeProxy($) {
	closed = true;
	await goDirect($);
}

/** @param {EngineInterface} $ */
async function update($) {
	try {
		await choose($);
	} catch (error) {
		noteFailure(error instanceof Error ? error.message : String(error));
		access.barrier = "failed";
		await goDirect($);
	}
	access.failure = failure;
}

/** @param {EngineInterface} $ */
async function choose($) {
	const destination = await destinationOf($);
	if (usersProxy.test(destination?.url ?? "")) {
		await goDirect($);
		await askForHints($);
		access.barrier = undefined;
		access.proxied = true;
		return;
	}
	const barrier = (await findBarrier($)) ?? (failure ? "failed" : undefined);
	access.barrier = barrier;
	// jevctx may not need a proxy.
	if (!barrier) await tell($);
	if (barrier || unneeded || !destination) return goDirect($);
	if (running && running.upstream !== JSON.stringify(destination)) await stop($);
	const { url } = running ?? (await start($, destination));
	await pointAt($, destination.provider, url);
	access.proxied = true;
}

/**
 * Tells jevctx of a change of session or barrier. If it does not answer, its last answer stands.
 * @param {EngineInterface} $
 */
async function tell($) {
	const news = `${await $.session.id()} ${access.barrier}`;
	if (news === told) return;
	told = news;
	const { direct, error } = await ask($, { event: "route" });
	if (!error) unneeded = direct === true;
}

/** @param {string} cause */
function noteFailure(cause) {
	failures++;
	failure = cause.slice(0, 300).trim();
}

/** @param {EngineInterface} $ */
async function goDirect($) {
	await pointBack($);
	access.proxied = false;
	await stop($);
}

/**
 * Lets the proxy finish the replies that are under way, and end.
 * @param {EngineInterface} $
 */
async function stop($) {
	const proxy = running;
	running = undefined;
	if (proxy) await $.process.end({ token: proxy.token }).catch(() => {});
}

/**
 * @param {EngineInterface} $
 * @param {Destination} destination
 * @returns {Promise<Proxy>}
 */
async function start($, destination) {
	const upstream = JSON.stringify(destination);
	// A URL may hold a password, so it stays off the command line.
	const via = (await networkProxy($)) ?? "";
	const env = { JEVCTX_DESTINATION: upstream, HTTPS_PROXY: via, HTTP_PROXY: via, ALL_PROXY: "", all_proxy: "" };
	const { token } = await $.process.open({ argv: [...command, "--proxy"], env });
	const timer = $.clock.after(longestStart, () => $.process.close({ token }).catch(() => {}));
	const text = (await readFrom($, token)) ?? "";
	timer.cancel();
	const url = /^http:\S+/.exec(text)?.[0];
	if (!url) {
		await $.process.close({ token }).catch(() => {});
		throw new Error(text || "it did not start");
	}
	running = { token, url, upstream };
	void watch($, token);
	return running;
}

/**
 * Goes direct if the proxy cannot reach the provider, and replaces one that has crashed or been killed.
 * Either way the host's request breaks off, and it tries again.
 * @param {EngineInterface} $
 * @param {Child} token
 */
async function watch($, token) {
	let lastWords = "it keeps ending";
	for (let text = await readFrom($, token); text !== undefined; text = await readFrom($, token)) {
		lastWords = text;
		const cause = /^unreachable: (.*)/.exec(text)?.[1];
		if (!cause || running?.token !== token || failure) continue;
		noteFailure(cause);
		await inTurn(() => update($));
	}
	if (running?.token !== token) return;
	running = undefined;
	noteFailure(lastWords);
	if (failures < mostFailures) failure = undefined;
	// jevctx is not told yet, since this may be the host ending its children as it exits.
	await inTurn(() => update($));
}

/**
 * Returns the next thing that the proxy prints, or nothing once it has ended.
 * @param {EngineInterface} $
 * @param {Child} token
 */
async function readFrom($, token) {
	const piece = await $.process.read({ token }).catch(() => undefined);
	return piece && "text" in piece ? piece.text : undefined;
}
