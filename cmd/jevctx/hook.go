package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/jevctx/jevctx/hooks"
)

type hookCmd struct {
	Host  hostArg `embed:""`
	Proxy bool    `hidden:"" help:"Be the private proxy of Claude Code's plugin, until stdin ends."`
}

func (*hookCmd) Help() string {
	return `It reads one JSON event on stdin and prints the answer. A failure is logged for 'jevctx doctor' and never changes the exit status. 'jevctx install' sets this up.

Example:

  echo '{"event":"request","path":"session.jsonl"}' | jevctx hook pi`
}

func (c *hookCmd) Run(ctx context.Context, e *env) error {
	if c.Proxy {
		return serveProxy(ctx, e)
	}
	return hooks.Serve(ctx, c.Host.Name, e.repo, e.stdin, e.stdout)
}

func serveProxy(ctx context.Context, e *env) error {
	boundGarbage()
	// If the host is killed, the last request must still be stored.
	signal.Ignore(syscall.SIGPIPE)
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGTERM)
	defer stop()
	// Requests may tell of trouble side by side, so each line is one write, past the buffer.
	return hooks.ServeProxy(ctx, e.repo.Store.Dir(), e.folder, e.stdin, func(line string) { fmt.Fprintln(os.Stdout, line) })
}
