package plan

import (
	"math"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/transcript"
)

// An estimate is what a sweep before the next request would save and cost, in the provider's tokens.
type estimate struct {
	// first is the first item that the sweep may change, and unjudged the first result that no sweep has judged.
	first, unjudged int
	// saving is what would go, and waited the sum over past requests of what could have gone by then.
	saving, waited float64
	// lost is the tokens that the sweep would take out of the cache, and rewritten those of them that it would keep.
	lost, rewritten float64
	// largest is the largest result that would be cut.
	largest float64
	// exact says that the figures are those of a cut that the judge has made.
	exact bool
}

// estimateSaving works out what has become stale since the last sweep. It reads no text, and looks no further back than it must.
func (p *planner) estimateSaving() estimate {
	e := estimate{unjudged: len(p.items)}
	for e.unjudged > 0 && !p.wasSwept(e.unjudged-1) {
		e.unjudged--
	}
	add := func(stale candidate, saving float64) {
		e.saving, e.waited = e.saving+saving, e.waited+saving*float64(p.Next()-stale.since+1)
	}
	for _, result := range p.candidates(e.unjudged) {
		add(result, usualCut*p.Scaled(p.removable(result.index)))
		e.largest = max(e.largest, p.Tokens(result.index))
	}
	// The last sweep left the thinking of its own turn.
	turn := e.unjudged
	for turn > 0 && (p.items[turn-1].Signature == "" || p.before[turn-1] == nil) && p.CarriesThinking && len(p.Session.Views.Origins) > 0 {
		turn--
	}
	for _, block := range p.finishedThinking(turn) {
		add(block, p.Tokens(block.index))
	}
	return e
}

func (p *planner) wasSwept(index int) bool {
	decision := p.before[index]
	return decision != nil && decision.Hides() && p.items[index].Kind == transcript.Result && (decision.Cause == branch.Sweep || decision.Cause == branch.Compaction)
}

// estimateRewrite chooses where the sweep starts, and works out what that costs. Where the provider keeps the history
// before an edit, it starts at the item from which it gains most over so many requests.
func (p *planner) estimateRewrite(e *estimate, requests float64) {
	savings := map[int]float64{}
	for _, result := range p.candidates(p.window) {
		savings[result.index] = usualCut * p.Scaled(p.removable(result.index))
		if result.index < e.unjudged {
			savings[result.index] *= usualRecut
		}
	}
	// Bound thinking can go only from the start.
	latest, thinking := len(p.items), p.finishedThinking(0)
	for _, block := range thinking {
		savings[block.index] = p.Tokens(block.index)
	}
	if p.binds && len(thinking) > 0 {
		latest = thinking[0].index
	}
	cached := p.Cached(p.Now)
	if p.Cache == Warm && cached == 0 {
		cached = p.unseen
	}
	var saving, lost, rewritten float64
	best, stale := math.Inf(-1), e.saving
	for index := len(p.items) - 1; index >= 0; index-- {
		if saving += savings[index]; index < cached {
			size := p.TokensUnder(index, p.standing(index))
			lost, rewritten = lost+size, rewritten+size-savings[index]
		}
		gain := requests*p.Read*saving - p.rewriteCost(rewritten)
		if p.KeepsPrefix && savings[index] > 0 && index <= latest && gain > best || !p.KeepsPrefix && index == 0 {
			best, e.first, e.saving, e.lost, e.rewritten = gain, index, saving, lost, rewritten
		}
	}
	e.waited *= min(1, e.saving/stale)
}

// correct replaces the guesses by what a cut would really do.
func (p *planner) correct(e *estimate, c *cut) {
	saving := 0.0
	for index, decision := range c.decisions {
		saving += p.TokensUnder(index, p.standing(index)) - p.TokensUnder(index, decision)
	}
	e.rewritten = max(0, e.rewritten+(e.saving-saving)*min(1, (e.lost-e.rewritten)/e.saving))
	e.waited, e.saving, e.exact = e.waited*min(1, saving/e.saving), saving, true
}

// rewriteCost returns the extra price of writing tokens that could have been read from the cache.
func (p *planner) rewriteCost(tokens float64) float64 { return max(0, p.Write-p.Read) * tokens }

// A pastBill is what the session has cost so far, in input tokens, and the sizes that it has reached.
type pastBill struct {
	without, with float64
	// whole and shown are the next request without and with the decisions, and fresh is the part that is new.
	whole, shown, fresh float64
	// unrecorded is what the last request held beyond the prefix and the items.
	unrecorded float64
}

// pastBill is worked out only once a sweep looks worthwhile, since its work grows with the session.
func (p *planner) pastBill() *pastBill {
	if p.past != nil {
		return p.past
	}
	b := &pastBill{whole: p.Prefix, shown: p.Prefix}
	b.without, b.with, b.unrecorded = p.Bills()
	b.unrecorded -= p.Prefix
	for index := range p.items {
		size := p.TokensUnder(index, p.standing(index))
		b.whole, b.shown = b.whole+p.Tokens(index), b.shown+size
		if index >= p.unseen {
			b.fresh += size
		} else if p.SentBy(index) < p.Next() {
			b.unrecorded -= size
		}
	}
	b.unrecorded, p.past = max(0, b.unrecorded), b
	return b
}
