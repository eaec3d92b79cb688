package hooks

import (
	"context"
	"strings"
	"time"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/render"
	"github.com/jevctx/jevctx/render/engine"
	"github.com/jevctx/jevctx/render/settings"
)

// compactionPatience is how long a compaction waits for Jev before it goes by the local judge.
const compactionPatience = 8 * time.Second

func (h *Handler) compact(ctx context.Context, event Event) (Answer, error) {
	ctx, cancel := context.WithTimeout(ctx, compactionPatience)
	defer cancel()
	outcome, err := h.advance(ctx, event, engine.Request{Trigger: engine.Record})
	if err != nil {
		return Answer{}, err
	}
	sweeping := outcome.Settings.Compaction && outcome.Settings.Mode == settings.ModeOn
	if h.Host.NoSweeps {
		// A user who says what the summary should stress wants a summary.
		if !sweeping || strings.TrimSpace(event.Text) != "" {
			return Answer{}, nil
		}
		return h.replaceSummary(ctx, event)
	}
	thinned := outcome.View()
	if sweeping {
		if thinned, err = h.thin(ctx, event); err != nil {
			return Answer{}, err
		}
	}
	view, err := viewOf(thinned)
	return Answer{View: view}, err
}

// thin sweeps deeply and then, with Jev, drops the turns that the summary can do without.
func (h *Handler) thin(ctx context.Context, event Event) (*render.View, error) {
	sweepCtx, cancel := context.WithTimeout(ctx, compactionPatience/2)
	defer cancel()
	outcome, err := h.advance(sweepCtx, event, engine.Request{Trigger: engine.Compaction})
	if err != nil {
		return nil, err
	}
	view, err := h.engine.ForSummary(ctx, outcome)
	h.warn(event.Kind, err)
	return view, nil
}

// replaceSummary sweeps deeply if that halves the context. The host then stores the shortened texts as its history.
func (h *Handler) replaceSummary(ctx context.Context, event Event) (Answer, error) {
	halves := func(_ string, _, after *render.View) bool { return 2*after.Tokens() <= after.Session.Size(nil) }
	outcome, err := h.advance(ctx, event, engine.Request{Trigger: engine.Compaction, Accept: halves, Flags: map[string]string{"scope": settings.ScopeResults}})
	if err != nil || len(outcome.Plan.Changes) == 0 {
		return Answer{}, err
	}
	view, err := viewOf(outcome.View())
	if err != nil {
		return Answer{}, err
	}
	s := outcome.Session
	var originals []branch.CallOutput
	for _, item := range s.Items() {
		decision := s.Decisions[item.Key()]
		if _, linked := s.Replaced(&item); !linked && item.Kind == transcript.Result && decision.Hides() {
			originals = append(originals, branch.CallOutput{CallID: item.CallID, ID: item.ID, Tokens: item.Tokens, Replaced: true, Reason: decision.Reason})
		}
	}
	_, err = h.advance(ctx, event, engine.Request{Trigger: engine.Record, Outputs: originals})
	return Answer{View: view, Enough: true}, err
}
