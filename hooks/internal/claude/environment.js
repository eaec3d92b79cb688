// Points the host at the proxy, and back. shell.sh undoes the same variables for the host's shell.
//
// The user's own values are kept in the environment too, so that they outlive a reload and reach a nested claude.
/** @import { EngineInterface } from "claude-code" */
/** @import { Provider } from "./providers.js" */
import { baseURL, providers, setBaseURL } from "./providers.js";

/** The host reads this as "on". A user would not spell it so, which tells our switches from theirs. */
const switchedOnByUs = "yEs";

/**
 * Returns the base URL that the user gave the host, if any.
 * @param {EngineInterface} $
 * @param {Provider} provider
 */
export async function ownURL($, provider) {
	const current = await baseURL($, provider);
	const isOurs = Boolean(current) && current === (await $.env.get("JEVCTX_PROXY_URL"));
	return (isOurs ? await $.env.get("JEVCTX_OWN_URL") : current) || undefined;
}

/**
 * Returns the name that stands for Foundry's base URL, if the user gave one.
 * @param {EngineInterface} $
 */
export async function ownFoundryResource($) {
	return (await $.env.get("ANTHROPIC_FOUNDRY_RESOURCE")) || (await $.env.get("JEVCTX_OWN_RESOURCE"));
}

/**
 * Returns the network's proxy that the host would use, whatever the scheme of the URL.
 * @param {EngineInterface} $
 */
export async function networkProxy($) {
	const named = await Promise.all([
		$.env.get("https_proxy"),
		$.env.get("HTTPS_PROXY"),
		$.env.get("http_proxy"),
		$.env.get("HTTP_PROXY"),
	]);
	return named.find(Boolean);
}

/**
 * Sends the host's requests to the proxy at url.
 * @param {EngineInterface} $
 * @param {Provider} provider
 * @param {string} url
 */
export async function pointAt($, provider, url) {
	// The host refuses a resource beside a base URL, and a reload of its settings may have put the resource back.
	if (provider === "foundry" && (await $.env.get("ANTHROPIC_FOUNDRY_RESOURCE"))) {
		await $.env.set("JEVCTX_OWN_RESOURCE", await ownFoundryResource($));
		await $.env.set("ANTHROPIC_FOUNDRY_RESOURCE", undefined);
	}
	if ((await baseURL($, provider)) === url) return;
	const own = await ownURL($, provider);
	for (const other of providers) {
		if (other !== provider) await restoreURL($, other);
	}
	await askForHints($);
	await bypassNetworkProxy($, new URL(url).host);
	// Any base URL turns this off, so a user who had none would lose it.
	const hadNone = provider === "anthropic" && !own;
	if (hadNone && !(await $.env.get("CLAUDE_CODE_ENABLE_FINE_GRAINED_TOOL_STREAMING"))) {
		await $.env.set("CLAUDE_CODE_ENABLE_FINE_GRAINED_TOOL_STREAMING", switchedOnByUs);
	}
	await $.env.set("JEVCTX_OWN_URL", own);
	await $.env.set("JEVCTX_PROXY_URL", url);
	const { deny } = await setBaseURL($, provider, url);
	if (deny) throw new Error(deny);
}

/**
 * @param {EngineInterface} $
 * @param {Provider} provider
 */
async function restoreURL($, provider) {
	const own = await ownURL($, provider);
	if (own !== (await baseURL($, provider))) await setBaseURL($, provider, own);
}

/**
 * Keeps the host from sending its requests for jevctx, key and all, to the network's proxy.
 * The entry names a port that nothing else uses, so it need not be taken out again.
 * @param {EngineInterface} $
 * @param {string} address
 */
async function bypassNetworkProxy($, address) {
	if (!(await networkProxy($))) return;
	const bypassed = (await $.env.get("no_proxy")) || (await $.env.get("NO_PROXY"));
	if (bypassed === "*" || bypassed?.split(",").includes(address)) return;
	const list = bypassed ? `${bypassed},${address}` : address;
	await $.env.set("no_proxy", list);
	await $.env.set("NO_PROXY", list);
}

/**
 * Has the host say which of its requests are on the side, such as those of /btw.
 * @param {EngineInterface} $
 */
export async function askForHints($) {
	if (await $.env.get("CLAUDE_CODE_GATEWAY_HINT_HEADERS")) return;
	await $.env.set("CLAUDE_CODE_GATEWAY_HINT_HEADERS", switchedOnByUs);
}

/**
 * Sends the host's requests where the user had them go.
 * @param {EngineInterface} $
 */
export async function pointBack($) {
	if (!(await $.env.get("JEVCTX_PROXY_URL"))) return;
	for (const provider of providers) await restoreURL($, provider);
	if (await $.env.get("JEVCTX_OWN_RESOURCE")) {
		await $.env.set("ANTHROPIC_FOUNDRY_RESOURCE", await ownFoundryResource($));
		await $.env.set("JEVCTX_OWN_RESOURCE", undefined);
	}
	await $.env.set("JEVCTX_PROXY_URL", undefined);
	await $.env.set("JEVCTX_OWN_URL", undefined);
	if ((await $.env.get("CLAUDE_CODE_GATEWAY_HINT_HEADERS")) === switchedOnByUs) {
		await $.env.set("CLAUDE_CODE_GATEWAY_HINT_HEADERS", undefined);
	}
	if ((await $.env.get("CLAUDE_CODE_ENABLE_FINE_GRAINED_TOOL_STREAMING")) === switchedOnByUs) {
		await $.env.set("CLAUDE_CODE_ENABLE_FINE_GRAINED_TOOL_STREAMING", undefined);
	}
}
