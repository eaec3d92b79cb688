// jevctx for Claude Code, which stores what these hooks return and lets nothing edit a request.
// No hook here takes part in a tool call, so permissions are as they would be without it.
/** @import { EngineInterface, Register, SessionMessage } from "claude-code" */
/** @import { Answer, Event, Session, Surface, View } from "./protocol.js" */
import { answerOf, commands, failureRecord, folderFor, patience, unreachable } from "./common.js";
import { Editor } from "./editor.js";
import { command } from "./installed.js";

/**
 * Returns jevctx's answer, which is empty on any failure.
 * @param {EngineInterface} $
 * @param {Omit<Event, keyof Session> & { agent?: string }} details
 * @returns {Promise<Answer>}
 */
async function ask($, details) {
	const [session, cwd, { transcriptPath }] = await Promise.all([$.session.id(), $.session.cwd(), $.session.info()]);
	const event = { ...details, session, cwd, path: transcriptPath };
	try {
		return answerOf(await $.process.run(command, { stdin: JSON.stringify(event), timeoutMs: patience(event) }));
	} catch (error) {
		await $.fs.write(`${folderFor(await $.env.get("JEVCTX_STORE"))}/failure.json`, failureRecord(event, error)).catch(() => {});
		return {};
	}
}

/**
 * Returns the conversation with a view's results, and without thinking, which was signed over the old ones.
 * @param {readonly SessionMessage[]} messages
 * @param {View} view
 * @returns {SessionMessage[]}
 */
function edit(messages, view) {
	const editor = new Editor(view);
	return messages.flatMap((message) => {
		const { role, text, toolUses, toolResults = [] } = message;
		if (role === "assistant" && text === "" && toolUses.length === 0) return [];
		const results = toolResults.flatMap((result) => editor.result(result.tool_use_id, result, (shown) => ({ tool_use_id: result.tool_use_id, isError: result.isError, text: shown })));
		// A message without its handle is built from these fields.
		return [results.every((result, index) => result === toolResults[index]) ? message : { role, text, toolUses, toolResults: results }];
	});
}

/** @type {Register} */
export const register = (on) => {
	/** @type {Surface | undefined} */
	let surface;
	/** The arguments of shell calls that await their result, by call id. @type {Map<unknown, unknown>} */
	const running = new Map();

	on("session.start", async ($, e, next) => {
		for (const spec of commands) await $.command.register(spec);
		({ surface } = await ask($, { event: "start" }));
		return next(e);
	});

	on("session.append", { door: "response" }, (_$, e, next) => {
		for (const block of e.message.content) {
			if (block.type === "tool_use" && block.name === "Bash") running.set(block.id, block.input);
		}
		return next(e);
	});

	on("session.append", { door: "tool-result" }, async ($, e, next) => {
		const content = await Promise.all(
			e.message.content.map(async (block) => {
				const id = block.tool_use_id;
				const args = running.get(id);
				if (!running.delete(id) || typeof block.content !== "string") return block;
				const { text } = await ask($, { event: "output", agent: e.agentId, name: "Bash", call_id: String(id), arguments: args, text: block.content, failed: block.is_error === true });
				return text ? { ...block, content: text } : block;
			}),
		);
		return next({ ...e, message: { ...e.message, content } });
	});

	on("session.compact", async ($, e, next) => {
		// What is computed ahead of time may never be installed, and jevctx would count it as applied.
		if (e.trigger === "precompute") return next(e);
		const { view, enough } = await ask($, { event: "compact", agent: e.agentId, text: e.instructions });
		return view && enough ? { messages: edit(e.messages, view) } : next(e);
	});

	on("prompt.attachment", { type: "skill_listing" }, async ($, e, next) => {
		if (surface?.hints) await ask($, { event: "prompt", skills: e.text });
		return surface?.catalog ? { text: surface.catalog } : next(e);
	});

	on("prompt.submit", async ($, e, next) => {
		if (!surface?.hints || e.command || e.isMeta) return next(e);
		const { text } = await ask($, { event: "prompt", text: e.text });
		return next(text ? { ...e, context: [...(e.context ?? []), text] } : e);
	});

	on("command.run", { command: ["jev", "rejev"] }, async ($, e) => {
		const { text, error } = await ask($, { event: "command", name: e.command, text: e.args });
		return { text: text ?? error ?? unreachable, isTextDisplayOnly: true };
	});
};
