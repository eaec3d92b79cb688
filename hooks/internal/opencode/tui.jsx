// The status line of OpenCode V2, whose terminal is a process apart from the plugin's.
/** @jsxImportSource @opentui/solid */
/** @import { Plugin } from "@opencode/plugin/tui" */
import { lastStatus } from "./bridge.js";

/** @type {Plugin.Definition} */
export default {
	id: "jevctx",
	setup(ctx) {
		const [clock, update] = ctx.storage.memory("clock", { initial: { ticks: 0 } });
		// A new line comes some time after a turn has ended. Reading the clock draws it again at each tick.
		const statusOf = (/** @type {string | undefined} */ session) =>
			(clock.ticks >= 0 && session && lastStatus(session)) || "";
		ctx.ui.slot({ append: "prompt.footer.status", render: (input) => <text>{statusOf(input.sessionID)}</text> });
		const timer = setInterval(() => update((draft) => void draft.ticks++), 2000);
		return () => clearInterval(timer);
	},
};
