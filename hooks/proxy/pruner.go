package proxy

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jevctx/jevctx/hooks/internal/health"
	"github.com/jevctx/jevctx/render/sessions"
	"github.com/jevctx/jevctx/render/settings"
)

// A Config says where a proxy keeps its conversations.
type Config struct {
	// Store is the store's folder, and Folder the working directory, in which the conversations are then the latest.
	Store, Folder string
	// MCP is the command line of the server that gives Codex the recall tools.
	MCP []string
	// Warn reports trouble, one call at a time. It is logged for status and doctor as well.
	Warn func(error)
	// Advise, if set, tells the user something once a wrapped command has ended.
	Advise func(string)
}

// A pruner takes requests to the engine, and never fails one.
type pruner struct {
	Config
	sessions *sessions.Manager
	// recall says that the client was given the recall tools.
	recall bool
	// pruned says that a request has gone out with something hidden.
	pruned atomic.Bool

	mutex sync.Mutex
	// told is the last trouble, which is not told again while it lasts.
	told string
}

func newPruner(config Config) *pruner {
	options := sessions.Options{ReloadSettings: true, LockTimeout: sessions.HookLockTimeout}
	return &pruner{Config: config, sessions: sessions.New(settings.OpenStore(config.Store), options)}
}

// linger delays a save, so that a loop with no pause between its requests does not wait for the disk.
const linger = 10 * time.Millisecond

// prune returns the body to send, in two parts, and what must be told of the response, if anything.
// It calls free once it has been told, and has no more use for the body.
func (p *pruner) prune(ctx context.Context, header http.Header, body []byte, free func(), side bool) (start, rest []byte, answered func(reply)) {
	// What is decided is stored even if the client hangs up.
	ctx = context.WithoutCancel(ctx)
	call, wanted := identify(header)
	call.Body, call.Source.Folder, call.Recall, call.Side = body, p.Folder, p.recall, call.Side || side
	if !wanted {
		return nil, body, nil
	}
	rest = body
	defer p.survive(header)
	sending, err := p.sessions.Send(ctx, call)
	if err != nil {
		// What is not understood is for the upstream to judge.
		return nil, body, nil
	}
	if sending.Failure != nil {
		p.failed(header, fmt.Errorf("nothing new is hidden: %w", sending.Failure))
	}
	host := call.Source.Host
	return sending.Start, sending.Rest, func(r reply) {
		defer p.survive(header)
		if r.status >= http.StatusBadRequest {
			health.LogProxyFailure(p.Store, host, fmt.Errorf("the upstream answered with status %d", r.status))
		}
		taken := r.status/100 == 2
		if taken && sending.Changed {
			health.LogProxied(p.Store, host)
			p.pruned.Store(true)
		}
		err := sending.Note(ctx, sessions.Reply{Answered: taken, Usage: r.usage, EndsTurn: taken && !r.callsTool})
		free()
		time.Sleep(linger)
		if err = errors.Join(err, sending.Save(ctx)); err != nil && sending.Failure == nil {
			p.failed(header, err)
		}
	}
}

// survive recovers from a panic, since the proxy is the agent's only way to its model.
func (p *pruner) survive(header http.Header) {
	if cause := recover(); cause != nil {
		p.failed(header, fmt.Errorf("internal error: %v", cause))
	}
}

// failed logs trouble with a request.
func (p *pruner) failed(header http.Header, err error) {
	call, _ := identify(header)
	p.mutex.Lock()
	defer p.mutex.Unlock()
	health.LogProxyFailure(p.Store, call.Source.Host, err)
	if err.Error() != p.told {
		p.told = err.Error()
		p.Warn(err)
	}
}

func (p *pruner) close() {
	if err := p.sessions.Close(); err != nil {
		p.failed(nil, err)
	}
}
