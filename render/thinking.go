package render

import (
	"slices"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/render/cost"
)

// DroppedThinking returns the indexes of the signed blocks that the view must leave out: the last one
// whose prefix no longer looks as it did when the block was made, and all before it, since gaps are refused.
func (v *View) DroppedThinking() []int {
	s := v.Session
	if v.raw || !cost.Binds(s) {
		return nil
	}
	// differs[e] says that something before the current item looked otherwise in version e.
	differs := make([]bool, s.Views.Version+1)
	var signed []int
	dropped, items := 0, s.Items()
	for i := range items {
		item := &items[i]
		if item.Signature != "" {
			signed = append(signed, i)
			made := s.Views.Origins[item.Signature]
			if made.Resets != s.Views.Resets || slices.Contains(differs[made.First:made.Last+1], true) {
				dropped = len(signed)
			}
		} else if !item.ID.IsZero() {
			markDiffering(differs, s.Views.History[item.Key()], v.Decision(item).ViewHash())
		}
	}
	return signed[:dropped]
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
