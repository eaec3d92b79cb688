package proxy

import (
	"fmt"
	"net/http"
	"sync"

	"github.com/jevctx/jevctx/hooks/internal/health"
)

// Activity is what a server has seen so far.
type Activity struct {
	// Pruned says that a provider has taken a request with something hidden.
	Pruned bool
}

// Activity is complete once Serve has returned.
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
func (l *activityLog) answered(host string, status int, newlyPruned bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if status >= http.StatusBadRequest {
		health.LogProxyFailure(l.store, host, fmt.Errorf("the upstream answered with status %d", status))
	}
	if newlyPruned {
		health.LogProxied(l.store, host)
		l.activity.Pruned = true
	}
}
