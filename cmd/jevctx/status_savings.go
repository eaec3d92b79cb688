package main

import (
	"fmt"
	"math"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/render"
	"github.com/jevctx/jevctx/render/display"
	"github.com/jevctx/jevctx/render/plan"
	"github.com/jevctx/jevctx/render/settings"
)

// savingsStatus reports net savings and the floor.
func savingsStatus(_ *env, s *branch.Session, config settings.Settings) ([]fact, error) {
	gain := render.NewGain(render.DefaultPrice)
	if err := gain.AddSession(s, config); err != nil {
		return nil, err
	}
	floor, err := plan.Floor(s, config)
	if err != nil {
		return nil, err
	}
	floorText := display.Compact(floor) + " tokens are protected or markers; only a summary goes lower"
	if config.Budget > 0 && floor > config.Budget {
		floorText += ", and the budget of " + display.Compact(config.Budget) + " needs one"
	}
	cache := render.CacheOf(s, config)
	return []fact{
		{"floor", floorText, map[string]any{"tokens_floor": floor}},
		{"saved", netSaving(gain.Total), map[string]any{"savings": gain.Total}},
		{"recorded", recordedInput(gain.Total.Recorded), nil},
		{"cache", cache.String(), map[string]any{"cache": cache}},
	}, nil
}

func netSaving(s render.Savings) string {
	switch {
	case s.Net == 0 && s.Unapplied > 0:
		return "nothing: the recorded usage shows that the sweeps were not applied"
	case s.Net == 0:
		return "nothing yet: no request has been sent pruned"
	}
	text := fmt.Sprintf("%s tokens at the input price (%.0f%% of the history's bill), net of %s and %s",
		display.Compact(int(math.Round(s.Net))), 100*s.Share(), display.Counted(s.Rewrites, "cache rewrite"), display.Counted(s.Recalls, "recall"))
	if s.Fee > 0 {
		text += fmt.Sprintf(", and of Jev's $%.4f", s.Fee)
	}
	return text
}

func recordedInput(r render.Recorded) string {
	if r == (render.Recorded{}) {
		return ""
	}
	return fmt.Sprintf("%s tokens uncached, %s read from the cache, %s written to it", display.Compact(r.Uncached), display.Compact(r.CacheRead), display.Compact(r.CacheWrite))
}
