package plan

import (
	"fmt"
	"math"

	"github.com/jevctx/jevctx/render/display"
	"github.com/jevctx/jevctx/render/settings"
)

// These were chosen by replaying recorded sessions.
const (
	// usualCut is the share of a result that its first sweep usually removes, and usualRecut that of what is left at a later one.
	usualCut   = 0.8
	usualRecut = 0.3
	// A warm sweep waits until reading what it would remove has cost this many times its rewrite. With stale text coming
	// at a steady rate, that spacing gives the lowest bill. Within a turn, old reads are more often still in use.
	patience       = 1.0
	patienceInTurn = 1.3
	// A sweep must pay back within fewestAhead requests and a share of those made so far, since a long session tends to go on,
	// and in any case within mostAhead. Longer bets gain little on average, and lose in more sessions.
	fewestAhead = 4.0
	shareAhead  = 0.2
	mostAhead   = 40.0
	// reconsidered is how many of the newest tokens an automatic sweep judges afresh. Older cuts stand, which bounds its work.
	reconsidered = 150_000.0
	// leastCut is the least share of the context that is worth a warm sweep.
	leastCut = 0.08
	// worstBill is the most, relative to no pruning, that a warm sweep may risk the session's bill to be.
	// The risk includes a recall of up to largeRecall tokens, after which a share of the past requests is still to come.
	worstBill        = 1.09
	largeRecall      = 10_000.0
	shareAfterRecall = 0.075
)

// sweepIfDue sweeps or waits, and says why.
func (p *planner) sweepIfDue() (string, error) {
	size := p.contextSize()
	excess := p.overBudget(size)
	switch p.Force {
	case BeforeSummary:
		return p.sweepFor("the host is about to summarize", excess)
	case OnRequest:
		return p.sweepFor("on request", excess)
	}
	waitsForCold := p.Settings.Sweeps == settings.SweepsCold && p.coldness() == ""
	if p.Settings.Sweeps == settings.SweepsOff || waitsForCold {
		return "", nil
	}
	e, cold := p.estimateSaving(), p.coldness()
	switch {
	case e.saving == 0 && p.mayRefuseEdits:
		return "waited: an unknown model may refuse a change before its thinking; name it with 'jevctx config model NAME'", nil
	case e.saving == 0 && excess == 0 && p.Session.EverPlanned:
		return "", nil
	case p.thinkingBound():
		return "waited: the model binds this turn's thinking to the history", nil
	case cold != "":
		if excess == 0 {
			p.narrowWindow(e.unjudged)
		}
		return p.sweepFor(cold, excess)
	case excess > 0:
		return p.sweepForBudget(size, excess)
	case e.saving < leastCut*p.Scaled(size):
		return fmt.Sprintf("waited: the cache is warm, and only %s of %s tokens are stale", roughly(e.saving), roughly(p.Scaled(size))), nil
	}
	return p.sweepIfItPays(e)
}

// contextSize returns the estimated tokens of the context before the plan.
func (p *planner) contextSize() int {
	if p.Force == 0 {
		_, decided := p.Session.Tokens()
		return decided
	}
	return p.Session.Size(p.decisions)
}

func (p *planner) sweepFor(why string, excess float64) (string, error) {
	cut, err := p.sweep(0, excess)
	if err != nil {
		return "", err
	}
	return p.adoptFor(why, cut)
}

func (p *planner) adoptFor(why string, cut *cut) (string, error) {
	if err := p.adopt(cut); err != nil || len(p.changes) == 0 {
		return "nothing to sweep", err
	}
	if cut.short > 0 {
		why += fmt.Sprintf("; the rest is protected and still %s tokens over budget, so only a summary can help", roughly(cut.short))
	}
	return "swept: " + why, nil
}

// coldness says why the next request will find nothing in the cache, if that is so.
func (p *planner) coldness() string {
	if !p.Session.EverPlanned && p.Cache != Warm {
		return "a first import counts as a cold cache"
	}
	if p.Cache == Cold {
		return "the cache is cold"
	}
	if p.Cache == Warm {
		return ""
	}
	return p.Cold(p.Now)
}

// overBudget returns by how many estimated tokens a context of this size passes the budget.
func (p *planner) overBudget(size int) float64 {
	if p.Settings.Budget == 0 {
		return 0
	}
	return max(0, float64(size)-float64(p.Settings.Budget)/p.Scaled(1))
}

// sweepForBudget breaks a warm cache only for a large cut, or a context that cannot fit would break it at every request.
func (p *planner) sweepForBudget(size int, excess float64) (string, error) {
	least, most := 0.15*float64(size), 0
	for _, result := range p.candidates(0) {
		most += p.removable(result.index)
	}
	for _, block := range p.finishedThinking(0) {
		most += p.items[block.index].Tokens
	}
	if float64(most) >= least {
		cut, err := p.sweep(0, excess)
		if err != nil {
			return "", err
		}
		if cut.saving >= least {
			return p.adoptFor(fmt.Sprintf("the context passed its budget of %s tokens", display.Compact(p.Settings.Budget)), cut)
		}
	}
	return "waited: over budget, but too much is protected for a sweep to help; only a summary can", nil
}

func (p *planner) sweepIfItPays(e estimate) (string, error) {
	// Only the judge can tell how much would go. So that a sweep which keeps failing to pay is not worked out for every request,
	// it is tried at every third within a turn.
	if !p.betweenTurns && p.Next()%3 != 0 {
		return "waited: the cache is warm", nil
	}
	ahead := min(fewestAhead+shareAhead*float64(p.Next()), mostAhead)
	p.narrowWindow(e.unjudged)
	p.estimateRewrite(&e, ahead)
	if reason := p.objection(e, ahead); reason != "" {
		return "waited: the cache is warm, and " + reason, nil
	}
	cut, err := p.sweep(e.first, 0)
	if err != nil {
		return "", err
	}
	p.correct(&e, cut)
	if reason := p.objection(e, ahead); reason != "" {
		return "waited: the cache is warm, and " + reason, nil
	}
	return fmt.Sprintf("swept a warm cache: %s tokens go and %s are cached again, which pays for itself within %s",
		roughly(e.saving), roughly(e.rewritten), display.Counted(p.payback(e), "request")), p.adopt(cut)
}

// payback returns after how many requests a sweep has saved what it cost.
func (p *planner) payback(e estimate) int {
	return max(1, int(math.Ceil(p.rewriteCost(e.rewritten)/(p.Read*e.saving))))
}

// objection says why a sweep of a warm cache should wait, if it should.
func (p *planner) objection(e estimate, ahead float64) string {
	wait, rewrite := patienceInTurn, p.rewriteCost(e.rewritten)
	if p.betweenTurns {
		wait = patience
	}
	switch {
	case e.saving <= 0:
		return "all that is stale is likely to be needed"
	case p.Read*e.saving*ahead < rewrite:
		return fmt.Sprintf("a sweep would take %s to pay for itself", display.Counted(p.payback(e), "request"))
	case p.Read*e.waited < wait*rewrite:
		return "one larger sweep later should cost less than two"
	}
	// Each token has been read by about half of the requests. Beside a bill like that, a small rewrite is no risk.
	if whole, _ := p.Session.Tokens(); p.rewriteCost(e.rewritten)+p.Write*largeRecall < 0.02*p.Read*p.Scaled(whole)*float64(p.Next())/2 {
		return ""
	}
	past := p.pastBill()
	// A rewrite also covers what the host adds to the history without recording it.
	e.rewritten += past.unrecorded * min(1, e.lost/max(1, past.shown-past.fresh-p.Prefix))
	if !e.exact {
		// The risk turns on a few thousand tokens, so only the judge can show that it is too high.
		more := min(e.rewritten, e.saving*(1/usualCut-1))
		e.saving, e.rewritten = e.saving+more, e.rewritten-more
	}
	if bill := p.billAtRisk(e, past); bill > worstBill {
		return fmt.Sprintf("a sweep would raise the bill by %.0f%% if the session ended soon", 100*(bill-1))
	}
	return ""
}

// billAtRisk returns the session's whole bill after a sweep now, relative to no pruning, in the worse of two futures:
// the next request is the last, or a large recall and a few more requests follow.
func (p *planner) billAtRisk(e estimate, past *pastBill) float64 {
	billAfter := func(requests, recalled float64) float64 {
		rest := func(size float64) float64 {
			return p.rewriteCost(past.fresh) + (1+requests)*p.Read*(size+past.unrecorded)
		}
		return (past.with + rest(past.shown-e.saving) + p.rewriteCost(e.rewritten) + p.Write*recalled) / (past.without + rest(past.whole))
	}
	return max(billAfter(0, 0), billAfter(2+shareAfterRecall*float64(p.Next()), min(largeRecall, e.largest)))
}

func roughly(tokens float64) string { return display.Compact(int(tokens)) }
