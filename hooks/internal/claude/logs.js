// Prunes a shell's long log before the host stores it. Behind the proxy, that is done on the way out instead.
/** @import { EngineInterface, SessionAppendMessage } from "claude-code" */
/** @import { Loop } from "./loop.js" */
import { access } from "./access.js";
import { ask } from "./ask.js";

/** @typedef {SessionAppendMessage["content"][number]} Block */

/**
 * Keeps the arguments of a reply's shell calls for when their results come.
 * @param {Loop} loop
 * @param {readonly Block[]} blocks
 */
export function noteCalls(loop, blocks) {
	for (const block of blocks) {
		if (block.type === "tool_use" && block.name === "Bash") loop.running.set(block.id, block.input);
	}
}

/**
 * Returns a new result as the host should store it.
 * @param {EngineInterface} $
 * @param {Loop} loop
 * @param {Block} block
 * @returns {Promise<Block>}
 */
export async function pruneLog($, loop, block) {
	const args = loop.running.get(block.tool_use_id);
	const isShell = loop.running.delete(block.tool_use_id);
	if (!isShell || access.proxied || typeof block.content !== "string") return block;
	const { text } = await ask($, {
		event: "output",
		agent: loop.agent,
		name: "Bash",
		call_id: String(block.tool_use_id),
		arguments: args,
		text: block.content,
		failed: block.is_error === true,
	});
	return text ? { ...block, content: text } : block;
}
