package proxy

import (
	"fmt"
	"net/http"
	"sync"

	"github.com/jevctx/jevctx/hooks/internal/health"
)

// Activity is what a server has seen so far.
type Activity struct {
	// Requests counts those that were sent to a model, pruned or not.
	Requests int
	// Branches names the conversations that were stored.
	Branches map[string]bool
	// Pruned says that a provider has taken a request with something hidden.
	Pruned bool
}

// Activity may be called once Serve has returned.
func (s *Server) Activity() Activity {
	s.log.mu.Lock()
	defer s.log.mu.Unlock()
	return s.log.activity
}

// An activityLog tells the user, and status and doctor, how the proxy fares.
type activityLog struct {
	store string
	warn  func(error)

	mu       sync.Mutex
	activity Activity
	// lastWarning is not repeated while its cause lasts.
	lastWarning string
}

func (l *activityLog) requested() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.activity.Requests++
}

func (l *activityLog) passedUnpruned(host string, cause error) {
	l.failed(host, fmt.Errorf("a request passed unpruned: %w", cause))
}

// failed logs trouble with one of a host's requests.
func (l *activityLog) failed(host string, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	health.LogProxyFailure(l.store, host, err)
	if err.Error() != l.lastWarning {
		l.lastWarning = err.Error()
		l.warn(err)
	}
}

// answered logs the upstream's answer. The client shows an error status itself, so that is no warning.
func (l *activityLog) answered(host, branch string, status int, newlyPruned bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if branch != "" {
		l.activity.Branches[branch] = true
	}
	if status >= http.StatusBadRequest {
		health.LogProxyFailure(l.store, host, fmt.Errorf("the upstream answered with status %d", status))
	}
	if newlyPruned {
		health.LogProxied(l.store, host)
		l.activity.Pruned = true
	}
}
