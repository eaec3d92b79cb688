// What the two lines of OpenCode have in common.
import { ask } from "./bridge.js";
import { unreachable } from "./common.js";

/**
 * Wraps a hook so that it cannot throw, which would fail the user's turn.
 * @template {unknown[]} Args
 * @param {(...args: Args) => Promise<void>} hook
 * @returns {(...args: Args) => Promise<void>}
 */
export function guarded(hook) {
	return (...args) => hook(...args).catch((error) => console.error("jevctx:", error));
}

/** @param {string} session @param {string} cwd @param {string} name @param {unknown} args */
export async function runTool(session, cwd, name, args) {
	const { text, failed, error } = await ask({ event: "tool", session, cwd, name, arguments: args });
	if (text === undefined || failed) throw new Error(text ?? error ?? unreachable);
	return text;
}

export const catalogPattern = /<available_skills>\s*<skill>[^]*?<\/available_skills>/;

/**
 * Returns text with a note in place of its list of skills, if there is a note.
 * @param {string} text
 * @param {string} [note]
 */
export function withoutCatalog(text, note) {
	return note ? text.replace(catalogPattern, () => note) : text;
}
