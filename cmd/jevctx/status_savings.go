package main

import (
	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/render/cost"
	"github.com/jevctx/jevctx/render/display"
	"github.com/jevctx/jevctx/render/gain"
	"github.com/jevctx/jevctx/render/plan"
	"github.com/jevctx/jevctx/render/settings"
)

// savingsStatus reports net savings and the floor.
func savingsStatus(_ *env, s *branch.Session, config settings.Settings) ([]fact, error) {
	savings, err := gain.Of(s, config)
	if err != nil {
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
	cache := cost.NewMeter(s, config).CacheTerms()
	return []fact{
		{"floor", floorText, map[string]any{"tokens_floor": floor}},
		{"saved", savings.String(), map[string]any{"savings": savings}},
		{"recorded", savings.DescribeRecorded(), nil},
		{"cache", cache.String(), map[string]any{"cache": cache}},
	}, nil
}
