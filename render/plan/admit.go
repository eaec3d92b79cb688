package plan

import (
	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/judge/call"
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
			p.decide(index, pinOnArrival("recalled"))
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

func pinOnArrival(reason string) branch.Decision {
	return branch.Decision{Action: branch.Pin, Cause: branch.Admission, Reason: reason}
}

func (p *planner) admitResult(index int) error {
	fetched, inView, err := p.bringsHiddenText(index)
	if err != nil {
		return err
	}
	if !fetched {
		return p.admitLog(index)
	}
	// Only one copy is pinned, however often the agent fetches the text again.
	if !inView {
		p.decide(index, pinOnArrival("fetched again after it was hidden"))
	}
	return nil
}

// admitLog shortens a result if it is a long log.
// Where a marker asks the model to run the tool again, that run arrives whole.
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
	if _, shortenedByHook := p.Session.Replaced(&p.items[index]); !shortenedByHook {
		p.shortenLog(index)
	}
	return nil
}

// shortenLog cuts a long log to the lines that matter.
// Where the host kept only a part of it, they are chosen from the whole, which is then stored too.
func (p *planner) shortenLog(index int) {
	item := &p.items[index]
	var saved []byte
	if p.FullOutput != nil {
		saved = p.FullOutput(item.CallID, p.texts[index])
	}
	admission := output.Admit(output.Result{
		Tool:   item.Tool,
		Call:   p.call(index),
		Text:   p.texts[index],
		Failed: item.Failed,
		Saved:  string(saved),
		Host:   hostOf(p.Session),
		Task:   func() string { return output.SessionTask(p.Session) },
	}, p.Settings)
	if admission == nil {
		return
	}
	decision := admission.Decision(item.Key())
	p.decide(index, decision)
	if admission.FromSaved {
		p.plan.Texts = append(p.plan.Texts, admission.Whole)
		p.plan.Outputs = append(p.plan.Outputs, branch.CallOutput{
			CallID: item.CallID,
			ID:     objects.SumText(admission.Whole),
			Tokens: branch.EstimateTokens(admission.Whole),
			Reason: decision.Reason,
		})
	}
}
