package proxy

import (
	"context"
	"slices"
	"sync"
	"time"
)

// mostPauses bounds the memory of a proxy that serves many conversations, since each pause holds a request.
const mostPauses = 32

// pauses are the conversations whose caches may be kept warm. A pause lasts from one request to the next.
type pauses struct {
	// serving ends when the proxy stops, and every pause with it.
	serving context.Context
	stop    context.CancelFunc
	// wait is [waitUntilDue], unless a test keeps the time.
	wait func(pause context.Context, due, expiry time.Time) bool

	mu sync.Mutex
	// open holds the oldest first.
	open []pause
}

type pause struct {
	branch string
	end    context.CancelFunc
}

func newPauses() *pauses {
	serving, stop := context.WithCancel(context.Background())
	return &pauses{serving: serving, stop: stop, wait: waitUntilDue}
}

// end ends a branch's pause, if it has one.
func (p *pauses) end(branch string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.open = slices.DeleteFunc(p.open, func(open pause) bool {
		if open.branch == branch {
			open.end()
		}
		return open.branch == branch
	})
}

// begin returns a context that ends with the pause.
func (p *pauses) begin(branch string) context.Context {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.open) == mostPauses {
		p.open[0].end()
		p.open = p.open[1:]
	}
	ctx, end := context.WithCancel(p.serving)
	p.open = append(p.open, pause{branch, end})
	return ctx
}

// waitUntilDue reports whether the pause has lasted until a renewal is due, and the cache is still there to renew.
func waitUntilDue(pause context.Context, due, expiry time.Time) bool {
	select {
	case <-pause.Done():
	case <-time.After(time.Until(due)):
	}
	// Only the wall clock, which Round selects, goes on while a laptop sleeps.
	return pause.Err() == nil && time.Now().Round(0).Before(expiry)
}
