package replay

import (
	"maps"
	"math"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/judge/local"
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

func (m masking) policy(r *recording) func(int) (view, error) {
	const stub = "[old tool output removed from context]"
	shown := view{}
	return func(request int) (view, error) {
		if !r.extends(request) {
			shown = view{}
		}
		var results []int
		for _, block := range r.Requests[request].History {
			if r.Blocks[block].Kind == local.Result {
				results = append(results, block)
			}
		}
		stale, tokens := view{}, 0
		for _, block := range results[:max(0, len(results)-m.keep)] {
			if _, hidden := shown[block]; !hidden && len(r.Blocks[block].Text) > len(stub) {
				stale[block], tokens = look{stub, branch.EstimateTokens(stub)}, tokens+r.tokens[block]
			}
		}
		if tokens >= m.batch || m.whenCold && r.expired(request) {
			maps.Copy(stale, shown)
			shown = stale
		}
		return shown, nil
	}
}
