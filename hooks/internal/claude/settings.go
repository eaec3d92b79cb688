package claude

import (
	"fmt"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/jevctx/jevctx/hooks/internal/jsonedit"
)

// allowRules name jevctx's tools that stand in for text it took out of view. Without an allow rule, each call would
// bring a permission prompt that the user did not have before, and would be refused in a headless run.
func allowRules() []string {
	const prefix = "mcp__plugin_jevctx_jevctx__"
	return []string{prefix + "recall", prefix + "recall_search", prefix + "skill_search", prefix + "skill_load"}
}

// editRules applies edit for each of jevctx's rules, given the rule's index among the allowed, or -1.
func editRules(text string, edit func(object, rule string, index int) (string, error)) (string, error) {
	var shape struct{ Permissions struct{ Allow []string } }
	return jsonedit.Edit(text, &shape, func(object string) (_ string, err error) {
		for _, rule := range allowRules() {
			allowed := gjson.Get(object, "permissions.allow").Array()
			index := slices.IndexFunc(allowed, func(entry gjson.Result) bool { return entry.Str == rule })
			object, err = edit(object, rule, index)
			if err != nil {
				break
			}
		}
		return object, err
	})
}

func addRules(text string) (string, error) {
	return editRules(text, func(object, rule string, index int) (string, error) {
		if index >= 0 {
			return object, nil
		}
		return jsonedit.Append(object, rule, "permissions", "allow")
	})
}

func removeRules(text string, users jsonedit.Empties) (string, error) {
	return editRules(text, func(object, _ string, index int) (string, error) {
		if index < 0 {
			return object, nil
		}
		return jsonedit.Delete(object, fmt.Sprint("permissions.allow.", index), users)
	})
}
