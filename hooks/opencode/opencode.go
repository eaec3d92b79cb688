// Package opencode installs jevctx in OpenCode, as one plugin that both V2 and V1 find by themselves.
package opencode

import (
	"embed"
	"path/filepath"

	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/hooks"
)

//go:embed *.js tui.jsx
var scripts embed.FS

// Host is OpenCode.
var Host = &hooks.Host{
	Name: "opencode", Title: "OpenCode", Format: transcript.OpenCode, Prunes: true,
	Files:    files,
	NextStep: "restart OpenCode",
}

func files(setup hooks.Setup) ([]hooks.File, error) {
	config, err := hooks.ConfigFolder("XDG_CONFIG_HOME", ".config")
	if err != nil {
		return nil, err
	}
	plugins := filepath.Join(config, "opencode", "plugins")
	files, err := hooks.PluginFiles(filepath.Join(plugins, "jevctx"), "opencode", setup, scripts)
	return append(files, hooks.OwnFile(filepath.Join(plugins, "jevctx.js"), "export { default } from \"./jevctx/index.js\";\n")), err
}
