package protocol

import (
	"github.com/tidwall/gjson"
)

// This file serves the command hooks that Claude Code and Codex have in common.

// TranslateCommon handles the command-hook events that end a turn or submit a prompt.
// The event names its session even where it is of no interest.
func TranslateCommon(payload []byte) (Event, func(Answer) any, bool) {
	field := func(name string) string { return gjson.GetBytes(payload, name).Str }
	event := Event{
		Kind:    KindTurn,
		Session: field("session_id"),
		Agent:   field("agent_id"),
		Folder:  field("cwd"),
		Path:    field("transcript_path"),
	}
	silent := func(Answer) any { return nil }
	switch name := field("hook_event_name"); name {
	case "Stop", "SessionEnd", "PreCompact", "PostCompact":
		return event, silent, event.Path != ""
	case "SubagentStop":
		event.Path = field("agent_transcript_path")
		return event, silent, event.Path != ""
	case "UserPromptSubmit":
		event.Kind = KindPrompt
		event.Text = field("prompt")
		return event, func(answer Answer) any { return HookOutput(name, "additionalContext", answer.Text, answer) }, true
	}
	return event, silent, false
}

// HookOutput returns a command hook's reply with one field, or nil if the answer has no text.
func HookOutput(eventName, field string, value any, answer Answer) any {
	if answer.Text == "" {
		return nil
	}
	return map[string]any{"hookSpecificOutput": map[string]any{"hookEventName": eventName, field: value}}
}
