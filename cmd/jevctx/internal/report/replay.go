package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"

	"github.com/jevctx/jevctx/cmd/jevctx/internal/replay"
)

// highestBill is where the chart ends. A policy that costs several times more would flatten the rest.
const highestBill = 1.2

// WriteReplay writes a page with what each agent's sessions cost, what jevctx would have saved, and how other policies compare.
func WriteReplay(w io.Writer, result *replay.Report) error {
	// A tie goes to fewer misses, and then to the policy that does least, which is listed first.
	policies := slices.SortedStableFunc(slices.Values(result.Total), func(a, b replay.Row) int {
		return cmp.Or(cmp.Compare(a.Bill, b.Bill), cmp.Compare(a.Misses, b.Misses))
	})
	dearest := slices.SortedStableFunc(slices.Values(result.Sessions), func(a, b replay.Session) int {
		return cmp.Compare(b.Rows[0].Dollars, a.Rows[0].Dollars)
	})
	return write(w, "replay.html", struct {
		*replay.Report
		Policies []replay.Row
		Dearest  []replay.Session
		Chart    chart
	}{result, policies, dearest, policyChart(policies)})
}

// policyChart plots bill against misses. The cheapest policy comes first.
func policyChart(policies []replay.Row) chart {
	mostMisses := 0.0
	for _, row := range policies {
		mostMisses = max(mostMisses, row.MissPercent)
	}
	c := chart{
		Title: "Bill against misses for each policy", XLabel: "requests with a miss", YLabel: "bill, relative to no pruning",
		Height: max(240, labelHeight*float64(len(policies))),
	}
	top := min(policies[len(policies)-1].Bill, highestBill)
	c.X = newAxis(0, mostMisses, 0.1, 3, func(n float64) string { return fmt.Sprintf("%.3g%%", n) })
	c.Y = newAxis(min(policies[0].Bill-0.01, 0.9), top, 0.05, 6, func(n float64) string { return fmt.Sprintf("%.2f", n) })
	for i, row := range policies {
		point := dot{
			Class: "baseline", Label: row.Policy, X: c.Across(row.MissPercent), Y: c.Down(row.Bill),
			Tip: fmt.Sprintf("%s: bill %.3f, %.1f%% misses", row.Policy, row.Bill, row.MissPercent),
		}
		if !row.Baseline {
			point.Class = "pruned"
		}
		if i == 0 {
			point.Class += " cheapest"
		}
		if point.Y < 0 {
			point.Y, point.Label = 0, fmt.Sprintf("%s ↑%.1f", row.Policy, row.Bill)
		}
		c.Dots = append(c.Dots, point)
	}
	c.spreadLabels()
	return c
}
