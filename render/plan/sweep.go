package plan

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/hosts"
	"github.com/jevctx/jevctx/branch/parallel"
	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/judge"
	"github.com/jevctx/jevctx/objects"
)

const (
	// windowTokens is how much of the newest history an automatic sweep judges afresh.
	// Older cuts stand, which bounds its work.
	windowTokens = 150_000
	// Those older cuts are judged again too, once their excerpts make up oldExcerptShare of the context.
	oldExcerptShare = 0.05
	// That reaches back only wideWindowTokens, so that a very long session makes no sweep slower.
	wideWindowTokens = 600_000
	// hugeResultTokens is the size above which a result is not judged again once it is cut.
	hugeResultTokens = 300_000
	// A sweep for the budget also removes this share of the budget, so that the next is far off.
	budgetSlack = 0.3
)

// A cut is a sweep that has been worked out but not yet adopted.
type cut struct {
	// decisions and the verdicts behind them are keyed by item.
	decisions map[int]branch.Decision
	verdicts  map[int]*branch.StoredVerdict
	// saving is the estimated tokens that it removes.
	saving float64
	// stillOver is by how many the context then still passes the budget.
	stillOver float64
}

// These decisions show a result whole again.
var (
	reliedOn = branch.Decision{
		Action: branch.Clear, Cause: branch.Sweep, Reason: "it is protected, or a later result refers to it",
	}
	withoutPointers = branch.Decision{Action: branch.Clear, Cause: branch.Sweep, Reason: "it pointed at other results"}
)

// sweep works out a cut of the items from first on. Excess is by how many tokens the context passes the budget, or 0.
// The cut removes more than that if it can.
//
// Stores of format 1 may hold pointers, which show a result's repeated lines by naming their copy in another result.
// A sweep could hide that copy, so it starts from a view without them.
func (p *planner) sweep(first int, excess float64) (*cut, error) {
	cleared := *p
	cleared.before = slices.Clone(p.before)
	var pointers []int
	for index, decision := range p.before {
		if decision != nil && decision.Action == branch.Shorten && len(decision.Needs) > 0 {
			cleared.before[index] = nil
			pointers = append(pointers, index)
		}
	}
	if len(pointers) == 0 {
		return p.cutResults(first, excess)
	}
	c, err := cleared.cutResults(first, excess)
	if err != nil {
		return nil, err
	}
	for _, index := range pointers {
		if _, judged := c.decisions[index]; !judged {
			c.decisions[index] = withoutPointers
		}
	}
	c.saving = p.savingOf(c)
	return c, nil
}

// cutResults judges the open results, which are those that no guard protects. It goes by their original texts, since
// the rewrite is paid for anyway: an earlier cut can go deeper, or give back what matters now.
// With an excess, it raises the threshold until enough goes.
func (p *planner) cutResults(first int, excess float64) (*cut, error) {
	open, relied, err := p.sweepable(max(first, p.window))
	if err != nil {
		return nil, err
	}
	open = slices.DeleteFunc(open, func(index int) bool {
		tokens := p.items[index].Tokens
		isHugeAndCut := tokens > hugeResultTokens && p.standing(index).Hides()
		return tokens < SmallestCandidate || isHugeAndCut
	})
	assessment, err := p.assess(open, relied)
	if err != nil {
		return nil, fmt.Errorf("score old results: %w", err)
	}
	threshold := p.Settings.Threshold
	if p.Force == BeforeSummary {
		threshold = judge.Deepen(threshold, 1)
	}
	budget := float64(p.contextSize()) - excess
	for depth := 0; ; depth++ {
		c := p.newCut(first, relied)
		selections := assessment.Select(threshold, depth)
		decisions := make([]branch.Decision, len(open))
		parallel.For(len(open), func(n int) { decisions[n] = p.cutTo(open[n], selections[n]) })
		for n, index := range open {
			c.decisions[index] = decisions[n]
			c.verdicts[index] = &selections[n].Verdict
		}
		p.correctNotices(c, first)
		c.saving = p.savingOf(c)
		if excess == 0 {
			return c, nil
		}
		isDeepest := judge.Deepen(threshold, depth) == 1
		if isDeepest || c.saving >= excess+budgetSlack*budget {
			c.stillOver = max(0, excess-c.saving)
			return c, nil
		}
	}
}

// newCut returns the part of a sweep from an index on that needs no judge.
func (p *planner) newCut(first int, relied []int) *cut {
	c := &cut{decisions: map[int]branch.Decision{}, verdicts: map[int]*branch.StoredVerdict{}}
	for _, block := range p.finishedThinking(first) {
		c.decisions[block.index] = branch.Decision{Action: branch.Drop, Cause: p.cause(), Reason: "its turn is finished"}
	}
	for _, index := range relied {
		c.decisions[index] = reliedOn
	}
	return c
}

// narrowWindow bounds an automatic sweep's work to the results that no sweep has judged, and the newest others.
func (p *planner) narrowWindow(unjudged int) {
	narrow := p.startOfNewest(windowTokens, unjudged)
	wide := p.startOfNewest(wideWindowTokens, unjudged)
	// A pruned session may never be summarized, so old excerpts pile up. Once they are many, the window takes them in.
	oldExcerpts := 0
	for index := wide; index < narrow; index++ {
		if p.wasSwept(index) {
			oldExcerpts += p.removable(index)
		}
	}
	p.window = narrow
	if float64(oldExcerpts) >= oldExcerptShare*float64(p.contextSize()) {
		p.window = wide
	}
}

// startOfNewest returns where the newest so many tokens of the history start, or the unjudged items if those are more.
// That is at a reply, so that every result after it has its call.
func (p *planner) startOfNewest(tokens, unjudged int) int {
	first := len(p.items)
	for first > 0 && (tokens > 0 || first > unjudged) {
		first--
		tokens -= p.items[first].Tokens
	}
	for first > 0 && !p.startsReply(first) {
		first--
	}
	return first
}

func (p *planner) startsReply(index int) bool {
	return p.items[index].Role == transcript.Assistant && p.items[index-1].Role != transcript.Assistant
}

// assess shows the judge the open results whole, and all else as it will stay.
// Its items count from the start of the window.
func (p *planner) assess(open, relied []int) (judge.Assessment, error) {
	items := make([]judge.Item, len(p.items)-p.window)
	for _, index := range open {
		items[index-p.window].Open = true
		items[index-p.window].Subject = judge.SubjectOf(&p.items[index])
	}
	var shownWhole []int
	for index := p.window; index < len(p.items); index++ {
		item := &items[index-p.window]
		kind, hasText := judge.KindOf(p.items[index].Block)
		item.Kind = kind
		item.Age = p.Age(index)
		item.Failed = p.items[index].Failed
		if kind == judge.Invocation || kind == judge.Result {
			item.Call = p.call(index)
		}
		decision := p.standing(index)
		switch {
		case kind == judge.Invocation:
			item.Text = item.Call.Text
		case decision.Hides() && !item.Open && !slices.Contains(relied, index):
			item.Text = decision.Shown
		case hasText:
			shownWhole = append(shownWhole, index)
		}
	}
	if err := p.read(shownWhole...); err != nil {
		return nil, err
	}
	for _, index := range shownWhole {
		items[index-p.window].Text = p.texts[index]
	}
	return p.Judge.Assess(judge.Context{Items: items, SweptBetweenTurns: p.binds, InClaudeCode: p.runsIn(hosts.Claude)})
}

// savingOf counts the estimated tokens that a cut removes.
func (p *planner) savingOf(c *cut) float64 {
	saving := 0
	for index, decision := range c.decisions {
		item := &p.items[index]
		saving += item.TokensUnder(p.standing(index)) - item.TokensUnder(decision)
	}
	return float64(saving)
}

// adopt makes a cut part of the plan, with the verdict behind each result that it shortens.
func (p *planner) adopt(c *cut) error {
	var shortened []int
	var unstored []*branch.StoredVerdict
	for _, index := range slices.Sorted(maps.Keys(c.decisions)) {
		p.decide(index, c.decisions[index])
		verdict, judged := c.verdicts[index]
		if !judged || p.changes[index].Action != branch.Shorten {
			continue
		}
		shortened = append(shortened, index)
		if verdict.ID.IsZero() {
			unstored = append(unstored, verdict)
		}
	}
	if err := p.addVerdicts(unstored); err != nil {
		return fmt.Errorf("encode the verdicts: %w", err)
	}
	for _, index := range shortened {
		decision := p.changes[index]
		decision.Verdict = c.verdicts[index].ID
		p.changes[index] = decision
	}
	return nil
}

// addVerdicts gives new verdicts their ids, and lists them in the plan.
func (p *planner) addVerdicts(verdicts []*branch.StoredVerdict) error {
	encoded := make([][]byte, len(verdicts))
	errs := make([]error, len(verdicts))
	parallel.For(len(verdicts), func(n int) {
		encoded[n], errs[n] = verdicts[n].Encode()
		verdicts[n].ID = objects.Sum(objects.Verdict, encoded[n])
	})
	p.plan.Verdicts = append(p.plan.Verdicts, encoded...)
	return errors.Join(errs...)
}
