// Passes events to `jevctx hook`, and keeps the status line that comes back.
/** @import { EngineInterface } from "claude-code" */
/** @import { Answer, Event, Session } from "./protocol.js" */
import { access } from "./access.js";
import { answerOf, failureRecord, folderFor, patience, unreachable } from "./common.js";
import { command } from "./installed.js";

/** While jevctx has nothing to show, it takes no room in the status line. */
const idle = "jevctx on";
let status = idle;

/**
 * Returns the host's status line with jevctx's part added, or nothing if it has none.
 * @param {string | null} line
 */
export function withStatus(line) {
	if (status === idle) return undefined;
	return line ? `${line} · ${status}` : status;
}

/**
 * Brings the status line up to date, with no wait.
 * @param {EngineInterface} $
 */
export function refreshStatus($) {
	if (access.interactive) ask($, { event: "status" }).catch(() => {});
}

/**
 * Returns jevctx's answer, which holds only an error on any failure.
 * @param {EngineInterface} $
 * @param {Omit<Event, keyof Session> & { agent?: string }} details
 * @returns {Promise<Answer>}
 */
export async function ask($, details) {
	const [session, cwd, info, host] = await Promise.all([
		$.session.id(),
		$.session.cwd(),
		$.session.info(),
		$.session.version(),
	]);
	const event = { ...details, session, cwd, path: info.transcriptPath, host_version: host.version, access };
	try {
		const answer = answerOf(await $.process.run(command, { stdin: JSON.stringify(event), timeoutMs: patience(event) }));
		if (answer.status && answer.status !== status && !details.agent) {
			status = answer.status;
			$.ui.invalidate("ui.render");
		}
		return answer;
	} catch (error) {
		const folder = folderFor(await $.env.get("JEVCTX_STORE"));
		await $.fs.write(`${folder}/failure.json`, failureRecord(event, error)).catch(() => {});
		return { error: unreachable };
	}
}
