// Package claude installs jevctx in Claude Code, as a plugin that it loads from its skills folder.
package claude

import (
	"embed"
	"path/filepath"

	"github.com/jevctx/jevctx/branch/hosts"
	"github.com/jevctx/jevctx/hooks/internal/install"
)

//go:embed register.js
var scripts embed.FS

// Host is Claude Code.
var Host = &install.Host{
	Host: hosts.Claude, Rewrites: true, Prunes: true,
	Files:           files,
	NextStep:        "start Claude Code, or type /reload-plugins in it",
	Trust:           trust,
	AgentTranscript: agentTranscript,
	WholeOutput:     wholeOutput,
	Translate:       translate,
}

type object = map[string]any

func files(setup install.Setup) ([]install.File, error) {
	config, err := hosts.Claude.ConfigDir()
	if err != nil {
		return nil, err
	}
	root := filepath.Join(config, "skills", "jevctx")
	files, err := install.PluginFiles(filepath.Join(root, "hooks"), "claude", setup, scripts)
	importing := []any{install.HookGroup(setup.ShellHook("claude"))}
	server := setup.Command("mcp")
	return append(files,
		install.File{Path: filepath.Join(config, "settings.json"), Add: addRules, Remove: removeRules},
		install.JSONFile(filepath.Join(root, "hooks", "hooks.json"), object{
			"modules": []string{"./register.js"},
			"hooks":   object{"Stop": importing, "SubagentStop": importing, "SessionEnd": importing},
		}),
		// Without alwaysLoad the model would have to search for recall first.
		install.JSONFile(filepath.Join(root, ".mcp.json"), object{
			"mcpServers": object{"jevctx": object{"command": server[0], "args": server[1:], "alwaysLoad": true}},
		}),
		install.JSONFile(filepath.Join(root, ".claude-plugin", "plugin.json"), object{
			"name": "jevctx", "description": "Prunes the context and keeps all that it hides",
		}),
	), err
}
