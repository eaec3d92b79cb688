package main

import (
	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/render/settings"
)

type hostCommands struct{}

// hostStatus reports the last hook failure.
func hostStatus(*env, *branch.Session, settings.Settings) ([]fact, error) { return nil, nil }
