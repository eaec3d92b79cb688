package claude

// This file reads Claude Code's settings from outside it, for install and doctor. It reads no stored login.

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/jevctx/jevctx/branch/hosts"
	"github.com/jevctx/jevctx/hooks/internal/install"
	"github.com/jevctx/jevctx/hooks/internal/protocol"
	"github.com/jevctx/jevctx/objects/bom"
)

// A settingsFile is one of the host's files of settings.
type settingsFile struct {
	gjson.Result
	path string
}

// readSettings passes over the files that are missing, unreadable or empty.
func readSettings(paths ...string) (files []settingsFile) {
	for _, path := range paths {
		data, _ := os.ReadFile(path)
		if parsed := gjson.ParseBytes(bom.Decode(data)); len(parsed.Map()) > 0 {
			files = append(files, settingsFile{parsed, path})
		}
	}
	return files
}

// ownSettings returns the working folder's settings and then the user's, the strongest first.
func ownSettings(config string) []settingsFile {
	project, _ := filepath.Abs(".claude")
	return readSettings(
		filepath.Join(project, "settings.local.json"),
		filepath.Join(project, "settings.json"),
		filepath.Join(config, "settings.json"),
	)
}

// managedSettings returns the server's policy as the host last fetched it, and then the machine's.
func managedSettings(config string) []settingsFile {
	folder := "/etc/claude-code"
	switch runtime.GOOS {
	case "darwin":
		folder = "/Library/Application Support/ClaudeCode"
	case "windows":
		folder = `C:\Program Files\ClaudeCode`
	}
	paths, _ := filepath.Glob(filepath.Join(folder, "managed-settings.d", "*.json"))
	slices.Reverse(paths)
	paths = append(paths, filepath.Join(folder, "managed-settings.json"))
	return readSettings(append([]string{filepath.Join(config, "remote-settings.json")}, paths...)...)
}

// lookUp returns a setting from the first file that has it.
func lookUp(files []settingsFile, key string) (value gjson.Result, path string) {
	for _, file := range files {
		if value := file.Get(key); value.Exists() {
			return value, file.path
		}
	}
	return value, ""
}

// trust returns the setting that keeps the host from running the plugin, if any does.
func trust(install.Setup) error {
	config, err := hosts.Claude.ConfigDir()
	if err != nil {
		return err
	}
	managed := managedSettings(config)
	policies := [][2]string{
		{"allowManagedModsOnly", `pluginConfigs.*sec-default\@builtin.options.allowManagedModsOnly`},
		{"allowManagedHooksOnly", "allowManagedHooksOnly"},
	}
	for _, policy := range policies {
		if value, path := lookUp(managed, policy[1]); value.Bool() {
			return fmt.Errorf("your organization blocks the plugin: %s is set in %s", policy[0], path)
		}
	}
	all := slices.Concat(managed, ownSettings(config))
	if value, path := lookUp(all, "disableAllHooks"); value.Bool() {
		return errors.New("disableAllHooks is set in " + path)
	}
	if value, path := lookUp(all, `enabledPlugins.jevctx\@skills-dir`); value.Type == gjson.False {
		return fmt.Errorf("the plugin is disabled in %s; run 'claude plugin enable jevctx@skills-dir'", path)
	}
	return nil
}

// LikelyAccess guesses from the environment and the settings what access.js will find out in a session.
func LikelyAccess() protocol.Access {
	config, _ := hosts.Claude.ConfigDir()
	own := ownSettings(config)
	variable := func(name string) string {
		if value, path := lookUp(own, "env."+name); path != "" {
			return value.String()
		}
		return os.Getenv(name)
	}
	isOn := func(name string) bool {
		return slices.Contains([]string{"1", "true", "yes", "on"}, strings.ToLower(variable(name)))
	}
	helper, _ := lookUp(own, "apiKeyHelper")
	key := variable("ANTHROPIC_AUTH_TOKEN") + variable("ANTHROPIC_API_KEY") + helper.Str
	plan := variable("CLAUDE_CODE_SUBSCRIPTION_TYPE")
	signs := variable("AWS_BEARER_TOKEN_BEDROCK") == "" && !isOn("CLAUDE_CODE_SKIP_BEDROCK_AUTH")
	clouds := []string{"CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY"}
	switch {
	case len(managedSettings(config)) > 0, plan == "team", plan == "enterprise":
		return protocol.Access{Barrier: protocol.Managed}
	case isOn("CLAUDE_CODE_USE_BEDROCK") && signs:
		return protocol.Access{Barrier: protocol.Signed}
	case slices.ContainsFunc(clouds, isOn):
		return protocol.Access{}
	case key == "", strings.Contains(key, "sk-ant-oat"):
		return protocol.Access{Barrier: protocol.Subscription}
	}
	return protocol.Access{}
}
