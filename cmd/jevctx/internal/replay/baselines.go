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

const stub = "[old tool output removed from context]"

// A masker follows one history for a masking.
type masker struct {
	view *view
	// read counts the items that it has met.
	read int
	// hasThought says that some of them are thinking.
	hasThought bool
	// results and thinking are the items still in view. Of those, the first stale results and the first finished
	// thinking may go.
	results, thinking []int
	stale, finished   int
	staleTokens       int
}

// policy also clears the thinking of finished turns with each batch, as a provider's own context editing does.
// For a model that binds its reasoning, it acts only at a prompt.
func (m masking) policy() policy {
	var state masker
	return func(now *step, v *view) error {
		if state.view != v {
			state = masker{view: v}
		}
		state.readTo(now.items, m.keep)
		isDue := state.staleTokens >= m.batch || m.whenCold && now.Model.Expired(now.Pause)
		atPrompt := v.items[now.items-1].Role == transcript.User
		isBound := now.Model.BindsReasoning && state.hasThought
		if isDue && (atPrompt || !isBound) {
			state.clear(m.batch > 0)
		}
		return nil
	}
}

// readTo takes in the first so many items, of which all results but the newest few are stale.
func (m *masker) readTo(items, keep int) {
	for ; m.read < items; m.read++ {
		item := &m.view.items[m.read]
		m.hasThought = m.hasThought || item.Kind == transcript.Thinking
		switch {
		case item.Kind == transcript.Result:
			m.results = append(m.results, m.read)
		case item.Kind == transcript.Thinking && item.Anthropic:
			m.thinking = append(m.thinking, m.read)
		case item.Role == transcript.User && !item.Injected:
			m.finished = len(m.thinking)
		}
	}
	for ; m.stale < len(m.results)-keep; m.stale++ {
		m.staleTokens += m.view.items[m.results[m.stale]].Tokens
	}
}

func (m *masker) clear(withThinking bool) {
	stubTokens := branch.EstimateTokens(stub)
	for _, item := range m.results[:m.stale] {
		if m.view.items[item].Tokens > stubTokens {
			m.view.show(item, stub, stubTokens)
		}
	}
	m.results = m.results[m.stale:]
	m.stale = 0
	m.staleTokens = 0
	if !withThinking {
		return
	}
	for _, item := range m.thinking[:m.finished] {
		m.view.show(item, "", 0)
	}
	m.thinking = m.thinking[m.finished:]
	m.finished = 0
}
