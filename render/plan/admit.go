package plan

import (
	"slices"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/judge/call"
	"github.com/jevctx/jevctx/judge/local"
	"github.com/jevctx/jevctx/objects"
	"github.com/jevctx/jevctx/render/output"
)

// admit decides about the results that the model has yet to see, which costs neither cache nor thinking.
func (p *planner) admit() error {
	for index := p.unseen; index < len(p.items); index++ {
		if p.Session.CallOf(index) < 0 || p.decision(index).Action != "" {
			continue
		}
		if err := p.read(index); err != nil {
			return err
		}
		var err error
		switch {
		case p.call(index).Action == call.Recall:
			p.decide(index, branch.Decision{Action: branch.Pin, Cause: branch.Admission, Reason: "recalled"})
		case p.isNotice(index):
			err = p.honourNotice(index)
		case !p.protected(index) && p.items[index].Tokens >= SmallestCandidate:
			err = p.admitResult(index)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *planner) admitResult(index int) error {
	fetched, inView, err := p.fetchedAgain(index)
	switch {
	// Only one copy is pinned, however often the agent fetches the text again.
	case err != nil || fetched && inView:
	case fetched:
		p.decide(index, branch.Decision{Action: branch.Pin, Cause: branch.Admission, Reason: "fetched again after it was hidden"})
	default:
		return p.admitLog(index)
	}
	return err
}

// admitLog shortens a result if it is a long log. Where a marker asks the model to run the tool again, that run arrives whole.
func (p *planner) admitLog(index int) error {
	if !p.call(index).MayLog || !p.mayHide(index) {
		return nil
	}
	if p.Session.Source.NoRecall {
		isRerun, err := p.repeatsHiddenCall(index)
		if isRerun || err != nil {
			return err
		}
	}
	if decision, isLog := p.log(index); isLog {
		p.decide(index, decision)
	}
	return nil
}

// repeatsHiddenCall reports whether an earlier result of the same command is hidden, whatever it said.
func (p *planner) repeatsHiddenCall(index int) (bool, error) {
	var calls []int
	for earlier := range index {
		if p.items[earlier].Tool == p.items[index].Tool && p.Session.CallOf(earlier) >= 0 && p.standing(earlier).Hides() {
			calls = append(calls, p.Session.CallOf(earlier))
		}
	}
	if err := p.read(calls...); err != nil {
		return false, err
	}
	return slices.ContainsFunc(calls, func(made int) bool { return p.call(made).Command == p.call(index).Command }), nil
}

// similar returns the last few results of the same tool that are of about the same size, oldest first.
func (p *planner) similar(index int) []int {
	const most, reach, mostLinesApart = 12, 1500, 3
	var found []int
	for earlier := index - 1; earlier >= max(0, index-reach) && len(found) < most; earlier-- {
		a, b := &p.items[earlier], &p.items[index]
		if max(a.Lines-b.Lines, b.Lines-a.Lines) <= mostLinesApart && max(a.Tokens-b.Tokens, b.Tokens-a.Tokens) <= b.Tokens/10 &&
			a.Tool == b.Tool && p.Session.CallOf(earlier) >= 0 {
			found = append(found, earlier)
		}
	}
	slices.Reverse(found)
	return found
}

// fetchedAgain reports whether a result repeats a call whose last result was hidden, and brings that same text.
// It also reports whether a pinned copy is in view already.
func (p *planner) fetchedAgain(index int) (fetched, inView bool, err error) {
	similar, identity := p.similar(index), p.call(index).Identity
	if identity == "" || !slices.ContainsFunc(similar, func(earlier int) bool { return p.standing(earlier).Hides() }) {
		return false, false, nil
	}
	// Calls are short, so they are read first, and only the results of the same call after them.
	calls := make([]int, len(similar))
	for i, earlier := range similar {
		calls[i] = p.Session.CallOf(earlier)
	}
	if err := p.read(calls...); err != nil {
		return false, false, err
	}
	repeats := slices.DeleteFunc(similar, func(earlier int) bool { return p.call(earlier).Identity != identity })
	if err := p.read(repeats...); err != nil {
		return false, false, err
	}
	for _, earlier := range repeats {
		if local.SameOutput(p.texts[index], p.texts[earlier]) {
			fetched = p.standing(earlier).Hides()
			inView = inView || p.standing(earlier).Action == branch.Pin
		}
	}
	return fetched, inView, nil
}

// log cuts a shell's long log to the lines that matter. Where the host kept only part of it, they are chosen from the whole.
func (p *planner) log(index int) (branch.Decision, bool) {
	item := &p.items[index]
	if _, replaced := p.Session.Replaced(item); replaced {
		return branch.Decision{}, false
	}
	decision, full, shortens := output.Admit(item.Key(), output.Result{
		Tool: item.Tool, Call: p.call(index), Text: p.texts[index], Failed: item.Failed, Saved: string(p.FullOutputs[item.CallID]),
		Host: hostOf(p.Session), Task: func() string { return output.SessionTask(p.Session) },
	}, p.Settings)
	if shortens && full != "" {
		link := branch.CallOutput{CallID: item.CallID, ID: objects.Sum(objects.Text, []byte(full)), Tokens: branch.EstimateTokens(full), Reason: decision.Reason}
		p.plan.Outputs, p.plan.Texts = append(p.plan.Outputs, link), append(p.plan.Texts, full)
	}
	return decision, shortens
}
