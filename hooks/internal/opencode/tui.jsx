// The status line of OpenCode V2, whose terminal is a process apart from the plugin's.
/** @jsxImportSource @opentui/solid */
/** @import { Plugin } from "@opencode/plugin/tui" */
import { lastStatus } from "./bridge.js";

/** @type {Plugin.Definition} */
export default {
	id: "jevctx",
	setup(ctx) {
		const [steps, update] = ctx.storage.memory("steps", { initial: { ended: 0 } });
		// Reading the count makes the line draw again after each step.
		const statusOf = (/** @type {string | undefined} */ session) =>
			(steps.ended >= 0 && session && lastStatus(session)) || "";
		ctx.ui.slot({ append: "prompt.footer.status", render: (input) => <text>{statusOf(input.sessionID)}</text> });
		return ctx.data.on("session.step.ended", () => update((draft) => void draft.ended++));
	},
};
