package plan

import (
	"cmp"
	"maps"
	"slices"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/judge/call"
	"github.com/jevctx/jevctx/render/cost"
)

// A planner works out one plan. It reads text only once the outline shows that there is something to decide.
type planner struct {
	*cost.Meter
	Input
	// decisions are those that the plan starts from.
	decisions map[branch.Key]branch.Decision
	items     []branch.Item
	// before holds the decisions in force, or nil, and is parallel to the items.
	before []*branch.Decision
	// unseen is the first item that the model has yet to see.
	unseen int
	// turnStart is the first item of the running turn, and betweenTurns says that the model has yet to reply in it.
	turnStart    int
	betweenTurns bool
	// binds says that a change to old text voids the signed thinking after it.
	binds bool
	// mayRefuseEdits says that the model may refuse a request after such a change, with that thinking or without.
	mayRefuseEdits bool
	// window is the first item that a sweep looks at.
	window int
	// changes, texts and calls are keyed by item. texts and calls hold what has been read so far.
	changes map[int]branch.Decision
	texts   map[int]string
	calls   map[int]*call.Call
	// callsFrom is the first item from which the calls have been read.
	callsFrom int
	// readBehind maps each "unchanged" notice to the read that it refers to, once the calls have been read.
	readBehind map[int]int
	past       *pastBill
	// plan collects what must be stored with the changes.
	plan Plan
}

// newPlanner starts from the given decisions or, with nil, from the session's own.
func newPlanner(in Input, standing map[branch.Key]branch.Decision) *planner {
	s := in.Session
	p := &planner{
		Meter: cost.NewMeter(s, in.Settings), Input: in, decisions: standing, items: s.Items(), unseen: s.Unseen(),
		turnStart: s.TurnStart(), before: s.ItemDecisions(),
		changes: map[int]branch.Decision{}, texts: map[int]string{}, calls: map[int]*call.Call{},
	}
	if in.NewTurn && !s.Awaiting() {
		p.turnStart = len(p.items)
	}
	p.betweenTurns, p.binds = p.turnStart >= p.unseen, cost.Binds(s)
	p.mayRefuseEdits = p.binds && cost.MayRefuseEdits(s)
	if standing == nil {
		p.decisions = s.Decisions
		return p
	}
	p.before = make([]*branch.Decision, len(p.items))
	for index := range p.items {
		if decision, decided := standing[p.items[index].Key()]; decided {
			p.before[index] = new(decision)
		}
	}
	return p
}

// run sweeps old results if that is due, and then admits new ones.
func (p *planner) run() (_ Plan, err error) {
	if p.plan.Reason, err = p.sweepIfDue(); err != nil {
		return Plan{}, err
	}
	p.showUnseen()
	if !p.NoAdmission {
		if err := p.admit(); err != nil {
			return Plan{}, err
		}
	}
	for _, index := range slices.Sorted(maps.Keys(p.changes)) {
		p.plan.Changes = append(p.plan.Changes, p.changes[index])
	}
	return p.plan, nil
}

// showUnseen brings back the swept results that are the newest once more, after a rewind or in a rerun with the same call ids.
func (p *planner) showUnseen() {
	for index := p.unseen; index < len(p.items); index++ {
		if was := p.standing(index); was.Hides() && (was.Cause == branch.Sweep || was.Cause == branch.Compaction) {
			p.decide(index, branch.Decision{Action: branch.Clear, Cause: branch.Admission, Reason: "the model has just asked for it"})
		}
	}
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

// read loads the texts of some items, and the calls of the results among them.
func (p *planner) read(indexes ...int) error {
	var missing []int
	for _, index := range indexes {
		for _, wanted := range []int{index, p.Session.CallOf(index)} {
			if _, held := p.texts[wanted]; !held && wanted >= 0 {
				p.texts[wanted], missing = "", append(missing, wanted)
			}
		}
	}
	texts, err := p.Session.Texts(missing...)
	for i, text := range texts {
		p.texts[missing[i]] = text
	}
	return err
}

// call returns the call at an index, or the one that the result there answers. It must have been read.
func (p *planner) call(index int) *call.Call {
	if p.Session.CallOf(index) >= 0 {
		index = p.Session.CallOf(index)
	}
	if p.calls[index] == nil {
		made := call.Parse(p.items[index].Tool, p.texts[index])
		p.calls[index] = &made
	}
	return p.calls[index]
}
