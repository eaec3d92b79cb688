package replay

import (
	"slices"

	"github.com/jevctx/jevctx/render/cost"
)

// A view is what a policy shows of one history.
type view struct {
	*history
	meter *cost.Meter
	// layout has the sizes as they are shown, and whole as they were recorded.
	layout, whole *cost.Layout
	// shown holds the texts that stand in for items, and shownByBlock the same by the items' blocks.
	shown, shownByBlock map[int]string
	// sent is how many items the request before held, and unseen counts the later ones that were shortened.
	sent, unseen int
}

func newView(h *history, meter *cost.Meter) *view {
	return &view{
		history: h, meter: meter,
		layout: cost.NewLayout(slices.Clone(h.sizes)), whole: cost.NewLayout(h.sizes),
		shown: map[int]string{}, shownByBlock: map[int]string{},
	}
}

// show puts a text of so many estimated tokens in place of an item. An empty text leaves the item out.
func (v *view) show(item int, text string, estimate int) {
	if before, changed := v.shown[item]; changed && before == text {
		return
	}
	v.shown[item] = text
	v.shownByBlock[v.blocks[item]] = text
	if v.sent > 0 && item >= v.sent {
		v.unseen++
	}
	size := 0.0
	if text != "" {
		size = v.meter.BlockTokens(&v.items[item].Block, estimate)
	}
	// The provider does not see a change to thinking that it had dropped by itself.
	if size+v.sizes[item] > 0 {
		v.layout.Set(item, size)
	}
}

// restore shows an item whole again.
func (v *view) restore(item int) {
	delete(v.shown, item)
	delete(v.shownByBlock, v.blocks[item])
	if v.sizes[item] > 0 {
		v.layout.Set(item, v.sizes[item])
	}
}

// send starts a request that holds the first so many items. It returns how many of the new ones are shortened.
func (v *view) send(items int) (unseen int) {
	v.whole.Send(items)
	v.layout.Send(items)
	v.sent = items
	unseen = v.unseen
	v.unseen = 0
	return unseen
}
