package plan

import (
	"math"
	"slices"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/transcript"
)

const (
	// usualCut is the share of a result that its first sweep usually removes.
	usualCut = 0.8
	// usualRecut is the share of what is left that a later sweep does.
	usualRecut = 0.3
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
	// largest is the largest result that would be cut. It is known only once the judge has been asked.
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

// guessSweep forecasts a sweep from the sizes of the items alone.
// Where the provider keeps the history before an edit, the sweep starts at the item from which it gains most.
func (p *planner) guessSweep(unjudged int) forecast {
	guesses, latestStart := p.guessItems(unjudged)
	cached := p.cachedItems()
	ahead := p.requestsAhead()
	var fromHere, best forecast
	bestGain := math.Inf(-1)
	for index := len(p.items) - 1; index >= 0; index-- {
		guess := guesses[index]
		fromHere.first = index
		fromHere.saving += guess.saving
		fromHere.readInVain += guess.readInVain
		if index < cached {
			fromHere.rewritten += p.TokensUnder(index, p.standing(index)) - guess.saving
		}
		gain := ahead*p.ReadPrice*fromHere.saving - p.rewriteCost(fromHere.rewritten)
		if guess.saving > 0 && index <= latestStart && gain > bestGain {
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

// guessItems forecasts what a sweep would do to each item that it may change.
// It also returns the last index at which the sweep may start, since bound thinking can go only from the first block on.
func (p *planner) guessItems(unjudged int) (guesses map[int]forecast, latestStart int) {
	guesses = map[int]forecast{}
	stale := func(item candidate, saving float64) forecast {
		return forecast{saving: saving, readInVain: saving * float64(p.Next()-item.since+1)}
	}
	for _, result := range p.candidates(p.window) {
		saving := usualCut * p.Scaled(p.removable(result.index))
		if result.index >= unjudged {
			guesses[result.index] = stale(result, saving)
		} else {
			guesses[result.index] = forecast{saving: usualRecut * saving}
		}
	}
	thinking := p.finishedThinking(0)
	for _, block := range thinking {
		guesses[block.index] = stale(block, p.Tokens(block.index))
	}
	if p.binds && len(thinking) > 0 {
		return guesses, thinking[0].index
	}
	return guesses, len(p.items)
}

// measureSweep corrects a guess by the cut that the judge has made.
func (p *planner) measureSweep(c *cut, guess forecast) forecast {
	measured := forecast{first: guess.first, rewritten: p.PrefixLost(p.Prefix)}
	cached := p.cachedItems()
	for index := guess.first; index < len(p.items); index++ {
		before := p.TokensUnder(index, p.standing(index))
		after := before
		if decision, isCut := c.decisions[index]; isCut {
			after = p.TokensUnder(index, decision)
		}
		measured.saving += before - after
		if after < before && p.items[index].Kind == transcript.Result {
			measured.largest = max(measured.largest, p.Tokens(index))
		}
		if index < cached {
			measured.rewritten += after
		}
	}
	measured.readInVain = guess.readInVain * min(1, measured.saving/guess.saving)
	return measured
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
