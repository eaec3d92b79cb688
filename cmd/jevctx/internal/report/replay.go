package report

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/jevctx/jevctx/cmd/jevctx/internal/replay"
	"github.com/jevctx/jevctx/render/display"
)

// highestBill is where the chart ends. A policy that costs several times more would flatten the rest.
const highestBill = 1.2

type replayPage struct {
	*replay.Report
	Lead string
	// Headline names the policy whose figures lead the page, if jevctx was replayed in several ways.
	Headline string
	// Policies start with the cheapest, and Costliest with the session that cost most.
	Policies  []replay.Row
	Costliest []replay.Session
	Chart     chart
}

// Saved returns what a policy saves in all. It may be negative.
func (p replayPage) Saved(policy replay.Row) float64 { return p.Total[0].Dollars - policy.Dollars }

// SavedIn returns what jevctx saves in one session.
func (p replayPage) SavedIn(session replay.Session) float64 {
	return session.Rows[0].Dollars - session.Rows[p.Own()].Dollars
}

// WriteReplay writes a page with what each agent's sessions cost, what jevctx would have saved,
// and how other policies compare.
func WriteReplay(w io.Writer, result *replay.Report) error {
	page := replayPage{Report: result, Lead: describeEstimate(result)}
	if own := result.Total[result.Own():]; len(own) > 1 {
		page.Headline = own[0].Policy
	}
	// A tie goes to fewer misses, and then to the policy that does least, which is listed first.
	page.Policies = slices.SortedStableFunc(slices.Values(result.Total), func(a, b replay.Row) int {
		return cmp.Or(cmp.Compare(a.Dollars, b.Dollars), cmp.Compare(a.Misses, b.Misses))
	})
	page.Costliest = slices.SortedStableFunc(slices.Values(result.Sessions), func(a, b replay.Session) int {
		return cmp.Compare(b.Rows[0].Dollars, a.Rows[0].Dollars)
	})
	page.Chart = policyChart(page.Policies)
	return write(w, "replay.html", page)
}

// describeEstimate says in one sentence what jevctx would have saved in all of a replay's sessions.
func describeEstimate(result *replay.Report) string {
	whole := result.Total[0].Dollars
	own := result.Total[result.Own()]
	saved := whole - own.Dollars
	if saved == 0 {
		return fmt.Sprintf("jevctx would not have changed the bill of %s.", display.Dollars(whole))
	}
	outcome := "saved " + display.Dollars(saved) + " of "
	if saved < 0 {
		outcome = "added " + display.Dollars(-saved) + " to "
	}
	misses := "no miss in"
	if own.Misses > 0 {
		misses = fmt.Sprintf("a miss in %d of", own.Misses)
	}
	percent := 100 * math.Abs(saved) / whole
	return fmt.Sprintf("jevctx would have %s%s (%.0f%%), with %s %s.",
		outcome, display.Dollars(whole), percent, misses, display.Counted(result.Requests, "request"))
}

// policyChart plots bill against misses. The cheapest policy comes first.
func policyChart(policies []replay.Row) chart {
	mostMisses := 0.0
	for _, row := range policies {
		mostMisses = max(mostMisses, row.MissPercent)
	}
	c := chart{
		Title:  "Bill against misses for each policy",
		XLabel: "requests with a miss",
		YLabel: "bill, relative to no pruning",
		Height: max(240, labelHeight*float64(len(policies))),
	}
	top := min(policies[len(policies)-1].Bill, highestBill)
	c.X = newAxis(0, mostMisses, 0.1, 3, func(n float64) string { return fmt.Sprintf("%.3g%%", n) })
	c.Y = newAxis(min(policies[0].Bill-0.01, 0.9), top, 0.05, 6, func(n float64) string { return fmt.Sprintf("%.2f", n) })
	for i, row := range policies {
		point := dot{
			Class: "baseline",
			Label: row.Policy,
			X:     c.Across(row.MissPercent),
			Y:     c.Down(row.Bill),
			Tip:   fmt.Sprintf("%s: bill %.3f, %.1f%% misses", row.Policy, row.Bill, row.MissPercent),
		}
		if !row.Baseline {
			point.Class = "pruned"
		}
		if i == 0 {
			point.Class += " cheapest"
		}
		if point.Y < 0 {
			point.Y = 0
			point.Label = fmt.Sprintf("%s ↑%.1f", row.Policy, row.Bill)
		}
		c.Dots = append(c.Dots, point)
	}
	c.spreadLabels()
	return c
}
