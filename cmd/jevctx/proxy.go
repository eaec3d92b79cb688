package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"syscall"
	"time"

	"github.com/jevctx/jevctx/hooks/proxy"
)

type proxyCmd struct {
	Upstream string `required:"" placeholder:"URL" help:"The provider's base URL, as the client would be given it."`
	Listen   string `placeholder:"ADDR" help:"A loopback address or a port, which keeps its base URL from run to run. By default, a free port."`
}

func (*proxyCmd) Help() string {
	return `The first line on stdout is the base URL to give the client in place of the upstream's. It speaks Anthropic Messages, OpenAI Responses, Chat Completions and Gemini, also on Vertex, Bedrock and Azure, and passes all else through. It serves until it is interrupted.

Examples:

  jevctx proxy --upstream https://api.anthropic.com
  jevctx proxy --upstream https://api.openai.com/v1 --listen 8787`
}

// streamGrace is how long replies that are under way may go on once the proxy is told to stop.
const streamGrace = 30 * time.Second

func (c *proxyCmd) Run(ctx context.Context, e *env) error {
	warn := func(err error) { e.complain("warning", err) }
	config := proxy.Config{Store: e.repo.Store.Dir(), Folder: e.folder, Warn: warn}
	server, baseURL, err := proxy.Open(config, c.Upstream, c.Listen)
	if err != nil {
		return err
	}
	boundGarbage()
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	// A second signal ends it at once.
	context.AfterFunc(ctx, stop)
	fmt.Fprintln(e.stdout, baseURL)
	if err := e.stdout.Flush(); err != nil {
		return fmt.Errorf("print the base URL: %w", err)
	}
	// A parent that wanted only that line may close the pipes.
	signal.Ignore(syscall.SIGPIPE)
	return server.Serve(ctx, streamGrace)
}

// boundGarbage has the collector run once there is 24 MB of garbage, or a quarter of what is in use.
// Every request is a body's worth of it, so Go's own rule of doubling would collect too often for one conversation,
// and take too much memory for many.
func boundGarbage() {
	const (
		garbage      = 24 << 20
		leastLimit   = 128 << 20
		leastPercent = 25
		mostPercent  = 800
	)
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	inUse := live[0].Value.Uint64() + 1
	debug.SetGCPercent(int(min(max(100*garbage/inUse, leastPercent), mostPercent)))
	// Go also keeps freed memory for a while, and lets the heap grow as it collects. A limit curbs both.
	debug.SetMemoryLimit(int64(max(leastLimit, inUse+inUse/2)))
	// This runs after the next collection.
	runtime.AddCleanup(new([32]byte), func(struct{}) { boundGarbage() }, struct{}{})
}
