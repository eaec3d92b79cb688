// Knows which provider the host calls, and the variable that holds each one's base URL.
//
// The host takes only literal names for variables, which is why this is no table.
/** @import { EngineInterface } from "claude-code" */

/** @typedef {"anthropic" | "bedrock" | "vertex" | "foundry"} Provider */

/** @type {Provider[]} */
export const providers = ["anthropic", "bedrock", "vertex", "foundry"];

/**
 * Reads a switch as the host does.
 * @param {string | undefined} value
 */
function isOn(value) {
	return /^(1|true|yes|on)$/i.test(value?.trim() ?? "");
}

/**
 * Returns the provider in use, unless it is one that the proxy does not know.
 * @param {EngineInterface} $
 * @returns {Promise<Provider | undefined>}
 */
export async function providerOf($) {
	const unknown = await Promise.all([
		$.env.get("CLAUDE_CODE_USE_MANTLE"),
		$.env.get("CLAUDE_CODE_USE_ANTHROPIC_AWS"),
		$.env.get("CLAUDE_CODE_USE_ANTHROPIC_GOOGLE_CLOUD"),
		$.env.get("CLAUDE_CODE_USE_GATEWAY"),
		$.env.get("CLAUDE_CODE_PROVIDER_MANAGED_BY_HOST"),
	]);
	/** @type {Provider[]} */
	const chosen = [];
	if (isOn(await $.env.get("CLAUDE_CODE_USE_BEDROCK"))) chosen.push("bedrock");
	if (isOn(await $.env.get("CLAUDE_CODE_USE_VERTEX"))) chosen.push("vertex");
	if (isOn(await $.env.get("CLAUDE_CODE_USE_FOUNDRY"))) chosen.push("foundry");
	if (unknown.some(isOn) || chosen.length > 1) return undefined;
	return chosen[0] ?? "anthropic";
}

/**
 * @param {EngineInterface} $
 * @param {Provider} provider
 */
export function baseURL($, provider) {
	if (provider === "bedrock") return $.env.get("ANTHROPIC_BEDROCK_BASE_URL");
	if (provider === "vertex") return $.env.get("ANTHROPIC_VERTEX_BASE_URL");
	if (provider === "foundry") return $.env.get("ANTHROPIC_FOUNDRY_BASE_URL");
	return $.env.get("ANTHROPIC_BASE_URL");
}

/**
 * @param {EngineInterface} $
 * @param {Provider} provider
 * @param {string | undefined} url
 */
export function setBaseURL($, provider, url) {
	if (provider === "bedrock") return $.env.set("ANTHROPIC_BEDROCK_BASE_URL", url);
	if (provider === "vertex") return $.env.set("ANTHROPIC_VERTEX_BASE_URL", url);
	if (provider === "foundry") return $.env.set("ANTHROPIC_FOUNDRY_BASE_URL", url);
	return $.env.set("ANTHROPIC_BASE_URL", url);
}

/**
 * Reports whether the host signs its requests to Bedrock. A signature covers the address and the body.
 * @param {EngineInterface} $
 */
export async function signsForBedrock($) {
	const hasToken = Boolean(await $.env.get("AWS_BEARER_TOKEN_BEDROCK"));
	return !hasToken && !isOn(await $.env.get("CLAUDE_CODE_SKIP_BEDROCK_AUTH"));
}

/**
 * Returns the region whose usual addresses get all requests to Bedrock, unless the host may pick others.
 * @param {EngineInterface} $
 */
export async function bedrockRegion($) {
	const exceptions = await Promise.all([
		$.env.get("ANTHROPIC_SMALL_FAST_MODEL_AWS_REGION"),
		$.env.get("AWS_ENDPOINT_URL"),
		$.env.get("AWS_ENDPOINT_URL_BEDROCK"),
		$.env.get("AWS_ENDPOINT_URL_BEDROCK_RUNTIME"),
		$.env.get("AWS_USE_FIPS_ENDPOINT"),
	]);
	const region = (await $.env.get("AWS_REGION")) ?? "";
	const isUsual = /^(?!cn-)[a-z]{2}(-gov)?-[a-z]+-\d+$/.test(region);
	return isUsual && !exceptions.some(Boolean) ? region : undefined;
}
