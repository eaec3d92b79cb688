package replay

import (
	"math"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/transcript"
)

// A masking is a policy in common use: it replaces all but the newest results by a stub.
type masking struct {
	name string
	keep int
	// It acts once that would free batch tokens or, if asked, when the cache has expired.
	batch    int
	whenCold bool
}

// baselines starts with the policy that all bills are measured against.
var baselines = []masking{
	{name: "no pruning", batch: math.MaxInt},
	{name: "rolling mask, keep 10", keep: 10},
	{name: "batches of 20k, keep 3", keep: 3, batch: 20_000},
	{name: "cold cache only, keep 3", keep: 3, batch: math.MaxInt, whenCold: true},
	{name: "cold or 80k, keep 10", keep: 10, batch: 80_000, whenCold: true},
}

// policy also clears the thinking of finished turns with each batch, as a provider's own context editing does.
func (m masking) policy() policy {
	const stub = "[old tool output removed from context]"
	stubTokens := branch.EstimateTokens(stub)
	type state struct {
		view *view
		// results and thinking are the items still in view. The first stale results, and the first finished thinking, may go.
		results, thinking           []int
		read, stale, finished, free int
	}
	var s state
	return func(now *step, v *view) error {
		if s.view != v {
			s = state{view: v}
		}
		for ; s.read < now.items; s.read++ {
			switch item := &v.items[s.read]; {
			case item.Kind == transcript.Result:
				s.results = append(s.results, s.read)
			case item.Kind == transcript.Thinking && item.Anthropic:
				s.thinking = append(s.thinking, s.read)
			case item.Role == transcript.User && !item.Injected:
				s.finished = len(s.thinking)
			}
		}
		for ; s.stale < len(s.results)-m.keep; s.stale++ {
			s.free += v.items[s.results[s.stale]].Tokens
		}
		if s.free < m.batch && (!m.whenCold || !now.Model.Expired(now.Pause)) {
			return nil
		}
		for _, item := range s.results[:s.stale] {
			if v.items[item].Tokens > stubTokens {
				v.show(item, stub, stubTokens)
			}
		}
		s.results, s.stale, s.free = s.results[s.stale:], 0, 0
		if m.batch > 0 {
			for _, item := range s.thinking[:s.finished] {
				v.show(item, "", 0)
			}
			s.thinking, s.finished = s.thinking[s.finished:], 0
		}
		return nil
	}
}
