package main

import (
	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/objects"
	"github.com/jevctx/jevctx/render/settings"
)

type jevCommands struct{}

// jevStatus reports Jev's model, latency and fee, a pause, or a key that is not in use.
func jevStatus(*env, *branch.Session, settings.Settings) ([]fact, error) { return nil, nil }

// describeVerdicts says in a few words, for log, who gave a commit's verdicts and at what cost.
func describeVerdicts(*env, []objects.ID) (string, error) { return "", nil }

// describeScores gives, for diff, the judge and scores of one verdict, whose id may be zero.
func describeScores(*env, objects.ID) (string, error) { return "", nil }
