package claude

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/jevctx/jevctx/hooks/internal/protocol"
)

// wholeOutput reads the file behind the preview of a long output. A failing command's is cut and saved nowhere.
func wholeOutput(event protocol.Event) (text, marker string, err error) {
	if path := savedOutput(event); path != "" {
		data, err := protocol.ReadOutput(path)
		return string(data), "", err
	}
	number := 0
	for line := range strings.Lines(event.Text) {
		number++
		if event.Failed && strings.HasPrefix(line, "... [") && strings.Contains(line, " truncated] ...") {
			marker = fmt.Sprintf("[jevctx: Claude Code had already cut this output at line %d, and may have cut its end. To see all of it, send it to a file.]", number)
		}
	}
	return event.Text, marker, nil
}

// savedOutput believes a preview only about a file in the session's own folder, since a command can print anything.
func savedOutput(event protocol.Event) string {
	if path := event.Outputs[event.CallID]; path != "" {
		return path
	}
	rest, isPreview := strings.CutPrefix(event.Text, "<persisted-output>\n")
	notice, _, _ := strings.Cut(rest, "\n")
	_, path, _ := strings.Cut(notice, "Full output saved to: ")
	if !isPreview || filepath.Dir(path) != filepath.Join(sessionFolder(event.Path), "tool-results") {
		return ""
	}
	return path
}

// sessionFolder returns the folder that holds a session's saved outputs and subagents, given any of its transcripts.
func sessionFolder(transcript string) string {
	if folder := filepath.Dir(transcript); filepath.Base(folder) == "subagents" {
		return filepath.Dir(folder)
	}
	return strings.TrimSuffix(transcript, ".jsonl")
}

func agentTranscript(path, agent string) string {
	name := "agent-" + agent + ".jsonl"
	if filepath.Base(path) == name {
		return path
	}
	return filepath.Join(sessionFolder(path), "subagents", name)
}
