package plan

import (
	"slices"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/judge"
	"github.com/jevctx/jevctx/render"
	"github.com/jevctx/jevctx/render/settings"
)

// Judgeable returns the items that a low score could hide under the scope in force.
// With afresh, that includes what a wider scope has hidden already.
func Judgeable(view *render.View, config settings.Settings, afresh bool) ([]int, error) {
	s := view.Session
	decisions := view.Decisions
	if decisions == nil {
		decisions = map[branch.Key]branch.Decision{}
	}
	if afresh {
		decisions = resultsOnly(s, decisions)
	}
	open, _, err := newPlanner(Input{Session: s, Settings: config}, decisions).sweepable(0)
	if err != nil || len(open) == 0 {
		return nil, err
	}
	items := s.Items()
	var eligible []int
	for _, index := range open {
		if config.Scope != settings.ScopeResults || items[index].Tokens >= judge.ShortText {
			eligible = append(eligible, index)
		}
	}
	if config.Scope != settings.ScopeAll {
		return eligible, nil
	}
	for index := range open[len(open)-1] {
		item := &items[index]
		if isSaid(item) && item.Tokens >= judge.ShortText && decisions[item.Key()].Cause != branch.ByUser {
			eligible = append(eligible, index)
		}
	}
	slices.Sort(eligible)
	return eligible, nil
}

// isSaid reports whether an item is the assistant's own words.
func isSaid(item *branch.Item) bool {
	return item.Kind == transcript.Text && item.Role == transcript.Assistant
}
