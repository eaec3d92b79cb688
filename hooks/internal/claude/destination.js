// Works out where the host would send its requests if there were no proxy.
/** @import { EngineInterface } from "claude-code" */
/** @import { Provider } from "./providers.js" */
import { ownFoundryResource, ownURL } from "./environment.js";
import { bedrockRegion, providerOf } from "./providers.js";

/**
 * With no URL, requests go to the provider's usual address, which for Bedrock is that of the region.
 * @typedef {{ provider: Provider, url?: string, region?: string }} Destination
 */

/**
 * Returns nothing where that is not known for sure, since the proxy must never change where a request ends up.
 * @param {EngineInterface} $
 * @returns {Promise<Destination | undefined>}
 */
export async function destinationOf($) {
	const provider = await providerOf($);
	if (!provider) return undefined;
	const url = await ownURL($, provider);
	if (url) return { provider, url };
	if (provider === "foundry") {
		const resource = await ownFoundryResource($);
		return resource ? { provider, url: `https://${resource}.services.ai.azure.com/anthropic` } : undefined;
	}
	if (provider === "bedrock") {
		const region = await bedrockRegion($);
		return region ? { provider, region } : undefined;
	}
	return { provider };
}
