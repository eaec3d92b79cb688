// Package opencode installs jevctx in OpenCode, as one plugin that both V2 and V1 find by themselves.
package opencode

import (
	"embed"
	"path/filepath"

	"github.com/jevctx/jevctx/branch/hosts"
	"github.com/jevctx/jevctx/hooks/internal/install"
)

//go:embed *.js tui.jsx
var scripts embed.FS

// loader points V1, which finds only single files, at the plugin's folder. V2 finds both, and must set it up once.
const loader = `import plugin from "./jevctx/index.js";

export default { id: "jevctx-v1", server: plugin.server, setup() {} };
`

// Host is OpenCode.
var Host = &install.Host{
	Host: hosts.OpenCode, Prunes: true,
	Files:    files,
	NextStep: "restart OpenCode",
}

func files(setup install.Setup) ([]install.File, error) {
	config, err := hosts.OpenCode.ConfigDir()
	if err != nil {
		return nil, err
	}
	plugins := filepath.Join(config, "plugins")
	files, err := install.PluginFiles(filepath.Join(plugins, "jevctx"), "opencode", setup, scripts)
	return append(files, install.OwnFile(filepath.Join(plugins, "jevctx.js"), loader)), err
}
