package main

import (
	"context"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/render/plan"
)

type hideCmd struct {
	Results []string `arg:"" name:"id" help:"Ids of results or names of files that were read, optionally followed by the session."`
	Branch  string   `short:"b" placeholder:"NAME" help:"The session to change."`
}

func (*hideCmd) Help() string {
	return `Each result gives way to a marker. 'jevctx restore' brings it back.

Examples:

  jevctx hide 3f2a9c81d0e4
  jevctx hide package-lock.json fix-parser`
}

func (c *hideCmd) Run(ctx context.Context, e *env) error {
	results, session := e.cutSession(c.Results, c.Branch)
	return e.choose(ctx, session, branch.OpHide, plan.Hide(results))
}
