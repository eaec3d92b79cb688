package plan

import (
	"math"
	"slices"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/hosts"
	"github.com/jevctx/jevctx/branch/transcript"
)

const (
	// usualCut is the share of a result that its first sweep usually removes.
	usualCut = 0.8
	// codexCut is that share within a turn of Codex, for whose patches the judge keeps much more.
	codexCut = 0.6
	// usualRecut is the share of what is left that a later sweep removes.
	usualRecut = 0.08
)

// A forecast is what a sweep before the next request would save and cost, in the provider's tokens.
type forecast struct {
	// first is the first item that the sweep may change.
	first int
	// saving is what would go.
	saving float64
	// readInVain adds up, over the past requests, how much of that could have gone by then.
	readInVain float64
	// rewritten is what the sweep would take out of the cache, and the next request would write to it again.
	rewritten float64
	// largest is the largest result that would be cut.
	largest float64
}

// firstUnjudged returns the index after the last result that a sweep has cut.
func (p *planner) firstUnjudged() int {
	first := len(p.items)
	for first > 0 && !p.wasSwept(first-1) {
		first--
	}
	return first
}

func (p *planner) wasSwept(index int) bool {
	decision := p.before[index]
	if decision == nil || p.items[index].Kind != transcript.Result {
		return false
	}
	return hiddenBySweep(*decision)
}

func hiddenBySweep(decision branch.Decision) bool {
	return decision.Hides() && (decision.Cause == branch.Sweep || decision.Cause == branch.Compaction)
}

// hasStale reports whether anything has become stale since the last sweep. It reads no text.
func (p *planner) hasStale(unjudged int) bool {
	canShrink := func(result candidate) bool { return p.removable(result.index) > 0 }
	isBilled := func(block candidate) bool { return p.Tokens(block.index) > 0 }
	return slices.ContainsFunc(p.candidates(unjudged), canShrink) || slices.ContainsFunc(p.finishedThinking(0), isBilled)
}

// A staleItem is one that a sweep may change.
type staleItem struct {
	// saving is the provider's tokens that would go of it.
	saving float64
	// reads counts the requests that have sent those tokens since a sweep could first have taken them.
	reads float64
}

// guessItems forecasts from their sizes alone what a sweep would do to the items that it may change.
// The list is parallel to the items.
func (p *planner) guessItems(unjudged int) []staleItem {
	firstCut := usualCut
	if p.runsIn(hosts.Codex) && !p.betweenTurns {
		firstCut = codexCut
	}
	readsOf := func(item candidate) float64 { return float64(p.Next() - item.since + 1) }
	stale := make([]staleItem, len(p.items))
	for _, result := range p.candidates(p.window) {
		removable := p.Scaled(p.removable(result.index))
		if result.index >= unjudged {
			stale[result.index] = staleItem{saving: firstCut * removable, reads: readsOf(result)}
		} else {
			stale[result.index] = staleItem{saving: usualRecut * removable}
		}
	}
	for _, block := range p.finishedThinking(0) {
		stale[block.index] = staleItem{saving: p.Tokens(block.index), reads: readsOf(block)}
	}
	return stale
}

// shownTokens returns what the provider counts for an item before this plan.
func (p *planner) shownTokens(index int) float64 {
	if p.before[index] == nil {
		return p.Tokens(index)
	}
	return p.TokensUnder(index, *p.before[index])
}

// measureItems replaces the guessed savings by those of the cut that the judge has made.
func (p *planner) measureItems(c *cut, guessed []staleItem) []staleItem {
	stale := make([]staleItem, len(p.items))
	for index, decision := range c.decisions {
		saving := p.shownTokens(index) - p.TokensUnder(index, decision)
		stale[index] = staleItem{saving: saving, reads: guessed[index].reads}
	}
	return stale
}

// bestSweep adds up what a sweep of the stale items would save and cost.
// Where the provider keeps the history before an edit, the sweep starts at the item from which it gains most.
func (p *planner) bestSweep(stale []staleItem) forecast {
	cached := p.cachedItems()
	ahead := p.requestsAhead()
	latestStart := p.latestStart()
	var fromHere, best forecast
	bestGain := math.Inf(-1)
	for index := len(p.items) - 1; index >= 0; index-- {
		item := stale[index]
		fromHere.first = index
		fromHere.saving += item.saving
		fromHere.readInVain += item.saving * item.reads
		if index < cached {
			fromHere.rewritten += p.shownTokens(index) - item.saving
		}
		if item.saving > 0 && p.items[index].Kind == transcript.Result {
			fromHere.largest = max(fromHere.largest, p.Tokens(index))
		}
		gain := ahead*p.ReadPrice*fromHere.saving - p.rewriteCost(fromHere.rewritten)
		if item.saving > 0 && index <= latestStart && gain > bestGain {
			best = fromHere
			bestGain = gain
		}
	}
	if !p.KeepsPrefix {
		fromHere.rewritten += p.PrefixLost(p.Prefix)
		return fromHere
	}
	return best
}

// latestStart returns the last index at which a sweep may start, since bound thinking can go only from the first block on.
func (p *planner) latestStart() int {
	if !p.binds {
		return len(p.items)
	}
	if thinking := p.finishedThinking(0); len(thinking) > 0 {
		return thinking[0].index
	}
	return len(p.items)
}

// cachedItems returns how many leading items the warm cache holds. A change to the later ones costs nothing.
func (p *planner) cachedItems() int {
	cached := p.Cached(p.Now)
	if cached == 0 && p.Cache == Warm {
		// The caller knows better than the clock.
		return p.unseen
	}
	return cached
}
