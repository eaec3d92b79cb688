package hooks

import (
	"fmt"

	"github.com/jevctx/jevctx/hooks/internal/health"
	"github.com/jevctx/jevctx/hooks/status"
	"github.com/jevctx/jevctx/render/display"
)

// AddHealth adds the last hook failure to a status, and whether sweeps have stopped in the session's host, if it has one.
func AddHealth(st *status.Status, store, hostName string) {
	if host, err := hostNamed(hostName); err == nil {
		if stopped := host.SweepsStopped(store); stopped != "" {
			st.Add("warning", stopped, map[string]any{"sweeps_stopped": stopped})
		}
	}
	if failure, found := health.LastFailure(store); found {
		st.Add("last error", fmt.Sprintf("%s, %s: %s", failure.Host, display.Ago(failure.Time), failure.Cause), map[string]any{"last_error": failure})
	}
}
