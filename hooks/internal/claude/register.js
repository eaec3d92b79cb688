// jevctx for Claude Code, which stores what these hooks return and lets nothing edit a request.
// No hook here takes part in a tool call, so permissions are as they would be without it.
//
// Old results are shortened by one of two routes: a private proxy (proxy.js), or a compaction (sweep.js).
// access.js finds out which the session allows. The host takes one hook for each event, so all are listed here.
/** @import { Register } from "claude-code" */
/** @import { Toolset } from "./protocol.js" */
import { access, notePromptHeard, notePromptSubmitted, noteStartHeard } from "./access.js";
import { ask, refreshStatus, withStatus } from "./ask.js";
import { commands, unreachable } from "./common.js";
import { noteCalls, pruneLog } from "./logs.js";
import { forgetMainLoop, loopOf } from "./loop.js";
import { offerAfterBreak, offerSoon } from "./offer.js";
import { closeProxy, noteTurnEnded, reroute, retryProxy, route } from "./proxy.js";
import { afterRequest, afterTurn, beforeRequest, compact, copyOf, noteLoad } from "./sweep.js";
import { clearInheritedThreshold } from "./threshold.js";
import { noteListed, noteLoads, noteStart, place, placeEarly } from "./tools.js";

/**
 * The host draws a command's text as Markdown, which would swallow the asterisks and underscores of a path.
 * Text with none of these signs is drawn as it is, and would show the backslashes.
 * @param {string} text
 */
function asMarkdown(text) {
	const looksPlain = !/[#*`|[>\-_~]|\n\n/.test(text);
	return looksPlain ? text : text.replaceAll(/[!-/:-@[-`{-~]/g, "\\$&");
}

/** @type {Register} */
export const register = (on) => {
	/** @type {Toolset | undefined} */
	let toolset;
	/** A prompt has been submitted, and has no row yet. */
	let submitted = false;

	on("session.start", async ($, e, next) => {
		access.interactive = e.isInteractive;
		// This tells the command hooks, and so doctor, that the host has loaded the module.
		await $.env.set("JEVCTX_CLAUDE_PLUGIN", "1");
		await clearInheritedThreshold($);
		for (const spec of commands) await $.command.register(spec);
		const [started] = await Promise.all([ask($, { event: "start" }), reroute($), placeEarly($)]);
		toolset = started.surface;
		refreshStatus($);
		offerSoon($);
		return next(e);
	});

	on("classic.SessionStart", async ($, e, next) => {
		// A sweep keeps every row, so the context that the user's hooks added at the start is still there.
		if (e.source === "compact") return loopOf(e.agent_id).keptAllRows ? {} : next(e);
		forgetMainLoop();
		await noteStartHeard($, e.session_id);
		noteStart(e.source);
		if (e.source === "clear") await placeEarly($);
		return next(e);
	});

	on("session.load", async ($, e, next) => {
		const result = await next(e);
		if (!result.id) return result;
		noteLoad(e);
		refreshStatus($);
		if (!e.messages) offerSoon($);
		return result;
	});

	on("session.end", async ($, e, next) => {
		const processGoesOn = e.reason === "clear" || e.reason === "resume";
		if (!processGoesOn) await closeProxy($);
		return next(e);
	});

	on("prompt.submit", async ($, e, next) => {
		submitted = true;
		if (!e.turnId) {
			loopOf(undefined).copying = false;
			notePromptSubmitted();
			await reroute($);
		}
		if (!toolset?.hints || e.command || e.isMeta) return next(e);
		const { text } = await ask($, { event: "prompt", text: e.text });
		return next(text ? { ...e, context: [...(e.context ?? []), text] } : e);
	});

	on("classic.UserPromptSubmit", (_$, e, next) => {
		notePromptHeard();
		return next(e);
	});

	// The host does not wait for turn.start in the main loop.
	// A prompt that has a row has passed every hook that could block it.
	on("session.append", { door: "prompt" }, async ($, e, next) => {
		const loop = loopOf(e.agentId);
		if (submitted && !e.agentId && !loop.copying) {
			submitted = false;
			await route($);
			await beforeRequest($, loop, true);
		}
		return next(e);
	});

	// Only a subagent that is taken up again has anything to sweep at its start.
	on("turn.start", { agentId: /./ }, async ($, e, next) => {
		await beforeRequest($, loopOf(e.agentId), true);
		return next(e);
	});

	on("classic.PostToolBatch", async ($, e, next) => {
		const result = await next(e);
		await beforeRequest($, loopOf(e.agent_id), false);
		return result;
	});

	// A change of settings puts the user's own URL back, and the login or the policy may have changed too.
	on("turn.step", async function* ($, e, next) {
		loopOf(e.agentId).copying = false;
		await route($);
		return yield* next(e);
	});

	on("session.append", { door: "response" }, async ($, e, next) => {
		const loop = loopOf(e.agentId);
		if (loop.copying) return next(e);
		loop.lastRow = e.uuid;
		noteCalls(loop, e.message.content);
		await afterRequest($, loop);
		return next(e);
	});

	on("session.append", { door: "tool-result" }, async ($, e, next) => {
		const loop = loopOf(e.agentId);
		if (!loop.copying) loop.lastRow = e.uuid;
		if (!loop.agent) await noteLoads($, e.message.content);
		const stored = e.message.content.map(async (block) =>
			loop.copying ? copyOf(loop, block) : pruneLog($, loop, block),
		);
		return next({ ...e, message: { ...e.message, content: await Promise.all(stored) } });
	});

	on("session.compact", async ($, e, next) => {
		await route($);
		return (await compact($, e)) ?? next(e);
	}).catch((_$, e, next) => (loopOf(e.agentId).provoked ? { skip: "jevctx could not sweep" } : next(e)));

	on("turn.complete", async ($, e, next) => {
		await afterTurn($, loopOf(e.agentId));
		if (!e.agentId) {
			await noteTurnEnded($);
			refreshStatus($);
			await offerAfterBreak($);
		}
		return next(e);
	});

	on("tool.describe", async ($, e, next) => place($, e, await next(e)));

	on("prompt.attachment", { type: "deferred_tools_delta" }, async ($, e, next) => {
		if (!e.agentId) await noteListed($, e.text);
		return next(e);
	});

	on("prompt.attachment", { type: "skill_listing" }, async ($, e, next) => {
		if (toolset?.hints) await ask($, { event: "prompt", skills: e.text });
		return toolset?.catalog ? { text: toolset.catalog } : next(e);
	});

	on("ui.render", { component: "StatusLine" }, (_$, e, next) => {
		const text = withStatus(e.props.text);
		return next(text === undefined ? e : { ...e, props: { ...e.props, text } });
	});

	on("ui.render", { component: "CommandOutput", props: { command: ["jev", "rejev"] } }, (_$, e, next) =>
		next({ ...e, props: { ...e.props, text: asMarkdown(e.props.text) } }),
	);

	// Commands such as /btw send the conversation, and /login changes who may see it.
	on("command.run", async ($, e, next) => {
		await route($);
		const result = await next(e);
		await route($);
		return result;
	});

	on("command.run", { command: ["jev", "rejev"] }, async ($, e) => {
		const loop = loopOf(undefined);
		if (["on", "sweep"].includes(e.args.trim())) {
			loop.stopped = undefined;
			retryProxy();
		}
		await route($);
		const { text, error } = await ask($, { event: "command", name: e.command, text: e.args, stopped: loop.stopped });
		await reroute($);
		return { text: text ?? error ?? unreachable, isTextDisplayOnly: true };
	});
};
