package plan

import (
	"fmt"
	"math"

	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/render/display"
)

// These were chosen by replaying recorded sessions.
const (
	// worstBill is the most, relative to no pruning, that a sweep may raise the bill to if the session ends at once.
	worstBill = 1.09
	// That must also hold after a recall of up to largeRecall tokens, and afterRecall more requests.
	largeRecall = 10_000.0
	afterRecall = 4.0
	// A sweep within a turn must leave at most this share of the model's window. Otherwise it would only put off the
	// host's summary, which cuts deeper, and the session would pay for a nearly full context for longer.
	mostOfWindow = 0.47
	// Only the judge can tell how much would go. So that a sweep which keeps failing to pay is not worked out for
	// every request, it is tried once in so many within a turn.
	triesEvery = 3
)

// sweepIfItPays decides about a warm cache. It asks the judge only if a guess at its cut would pay.
func (p *planner) sweepIfItPays(unjudged int) (string, error) {
	const waited = "waited: the cache is warm"
	isTimeToTry := p.betweenTurns || p.Next()%triesEvery == 0
	if !isTimeToTry {
		return waited, nil
	}
	p.narrowWindow(unjudged)
	guessed := p.guessItems(unjudged)
	guess := p.bestSweep(guessed)
	if objection := p.objection(guess); objection != "" {
		return waited + ", and " + objection, nil
	}
	c, err := p.sweep(guess.first, 0)
	if err != nil {
		return "", err
	}
	measured := p.bestSweep(p.measureItems(c, guessed))
	objection := p.objection(measured)
	if objection == "" {
		objection = p.risk(measured)
	}
	if objection != "" {
		return waited + ", and " + objection, nil
	}
	if measured.first > guess.first {
		// What stays of one result depends on what stays of the others, so the cut cannot simply be trimmed.
		c, err = p.sweep(measured.first, 0)
		if err != nil {
			return "", err
		}
	}
	reason := fmt.Sprintf("swept a warm cache: %s tokens go and %s are cached again, which pays for itself within %s",
		roughly(measured.saving), roughly(measured.rewritten), p.payback(measured))
	return reason, p.adopt(c)
}

// requestsAhead returns how many more requests the session is expected to make.
func (p *planner) requestsAhead() float64 {
	made := float64(p.Next())
	stance := p.stance()
	ahead := stance.leastAhead + stance.shareAhead*made
	if !p.betweenTurns {
		return ahead
	}
	// A prompt also promises a whole turn, of about the length of the others.
	turns := 0
	for index := 1; index < len(p.items); index++ {
		if p.items[index].Role == transcript.User && p.items[index-1].Role == transcript.Assistant {
			turns++
		}
	}
	return ahead + made/float64(max(1, turns))
}

// objection says why a sweep of a warm cache should wait. It is empty if the sweep should be made.
func (p *planner) objection(f forecast) string {
	rewrite := p.rewriteCost(f.rewritten)
	expectedGain := p.ReadPrice * f.saving * p.requestsAhead()
	spentOnStaleText := p.ReadPrice * f.readInVain
	switch {
	case f.saving <= 0:
		return "all that is stale is likely to be needed"
	case expectedGain < rewrite:
		return fmt.Sprintf("a sweep would take %s to pay for itself", p.payback(f))
	case spentOnStaleText < p.stance().patience*rewrite:
		return "one larger sweep later should cost less than two"
	case p.onlyPutsOffSummary(f):
		return "a sweep would only put off the host's summary"
	}
	return ""
}

// onlyPutsOffSummary reports whether a sweep would leave the context too near to the model's window.
func (p *planner) onlyPutsOffSummary(f forecast) bool {
	window := p.Window()
	size := p.Prefix + p.Scaled(p.contextSize())
	return !p.betweenTurns && size < window && size-f.saving > mostOfWindow*window
}

// risk says why a sweep that should pay is still too great a bet. It is empty if the bet is small enough.
// It turns on a few thousand tokens, so a guess cannot settle it.
func (p *planner) risk(f forecast) string {
	if p.isSmallBesideTheBill(p.rewriteCost(f.rewritten) + p.WritePrice*largeRecall) {
		return ""
	}
	if bill := p.billAtRisk(f); bill > worstBill {
		return fmt.Sprintf("a sweep would raise the bill by %.0f%% if the session ended soon", 100*(bill-1))
	}
	return ""
}

// payback says after how many requests a sweep has saved what it cost.
func (p *planner) payback(f forecast) string {
	requests := math.Ceil(p.rewriteCost(f.rewritten) / (p.ReadPrice * f.saving))
	return display.Counted(max(1, int(requests)), "request")
}

// rewriteCost returns the extra price of writing tokens that could have been read from the cache.
func (p *planner) rewriteCost(tokens float64) float64 {
	return max(0, p.WritePrice-p.ReadPrice) * tokens
}

// isSmallBesideTheBill reports whether a price is too small to be a risk. It spares adding up a long session's bill.
func (p *planner) isSmallBesideTheBill(price float64) bool {
	const small = 0.02
	// Each token has been read by about half of the requests.
	whole, _ := p.Session.Tokens()
	roughBill := p.ReadPrice * p.Scaled(whole) * float64(p.Next()) / 2
	return price < small*roughBill
}

// billAtRisk returns the session's whole bill after a sweep, relative to no pruning, in the worse of two futures:
// the next request is the last, or the largest cut is recalled and a few more requests follow.
func (p *planner) billAtRisk(f forecast) float64 {
	if p.unswept == nil {
		p.unswept = p.billsWithNextRequest()
	}
	without := p.unswept.without
	with := p.unswept.with + p.rewriteCost(f.rewritten) - p.ReadPrice*f.saving
	ifLast := with / without

	whole, shown := p.Session.Tokens()
	without += afterRecall * p.ReadPrice * (p.Prefix + p.Scaled(whole))
	with += afterRecall*p.ReadPrice*(p.Prefix+p.Scaled(shown)-f.saving) + p.WritePrice*min(largeRecall, f.largest)
	return max(ifLast, with/without)
}

// bills are a session's price in input tokens, without jevctx and with its decisions.
type bills struct{ without, with float64 }

func (p *planner) billsWithNextRequest() *bills {
	var b bills
	b.without, b.with = p.Bills()
	b.without += p.ReadPrice * p.Prefix
	b.with += p.ReadPrice * p.Prefix
	for index := range p.items {
		price := p.ReadPrice
		if index >= p.unseen {
			price = p.WritePrice
		}
		b.without += price * p.Tokens(index)
		b.with += price * p.shownTokens(index)
	}
	return &b
}
