// Package codex installs jevctx in Codex: an import after each turn, and the MCP server.
// No hook of Codex can prune without losing a command's exit status, so pruning is left to the proxy.
package codex

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	"github.com/tidwall/gjson"

	"github.com/jevctx/jevctx/branch/hosts"
	"github.com/jevctx/jevctx/hooks/internal/install"
	"github.com/jevctx/jevctx/hooks/internal/protocol"
	"github.com/jevctx/jevctx/render/tomledit"
)

const review = "start Codex and approve the hooks when it asks, or in /hooks"

// Host is Codex.
var Host = &install.Host{
	Host: hosts.Codex, NoSweeps: true,
	Files:     files,
	NextStep:  review,
	Limit:     "Its hooks only record sessions. To prune them, start Codex with 'jevctx wrap codex'.",
	Trust:     trust,
	Translate: protocol.TranslateCommon,
}

func paths() (hooksFile, configFile string, err error) {
	folder, err := hosts.Codex.ConfigDir()
	return filepath.Join(folder, "hooks.json"), filepath.Join(folder, "config.toml"), err
}

func files(setup install.Setup) ([]install.File, error) {
	hooksFile, configFile, err := paths()
	withServer := func(text string) (string, error) { return addServer(text, setup.Command("mcp")) }
	withHooks := func(text string) (string, error) { return addHooks(text, hookCommand(setup, runtime.GOOS)) }
	return []install.File{
		{Path: configFile, Add: withServer, Remove: removeServer},
		{Path: hooksFile, Add: withHooks, Remove: removeHooks},
	}, err
}

// trust looks for the user's approval, without which Codex skips a hook and says nothing.
func trust(install.Setup) error {
	hooksFile, configFile, err := paths()
	if err != nil {
		return err
	}
	installed, hooksErr := os.ReadFile(hooksFile)
	text, configErr := os.ReadFile(configFile)
	var config struct {
		Features struct{ Hooks *bool }
		Hooks    struct {
			State map[string]struct {
				TrustedHash string `toml:"trusted_hash"`
				Enabled     *bool
			}
		}
	}
	if err := errors.Join(hooksErr, configErr, tomledit.Decode(string(text), &config)); err != nil {
		return fmt.Errorf("read Codex's settings: %w", err)
	}
	if enabled := config.Features.Hooks; enabled != nil && !*enabled {
		return errors.New("features.hooks is off in " + configFile)
	}
	object := string(installed)
	place, _ := findHook(object, "Stop")
	state := config.Hooks.State[fmt.Sprintf("%s:stop:%d:%d", hooksFile, place.group, place.index)]
	isApproved := state.TrustedHash == stopHash(gjson.Get(object, place.path("Stop")))
	isDisabled := state.Enabled != nil && !*state.Enabled
	if !isApproved || isDisabled {
		return errors.New(review)
	}
	return nil
}

// stopHash is what Codex records on approving a Stop hook, so that a changed command needs approval again.
func stopHash(hook gjson.Result) string {
	var identity bytes.Buffer
	encoder := json.NewEncoder(&identity)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(map[string]any{"event_name": "stop", "hooks": []map[string]any{{
		"type":    "command",
		"command": hook.Get("command").Str,
		"timeout": hook.Get("timeout").Int(),
		"async":   hook.Get("async").Bool(),
	}}})
	return fmt.Sprintf("sha256:%x", sha256.Sum256(bytes.TrimSpace(identity.Bytes())))
}
