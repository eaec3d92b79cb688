package codex

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/jevctx/jevctx/hooks"
)

// This file edits hooks.json in place, so that the rest of it keeps its layout.

var events = []string{"Stop", "SubagentStop"}

const byteOrderMark = "\uFEFF"

func withoutMark(text string) string { return strings.TrimPrefix(text, byteOrderMark) }

// A place is where a hook stands among an event's groups. Codex keys its trust by it.
type place struct{ group, index int }

func findHook(text, event string) (place, bool) {
	for group, entry := range gjson.Get(text, "hooks."+event).Array() {
		for index, hook := range entry.Get("hooks").Array() {
			if command := hook.Get("command").Str; strings.Contains(command, " hook codex ") && strings.HasSuffix(command, "|| exit 0") {
				return place{group, index}, true
			}
		}
	}
	return place{}, false
}

// editHooks checks the file's shape and applies edit for each event.
func editHooks(text string, edit func(body, event string) (string, error)) (string, error) {
	body := strings.TrimSpace(withoutMark(text))
	before, after, _ := strings.Cut(text, body)
	if body == "" {
		before, body, after = "", "{}", "\n"
	}
	var shape struct {
		Hooks map[string][]struct{ Hooks []any }
	}
	if err := json.Unmarshal([]byte(body), &shape); err != nil || body[0] != '{' {
		return "", errors.Join(errors.New("not a valid hooks file"), err)
	}
	for _, event := range events {
		var err error
		if body, err = edit(body, event); err != nil {
			return "", err
		}
	}
	return before + body + after, nil
}

func addHooks(text, command string) (string, error) {
	return editHooks(text, func(body, event string) (string, error) {
		at, found := findHook(body, event)
		if !found {
			hook := map[string]any{"type": "command", "command": command, "timeout": hooks.CommandHookSeconds}
			return sjson.Set(body, "hooks."+event+".-1", map[string]any{"hooks": []any{hook}})
		}
		path := fmt.Sprintf("hooks.%s.%d.hooks.%d.command", event, at.group, at.index)
		if gjson.Get(body, path).Str == command {
			return body, nil
		}
		return sjson.Set(body, path, command)
	})
}

func removeHooks(text string) (string, error) {
	removed := false
	rest, err := editHooks(text, func(body, event string) (string, error) {
		at, found := findHook(body, event)
		if !found {
			return body, nil
		}
		removed = true
		// The outermost value that holds nothing else goes with the hook.
		group := fmt.Sprintf("hooks.%s.%d", event, at.group)
		switch {
		case gjson.Get(body, group+".hooks.#").Int() > 1:
			return sjson.Delete(body, fmt.Sprintf("%s.hooks.%d", group, at.index))
		case gjson.Get(body, "hooks."+event+".#").Int() > 1:
			return sjson.Delete(body, group)
		case len(gjson.Get(body, "hooks").Map()) > 1:
			return sjson.Delete(body, "hooks."+event)
		}
		return sjson.Delete(body, "hooks")
	})
	switch {
	case !removed:
		return text, err
	case strings.TrimSpace(rest) == "{}":
		return "", err
	}
	return rest, err
}
