package plan

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/judge/local"
	"github.com/jevctx/jevctx/objects"
	"github.com/jevctx/jevctx/render/settings"
)

const (
	// A result of more than judgedOnce tokens is not judged again once it is cut.
	judgedOnce = 300_000
	// A sweep that the budget forces cuts this much deeper than it must, so that the next is far off.
	budgetSlack = 0.3
	// deeper is the factor on the odds of the threshold for each step of a deep sweep.
	deeper = 3
)

// A cut is a sweep that has been worked out but not yet adopted.
type cut struct {
	// decisions and scores are keyed by item. scores holds the local judge's, where it had the last word.
	decisions map[int]branch.Decision
	scores    map[int][]local.Scored
	threshold float64
	// saving is the tokens that it removes, and short by how many it still misses the budget.
	saving, short float64
}

// sweep judges the open results from an index on by their original texts, since the rewrite is paid for anyway:
// an earlier cut can go deeper, or give back what matters now. It goes deeper to remove more than excess tokens.
func (p *planner) sweep(first int, excess float64) (*cut, error) {
	open, relied, err := p.sweepable(max(first, p.window))
	if err != nil {
		return nil, err
	}
	open = slices.DeleteFunc(open, func(index int) bool {
		tokens := p.items[index].Tokens
		return tokens < SmallestCandidate || tokens > judgedOnce && p.standing(index).Hides() && !isPointer(p.standing(index))
	})
	scores, err := p.score(open, relied)
	if err != nil {
		return nil, err
	}
	jev, err := jevScores(p.Session, p.Settings)
	if err != nil {
		return nil, err
	}
	threshold, wanted := p.Settings.Threshold, math.Inf(-1)
	if p.Force == BeforeSummary {
		threshold = deepen(threshold)
	}
	if excess > 0 {
		wanted = excess + budgetSlack*(float64(p.Session.Size(p.decisions))-excess)
	}
	for guard := local.DefaultThreshold; ; threshold, guard = deepen(threshold), deepen(guard) {
		c := &cut{threshold: threshold, decisions: map[int]branch.Decision{}, scores: map[int][]local.Scored{}}
		for index := range p.items {
			if isPointer(p.standing(index)) {
				c.decisions[index] = withoutPointers
			}
		}
		for _, block := range p.finishedThinking(first) {
			c.decisions[block.index] = branch.Decision{Action: branch.Drop, Cause: p.cause(), Reason: "its turn is finished"}
		}
		for _, index := range relied {
			c.decisions[index] = reliedOn
		}
		chosen := scores.Choose(threshold)
		var guarded [][]local.Scored
		if p.Settings.Judge == settings.JudgeJev {
			guarded = scores.Choose(guard)
		}
		for _, index := range open {
			at := index - p.window
			if guarded != nil {
				if kept, reason, verdict, judged := jev.combine(&p.items[index], above(guarded[at], guard), threshold); judged {
					decision := p.cutTo(index, scores.Complete(at, kept), reason)
					decision.Verdict = verdict
					c.decisions[index] = decision
					continue
				}
			}
			c.decisions[index], c.scores[index] = p.cutTo(index, above(chosen[at], threshold), scores.Reason(at)), chosen[at]
		}
		c.saving = p.savingOf(c)
		if c.saving >= wanted || threshold == 1 {
			if excess > 0 {
				c.short = max(0, excess-c.saving)
			}
			return c, nil
		}
	}
}

var reliedOn = branch.Decision{Action: branch.Clear, Cause: branch.Sweep, Reason: "a notice that its file is unchanged depends on it"}

var withoutPointers = branch.Decision{Action: branch.Clear, Cause: branch.Sweep, Reason: "it pointed at other results"}

// narrowWindow bounds an automatic sweep's work to the results that no sweep has judged, and the newest others.
func (p *planner) narrowWindow(unjudged int) {
	first := len(p.items)
	for tokens := 0; first > 0 && (float64(tokens) < reconsidered || first > unjudged); first-- {
		tokens += p.items[first-1].Tokens
	}
	// The window starts at a reply, so that every result in it has its call.
	for first > 0 && (p.items[first].Role != transcript.Assistant || p.items[first-1].Role == transcript.Assistant) {
		first--
	}
	p.window = first
}

// deepen raises a threshold by one step. A few steps reach 1, at which nothing stays.
func deepen(threshold float64) float64 {
	const lowest, highest = 0.01, 0.95
	if threshold > highest {
		return 1
	}
	return max(lowest, deeper*threshold/(deeper*threshold+1-threshold))
}

// score shows the local judge the open results whole, and all else as it will stay. Its items count from the start of the window.
func (p *planner) score(open, relied []int) (*local.Scores, error) {
	items := make([]local.Item, len(p.items)-p.window)
	for _, index := range open {
		items[index-p.window].Open = true
	}
	var originals []int
	for index := p.window; index < len(p.items); index++ {
		item, decision := &items[index-p.window], p.standing(index)
		kind, counts := local.KindOf(p.items[index].Block)
		item.Kind, item.Age, item.Failed = kind, p.Age(index), p.items[index].Failed
		if kind == local.Invocation || kind == local.Result {
			item.Call = p.call(index)
		}
		switch {
		case kind == local.Invocation:
			item.Text = item.Call.Text
		case decision.Hides() && !isPointer(decision) && !item.Open && !slices.Contains(relied, index):
			item.Text = decision.Shown
		case counts:
			originals = append(originals, index)
		}
	}
	if err := p.read(originals...); err != nil {
		return nil, err
	}
	for _, index := range originals {
		items[index-p.window].Text = p.texts[index]
	}
	return cmp.Or(p.Local, new(local.Judge)).Score(items), nil
}

// cutTo returns the decision to keep some spans of a result, or to show it whole if the cut would save too little to be worth a marker.
func (p *planner) cutTo(index int, kept []local.Span, reason string) branch.Decision {
	item, cause := &p.items[index], p.cause()
	cutter, id := newCutter(p.texts[index]), item.ID
	if whole, saved := p.Session.Outputs[item.CallID]; saved && whole.ID != id && (whole.Replaced || p.standing(index).Hides()) {
		cutter.excerpt, id = true, whole.ID
	} else if len(kept) > 0 {
		cutter.number(p.call(index))
	}
	decision := cutter.shorten(item, kept, p.advice(id))
	standing := p.standing(index)
	switch {
	case standing.Cause == branch.Admission && !isPointer(standing) && decision.Tokens >= standing.Tokens:
		return standing
	case decision.Tokens+max(markerTokens, item.Tokens/8) > item.Tokens:
		return branch.Decision{Action: branch.Clear, Cause: cause, Reason: "likely to be needed"}
	}
	decision.Cause, decision.Reason = cause, reason
	return decision
}

// savingOf counts the tokens that a cut removes.
func (p *planner) savingOf(c *cut) float64 {
	saving := 0
	for index, decision := range c.decisions {
		saving += p.size(index, p.standing(index)) - p.size(index, decision)
	}
	return float64(saving)
}

// adopt makes a cut part of the plan, with the local judge's scores behind each change.
func (p *planner) adopt(c *cut) error {
	for _, index := range slices.Sorted(maps.Keys(c.decisions)) {
		p.decide(index, c.decisions[index])
		decision, changed := p.changes[index]
		scores, judged := c.scores[index]
		if !changed || !judged || decision.Action != branch.Shorten {
			continue
		}
		decision.Reason += "; " + scoreSummary(scores, c.threshold, countKept(decision.Kept), p.items[index].Lines)
		verdict := branch.Verdict{Subject: decision.ID, Judge: settings.JudgeLocal, Model: local.Version(), Scores: storedScores(scores)}
		data, err := verdict.Encode()
		if err != nil {
			return err
		}
		decision.Verdict, p.plan.Verdicts = objects.Sum(objects.Verdict, data), append(p.plan.Verdicts, data)
		p.changes[index] = decision
	}
	return nil
}

func storedScores(scores []local.Scored) []branch.Scored {
	stored := make([]branch.Scored, len(scores))
	for i, scored := range scores {
		stored[i] = branch.Scored{Start: scored.Start, End: scored.End, Score: math.Ceil(1000*scored.Score) / 1000}
	}
	return stored
}

func above(scores []local.Scored, threshold float64) (kept []local.Span) {
	for _, scored := range scores {
		if scored.Score > threshold {
			kept = append(kept, scored.Span)
		}
	}
	return kept
}

func scoreSummary(scores []local.Scored, threshold float64, kept, lines int) string {
	best := 0.0
	for _, span := range scores {
		if span.Score <= threshold {
			best = max(best, span.Score)
		}
	}
	switch {
	case len(scores) == 1:
		return fmt.Sprintf("its best line scores %.2f", best)
	case kept == 0:
		return fmt.Sprintf("kept parts, and the rest scores %.2f or less", best)
	}
	return fmt.Sprintf("kept %d of %d lines, and the rest score %.2f or less", kept, lines, best)
}
