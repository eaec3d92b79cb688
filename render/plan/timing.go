package plan

import (
	"fmt"

	"github.com/jevctx/jevctx/render/display"
	"github.com/jevctx/jevctx/render/settings"
)

// sweepIfDue sweeps or waits, and says why. The reason is empty if there is nothing to decide.
func (p *planner) sweepIfDue() (string, error) {
	excess := p.overBudget()
	switch p.Force {
	case BeforeSummary:
		return p.sweepAll("the host is about to summarize", excess)
	case OnRequest:
		return p.sweepAll("on request", excess)
	}

	whyCold := p.whyCold()
	waitsForCold := p.Settings.Sweeps == settings.SweepsCold && whyCold == ""
	if p.Settings.Sweeps == settings.SweepsOff || waitsForCold {
		return "", nil
	}
	unjudged := p.firstUnjudged()
	hasStale := p.hasStale(unjudged)
	isWarm := whyCold == ""
	switch {
	case !hasStale && p.mayRefuseEdits:
		return "waited: an unknown model may refuse a change before its thinking; name it with 'jevctx config model NAME'", nil
	case !hasStale && excess == 0 && p.Session.EverPlanned:
		return "", nil
	case p.thinkingBound():
		return "waited: the model binds this turn's thinking to the history", nil
	case isWarm && excess > 0:
		return p.sweepForBudget(excess)
	case isWarm:
		return p.sweepIfItPays(unjudged)
	}
	// The cache is cold, so a sweep costs nothing. Only one for the budget needs to look at the whole history.
	if excess == 0 {
		p.narrowWindow(unjudged)
	}
	return p.sweepAll(whyCold, excess)
}

// whyCold says why the next request will find nothing in the cache. It is empty if the cache is warm.
func (p *planner) whyCold() string {
	switch {
	case p.Cache == Warm:
		return ""
	case !p.Session.EverPlanned:
		return "a first import counts as a cold cache"
	case p.Cache == Cold:
		return "the cache is cold"
	}
	return p.Cold(p.Now)
}

// contextSize returns the estimated tokens of the context before the plan.
func (p *planner) contextSize() int {
	if p.Force != 0 {
		return p.Session.Size(p.decisions)
	}
	// The plan starts from the session's own decisions, whose size is known.
	_, size := p.Session.Tokens()
	return size
}

// overBudget returns by how many estimated tokens the context passes the budget.
func (p *planner) overBudget() float64 {
	if p.Settings.Budget == 0 {
		return 0
	}
	// The budget is in the provider's tokens, and the size in estimated ones.
	budget := float64(p.Settings.Budget) / p.Scaled(1)
	return max(0, float64(p.contextSize())-budget)
}

// sweepAll sweeps without regard to the cache.
func (p *planner) sweepAll(why string, excess float64) (string, error) {
	c, err := p.sweep(0, excess)
	if err != nil {
		return "", err
	}
	return p.adoptFor(why, c)
}

// adoptFor adopts a cut, and returns the plan's reason.
func (p *planner) adoptFor(why string, c *cut) (string, error) {
	if err := p.adopt(c); err != nil {
		return "", err
	}
	if len(p.changes) == 0 {
		return "nothing to sweep", nil
	}
	if c.stillOver > 0 {
		const rest = "; the rest is protected and still %s tokens over budget, so only a summary can help"
		why += fmt.Sprintf(rest, roughly(c.stillOver))
	}
	return "swept: " + why, nil
}

// sweepForBudget breaks a warm cache only for a large cut.
// Otherwise a context that cannot fit would break it at every request.
func (p *planner) sweepForBudget(excess float64) (string, error) {
	const leastShare = 0.15
	const waited = "waited: over budget, but too much is protected for a sweep to help; only a summary can"
	least := leastShare * float64(p.contextSize())
	most := 0
	for _, result := range p.candidates(0) {
		most += p.removable(result.index)
	}
	for _, block := range p.finishedThinking(0) {
		most += p.items[block.index].Tokens
	}
	if float64(most) < least {
		return waited, nil
	}
	c, err := p.sweep(0, excess)
	if err != nil {
		return "", err
	}
	if c.saving < least {
		return waited, nil
	}
	return p.adoptFor(fmt.Sprintf("the context passed its budget of %s tokens", display.Compact(p.Settings.Budget)), c)
}

func roughly(tokens float64) string { return display.Compact(int(tokens)) }
