package gain

import (
	"fmt"
	"math"
	"strings"

	"github.com/jevctx/jevctx/render/display"
)

// String says what was saved, and of what it is net.
func (s Savings) String() string {
	switch {
	case s.Net == 0 && s.Unapplied > 0:
		return "nothing: the recorded usage shows that the sweeps were not sent"
	case s.Net == 0:
		return "nothing yet: no request has been sent pruned"
	}
	text := fmt.Sprintf("%s of %s (%s of the whole bill)",
		display.Dollars(s.NetDollars), display.Dollars(s.RawDollars), Percent(s.Share()))
	var costs []string
	if s.Rewrites > 0 {
		costs = append(costs, display.Counted(s.Rewrites, "cache rewrite"))
	}
	if s.Recalls > 0 {
		costs = append(costs, display.Counted(s.Recalls, "recall"))
	}
	if s.Fee > 0 {
		costs = append(costs, "Jev's "+display.Dollars(s.Fee))
	}
	if costs == nil {
		return text
	}
	return text + ", net of " + strings.Join(costs, " and ")
}

// Brief says in a few words what was saved or lost, for a list or a status line. It is empty if that is nothing.
func (s Savings) Brief() string { return brief(s.NetDollars, s.Share()) }

func brief(dollars, share float64) string {
	switch {
	case dollars > 0:
		return fmt.Sprintf("saved %s (%s)", display.Dollars(dollars), Percent(share))
	case dollars < 0:
		return fmt.Sprintf("lost %s (%s)", display.Dollars(-dollars), Percent(-share))
	}
	return ""
}

// Percent writes a share as a whole percentage. One that rounds to zero has no sign.
func Percent(share float64) string { return fmt.Sprintf("%d%%", int(math.Round(100*share))) }

// DescribeRecorded says what tokens the providers reported, if any.
func (s Savings) DescribeRecorded() string {
	r := s.Recorded
	if r.input() == 0 {
		return ""
	}
	return fmt.Sprintf("%s tokens uncached, %s read from the cache, %s written to it, %s put out",
		display.Compact(r.Uncached), display.Compact(r.CacheRead), display.Compact(r.CacheWrite), display.Compact(r.Output))
}

// DescribeRenewals says what keeping the cache warm has cost and saved, if jevctx did.
func (s Savings) DescribeRenewals() string {
	r := s.Renewals
	if r.Count == 0 {
		return ""
	}
	return fmt.Sprintf("%s cost %s and saved %s, which the figures above include",
		display.Counted(r.Count, "renewal"), display.Dollars(r.SpentDollars), display.Dollars(r.SavedDollars))
}
