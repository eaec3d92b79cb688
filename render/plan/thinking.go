package plan

import (
	"slices"

	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/render/cost"
)

// thinkingBound reports whether a change to old text would cost the model the thinking of the turn that it is in.
func (p *planner) thinkingBound() bool { return p.binds && !p.betweenTurns }

// keepsBoundThinking reports whether nothing before a signed block may change, because the block would be void and
// cannot be left out: the user protects it, or the model is not known to do without it.
func (p *planner) keepsBoundThinking() bool {
	return p.binds && (p.mayRefuseEdits || p.Settings.Protects("thinking"))
}

// finishedThinking returns the signed blocks from an index on that a sweep may drop, oldest first.
// Where the provider drops them by itself, there is nothing to gain.
func (p *planner) finishedThinking(first int) []candidate {
	if !p.CarriesThinking || p.Settings.Protects("thinking") {
		return nil
	}
	var found []candidate
	// A block could have gone at the request that brought the next prompt.
	since := p.Next()
	for index := min(p.turnStart, len(p.items)-1); index >= first; index-- {
		item := &p.items[index]
		canGo := item.Signature != "" && !item.Required && p.before[index] == nil
		if item.Role == transcript.User {
			since = p.SentBy(index)
		} else if canGo && index < p.turnStart {
			found = append(found, candidate{index, since})
		}
	}
	if len(found) == 0 || !cost.CanDropThinking(p.Session) {
		return nil
	}
	slices.Reverse(found)
	return found
}
