package hooks

import (
	"context"
	"strings"
	"time"

	"github.com/jevctx/jevctx/hooks/internal/claude"
	"github.com/jevctx/jevctx/hooks/internal/protocol"
	"github.com/jevctx/jevctx/render"
	"github.com/jevctx/jevctx/render/cost"
	"github.com/jevctx/jevctx/render/sessions"
	"github.com/jevctx/jevctx/render/settings"
)

// compactionPatience is how long a compaction waits for Jev before it goes by the local judge.
const compactionPatience = 8 * time.Second

func (h *handler) compact(ctx context.Context, event protocol.Event) (protocol.Answer, error) {
	ctx, cancel := context.WithTimeout(ctx, compactionPatience)
	defer cancel()
	outcome, whole, err := h.importThrough(ctx, event, transcriptLag)
	if err != nil || !whole {
		return protocol.Answer{}, err
	}
	sweeping := outcome.Settings.Compaction && outcome.Settings.Mode == settings.ModeOn
	if h.Host.Rewrites {
		// If the user gave instructions for the summary, a sweep must not replace it.
		if !sweeping || strings.TrimSpace(event.Text) != "" || h.rewritesFail(event) {
			return protocol.Answer{}, nil
		}
		return h.replaceSummary(ctx, event, routeOf(event, outcome.Settings))
	}
	swept := outcome.View()
	if sweeping {
		if swept, err = h.sweepForSummary(ctx, event, outcome); err != nil {
			return protocol.Answer{}, err
		}
	}
	view, err := viewOf(swept)
	return protocol.Answer{View: view}, err
}

// sweepForSummary sweeps deeply and then, with Jev, drops the turns that the summary can do without.
// A summarizer that would read a warm cache gets the history as it stands, unless writing the swept one to the cache costs less.
func (h *handler) sweepForSummary(ctx context.Context, event protocol.Event, standing *sessions.Outcome) (*render.View, error) {
	sweepCtx, cancel := context.WithTimeout(ctx, compactionPatience/2)
	defer cancel()
	var accept sessions.Accept
	meter := cost.NewMeter(standing.Session, standing.Settings)
	warm := event.SharesCache && meter.Cold(time.Now()) == ""
	if warm {
		accept = func(_ string, before, after *render.View) bool {
			return meter.Write*float64(after.Tokens()) < meter.Read*float64(before.Tokens())
		}
	}
	outcome, err := h.sweepDeeply(sweepCtx, event, accept)
	if err != nil {
		return nil, err
	}
	if warm && len(outcome.Plan.Changes) == 0 {
		return outcome.View(), nil
	}
	view, err := h.sessions.ForSummary(ctx, outcome)
	h.warn(event.Kind, err)
	return view, nil
}

func (h *handler) sweepDeeply(ctx context.Context, event protocol.Event, accept sessions.Accept) (*sessions.Outcome, error) {
	return h.advance(ctx, event, func(ctx context.Context, u sessions.Update) (*sessions.Outcome, error) {
		return h.sessions.Compact(ctx, u, accept)
	})
}

// replaceSummary sweeps deeply if that halves the context. The host then stores the shortened texts as its history.
func (h *handler) replaceSummary(ctx context.Context, event protocol.Event, route claude.Route) (protocol.Answer, error) {
	mayRewrite := route.Compacts()
	if event.EditsLater {
		// The sweep would take a compaction of its own, at the next prompt.
		mayRewrite = route.Way == claude.ByCompaction && event.Stopped == ""
	}
	if !mayRewrite {
		return protocol.Answer{}, nil
	}
	halves := func(_ string, before, after *render.View) bool { return 2*after.Tokens() <= before.Tokens() }
	outcome, err := h.sweepDeeply(ctx, event, halves)
	if err != nil || len(outcome.Plan.Changes) == 0 {
		return protocol.Answer{}, err
	}
	if event.EditsLater {
		return protocol.Answer{Text: "jevctx will sweep with your next prompt instead. For a summary, type /compact again."}, nil
	}
	return rewriteFor(outcome)
}
