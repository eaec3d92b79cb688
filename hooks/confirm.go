package hooks

import (
	"context"
	"fmt"
	"time"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/hooks/internal/health"
	"github.com/jevctx/jevctx/hooks/internal/protocol"
)

// confirmSweep checks that the host has stored the view that it was given. If not, sweeps stop, and the user is told.
func (h *handler) confirmSweep(ctx context.Context) (protocol.Answer, error) {
	if h.event.Failed {
		return h.stopSweeps(health.Stop{Cause: h.event.Text})
	}
	outcome, isWhole, err := h.recordThroughRow(ctx, transcriptLag)
	if err != nil || !isWhole {
		return protocol.Answer{}, err
	}
	// If the user has changed the view since, a difference proves nothing.
	if outcome.Session.Views.Version != h.event.View {
		return protocol.Answer{}, nil
	}
	pending, err := h.pendingEdits(outcome.View())
	if err != nil {
		return protocol.Answer{}, err
	}
	if pending.isEmpty() {
		return protocol.Answer{}, h.resumeSweeps()
	}
	if _, _, err := h.sessions.Choose(ctx, outcome.Session.Name, branch.OpRestore, withdrawUnstored); err != nil {
		return protocol.Answer{}, fmt.Errorf("withdraw the sweep: %w", err)
	}
	// Each further try would cost the cache for nothing, in any session, until the host changes.
	return h.stopSweeps(health.Stop{Cause: "it did not store the shortened results", HostVersion: h.event.HostVersion})
}

// withdrawUnstored takes back the decisions that hide what the host still holds whole.
func withdrawUnstored(s *branch.Session) (changes []branch.Decision, reason string, _ error) {
	for _, item := range s.Items() {
		held, holds := s.Held(&item)
		if holdsWhole := holds && held.ID == item.ID; holdsWhole && s.Decisions[item.Key()].Hides() {
			changes = append(changes, branch.Decision{Key: item.Key(), Action: branch.Clear, Cause: branch.Sweep})
		}
	}
	return changes, "withdrew a sweep that the host did not store", nil
}

func (h *handler) stopSweeps(why health.Stop) (protocol.Answer, error) {
	why.Time = time.Now().UTC()
	answer := protocol.Answer{Text: why.Explain(h.host.Title), Status: "jevctx cannot sweep: see /jev"}
	return answer, health.Write(h.store, h.host.Name, health.StopFile, why)
}

func (h *handler) resumeSweeps() error { return health.Remove(h.store, h.host.Name, health.StopFile) }

// rewritesFail reports whether this version of the host is known to ignore new text in a rewrite.
func (h *handler) rewritesFail() bool {
	why, _ := health.Read[health.Stop](h.store, h.host.Name, health.StopFile)
	return why.HostVersion != "" && why.HostVersion == h.event.HostVersion
}
