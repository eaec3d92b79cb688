package replay

import "github.com/jevctx/jevctx/render/cost"

const (
	// A transcript does not say why the host summarized. It is taken for a full window if the context had at least
	// smallestWindow tokens, and nearLargest of the session's largest. Any other summary was the user's wish.
	smallestWindow = 120_000
	nearLargest    = 0.8
	// A pruned context is full at this share of the size that was recorded as full.
	fullShare = 0.98
)

// A window moves the host's summaries to where a pruned session would have needed them.
//
// Say that the host summarized at 200k tokens and went on from 20k, when the pruned context had 120k. That one had
// room, so it is not summarized: from then on it carries 100k tokens more than the recorded history. When it reaches
// 200k in all, it is summarized after all. What it carries is not swept again, so this errs against pruning.
type window struct {
	prefix float64
	// largest is the largest context that the session recorded.
	largest float64
	// carried is the tokens that the context holds beyond the policy's view. After a late summary it is negative.
	carried float64
	// lastRecorded and lastSent are the sizes of the request before, as recorded and under the policy.
	lastRecorded, lastSent float64
	// afterSummary is the size from which the session went on after its last recorded summary.
	afterSummary float64
}

func newWindow(r *recording) *window {
	w := &window{prefix: r.meter.Prefix}
	for i := range r.steps {
		if now := &r.steps[i]; !now.Usage.Summed {
			w.largest = max(w.largest, now.Without.Input)
		}
	}
	return w
}

// fit returns a request as it would have been sent, and the request for a summary before it, which is zero if none
// was needed. Compacted says that the transcript has a summary here, and lost that the cache has none of the history.
func (w *window) fit(now *step, sent cost.Tokens, compacted, lost bool) (fitted, summary cost.Tokens) {
	fitted = sent
	switch {
	case compacted && !w.wasFull():
		w.carried = 0
	case compacted && w.lastSent >= fullShare*w.lastRecorded:
		w.afterSummary = sent.Input
		w.carried = 0
		summary = w.summary()
	case compacted:
		// The summary is put off, so the last request simply goes on.
		w.afterSummary = sent.Input
		w.carried = w.lastSent - sent.Input
		fitted.Input = w.lastSent
		if !now.Model.Expired(now.Pause) {
			fitted.Cached = w.lastSent
		}
	case w.carried != 0 && w.lastSent >= fullShare*w.largest:
		w.carried = w.afterSummary - sent.Input
		summary = w.summary()
		fitted.Input = w.afterSummary
		fitted.Cached = min(w.prefix, sent.Cached, fitted.Input)
	default:
		if w.carried < 0 {
			// A sweep of what a late summary has replaced cannot make the context smaller than that summary left it.
			w.carried = min(0, max(w.carried, w.afterSummary-sent.Input))
		}
		fitted.Input += w.carried
		if !lost {
			fitted.Cached = max(0, fitted.Cached+w.carried)
		}
		fitted.Cached = min(fitted.Cached, fitted.Input)
	}
	// A server-side tool makes the usage count the context several times.
	if !now.Usage.Summed {
		w.lastRecorded = now.Without.Input
		w.lastSent = fitted.Input
	}
	return fitted, summary
}

// wasFull reports whether the last request, as it was recorded, filled the window.
func (w *window) wasFull() bool {
	return w.lastRecorded >= max(smallestWindow, nearLargest*w.largest)
}

func (w *window) summary() cost.Tokens {
	return cost.Tokens{Input: w.lastSent, Cached: w.lastSent, Output: cost.SummaryTokens}
}
