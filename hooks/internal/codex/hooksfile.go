package codex

import (
	"fmt"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/jevctx/jevctx/hooks/internal/install"
	"github.com/jevctx/jevctx/hooks/internal/jsonedit"
)

var events = []string{"Stop", "SubagentStop"}

// hookCommand is written for the user's shell, in which Codex runs it. On Windows that is PowerShell,
// which calls a quoted path only after "&", and knows "||" only from version 7.
func hookCommand(setup install.Setup, system string) string {
	if system != "windows" {
		return setup.ShellHook("codex")
	}
	// PowerShell takes typographic quotes for plain ones.
	doubled := strings.NewReplacer("'", "''", "‘", "‘‘", "’", "’’", "‚", "‚‚", "‛", "‛‛")
	words := setup.Command("hook", "codex")
	for i, word := range words {
		if strings.Trim(word, "-abcdefghijklmnopqrstuvwxyz") != "" {
			words[i] = "'" + doubled.Replace(word) + "'"
		}
	}
	return "& " + strings.Join(words, " ") + " ; exit 0"
}

// A place is where a hook stands among an event's groups. Codex keys its trust by it.
type place struct{ group, index int }

func (p place) path(event string) string {
	return fmt.Sprintf("hooks.%s.%d.hooks.%d", event, p.group, p.index)
}

func findHook(object, event string) (place, bool) {
	for group, entry := range gjson.Get(object, "hooks."+event).Array() {
		for index, hook := range entry.Get("hooks").Array() {
			command := hook.Get("command").Str
			if strings.Contains(command, " hook codex ") && strings.HasSuffix(command, " exit 0") {
				return place{group, index}, true
			}
		}
	}
	return place{}, false
}

// editHooks applies edit for each event.
func editHooks(text string, edit func(object, event string) (string, error)) (string, error) {
	var shape struct {
		Hooks map[string][]struct{ Hooks []any }
	}
	return jsonedit.Edit(text, &shape, func(object string) (_ string, err error) {
		for _, event := range events {
			if object, err = edit(object, event); err != nil {
				break
			}
		}
		return object, err
	})
}

func addHooks(text, command string) (string, error) {
	return editHooks(text, func(object, event string) (string, error) {
		at, found := findHook(object, event)
		switch {
		case !found:
			return jsonedit.Append(object, install.HookGroup(command), "hooks", event)
		case gjson.Get(object, at.path(event)+".command").Str == command:
			return object, nil
		}
		return sjson.Set(object, at.path(event)+".command", command)
	})
}

func removeHooks(text string, users jsonedit.Empties) (string, error) {
	return editHooks(text, func(object, event string) (string, error) {
		if at, found := findHook(object, event); found {
			return jsonedit.Delete(object, at.path(event), users)
		}
		return object, nil
	})
}
