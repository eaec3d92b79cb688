// Finds out whether the session's login and its organization's policy let requests pass through a proxy.
//
// On a Team or Enterprise plan and on a managed machine, the host's guard skips a user's compaction hook, so a
// provoked compaction would start the real summarizer. It skips the user's classic hooks too, which is how it shows.
/** @import { EngineInterface } from "claude-code" */
/** @import { Access, Barrier } from "./protocol.js" */
import { destinationOf } from "./destination.js";
import { signsForBedrock } from "./providers.js";

/** What every event tells jevctx. proxy.js keeps it up to date. @type {Access} */
export const access = {};

let heardStart = false;
let heardAnyPrompt = false;
let heardLatestPrompt = false;

/**
 * @param {EngineInterface} $
 * @param {string} session
 */
export async function noteStartHeard($, session) {
	heardStart = true;
	// The environment outlives a reload of this module.
	await $.env.set("JEVCTX_CLAUDE_SESSION", session);
}

export function notePromptSubmitted() {
	heardLatestPrompt = false;
}

export function notePromptHeard() {
	heardAnyPrompt = true;
	heardLatestPrompt = true;
}

/** Reports whether a compaction in this turn is sure to reach our hook. */
export function hearsCompactions() {
	return heardLatestPrompt && access.barrier !== "managed";
}

/**
 * Returns what keeps the session from using a proxy, if anything does.
 * @param {EngineInterface} $
 * @returns {Promise<Barrier | undefined>}
 */
export async function findBarrier($) {
	heardStart ||= (await $.env.get("JEVCTX_CLAUDE_SESSION")) === (await $.session.id());
	const isGuarded = !heardStart && !heardAnyPrompt;
	if (isGuarded || (await hasPolicy($))) return "managed";
	const provider = (await destinationOf($))?.provider;
	if (!provider) return "cloud";
	if (provider === "bedrock" && (await signsForBedrock($))) return "signed";
	if (provider === "anthropic" && !(await usesKey($))) return "subscription";
	if (await hasOwnTransport($)) return "transport";
	// Only the hook at a session's start can give the shell the user's own URL back.
	return heardStart ? undefined : "late";
}

/**
 * A policy that cannot be read counts as one in force.
 * @param {EngineInterface} $
 */
async function hasPolicy($) {
	const policy = await $.settings.read({ source: "policy" }).catch(() => undefined);
	const { dataRules = [] } = await $.session.info();
	return !policy || Object.keys(policy).length > 0 || dataRules.length > 0;
}

/**
 * Reports whether requests carry an API key or a gateway's token, and so not a subscription's login.
 * @param {EngineInterface} $
 */
async function usesKey($) {
	const firstParty = await $.session.authorize();
	const token = await $.env.get("ANTHROPIC_AUTH_TOKEN");
	if (token) return !token.includes("sk-ant-oat");
	if (firstParty) return firstParty.kind === "api-key";
	// The host owns to a subscription behind any base URL, but to a key only without one, and ours counts as one.
	const signs = await Promise.all([
		$.env.get("JEVCTX_PROXY_URL"),
		$.env.get("ANTHROPIC_API_KEY"),
		$.settings.read({ key: "apiKeyHelper" }),
	]);
	return signs.some(Boolean);
}

/**
 * Reports whether the host reaches its provider by a way that the proxy cannot take in its place.
 * @param {EngineInterface} $
 */
async function hasOwnTransport($) {
	const ways = await Promise.all([$.env.get("ANTHROPIC_UNIX_SOCKET"), $.env.get("CLAUDE_CODE_CLIENT_CERT")]);
	return ways.some(Boolean);
}
