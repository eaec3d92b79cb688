package plan

import (
	"fmt"
	"slices"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/judge/call"
	"github.com/jevctx/jevctx/render/cost"
	"github.com/jevctx/jevctx/render/display"
	"github.com/jevctx/jevctx/render/settings"
)

const (
	// usualCut is the share of a result that a sweep usually removes.
	usualCut = 0.85
	// A warm sweep waits until reading what it would remove has cost this many times its rewrite: renting until the
	// rent equals the price is a sound rule for an unknown future. Within a turn, old reads are more often still in use.
	patience, patienceInTurn = 1.0, 1.3
	// longestPayback is in requests.
	longestPayback = 40
	// worstBill is the most, relative to no pruning, that a warm sweep may risk the session's bill to be.
	worstBill = 1.05
)

// An estimate is what a sweep before the next request would save and cost, in tokens.
type estimate struct {
	// size is the whole context. Apart from the system prompt, it is the cached part, which a change to old text rewrites, and the fresh part.
	size, cached, fresh float64
	// saving is what would go, and waited the sum over past requests of what could have gone by then.
	saving, waited float64
	// largest is the largest result that would be cut.
	largest float64
	// unproven is what has been saved on logs that the model never saw whole, and may yet ask for.
	unproven float64
	// ahead is how many requests are all but sure to follow the next.
	ahead float64
}

// estimate needs no text.
func (p *planner) estimate() estimate {
	var e estimate
	swept := -1
	for index := range p.items {
		decision := p.standing(index)
		size := float64(p.size(index, decision))
		e.size += size
		switch {
		case p.items[index].Role == transcript.System:
		case index < p.unseen:
			e.cached += size
		default:
			e.fresh += size
		}
		if decision.Hides() && (decision.Cause == branch.Sweep || decision.Cause == branch.Compaction) {
			swept = index
		} else if decision.Hides() && decision.Cause == branch.Admission {
			e.unproven += (float64(p.items[index].Tokens) - size) * (p.Write + p.Read*float64(p.Age(index)))
		}
	}
	for _, candidate := range p.candidates() {
		if candidate.index > swept {
			saving := usualCut * float64(p.removable(candidate.index))
			e.saving, e.largest = e.saving+saving, max(e.largest, float64(p.items[candidate.index].Tokens))
			e.waited += saving * float64(p.Next()-candidate.since+1)
		}
	}
	return e
}

// sweepIfDue sweeps or waits, and says why.
func (p *planner) sweepIfDue() (string, error) {
	e := p.estimate()
	excess := p.overBudget(e.size)
	cold := p.coldness()
	switch {
	case p.Force == BeforeSummary:
		return p.sweepFor("the host is about to summarize", excess)
	case p.Force == OnRequest:
		return p.sweepFor("on request", excess)
	case p.Settings.SweepsOff:
		return "", nil
	case e.saving == 0 && excess == 0 && p.Session.EverPlanned:
		return "", nil
	case p.thinkingBound:
		return "waited: signed thinking is bound to this turn", nil
	case cold != "":
		return p.sweepFor(cold, excess)
	case excess > 0:
		return p.sweepForBudget(e, excess)
	}
	return p.sweepIfItPays(e)
}

func (p *planner) sweepFor(why string, excess float64) (string, error) {
	cut, err := p.sweep(excess)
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
	return p.Meter.Cold(p.Now)
}

// overBudget returns by how many estimated tokens a context of this size passes the budget.
func (p *planner) overBudget(size float64) float64 {
	if p.Settings.Budget == 0 {
		return 0
	}
	return max(0, size-float64(p.Settings.Budget)/p.Scaled(1))
}

// sweepForBudget breaks a warm cache only for a large cut, or a context that cannot fit would break it at every request.
func (p *planner) sweepForBudget(e estimate, excess float64) (string, error) {
	const leastCut = 0.15
	most := 0.0
	for _, candidate := range p.candidates() {
		most += float64(p.removable(candidate.index))
	}
	if most >= leastCut*e.size {
		cut, err := p.sweep(excess)
		if err != nil {
			return "", err
		}
		if cut.saving >= leastCut*e.size {
			return p.adoptFor(fmt.Sprintf("the context passed its budget of %s tokens", display.Compact(p.Settings.Budget)), cut)
		}
	}
	return "waited: over budget, but too much is protected for a sweep to help; only a summary can", nil
}

func (p *planner) sweepIfItPays(e estimate) (string, error) {
	var err error
	if e.ahead, err = p.sureRequests(); err != nil {
		return "", err
	}
	if reason := p.objection(e); reason != "" {
		return "waited: " + reason, nil
	}
	// The outline cannot tell how much Jev keeps, so a sweep that keeps failing to pay is not worked out for every request.
	const jevEvery = 4
	if p.Settings.Judge == settings.JudgeJev && !p.betweenTurns() && p.Next()%jevEvery != 0 {
		return "waited: the cache is warm", nil
	}
	cut, err := p.sweep(0)
	if err != nil {
		return "", err
	}
	e.waited, e.saving = e.waited*cut.saving/e.saving, cut.saving
	if reason := p.objection(e); reason != "" {
		return "waited: " + reason, nil
	}
	return fmt.Sprintf("swept a warm cache: removing %s tokens pays for rewriting %s within %.0f requests",
		roughly(e.saving), roughly(e.cached-e.saving), max(1, p.rewrite(e)/(p.Read*e.saving))), p.adopt(cut)
}

// sureRequests returns how many requests are all but sure to follow the next. A session that edits files ends after
// a test, a commit or a question, and hardly ever right after a search, a read or an edit. One that only reads may end at any time.
func (p *planner) sureRequests() (float64, error) {
	last := len(p.items) - 1
	edits := func(item branch.Item) bool {
		return item.Kind == transcript.Call && call.ToolAction(item.Tool) == call.Edit
	}
	if p.Session.CallOf(last) < 0 || !slices.ContainsFunc(p.items, edits) {
		return 0, nil
	}
	if err := p.read(last); err != nil || !slices.Contains([]call.Action{call.Search, call.Read, call.Edit}, p.call(last).Action) {
		return 0, err
	}
	return 2, nil
}

// rewrite returns the extra price of writing what a sweep leaves of the cached text.
func (p *planner) rewrite(e estimate) float64 {
	return max(0, p.Write-p.Read) * (e.cached - e.saving)
}

// objection says why a sweep of a warm cache should wait, if it should.
func (p *planner) objection(e estimate) string {
	const leastCut = 0.1
	read, rewrite, wait := p.Read, p.rewrite(e), patienceInTurn
	if p.betweenTurns() {
		wait = patience
	}
	if e.saving < leastCut*e.size || read*e.waited < wait*rewrite || read*e.saving*longestPayback < rewrite {
		return fmt.Sprintf("the cache is warm, and removing %s tokens does not yet pay for rewriting %s", roughly(max(0, e.saving)), roughly(e.cached-e.saving))
	}
	if bill := p.billAtRisk(e); bill > worstBill {
		return fmt.Sprintf("the cache is warm, and a rewrite could leave the bill %.0f%% above no pruning if the session ended soon", 100*(bill-1))
	}
	return ""
}

// billAtRisk returns the session's bill after a sweep now, relative to no pruning, in the worse of two futures:
// the earliest likely end, or a large recall and a few more requests. The longer a session has lasted, the longer it tends to go on.
func (p *planner) billAtRisk(e estimate) float64 {
	const largeRecall, shareOfPast = 10_000, 0.075
	raw, sent := p.Bills()
	raw, sent = raw/p.Scaled(1), sent/p.Scaled(1)
	history, hidden := e.cached+e.fresh, float64(p.Session.Size(nil))-e.size
	billAfter := func(requests, recalled float64) float64 {
		rest := func(size float64) float64 {
			return p.Price(cost.Tokens{Input: size, Cached: size - e.fresh}) + requests*p.Read*size
		}
		return (sent + e.unproven + rest(history-e.saving) + p.rewrite(e) + p.Write*recalled) / (raw + rest(history+hidden))
	}
	return max(billAfter(e.ahead, 0), billAfter(e.ahead+1+shareOfPast*float64(p.Next()), min(largeRecall, e.largest)))
}

func roughly(tokens float64) string { return display.Compact(int(tokens)) }
