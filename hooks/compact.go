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

// compact answers a host that is about to summarize, with a view for the summarizer or one in place of the summary.
func (h *handler) compact(ctx context.Context) (protocol.Answer, error) {
	ctx, cancel := context.WithTimeout(ctx, compactionPatience)
	defer cancel()
	outcome, isWhole, err := h.recordThroughRow(ctx, transcriptLag)
	if err != nil || !isWhole {
		return protocol.Answer{}, err
	}
	sweeping := outcome.Settings.Compaction && outcome.Settings.Mode == settings.ModeOn
	if h.host.Rewrites {
		// If the user gave instructions for the summary, a sweep must not replace it.
		if !sweeping || strings.TrimSpace(h.event.Text) != "" || h.rewritesFail() {
			return protocol.Answer{}, nil
		}
		return h.replaceSummary(ctx, outcome)
	}
	swept := outcome.View()
	if sweeping {
		if swept, err = h.sweepForSummary(ctx, outcome); err != nil {
			return protocol.Answer{}, err
		}
	}
	view, err := viewOf(swept)
	return protocol.Answer{View: view}, err
}

// sweepForSummary sweeps deeply and then, with Jev, drops the turns that the summary can do without.
// A summarizer that would read a warm cache gets the history as it stands, unless writing the swept one costs less.
func (h *handler) sweepForSummary(ctx context.Context, standing *sessions.Outcome) (*render.View, error) {
	sweepCtx, cancel := context.WithTimeout(ctx, compactionPatience/2)
	defer cancel()
	var accept sessions.Accept
	meter := cost.NewMeter(standing.Session, standing.Settings)
	warm := h.event.SharesCache && meter.Cold(time.Now()) == ""
	if warm {
		accept = func(_ string, before, after *render.View) bool {
			return meter.WritePrice*float64(after.Tokens()) < meter.ReadPrice*float64(before.Tokens())
		}
	}
	outcome, err := h.sweepDeeply(sweepCtx, standing, accept)
	if err != nil {
		return nil, err
	}
	if warm && len(outcome.Plan.Changes) == 0 {
		return outcome.View(), nil
	}
	view, err := h.sessions.ForSummary(ctx, outcome)
	h.warn(err)
	return view, nil
}

// sweepDeeply goes on from the branch as the hook has just imported it, which spares reading the transcript again.
func (h *handler) sweepDeeply(ctx context.Context, standing *sessions.Outcome, accept sessions.Accept) (*sessions.Outcome, error) {
	wasImported := standing.Imported.Op != ""
	return h.advance(ctx, func(ctx context.Context, u sessions.Update) (*sessions.Outcome, error) {
		if wasImported {
			u = sessions.Update{Branch: standing.Session.Name, Loaded: standing.Session, Host: u.Host}
		}
		return h.sessions.Compact(ctx, u, accept)
	})
}

// replaceSummary sweeps deeply if that halves the context. The host then stores the shortened texts as its history.
func (h *handler) replaceSummary(ctx context.Context, standing *sessions.Outcome) (protocol.Answer, error) {
	route := h.routeUnder(standing.Settings)
	mayRewrite := route.Compacts()
	if h.event.EditsLater {
		// The sweep would take a compaction of its own, at the next prompt.
		mayRewrite = route.Way == claude.ByCompaction && h.event.Stopped == ""
	}
	if !mayRewrite {
		return protocol.Answer{}, nil
	}
	halves := func(_ string, before, after *render.View) bool { return 2*after.Tokens() <= before.Tokens() }
	outcome, err := h.sweepDeeply(ctx, standing, halves)
	if err != nil || len(outcome.Plan.Changes) == 0 {
		return protocol.Answer{}, err
	}
	if h.event.EditsLater {
		const later = "jevctx will sweep with your next prompt instead. For a summary, type /compact again."
		return protocol.Answer{Text: later}, nil
	}
	return h.rewriteFor(outcome)
}
