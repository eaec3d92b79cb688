package main

import (
	"context"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/render/plan"
)

type hideCmd struct {
	IDs    []string `arg:"" name:"id" help:"Ids of results, as 'jevctx grep' or 'jevctx diff' print them."`
	Branch string   `short:"b" placeholder:"NAME" help:"Branch to change."`
}

func (*hideCmd) Help() string {
	return `Each result gives way to a marker. 'jevctx restore' brings it back.

Example:

  jevctx hide 3f2a9c81d0e4`
}

func (c *hideCmd) Run(ctx context.Context, e *env) error {
	return e.choose(ctx, c.Branch, branch.OpHide, plan.Hide(c.IDs))
}
