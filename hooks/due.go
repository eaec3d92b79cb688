package hooks

import (
	"context"
	"maps"
	"time"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/hooks/internal/claude"
	"github.com/jevctx/jevctx/hooks/internal/health"
	"github.com/jevctx/jevctx/hooks/internal/protocol"
	"github.com/jevctx/jevctx/render"
	"github.com/jevctx/jevctx/render/cost"
	"github.com/jevctx/jevctx/render/plan"
	"github.com/jevctx/jevctx/render/sessions"
	"github.com/jevctx/jevctx/render/settings"
)

// due says whether the host should rewrite its history before the next request. It decides nothing yet.
func (h *handler) due(ctx context.Context) (protocol.Answer, error) {
	outcome, err := h.beforeDue(ctx)
	if err != nil {
		return protocol.Answer{}, err
	}
	if outcome.Settings.Sweeps == settings.SweepsOff {
		h.warn(h.resumeSweeps())
	}
	route := h.routeUnder(outcome.Settings)
	answer := protocol.Answer{Bound: true}
	if !route.Compacts() || outcome.Session.Source.Requests || h.rewritesFail() {
		return answer, nil
	}
	asked, switchedModel := h.takeNotes(route)
	// The host's word for the cache does not cover another model, or a lifetime that the user has set.
	if switchedModel {
		h.event.Cache = protocol.CacheCold
	} else if outcome.Settings.CacheTTL > 0 {
		h.event.Cache = ""
	}
	answer.Cache = h.event.Cache

	if route.Way == claude.ByCompaction {
		outcome, answer.Due, err = h.trySweep(ctx)
		if err != nil {
			return protocol.Answer{}, err
		}
		answer.Bound = cost.Binds(outcome.Session)
	} else if !asked {
		answer.Text, err = h.offerSweep(outcome)
		return answer, err
	}
	// What the user has changed waits for a new turn, where it costs no thinking that is in use.
	if h.event.NewTurn && !answer.Due {
		pending, err := h.pendingEdits(outcome.View())
		if err != nil {
			return protocol.Answer{}, err
		}
		answer.Due = !pending.isEmpty()
	}
	return answer, nil
}

// beforeDue returns the branch as far as due needs it. In mid-turn the plan brings it up to date, with no write.
func (h *handler) beforeDue(ctx context.Context) (*sessions.Outcome, error) {
	if !h.event.NewTurn {
		return h.current()
	}
	// The user is waiting, so this waits only briefly for the last reply. At worst one chance to sweep is missed.
	outcome, _, err := h.recordThroughRow(ctx, transcriptLag/8)
	return outcome, err
}

// takeNotes reports what has happened in the main conversation since its last prompt, and starts its notes afresh.
func (h *handler) takeNotes(route claude.Route) (asked, switchedModel bool) {
	if h.event.Agent != "" || !h.event.NewTurn {
		return false, false
	}
	notes := h.notes()
	asked = notes.SweepAsked
	modelIsNew := route.Way == claude.ByCompaction && h.event.Model != notes.Model
	switchedModel = modelIsNew && notes.Model != ""
	if asked || modelIsNew {
		notes.SweepAsked = false
		notes.Model = h.event.Model
		h.warn(h.saveNotes(notes))
	}
	return asked, switchedModel
}

func (h *handler) notes() health.Notes {
	notes, _ := health.Read[health.Notes](h.store, h.host.Name, health.SessionFile(h.event.Session))
	return notes
}

func (h *handler) saveNotes(notes health.Notes) error {
	return health.Write(h.store, h.host.Name, health.SessionFile(h.event.Session), notes)
}

// trySweep plans, and reports whether the plan is worth a rewrite. A plan that hides something is not kept:
// it is made again once the host is ready for it.
func (h *handler) trySweep(ctx context.Context) (_ *sessions.Outcome, due bool, _ error) {
	looksSame := func(a, b branch.Decision) bool { return a.ViewHash() == b.ViewHash() }
	outcome, err := h.planRequest(ctx, func(_ string, before, after *render.View) bool {
		if maps.EqualFunc(before.Decisions, after.Decisions, looksSame) {
			return true
		}
		// In mid-turn the transcript lags, and may not show yet that a turn is under way.
		knowsTurn := h.event.NewTurn || !after.Session.BetweenTurns()
		due = knowsTurn && worthRewriting(before, after)
		return false
	})
	return outcome, due, err
}

func (h *handler) planRequest(ctx context.Context, accept sessions.Accept) (*sessions.Outcome, error) {
	conditions := plan.Conditions{Now: time.Now(), NewTurn: h.event.NewTurn}
	switch h.event.Cache {
	case protocol.CacheWarm:
		conditions.Cache = plan.Warm
	case protocol.CacheCold:
		conditions.Cache = plan.Cold
	}
	return h.beforeRequest(ctx, sessions.Upcoming{Conditions: conditions, Accept: accept})
}

// worthRewriting keeps the host from drawing the conversation again for a small gain, even where the cache allows it.
func worthRewriting(before, after *render.View) bool {
	const leastTokens, leastShare = 1000, 0.05
	was := viewSize(before)
	return was-viewSize(after) >= max(leastTokens, leastShare*was)
}

// viewSize returns the tokens of a view's messages, as the model counts them.
func viewSize(view *render.View) (tokens float64) {
	meter := cost.NewMeter(view.Session, settings.Settings{})
	items := view.Session.Items()
	for i := range items {
		tokens += meter.TokensUnder(i, view.Decision(&items[i]))
	}
	return tokens
}
