// jevctx for Pi. It edits outgoing requests only, so Pi's own history stays whole.
/** @import { ContextEvent, ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent" */
/** @import { Editor } from "./editor.js" */
/** @import { Toolset } from "./protocol.js" */
/** @typedef {ContextEvent["messages"][number]} Message */
import { Conversation, askToolset } from "./bridge.js";
import { commands, unreachable } from "./common.js";
import { withText } from "./editor.js";

/** @param {ExtensionContext} ctx */
function conversationOf({ sessionManager, cwd }) {
	return new Conversation({ session: sessionManager.getSessionId(), cwd, path: sessionManager.getSessionFile() });
}

/**
 * A session that the user asked Pi not to save is not stored by jevctx either.
 * @param {ExtensionContext} ctx
 */
const isSaved = (ctx) => Boolean(ctx.sessionManager.getSessionFile());

/** @param {Message} message @param {Editor} editor @returns {Message[]} */
function edit(message, editor) {
	if (message.role === "toolResult")
		return editor.result(message.toolCallId, message, (text) => ({
			...message,
			content: withText(message.content, text),
		}));
	// Pi does not send a reply that was cut short.
	if (message.role !== "assistant" || message.stopReason === "aborted" || message.stopReason === "error")
		return [message];
	const content = message.content.flatMap(
		/** @returns {typeof message.content} */
		(part) => {
			if (part.type === "text") return editor.assistantText(part);
			const dropped =
				part.type === "thinking" ? editor.dropsThinking(part.thinkingSignature) : editor.dropsCall(part.id);
			return dropped ? [] : [part];
		},
	);
	return content.length > 0 ? [{ ...message, content }] : [];
}

/**
 * Returns the files that hold the whole of results that Pi cut and the model has yet to see.
 * @param {Message[]} messages
 */
function fullOutputs(messages) {
	/** @type {Record<string, string>} */
	const outputs = {};
	for (const message of messages.slice(messages.findLastIndex(({ role }) => role === "assistant") + 1)) {
		if (message.role !== "toolResult") continue;
		const path = /** @type {{ fullOutputPath?: string } | undefined} */ (message.details)?.fullOutputPath;
		if (path) outputs[message.toolCallId] = path;
	}
	return outputs;
}

/** @param {ExtensionContext} ctx */
async function endTurn(ctx) {
	const { status } = await conversationOf(ctx).endTurn();
	if (status) ctx.ui.setStatus("jevctx", status);
}

/** @param {ExtensionAPI} pi */
export default function jevctx(pi) {
	/** @type {Toolset} */
	let toolset = { id: "", tools: [] };

	/** @param {string} cwd */
	async function refreshToolset(cwd) {
		const old = toolset;
		toolset = await askToolset(cwd);
		if (toolset.id === old.id) return;
		for (const { name, description, parameters } of toolset.tools) {
			pi.registerTool({
				name,
				label: name,
				description,
				parameters,
				async execute(_id, args, _signal, _onUpdate, ctx) {
					const { text, failed, error } = await conversationOf(ctx).ask({ event: "tool", name, arguments: args });
					if (text === undefined || failed) throw new Error(text ?? error ?? unreachable);
					return { content: [{ type: "text", text }], details: {} };
				},
			});
		}
		const withdrawn = new Set(old.tools.map(({ name }) => name));
		for (const { name } of toolset.tools) withdrawn.delete(name);
		if (withdrawn.size > 0) pi.setActiveTools(pi.getActiveTools().filter((name) => !withdrawn.has(name)));
	}

	pi.on("session_start", (_event, ctx) => refreshToolset(ctx.cwd));

	// Pi fixes a run's tools before it announces the run, so they are refreshed as the prompt comes in.
	pi.on("input", (_event, ctx) => (ctx.isIdle() ? refreshToolset(ctx.cwd) : undefined));

	pi.on("before_agent_start", async (event, ctx) => {
		if (!toolset.hints) return undefined;
		const options = event.systemPromptOptions;
		const skills = JSON.stringify(options.skills);
		if (toolset.catalog) {
			options.skills = [];
			options.sections.jevctx = toolset.catalog;
		}
		// A hint is a message of its own: in the system prompt it would break the cache on every turn.
		const { text } = await conversationOf(ctx).ask({
			event: "prompt",
			text: event.messageType === "user" ? event.prompt : "",
			skills,
		});
		return text ? { message: { customType: "jevctx-hint", content: text, display: false } } : undefined;
	});

	// An edit in the plain context event would make Pi fold its system messages, which changes the prefix.
	pi.on("context_with_system", async ({ messages }, ctx) => {
		if (!isSaved(ctx)) return undefined;
		const { editor, status } = await conversationOf(ctx).request({
			outputs: fullOutputs(messages),
			surface: toolset.id,
		});
		ctx.ui.setStatus("jevctx", status);
		return { messages: messages.flatMap((message) => edit(message, editor)) };
	});

	pi.on("agent_end", (_event, ctx) => {
		// Pi may have left the session by the time of the answer, and its context then throws.
		if (isSaved(ctx)) endTurn(ctx).catch(() => {});
	});

	pi.on("session_before_compact", async ({ preparation }, ctx) => {
		if (!isSaved(ctx)) return;
		const editor = await conversationOf(ctx).compact({ surface: toolset.id });
		preparation.messagesToSummarize = preparation.messagesToSummarize.flatMap((message) => edit(message, editor));
		preparation.turnPrefixMessages = preparation.turnPrefixMessages.flatMap((message) => edit(message, editor));
	});

	for (const { name, description } of commands) {
		pi.registerCommand(name, {
			description,
			async handler(args, ctx) {
				const { text, failed, error, status } = await conversationOf(ctx).ask({ event: "command", name, text: args });
				ctx.ui.notify(text ?? error ?? unreachable, text === undefined || failed ? "error" : "info");
				if (status) ctx.ui.setStatus("jevctx", status);
			},
		});
	}
}
