package report

import (
	"fmt"
	"slices"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/render"
	"github.com/jevctx/jevctx/render/display"
)

// sizeChart plots the size of each request as it was sent, and then of the next one.
func (r Session) sizeChart(page sessionPage) chart {
	s := r.View.Session
	requests := append(slices.Clip(r.Ledger.Requests), render.LedgerEntry{Record: len(s.Records), Raw: page.Before, Sent: page.After})
	last, most := len(requests)-1, 0
	for _, request := range requests {
		most = max(most, request.Raw, request.Sent)
	}
	whole := func(n float64) string { return display.Compact(int(n)) }
	c := chart{
		Title: "Context size of each request, with and without pruning", XLabel: "request", YLabel: "tokens",
		X: newAxis(float64(len(requests)), 1, plotLeft, plotRight, whole),
		Y: newAxis(float64(most), 1, plotBottom, plotTop, whole),
	}
	c.addLine("whole", len(requests), func(i int) (x, y float64) { return float64(i + 1), float64(requests[i].Raw) })
	c.addLine("pruned", len(requests), func(i int) (x, y float64) { return float64(i + 1), float64(requests[i].Sent) })

	for i, request := range requests {
		var class, event, label string
		switch {
		case i == last:
			class, event, label = "pruned", "the next one", "next"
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
			Class: class, Label: label, X: c.X.place(float64(i + 1)), Y: c.Y.place(float64(request.Sent)),
			Tip:    fmt.Sprintf("Request %d, %s: %s", i+1, event, display.SizeChange(request.Raw, request.Sent)),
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
