package main

import (
	"fmt"
	"runtime/debug"

	"github.com/alecthomas/kong"
)

// release is set by the release script.
var release string

func version() string {
	info, known := debug.ReadBuildInfo()
	if release == "" && known {
		return info.Main.Version
	}
	return release
}

type versionFlag bool

func (versionFlag) BeforeReset(app *kong.Kong) error {
	_, err := fmt.Fprintln(app.Stdout, "jevctx", version())
	app.Exit(0)
	return err
}
