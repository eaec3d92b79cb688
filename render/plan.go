package render

import (
	"cmp"
	"maps"
	"slices"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/judge/call"
	"github.com/jevctx/jevctx/render/settings"
)

// An Occasion is why the planner runs.
type Occasion struct {
	Trigger Trigger
	// First says that the branch has never been planned, which counts as a cold cache.
	First bool
	// Again asks to reconsider earlier decisions under fresh scores.
	Again bool
	// Preview says that the plan will only be shown, so nothing may be staged on the session.
	Preview bool
	// FullOutputs are the full outputs, by call id, of new results that the host has cut.
	FullOutputs map[string][]byte
}

// A Plan is a set of changes, and the reason for sweeping or waiting.
type Plan struct {
	Changes []branch.Decision
	Reason  string
}

// A planner works out one plan. It reads text only once the outline shows that there is something to decide.
type planner struct {
	*timeline
	Occasion
	session *branch.Session
	config  settings.Settings
	cache   Cache
	items   []branch.Item
	// before holds the decisions in force, or nil, and is parallel to the items.
	before []*branch.Decision
	// unseen is the first item that the model has yet to see.
	unseen int
	// thinkingBound says that a change to old text would cost the model the thinking of the turn that it is in.
	thinkingBound bool
	// changes, texts and calls are keyed by item. texts and calls hold what has been read so far.
	changes map[int]branch.Decision
	texts   map[int]string
	calls   map[int]*call.Call
	// readBehind maps each "unchanged" notice to the read that it refers to, once the calls have been read.
	readBehind map[int]int
}

func newPlanner(s *branch.Session, config settings.Settings, occasion Occasion) *planner {
	t := newTimeline(s)
	p := &planner{
		timeline: t, Occasion: occasion, session: s, config: config, cache: cacheOf(s, t, config), items: s.Items(), unseen: s.Unseen(),
		changes: map[int]branch.Decision{}, texts: map[int]string{}, calls: map[int]*call.Call{},
	}
	p.thinkingBound = !s.BetweenTurns() && BindsThinking(s)
	p.before = make([]*branch.Decision, len(p.items))
	decisions := make([]branch.Decision, 0, len(s.Decisions))
	for index := range p.items {
		if p.items[index].ID.IsZero() {
			continue
		}
		if decision, decided := s.Decisions[p.items[index].Key()]; decided {
			decisions = append(decisions, decision)
			p.before[index] = &decisions[len(decisions)-1]
		}
	}
	return p
}

// plan sweeps old results if that is due, and then admits new ones against what is left in view.
func plan(s *branch.Session, config settings.Settings, occasion Occasion) (Plan, error) {
	p := newPlanner(s, config, occasion)
	reason, err := p.sweepIfDue()
	if err != nil {
		return Plan{}, err
	}
	if err := p.admit(); err != nil {
		return Plan{}, err
	}
	result := Plan{Reason: reason}
	for _, index := range slices.Sorted(maps.Keys(p.changes)) {
		result.Changes = append(result.Changes, p.changes[index])
	}
	return result, nil
}

// decision returns the decision about an item, with this plan's changes.
func (p *planner) decision(index int) branch.Decision {
	if change, changed := p.changes[index]; changed {
		return change
	}
	return p.standing(index)
}

// standing returns the decision about an item before this plan.
func (p *planner) standing(index int) branch.Decision {
	if p.before[index] == nil {
		return branch.Decision{}
	}
	return *p.before[index]
}

// decide changes the decision about an item, unless that would change nothing.
func (p *planner) decide(index int, decision branch.Decision) {
	standing := p.standing(index)
	if decision.Key = p.items[index].Key(); decision.Action == cmp.Or(standing.Action, branch.Clear) && decision.Shown == standing.Shown {
		delete(p.changes, index)
	} else {
		p.changes[index] = decision
	}
}

// size returns an item's tokens under a decision.
func (p *planner) size(index int, decision branch.Decision) int {
	if decision.Alters() {
		return decision.Tokens
	}
	return p.items[index].Tokens
}

// read loads the texts of some items, and the calls of the results among them.
func (p *planner) read(indexes ...int) error {
	var missing []int
	for _, index := range indexes {
		for _, wanted := range []int{index, p.session.CallOf(index)} {
			if _, held := p.texts[wanted]; !held && wanted >= 0 {
				p.texts[wanted], missing = "", append(missing, wanted)
			}
		}
	}
	texts, err := p.session.Texts(missing...)
	for i, text := range texts {
		p.texts[missing[i]] = text
	}
	return err
}

// call returns the call at an index, or the one that the result there answers. It must have been read.
func (p *planner) call(index int) *call.Call {
	if p.session.CallOf(index) >= 0 {
		index = p.session.CallOf(index)
	}
	if p.calls[index] == nil {
		made := call.Parse(p.items[index].Tool, p.texts[index])
		p.calls[index] = &made
	}
	return p.calls[index]
}
