package main

import (
	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/render/settings"
)

type savingsCommands struct{}

// savingsStatus reports net savings and the floor.
func savingsStatus(*env, *branch.Session, settings.Settings) ([]fact, error) { return nil, nil }
