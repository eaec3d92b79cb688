package render

import (
	"slices"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/render/cost"
)

// DroppedThinking returns the indexes of the signed blocks that the view leaves out, in order.
//
// Some go by a decision. A model that binds its reasoning also refuses a block if anything before it has changed since
// it was made, and refuses gaps among the blocks. So the last block that must go takes all earlier ones with it.
func (v *View) DroppedThinking() []int {
	s := v.Session
	neverChanged := s.Views.Version == 0 && len(v.Decisions) == 0 && s.Views.Resets == (branch.Resets{})
	if v.raw || neverChanged || !cost.CanDropThinking(s) {
		return nil
	}
	binds := cost.Binds(s)
	// differs[n] says that something before the current item looked otherwise in version n.
	differs := make([]bool, s.Views.Version+1)
	isVoid := func(item *branch.Item) bool {
		origin := s.Views.Origins[branch.Key{ID: item.ID, CallID: item.Signature}]
		return origin.Resets != s.Views.Resets || slices.Contains(differs[origin.First:origin.Last+1], true)
	}
	var dropped, kept []int
	items := s.Items()
	for i := range items {
		item := &items[i]
		canGo := item.Signature != "" && !item.Required
		// An item that stays matters only to a model that binds its thinking to all that precedes it.
		matters := canGo || binds
		if item.ID.IsZero() || !matters {
			continue
		}
		decision := v.Decision(item)
		switch {
		case !canGo:
			// It stays, but a change to it may void the thinking after it.
		case decision.Hides(), binds && isVoid(item):
			// Thinking may be removed from the start without harm to what follows.
			dropped = append(dropped, kept...)
			dropped = append(dropped, i)
			kept = kept[:0]
			continue
		case binds:
			kept = append(kept, i)
		}
		markDiffering(differs, s.Views.History[item.Key()], decision.ViewHash())
	}
	return dropped
}

// markDiffering marks the versions in which an occurrence did not have the wanted hash.
func markDiffering(differs []bool, history []branch.ViewChange, wanted uint64) {
	// Each change holds until the next. Before the first, the hash is that of the original text, which is zero.
	var current branch.ViewChange
	end := branch.ViewChange{Version: len(differs)}
	for _, next := range append(slices.Clip(history), end) {
		if current.Hash != wanted {
			for version := current.Version; version < next.Version; version++ {
				differs[version] = true
			}
		}
		current = next
	}
}

// WithDroppedThinking returns the view with a decision for each block that it leaves out.
func (v *View) WithDroppedThinking() *View {
	var changes []branch.Decision
	for _, index := range v.DroppedThinking() {
		if item := &v.Session.Items()[index]; !v.Decision(item).Hides() {
			const reason = "the model would refuse it, since what precedes it has changed"
			changes = append(changes, branch.Decision{Key: item.Key(), Action: branch.Drop, Reason: reason})
		}
	}
	if changes == nil {
		return v
	}
	return v.With(changes)
}
