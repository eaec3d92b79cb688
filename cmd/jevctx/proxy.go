package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/jevctx/jevctx/hooks/proxy"
)

type proxyCmd struct {
	Upstream string `required:"" placeholder:"URL" help:"The provider's base URL, as the client would be given it."`
	Listen   string `placeholder:"ADDR" help:"A loopback address or a port, which keeps its base URL from run to run. By default, a free port."`
}

func (*proxyCmd) Help() string {
	return `The first line on stdout is the base URL to give the client in place of the upstream's. It speaks Anthropic Messages, OpenAI Responses and Chat Completions, and passes all else through. It serves until it is interrupted.

Examples:

  jevctx proxy --upstream https://api.anthropic.com
  jevctx proxy --upstream https://api.openai.com/v1 --listen 8787`
}

// streamGrace is how long replies that are under way may go on once the proxy is told to stop.
const streamGrace = 30 * time.Second

func (c *proxyCmd) Run(ctx context.Context, e *env) error {
	config := proxy.Config{Store: e.repo.Store.Dir(), Folder: e.folder, Warn: func(err error) { e.complain("warning", err) }}
	server, baseURL, err := proxy.Open(config, c.Upstream, c.Listen)
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	// A second signal ends it at once.
	context.AfterFunc(ctx, stop)
	fmt.Fprintln(e.stdout, baseURL)
	if err := e.stdout.Flush(); err != nil {
		return err
	}
	// A parent that wanted only that line may close the pipes.
	signal.Ignore(syscall.SIGPIPE)
	return server.Serve(ctx, streamGrace)
}
