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
		canGo := item.Signature != "" && !item.Pinned
		if item.ID.IsZero() || !binds && !canGo {
			continue
		}
		decision := v.Decision(item)
		switch {
		case !canGo:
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
	var since branch.ViewChange
	for _, next := range append(slices.Clip(history), branch.ViewChange{Version: len(differs)}) {
		for version := since.Version; since.Hash != wanted && version < next.Version; version++ {
			differs[version] = true
		}
		since = next
	}
}

// WithDroppedThinking returns the view with a decision for each block that it leaves out.
func (v *View) WithDroppedThinking() *View {
	var changes []branch.Decision
	for _, index := range v.DroppedThinking() {
		if item := &v.Session.Items()[index]; !v.Decision(item).Hides() {
			changes = append(changes, branch.Decision{Key: item.Key(), Action: branch.Drop, Reason: "the model would refuse it, since what precedes it has changed"})
		}
	}
	if changes == nil {
		return v
	}
	return v.With(changes)
}
