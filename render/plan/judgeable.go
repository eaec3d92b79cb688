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
	s, decisions := view.Session, view.Decisions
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
		if config.Scope != settings.ScopeResults || items[index].Tokens >= SmallestCandidate {
			eligible = append(eligible, index)
		}
	}
	for i := 0; config.Scope == settings.ScopeAll && i < open[len(open)-1]; i++ {
		if isSaid(&items[i]) && items[i].Tokens >= judge.ShortText && decisions[items[i].Key()].Cause != branch.ByUser {
			eligible = append(eligible, i)
		}
	}
	slices.Sort(eligible)
	return eligible, nil
}

func isSaid(item *branch.Item) bool {
	return item.Kind == transcript.Text && item.Role == transcript.Assistant
}
