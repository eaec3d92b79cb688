package transcript

import "bytes"

// This file reads what hosts say within a text, where they have no field for it.

// hostTextOpenings start the wrappers that hosts put around text of their own in a user message.
var hostTextOpenings = []string{
	// Claude Code.
	"<system-reminder>", "<command-name>", "<local-command-", "<bash-stdout>", "<bash-stderr>",
	"<task-notification>", "<ide_", "[Request interrupted by user",
	// Codex.
	"<environment_context>", "<user_instructions>", "# AGENTS.md instructions", "<turn_aborted>",
	"<user_shell_command>", "<skill>", "<subagent_notification>", "<recommended_plugins>",
	// mini-swe-agent.
	"<returncode>",
}

func isHostText(text value) bool {
	return text.startsWith("<", "# ", "[") && text.startsWith(hostTextOpenings...)
}

// reportsFailure reads the exit status that some hosts put in a result's text instead of in a flag.
func reportsFailure(content value) bool {
	if content.isArray() {
		content = content.first().get("text")
	}
	if status := statusInHeader(content.inner()); status != nil {
		return status[0] != '0'
	}
	if status := statusInJSON(content); len(status) > 0 {
		return status[0] == '-' || isDigit(status[0]) && status[0] != '0'
	}
	return content.startsWith("Script failed")
}

// statusInHeader returns the text from the exit status on, if a line before the output gives one.
func statusInHeader(escaped []byte) []byte {
	const longestHeader = 256
	header, _, _ := bytes.Cut(escaped[:min(len(escaped), longestHeader)], []byte(`Output:`))
	for _, label := range [...]string{`Exit code: `, `Process exited with code `, `<returncode>`} {
		before, status, _ := bytes.Cut(header, []byte(label))
		startsLine := len(before) == 0 || bytes.HasSuffix(before, []byte(`\n`))
		if startsLine && len(status) > 0 {
			return status
		}
	}
	return nil
}

// statusInJSON is like statusInHeader, for older Codex, whose results are JSON within a string.
func statusInJSON(content value) []byte {
	const label = `\"exit_code\":`
	if !content.startsWith(`{\"output\":`) {
		return nil
	}
	at := bytes.LastIndex(content.inner(), []byte(label))
	if at < 0 {
		return nil
	}
	return bytes.TrimLeft(content.inner()[at+len(label):], " ")
}
