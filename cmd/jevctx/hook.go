package main

import (
	"context"

	"github.com/jevctx/jevctx/hooks"
)

type hookCmd struct {
	Host hostArg `embed:""`
}

func (*hookCmd) Help() string {
	return `It reads one JSON event on stdin and prints the answer. A failure is logged for 'jevctx doctor' and never changes the exit status. 'jevctx install' sets this up.

Example:

  echo '{"event":"request","path":"session.jsonl"}' | jevctx hook pi`
}

func (c *hookCmd) Run(ctx context.Context, e *env) error {
	return hooks.Serve(ctx, c.Host.Name, e.repo, e.stdin, e.stdout)
}
