// Package claude installs jevctx in Claude Code, as a plugin that it loads from its skills folder.
package claude

import (
	"embed"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/tidwall/gjson"

	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/hooks"
)

//go:embed register.js
var scripts embed.FS

// Host is Claude Code.
var Host = &hooks.Host{
	Name: "claude", Title: "Claude Code", Format: transcript.Claude, Passive: true, Prunes: true,
	Files:           files,
	NextStep:        "start Claude Code, or type /reload-plugins in it",
	Trust:           trust,
	AgentTranscript: agentTranscript,
	WholeOutput:     wholeOutput,
	Translate:       translate,
}

type object = map[string]any

func configFolder() (string, error) { return hooks.ConfigFolder("CLAUDE_CONFIG_DIR", ".claude") }

func files(setup hooks.Setup) ([]hooks.File, error) {
	config, err := configFolder()
	if err != nil {
		return nil, err
	}
	root := filepath.Join(config, "skills", "jevctx")
	files, err := hooks.PluginFiles(filepath.Join(root, "hooks"), "claude", setup, scripts)
	importing := []object{{"hooks": []object{{"type": "command", "command": setup.ShellHook("claude"), "timeout": hooks.CommandHookSeconds}}}}
	server := setup.Command("mcp")
	return append(files,
		hooks.JSONFile(filepath.Join(root, "hooks", "hooks.json"), object{
			"modules": []string{"./register.js"},
			"hooks":   object{"Stop": importing, "SubagentStop": importing, "SessionEnd": importing},
		}),
		// Without alwaysLoad the model would have to search for recall first.
		hooks.JSONFile(filepath.Join(root, ".mcp.json"), object{
			"mcpServers": object{"jevctx": object{"command": server[0], "args": server[1:], "alwaysLoad": true}},
		}),
		hooks.JSONFile(filepath.Join(root, ".claude-plugin", "plugin.json"), object{
			"name": "jevctx", "description": "Prunes the context and keeps all that it hides",
		}),
	), err
}

func trust(hooks.Setup) error {
	config, err := configFolder()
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
