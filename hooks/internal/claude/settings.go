package claude

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/jevctx/jevctx/branch/hosts"
	"github.com/jevctx/jevctx/hooks/internal/install"
	"github.com/jevctx/jevctx/hooks/internal/jsonedit"
)

// ownReaders are jevctx's tools that stand in for text it took out of view. Without an allow rule, each call would
// bring a permission prompt that the user did not have before, and would be refused in a headless run.
var ownReaders = []string{"recall", "recall_search", "skill_search", "skill_load"}

// editRules applies edit for each of jevctx's rules, given the rule's index among the allowed, or -1.
func editRules(text string, edit func(object, rule string, index int) (string, error)) (string, error) {
	var shape struct{ Permissions struct{ Allow []string } }
	return jsonedit.Edit(text, &shape, func(object string) (_ string, err error) {
		for _, tool := range ownReaders {
			rule := "mcp__plugin_jevctx_jevctx__" + tool
			index := slices.IndexFunc(gjson.Get(object, "permissions.allow").Array(), func(allowed gjson.Result) bool { return allowed.Str == rule })
			if object, err = edit(object, rule, index); err != nil {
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

func trust(install.Setup) error {
	config, err := hosts.Claude.ConfigDir()
	if err != nil {
		return err
	}
	path := filepath.Join(config, "settings.json")
	settings, err := os.ReadFile(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case gjson.GetBytes(settings, "disableAllHooks").Bool():
		return errors.New("disableAllHooks is set in " + path)
	case gjson.GetBytes(settings, `enabledPlugins.jevctx\@skills-dir`).Type == gjson.False:
		return errors.New("the plugin is disabled; run 'claude plugin enable jevctx@skills-dir'")
	}
	return err
}
