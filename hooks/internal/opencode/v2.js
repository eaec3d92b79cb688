/** @import { Plugin } from "@opencode/plugin" */
/** @import { SessionContext } from "@opencode/plugin/promise/session" */
/** @import { Editor } from "./editor.js" */
/** @typedef {SessionContext["messages"][number]} Message */
/** @typedef {Message["content"][number]} Part */
import { Conversation, ask, askToolset } from "./bridge.js";
import { commands, unreachable } from "./common.js";
import { withText } from "./editor.js";
import { guarded, runTool, withoutCatalog } from "./shared.js";

/** @param {Extract<Part, { type: "tool-result" }>["result"]} result @param {string} text @returns {typeof result} */
function shortened(result, text) {
	if (result.type === "content") return { type: "content", value: withText(result.value, text) };
	return { type: result.type === "error" ? "error" : "text", value: text };
}

/** @param {Part} part @param {Message["role"]} role @param {Editor} editor @returns {Part[]} */
function editPart(part, role, editor) {
	if (part.type === "text") return role === "assistant" ? editor.assistantText(part) : [part];
	if (part.type === "reasoning") {
		const signed = Object.values(part.providerMetadata ?? {});
		return signed.some(({ signature, redactedData }) => editor.dropsThinking(signature ?? redactedData)) ? [] : [part];
	}
	if (part.type === "tool-result")
		return editor.result(part.id, part, (text) => ({ ...part, result: shortened(part.result, text) }));
	return part.type === "tool-call" && editor.dropsCall(part.id) ? [] : [part];
}

/** @param {SessionContext} event @param {Editor} editor @param {string} [catalog] */
function edit(event, editor, catalog) {
	event.messages = event.messages.flatMap((message) => {
		const content = message.content.flatMap((part) =>
			// Skills that are added during a session are listed in a system message.
			part.type === "text" && message.role === "system"
				? { ...part, text: withoutCatalog(part.text, catalog) }
				: editPart(part, message.role, editor),
		);
		return content.length > 0 ? [{ ...message, content }] : [];
	});
	if (!catalog) return;
	event.system = event.system.map((part) => {
		// The guidance around the list tells the model to use the tool that goes with it.
		const sources = /** @type {{ instructions?: { key: string, text: string }[] } | undefined} */ (
			part.metadata?.experimental
		)?.instructions;
		const guidance = sources?.find(({ key }) => key === "core/skill-guidance")?.text;
		return {
			...part,
			text: guidance ? part.text.replace(guidance, () => catalog) : withoutCatalog(part.text, catalog),
		};
	});
	delete event.tools.skill;
}

/** @typedef {Awaited<ReturnType<Plugin.Context["session"]["context"]>>} Stored */

/**
 * Returns the files that hold the whole of the latest results, where OpenCode cut them.
 * @param {Stored} messages
 */
function fullOutputs(messages) {
	/** @type {Record<string, string>} */
	const outputs = {};
	for (const part of messages.findLast((message) => message.type === "assistant")?.content ?? []) {
		// Only in a result that OpenCode cut is the closing line its own, and not the command's.
		if (part.type !== "tool" || part.state.status !== "completed" || part.state.metadata?.truncated !== true) continue;
		const first = part.state.content[0];
		const path = first?.type === "text" && /full output saved to (.+)\]$/.exec(first.text.slice(-4096))?.[1];
		if (path) outputs[part.id] = path;
	}
	return outputs;
}

/** @param {Plugin.Context} ctx */
export async function setup(ctx) {
	// V1 calls this too, with less.
	if (!ctx.session) return undefined;
	const cwd = ctx.location.directory;
	let toolset = await askToolset(cwd);

	/** @param {string} sessionID */
	async function open(sessionID) {
		const messages = await ctx.session.context({ sessionID }).catch(() => []);
		const transcript = { info: { id: sessionID, location: { directory: cwd } }, messages };
		return { conversation: new Conversation({ session: sessionID, cwd }, transcript), messages };
	}

	await ctx.tool.transform((tools) => {
		for (const { name, description, parameters } of toolset.tools) {
			tools.add({
				name,
				description,
				input: parameters,
				options: { codemode: false },
				execute: async (args, { sessionID }) => ({ content: await runTool(sessionID, cwd, name, args) }),
			});
		}
	});

	await ctx.command.transform((editor) => {
		for (const { name, description } of commands) {
			editor.add({
				name,
				description,
				async execute({ sessionID, prompt }) {
					const { conversation } = await open(sessionID);
					const { text, error } = await conversation.ask({ event: "command", name, text: prompt.text });
					// A command cannot return text. The user sees a note's description, and the model its text.
					await ctx.session.synthetic({
						sessionID,
						text: `[jevctx: the user ran /${name}]`,
						description: text ?? error ?? unreachable,
						resume: false,
					});
				},
			});
		}
	});

	await ctx.session.hook(
		"prompt",
		guarded(async ({ sessionID, prompt }) => {
			const old = toolset;
			toolset = await askToolset(cwd);
			if (toolset.id !== old.id) await ctx.tool.reload();
			if (!toolset.hints) return;
			const { text } = await ask({ event: "prompt", session: sessionID, cwd, text: prompt.text });
			if (text) await ctx.session.synthetic({ sessionID, text, description: "Skill hint", resume: false });
		}),
	);

	let skills = "";
	/**
	 * Passes on the skills that the request lists. The host's own list also has those that the user denied.
	 * @param {SessionContext} event
	 */
	async function passSkills({ system, messages }) {
		const parts = [...system, ...messages.flatMap(({ role, content }) => (role === "system" ? content : []))];
		const listed = parts.map((part) => (part.type === "text" ? part.text : "")).join("\n");
		const offered = JSON.stringify((await ctx.skill.list()).data.filter(({ id }) => listed.includes(`<id>${id}</id>`)));
		if (offered === skills) return;
		skills = offered;
		await ask({ event: "prompt", cwd, skills });
	}

	/** The sessions of this folder with a turn under way. @type {Set<string>} */
	const busy = new Set();

	await ctx.session.hook(
		"context",
		guarded(async (event) => {
			busy.add(event.sessionID);
			if (toolset.hints) await passSkills(event);
			const { conversation, messages } = await open(event.sessionID);
			const { editor } = await conversation.request({ outputs: fullOutputs(messages), surface: toolset.id });
			edit(event, editor, toolset.catalog);
		}),
	);

	await ctx.session.hook(
		"compaction",
		guarded(async (event) => {
			const { conversation } = await open(event.sessionID);
			edit(event, await conversation.compact({ surface: toolset.id, shares_cache: true }), toolset.catalog);
		}),
	);

	await ctx.session.hook(
		"generate",
		guarded(async (event) => edit(event, new Conversation({ session: event.sessionID, cwd }).aside(), toolset.catalog)),
	);

	const endTurn = guarded(async (/** @type {string} */ sessionID) => {
		if (busy.delete(sessionID)) await (await open(sessionID)).conversation.endTurn();
	});
	const unloading = new AbortController();
	let importing = Promise.resolve();
	void guarded(async () => {
		for await (const event of ctx.event.subscribe({ signal: unloading.signal })) {
			if (
				event.type === "session.execution.succeeded" ||
				event.type === "session.execution.failed" ||
				event.type === "session.execution.interrupted"
			) {
				importing = importing.then(() => endTurn(event.data.sessionID));
			}
		}
	})();
	return async () => {
		unloading.abort();
		await Promise.all([importing, ...[...busy].map(endTurn)]);
	};
}
