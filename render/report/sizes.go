package report

import (
	"fmt"
	"slices"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/render/cost"
	"github.com/jevctx/jevctx/render/display"
)

// sizeChart plots the size of each request as it was sent.
func (r Session) sizeChart(page sessionPage) chart {
	s := r.View.Session
	requests := slices.DeleteFunc(slices.Clone(r.Ledger), func(request cost.Entry) bool { return request.Renewal })
	most := 0.0
	for i, request := range requests {
		if request.Recall && i > 0 {
			// Without jevctx there was no such request, so that line stays level.
			requests[i].Without = requests[i-1].Without
		}
		most = max(most, request.Without.Input, request.With.Input)
	}
	whole := func(n float64) string { return display.Compact(int(n)) }
	c := chart{
		Title: "Context size of each request, with and without pruning", XLabel: "request", YLabel: "tokens",
		X: newAxis(float64(len(requests)), 1, plotLeft, plotRight, whole),
		Y: newAxis(most, 1, plotBottom, plotTop, whole),
	}
	c.addLine("whole", len(requests), func(i int) (x, y float64) { return float64(i + 1), requests[i].Without.Input })
	c.addLine("pruned", len(requests), func(i int) (x, y float64) { return float64(i + 1), requests[i].With.Input })

	for i, request := range requests {
		var class, event string
		switch {
		case request.Compacted:
			class, event = "compaction", "compaction"
		case request.Swept:
			class, event = "sweep", "sweep"
		case request.Recall:
			class, event = "recall", "recall"
		default:
			continue
		}
		c.Marks = append(c.Marks, mark{
			Class: class, X: c.X.place(float64(i + 1)), Y: c.Y.place(request.With.Input),
			Tip:    fmt.Sprintf("Request %d, %s: %s", i+1, event, display.SizeChange(int(request.Without.Input), int(request.With.Input))),
			Target: page.anchorFrom(slices.IndexFunc(s.Items(), func(item branch.Item) bool { return item.Record == request.Record })),
		})
	}
	return c
}

// anchorFrom returns the anchor of the first article at or after an item, if the item is live.
func (p sessionPage) anchorFrom(index int) string {
	if place, _ := slices.BinarySearchFunc(p.Items, index, func(shown item, index int) int { return shown.index - index }); index >= 0 && place < len(p.Items) {
		return p.Items[place].Anchor
	}
	return ""
}
