package hooks

import (
	"context"
	"fmt"
	"strings"

	"github.com/jevctx/jevctx/render/display"
	"github.com/jevctx/jevctx/render/engine"
	"github.com/jevctx/jevctx/render/status"
)

// AddHealth adds the last hook failure to a status, and whether sweeps have stopped in the session's host, if it has one.
func AddHealth(st *status.Status, store string, host *Host) {
	if host != nil {
		if stopped := host.SweepsStopped(store); stopped != "" {
			st.Add("warning", stopped, map[string]any{"sweeps_stopped": stopped})
		}
	}
	if failure, found := LastFailure(store); found {
		st.Add("last error", fmt.Sprintf("%s, %s: %s", failure.Host, display.Ago(failure.Time), failure.Cause), map[string]any{"last_error": failure})
	}
}

// status answers /jev status.
func (h *Handler) status(ctx context.Context, event Event) (Answer, error) {
	outcome, err := h.advance(ctx, event, engine.Request{Trigger: engine.Record})
	if err != nil {
		return Answer{}, err
	}
	if len(outcome.Session.Items()) == 0 {
		return nothingSaved(outcome), nil
	}
	st, err := status.Of(outcome.Session, outcome.Settings, h.engine.Layers)
	if err != nil {
		return Answer{}, err
	}
	AddHealth(st, h.Repo.Store.Dir(), h.Host)
	lines := make([]string, len(st.Lines))
	for i, line := range st.Lines {
		lines[i] = fmt.Sprintf("%-10s  %s", line[0], display.Inert(line[1]))
	}
	return Answer{Text: strings.Join(lines, "\n"), Status: statusLine(outcome)}, nil
}

func nothingSaved(outcome *engine.Outcome) Answer {
	return Answer{Text: "mode is " + outcome.Settings.Mode + "; this session has no saved messages.", Status: statusLine(outcome)}
}
