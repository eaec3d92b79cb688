package gain

import (
	"fmt"

	"github.com/jevctx/jevctx/render/display"
)

// String says what was saved.
func (s Savings) String() string {
	switch {
	case s.Net == 0 && s.Unapplied > 0:
		return "nothing: the recorded usage shows that the sweeps were not sent"
	case s.Net == 0:
		return "nothing yet: no request has been sent pruned"
	}
	text := fmt.Sprintf("%s of %s (%.0f%% of the whole bill), net of %s and %s", display.Dollars(s.NetDollars), display.Dollars(s.RawDollars),
		100*s.Share(), display.Counted(s.Rewrites, "cache rewrite"), display.Counted(s.Recalls, "recall"))
	if s.Fee > 0 {
		text += ", and of Jev's " + display.Dollars(s.Fee)
	}
	return text
}

// DescribeRecorded says what input the providers reported, if any.
func (s Savings) DescribeRecorded() string {
	r := s.Recorded
	if r.Uncached+r.CacheRead+r.CacheWrite == 0 {
		return ""
	}
	return fmt.Sprintf("%s tokens uncached, %s read from the cache, %s written to it", display.Compact(r.Uncached), display.Compact(r.CacheRead), display.Compact(r.CacheWrite))
}
