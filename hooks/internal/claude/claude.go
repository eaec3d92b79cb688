// Package claude puts jevctx in Claude Code, as a plugin that the host loads from its skills folder.
package claude

import (
	"embed"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/jevctx/jevctx/branch/hosts"
	"github.com/jevctx/jevctx/hooks/internal/health"
	"github.com/jevctx/jevctx/hooks/internal/install"
)

//go:embed *.js shell.sh
var scripts embed.FS

// Host is Claude Code.
var Host = &install.Host{
	Host: hosts.Claude, Rewrites: true, Prunes: true,
	Files:           files,
	NextStep:        "start Claude Code, or restart it",
	Trust:           trust,
	AgentTranscript: agentTranscript,
	WholeOutput:     wholeOutput,
	Translate:       translate,
}

type object = map[string]any

// restoreShell is a SessionStart hook. The host's shell reads the file that it adds to before each command.
const restoreShell = `cat "${CLAUDE_PLUGIN_ROOT}/hooks/shell.sh" >> "$CLAUDE_ENV_FILE" || exit 0`

func files(setup install.Setup) ([]install.File, error) {
	config, err := hosts.Claude.ConfigDir()
	if err != nil {
		return nil, err
	}
	rules := install.File{Path: filepath.Join(config, "settings.json"), Add: addRules, Remove: removeRules}
	plugin, err := pluginFiles(installedRoot(config), setup)
	return append([]install.File{rules}, plugin...), err
}

func installedRoot(config string) string { return filepath.Join(config, "skills", "jevctx") }

func manifest(root string) string { return filepath.Join(root, ".claude-plugin", "plugin.json") }

func pluginFiles(root string, setup install.Setup) ([]install.File, error) {
	files, err := install.PluginFiles(filepath.Join(root, "hooks"), "claude", setup, scripts)
	importing := []any{install.HookGroup(setup.ShellHook("claude"))}
	server := setup.Command("mcp")
	return append(files,
		install.JSONFile(filepath.Join(root, "hooks", "hooks.json"), object{
			"modules": []string{"./register.js"},
			"hooks": object{
				"SessionStart": []any{install.HookGroup(restoreShell)},
				"Stop":         importing,
				"SubagentStop": importing,
				"SessionEnd":   importing,
			},
		}),
		// Without alwaysLoad the model would have to search for recall first.
		install.JSONFile(filepath.Join(root, ".mcp.json"), object{
			"mcpServers": object{"jevctx": object{"command": server[0], "args": server[1:], "alwaysLoad": true}},
		}),
		install.JSONFile(manifest(root), object{
			"name": "jevctx", "description": "Prunes the context and keeps all that it hides",
		}),
	), err
}

// LaunchFlags returns the flags that make Claude Code load the plugin for one run, from a copy in the store.
// It returns none if the plugin is installed.
func LaunchFlags(store string) ([]string, error) {
	config, err := hosts.Claude.ConfigDir()
	if err != nil {
		return nil, err
	}
	if _, err := os.Stat(manifest(installedRoot(config))); err == nil {
		return nil, nil
	}
	setup, err := install.NewSetup(store)
	if err != nil {
		return nil, err
	}
	root := filepath.Join(health.Folder(setup.Store, hosts.Claude.Name), "plugin")
	forOneRun := install.Host{
		Host:  hosts.Claude,
		Files: func(setup install.Setup) ([]install.File, error) { return pluginFiles(root, setup) },
	}
	if _, err := forOneRun.Install(setup, false); err != nil {
		return nil, fmt.Errorf("write the plugin for Claude Code: %w", err)
	}
	// Without "=", the second flag would take the user's prompt for another tool.
	return []string{"--plugin-dir=" + root, "--allowedTools=" + strings.Join(allowRules(), ",")}, nil
}
