// Package pi installs jevctx in Pi, as an extension that Pi finds by itself.
package pi

import (
	"embed"
	"path/filepath"

	"github.com/jevctx/jevctx/branch/hosts"
	"github.com/jevctx/jevctx/hooks/internal/install"
)

//go:embed index.js
var scripts embed.FS

// Host is Pi.
var Host = &install.Host{
	Host: hosts.Pi, Prunes: true,
	Files:    files,
	NextStep: "start Pi, or type /reload in it",
}

func files(setup install.Setup) ([]install.File, error) {
	config, err := hosts.Pi.ConfigDir()
	if err != nil {
		return nil, err
	}
	return install.PluginFiles(filepath.Join(config, "extensions", "jevctx"), "pi", setup, scripts)
}
