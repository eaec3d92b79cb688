/** @import { View } from "./protocol.js" */

/** Returns a function that gives a name's next occurrence its key in a view. */
function numbering() {
	/** @type {Map<string, number>} */
	const seen = new Map();
	return (/** @type {string} */ name) => {
		const nth = seen.get(name) ?? 0;
		seen.set(name, nth + 1);
		return keyOf(name, nth);
	};
}

/** @param {string} name @param {number} nth */
const keyOf = (name, nth) => (nth === 0 ? name : `${name}#${nth}`);

/** Looks up a view's edits. It must be shown each part of one request once, in order. */
export class Editor {
	#results;
	#calls;
	#thinking;
	#texts;
	#nextResult = numbering();
	#nextCall = numbering();
	#nextText = numbering();
	#applied = 0;

	/** @param {View} view */
	constructor(view) {
		this.#results = new Map(Object.entries(view.results ?? {}));
		this.#calls = new Set(view.drop_calls);
		this.#thinking = new Set(view.drop_thinking);
		this.#texts = new Map(view.texts?.map(({ from, nth, to }) => [keyOf(from, nth), to]));
	}

	/**
	 * Returns what takes the place of a result.
	 * @template Part
	 * @param {string} callID
	 * @param {Part} part
	 * @param {(text: string) => Part} shortened
	 * @returns {Part[]}
	 */
	result(callID, part, shortened) {
		const key = this.#nextResult(callID);
		const text = this.#results.get(key);
		if (text === undefined) return this.#calls.has(key) ? [] : [part];
		this.#applied++;
		return [shortened(text)];
	}

	/** @param {string} callID */
	dropsCall(callID) {
		return this.#calls.has(this.#nextCall(callID));
	}

	/** @param {unknown} signature */
	dropsThinking(signature) {
		if (typeof signature !== "string") return false;
		// Pi keeps a gateway's or OpenAI's reasoning as JSON, with the signature inside.
		const inner = /"(?:signature|data|encrypted_content|reasoning_opaque)":"([^"]+)"/.exec(signature)?.[1];
		return this.#thinking.has((inner ?? signature).slice(-32));
	}

	/**
	 * Returns what takes the place of a part of assistant text.
	 * @template {{ text: string }} Part
	 * @param {Part} part
	 * @returns {Part[]}
	 */
	assistantText(part) {
		const text = this.#texts.size > 0 ? this.#texts.get(this.#nextText(part.text)) : undefined;
		if (text === undefined) return [part];
		return text ? [{ ...part, text }] : [];
	}

	tally() {
		return { asked: this.#results.size, applied: this.#applied };
	}
}

/**
 * Returns the parts of a result with one text in place of all of theirs.
 * @template {{ type: string }} Part
 * @param {readonly Part[]} parts
 * @param {string} text
 */
export function withText(parts, text) {
	return [{ type: /** @type {const} */ ("text"), text }, ...parts.filter((part) => part.type !== "text")];
}
