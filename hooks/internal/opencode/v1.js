/** @import { Editor } from "./editor.js" */
/** @import { Hooks, Input, Message, Part } from "./v1-types.js" */
import { Conversation, ask, askToolset } from "./bridge.js";
import { commands, unreachable } from "./common.js";
import { catalogPattern, guarded, runTool, withoutCatalog } from "./shared.js";

/** @param {Part} part @param {Editor} editor @returns {Part[]} */
function editPart(part, editor) {
	if (part.type === "text") return editor.assistantText(part);
	if (part.type === "reasoning") {
		return Object.values(part.metadata ?? {}).some(({ signature, redactedData }) =>
			editor.dropsThinking(signature ?? redactedData),
		)
			? []
			: [part];
	}
	if (part.type !== "tool") return [part];
	const field = part.state.status === "error" ? "error" : "output";
	return editor.result(part.callID, part, (text) => ({ ...part, state: { ...part.state, [field]: text } }));
}

/**
 * Returns the files that hold the whole of the latest results, where OpenCode cut them.
 * @param {Message[]} messages
 */
function fullOutputs(messages) {
	/** @type {Record<string, string>} */
	const outputs = {};
	for (const part of messages.findLast(({ info }) => info.role === "assistant")?.parts ?? []) {
		if (part.type === "tool" && part.state.metadata?.outputPath) outputs[part.callID] = part.state.metadata.outputPath;
	}
	return outputs;
}

/**
 * Leaves out a prompt's list of changed files, which V1 keeps rewriting and never sends.
 * @param {Message} message
 */
function withoutChangedFiles(message) {
	return message.info.role === "user" ? { ...message, info: { ...message.info, summary: undefined } } : message;
}

/** @param {Input} input @returns {Promise<Hooks>} */
export async function server({ directory: cwd, client }) {
	const toolset = await askToolset(cwd);
	/** @type {Set<string>} */
	const compacting = new Set();
	const details = { surface: toolset.id };
	let skills = "";
	let importing = Promise.resolve();

	/**
	 * Reads the stored history. What a hook is handed starts at the latest compaction, and has passing reminders in it.
	 * @param {string} id
	 */
	async function open(id) {
		const { data = [] } = await client.session.messages({ path: { id } }).catch(() => ({ data: [] }));
		const messages = data.filter(({ parts }) => parts.length > 0).map(withoutChangedFiles);
		return new Conversation({ session: id, cwd }, { info: { id, directory: cwd }, messages });
	}

	return {
		tool: Object.fromEntries(
			toolset.tools.map(
				/** @returns {[string, Hooks["tool"][string]]} */
				({ name, description, parameters }) => [
					name,
					{
						description,
						args: parameters.properties,
						execute: (args, { sessionID }) => runTool(sessionID, cwd, name, args),
					},
				],
			),
		),
		// From plain arguments V1 would make a schema that requires them all.
		"tool.definition": guarded(async ({ toolID }, output) => {
			const tool = toolset.tools.find(({ name }) => name === toolID);
			if (tool) output.jsonSchema = tool.parameters;
		}),

		config: guarded(async (config) => {
			config.command ??= {};
			for (const { name, description } of commands) config.command[name] ??= { template: "$ARGUMENTS", description };
		}),
		// In V1 a command is a prompt, so the model has to pass its outcome on.
		"command.execute.before": guarded(async ({ command: name, sessionID, arguments: args }, { parts }) => {
			if (!commands.some((command) => command.name === name)) return;
			const { text, error } = await (await open(sessionID)).ask({ event: "command", name, text: args });
			parts.splice(0, parts.length, {
				type: "text",
				text: `/${name} ${args}\n\n${text ?? error ?? unreachable}\n\nThat command has run. Acknowledge it in one line.`,
			});
		}),

		"chat.message": guarded(async ({ sessionID }, { message, parts }) => {
			const prompt = parts.find((part) => part.type === "text");
			if (!toolset.hints || !prompt) return;
			const { text } = await ask({ event: "prompt", session: sessionID, cwd, text: prompt.text });
			if (text)
				parts.push({ id: `${prompt.id}j`, sessionID, messageID: message.id, type: "text", text, synthetic: true });
		}),
		"experimental.chat.system.transform": guarded(async (_input, { system }) => {
			const listed = catalogPattern.exec(system.join("\n"))?.[0];
			if (toolset.hints && listed && listed !== skills) {
				skills = listed;
				await ask({ event: "prompt", cwd, skills });
			}
			for (const [index, text] of system.entries()) system[index] = withoutCatalog(text, toolset.catalog);
		}),

		"experimental.session.compacting": guarded(async ({ sessionID }) => void compacting.add(sessionID)),
		"experimental.chat.messages.transform": guarded(async (_input, { messages }) => {
			const id = messages[0]?.info.sessionID;
			if (!id) return;
			const conversation = await open(id);
			const editor = compacting.delete(id)
				? await conversation.compact(details)
				: (await conversation.request({ ...details, outputs: fullOutputs(messages) })).editor;
			// V1 ignores a new array.
			for (const [index, message] of messages.entries()) {
				if (message.info.role === "assistant")
					messages[index] = { ...message, parts: message.parts.flatMap((part) => editPart(part, editor)) };
			}
		}),

		event: guarded(async ({ event: { type, properties } }) => {
			const id = properties.sessionID;
			if (type === "session.idle" && id)
				importing = importing.then(guarded(async () => void (await (await open(id)).endTurn())));
		}),
		dispose: () => importing,
	};
}
