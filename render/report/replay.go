package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"

	"github.com/jevctx/jevctx/render/replay"
)

// highestBill is where the chart ends. A policy that costs several times more would flatten the rest.
const highestBill = 1.2

// WriteReplay writes a page that plots each policy's bill against its misses.
func WriteReplay(w io.Writer, result *replay.Report) error {
	return write(w, "replay.html", struct {
		*replay.Report
		Chart chart
	}{result, policyChart(result.Total)})
}

func policyChart(rows []replay.Row) chart {
	mostMisses := 0.0
	for _, row := range rows {
		mostMisses = max(mostMisses, row.MissPercent)
	}
	c := chart{
		Title: "Bill against misses for each policy", XLabel: "requests with a miss", YLabel: "bill",
		X: newAxis(mostMisses, 0.1, plotLeft, plotRight, func(n float64) string { return fmt.Sprintf("%.3g%%", n) }),
		Y: newAxis(highestBill, 0.2, plotBottom, plotTop, func(n float64) string { return fmt.Sprintf("%.1f", n) }),
	}
	best := frontier(rows)
	c.addLine("baseline", len(best), func(i int) (x, y float64) { return best[i].MissPercent, min(best[i].Bill, highestBill) })
	for _, row := range rows {
		point := mark{
			Class: "baseline", Label: row.Policy, X: c.X.place(row.MissPercent), Y: c.Y.place(min(row.Bill, highestBill)),
			Tip: fmt.Sprintf("%s: bill %.2f, %.1f%% misses", row.Policy, row.Bill, row.MissPercent),
		}
		if !row.Baseline {
			point.Class = "pruned"
		}
		if row.Bill > highestBill {
			point.Label += fmt.Sprintf(" ↑ %.1f", row.Bill)
		}
		c.Marks = append(c.Marks, point)
	}
	return c
}

// frontier returns the baselines that no other baseline beats on both bill and misses.
func frontier(rows []replay.Row) []replay.Row {
	var best []replay.Row
	for _, row := range slices.SortedFunc(slices.Values(rows), func(a, b replay.Row) int {
		return cmp.Or(cmp.Compare(a.MissPercent, b.MissPercent), cmp.Compare(a.Bill, b.Bill))
	}) {
		if row.Baseline && (len(best) == 0 || row.Bill < best[len(best)-1].Bill) {
			best = append(best, row)
		}
	}
	return best
}
