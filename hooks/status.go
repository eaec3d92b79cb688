package hooks

import (
	"context"
	"fmt"
	"strings"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/hosts"
	"github.com/jevctx/jevctx/hooks/internal/claude"
	"github.com/jevctx/jevctx/hooks/internal/deferral"
	"github.com/jevctx/jevctx/hooks/internal/health"
	"github.com/jevctx/jevctx/hooks/internal/protocol"
	"github.com/jevctx/jevctx/hooks/status"
	"github.com/jevctx/jevctx/render/display"
	"github.com/jevctx/jevctx/render/sessions"
)

// AddHostState adds to a status what the hooks keep beside the store: the tools that the session has deferred,
// whether sweeps have stopped in its host, and the last failure.
func AddHostState(st *status.Status, store string, source branch.Source) {
	if deferred := deferredIn(store, source); len(deferred) > 0 {
		text := fmt.Sprintf("%s (%s tokens), unused in your last ten sessions; they load on demand",
			strings.Join(deferred.Names(), ", "), display.Compact(deferred.Total()))
		st.Add("deferred", text, map[string]any{"deferred_tools": deferred})
	}
	if host, err := hostNamed(source.Host); err == nil {
		if stopped := host.SweepsStopped(store); stopped != "" {
			st.Add("warning", stopped, map[string]any{"sweeps_stopped": stopped})
		}
	}
	if failure, found := health.LastFailure(store); found {
		st.Add("last error", fmt.Sprintf("%s, %s: %s", failure.Host, display.Ago(failure.Time), failure.Cause), map[string]any{"last_error": failure})
	}
}

func deferredIn(store string, source branch.Source) deferral.Sizes {
	if source.Host != hosts.Claude.Name || source.Agent != "" {
		return nil
	}
	path := source.Path
	if path == "" {
		path = claude.TranscriptOf(source.Session)
	}
	return deferral.Unloaded(store, source.Session, path)
}

// showStatus answers with the status line alone.
func (h *handler) showStatus(context.Context) (protocol.Answer, error) {
	outcome, err := h.current()
	if err != nil {
		return protocol.Answer{}, err
	}
	return protocol.Answer{Status: statusLine(outcome)}, nil
}

// statusLine prices the whole session, so it is left out of the answers that a request waits for.
func statusLine(outcome *sessions.Outcome) string {
	return status.Line(outcome.Session, outcome.Settings)
}
