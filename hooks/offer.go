package hooks

import (
	"context"
	"fmt"
	"time"

	"github.com/jevctx/jevctx/hooks/internal/claude"
	"github.com/jevctx/jevctx/hooks/internal/protocol"
	"github.com/jevctx/jevctx/render"
	"github.com/jevctx/jevctx/render/cost"
	"github.com/jevctx/jevctx/render/plan"
	"github.com/jevctx/jevctx/render/sessions"
	"github.com/jevctx/jevctx/render/settings"
)

// idle offers a sweep while the user is away.
func (h *handler) idle(ctx context.Context) (protocol.Answer, error) {
	outcome, err := h.record(ctx)
	if err != nil {
		return protocol.Answer{}, err
	}
	text, err := h.offerSweep(outcome)
	return protocol.Answer{Text: text}, err
}

// offerSweep returns a line that offers /jev sweep, once in a session, when the cache has expired and much could go.
func (h *handler) offerSweep(outcome *sessions.Outcome) (string, error) {
	const leastTokens, leastShare = 20_000, 0.3
	notes := h.notes()
	if notes.SweepOffered || !h.mayOffer(outcome.Settings) || !h.cacheExpired(outcome) {
		return "", nil
	}
	observing := outcome.Settings
	observing.Mode = settings.ModeObserve
	_, swept, err := plan.Hidden(outcome.Session, observing)
	if err != nil {
		return "", fmt.Errorf("preview a sweep: %w", err)
	}
	size := render.MeasureChange(outcome.View(), swept)
	if cut := float64(size.Before - size.After); cut < max(leastTokens, leastShare*float64(size.Before)) {
		return "", nil
	}
	notes.SweepOffered = true
	line := fmt.Sprintf("the cache has expired, so now is the time for /jev sweep: %s. But %s.", size, claude.CheckpointCost)
	return line, h.saveNotes(notes)
}

// mayOffer reports whether someone is at the prompt who has neither chosen nor refused sweeps by compaction.
func (h *handler) mayOffer(config settings.Settings) bool {
	prunes := config.Mode == settings.ModeOn && config.Judge != settings.JudgeNone
	isUndecided := config.Sweeps == settings.SweepsAuto && h.routeUnder(config).WaitsForUser()
	return prunes && isUndecided && h.access().Interactive
}

// cacheExpired goes by the host where that knows, and after a resume by the time of the last request.
func (h *handler) cacheExpired(outcome *sessions.Outcome) bool {
	if h.event.Cache != "" && outcome.Settings.CacheTTL == 0 {
		return h.event.Cache == protocol.CacheCold
	}
	meter := cost.NewMeter(outcome.Session, outcome.Settings)
	requests := meter.Requests()
	if len(requests) == 0 {
		return false
	}
	return meter.Expired(time.Since(time.UnixMilli(requests[len(requests)-1].Time)))
}
