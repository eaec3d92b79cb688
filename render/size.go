package render

import (
	"math"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/objects/task"
	"github.com/jevctx/jevctx/render/cost"
	"github.com/jevctx/jevctx/render/display"
	"github.com/jevctx/jevctx/render/settings"
)

// A SizeChange is the size of a session's next request under two views. Each is of the whole request, with its
// system prompt and tools, in the provider's tokens. Every size of a context that is shown to the user is one of these.
type SizeChange struct{ Before, After int }

func (c SizeChange) String() string { return display.SizeChange(c.Before, c.After) }

// MeasureChange returns the size of the next request under two views, which are usually of one session.
func MeasureChange(before, after *View) SizeChange {
	meter := cost.NewMeter(after.Session, settings.Settings{Model: after.Session.Source.ModelSetting})
	var overhead float64
	var background task.Group
	background.Go(func() { overhead = meter.Overhead() })
	itemsBefore := before.billedTokens(meter)
	itemsAfter := after.billedTokens(meter)
	background.Wait()
	return SizeChange{Before: int(math.Round(overhead + itemsBefore)), After: int(math.Round(overhead + itemsAfter))}
}

// Measure returns the size of the next request without jevctx, and under the view.
func (v *View) Measure() SizeChange { return MeasureChange(RawView(v.Session), v) }

// billedTokens returns what the provider counts for the view's items.
func (v *View) billedTokens(meter *cost.Meter) (total float64) {
	s := v.Session
	items := s.Items()
	sizes := make([]float64, len(items))
	for i := range items {
		item := &items[i]
		decision := v.Decision(item)
		output, isReplaced := s.Replaced(item)
		switch {
		case isReplaced && v.raw:
			sizes[i] = meter.BlockTokens(&item.Block, output.Tokens)
		case decision.Action != branch.Drop || item.Required:
			sizes[i] = meter.BlockTokens(&item.Block, item.TokensUnder(decision))
		case s.CallOf(i) >= 0:
			// A dropped result takes its call with it.
			sizes[s.CallOf(i)] = 0
		}
	}
	for _, i := range v.DroppedThinking() {
		sizes[i] = 0
	}
	for _, size := range sizes {
		total += size
	}
	return total
}
