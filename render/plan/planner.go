package plan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/hosts"
	"github.com/jevctx/jevctx/branch/parallel"
	"github.com/jevctx/jevctx/judge/call"
	"github.com/jevctx/jevctx/render/cost"
)

// A planner works out one plan. It reads text only once the outline shows that there is something to decide.
// An index is that of one of the session's items.
type planner struct {
	*cost.Meter
	Input
	items []branch.Item
	// decisions are those that the plan starts from. before holds the same by index, and nil where there is none.
	decisions map[branch.Key]branch.Decision
	before    []*branch.Decision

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

	// texts and calls hold what has been read so far, by index.
	texts map[int]string
	calls map[int]*call.Call
	// tools holds the traits of the tools met so far, by name.
	tools map[string]toolTraits
	// callsFrom is the first item from which all calls have been read.
	callsFrom int
	// readBehind maps each "unchanged" notice to the read that it refers to, once the calls have been read.
	readBehind map[int]int
	// unswept is the session's bill after the next request if nothing is swept, once that has been added up.
	unswept *bills

	// changes are the plan's decisions by index, and plan collects what must be stored with them.
	changes map[int]branch.Decision
	plan    Plan
}

// newPlanner starts from the given decisions or, with nil, from the session's own.
func newPlanner(in Input, standing map[branch.Key]branch.Decision) *planner {
	s := in.Session
	p := &planner{
		Meter:     cost.NewMeter(s, in.Settings),
		Input:     in,
		items:     s.Items(),
		decisions: s.Decisions,
		before:    s.ItemDecisions(),
		unseen:    s.Unseen(),
		turnStart: s.TurnStart(),
		binds:     cost.Binds(s),
		texts:     map[int]string{},
		calls:     map[int]*call.Call{},
		tools:     map[string]toolTraits{},
		changes:   map[int]branch.Decision{},
	}
	if in.NewTurn && !s.Awaiting() {
		p.turnStart = len(p.items)
	}
	p.betweenTurns = p.turnStart >= p.unseen
	p.mayRefuseEdits = p.binds && cost.MayRefuseEdits(s)
	if standing == nil {
		return p
	}
	p.decisions = standing
	p.before = make([]*branch.Decision, len(p.items))
	for index := range p.items {
		if decision, decided := standing[p.items[index].Key()]; decided {
			p.before[index] = new(decision)
		}
	}
	return p
}

// runsIn reports whether the session is a host's. Other clients send requests in a host's format, but write no such transcript.
func (p *planner) runsIn(host *hosts.Host) bool {
	source := &p.Session.Source
	return source.Host == host.Name || source.Format == host.Format && !source.Requests
}

// run sweeps old results if that is due, and then admits new ones.
func (p *planner) run() (Plan, error) {
	reason, err := p.sweepIfDue()
	if err != nil {
		return Plan{}, fmt.Errorf("plan a sweep: %w", err)
	}
	p.plan.Reason = reason
	p.showUnseen()
	if !p.NoAdmission {
		if err := p.admit(); err != nil {
			return Plan{}, fmt.Errorf("admit new results: %w", err)
		}
	}
	p.plan.Changes = slices.Grow(p.plan.Changes, len(p.changes))
	for _, index := range slices.Sorted(maps.Keys(p.changes)) {
		p.plan.Changes = append(p.plan.Changes, p.changes[index])
	}
	return p.plan, nil
}

// showUnseen brings back swept results that are the newest once more, after a rewind or a rerun with the same call ids.
func (p *planner) showUnseen() {
	askedFor := branch.Decision{Action: branch.Clear, Cause: branch.Admission, Reason: "the model has just asked for it"}
	for index := p.unseen; index < len(p.items); index++ {
		if hiddenBySweep(p.standing(index)) {
			p.decide(index, askedFor)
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
	if decision.Action == cmp.Or(standing.Action, branch.Clear) && decision.Shown == standing.Shown {
		delete(p.changes, index)
		return
	}
	decision.Key = p.items[index].Key()
	p.changes[index] = decision
}

// read loads the texts of some items, and the calls of the results among them.
func (p *planner) read(indexes ...int) error {
	var missing []int
	for _, index := range indexes {
		for _, wanted := range []int{index, p.Session.CallOf(index)} {
			if _, held := p.texts[wanted]; !held && wanted >= 0 {
				// The empty text keeps a call that is wanted twice from being listed twice.
				p.texts[wanted] = ""
				missing = append(missing, wanted)
			}
		}
	}
	texts, err := p.Session.Texts(missing...)
	for i, text := range texts {
		p.texts[missing[i]] = text
	}
	return err
}

// parseCalls does the work of [planner.call] for many calls at once. They must have been read.
func (p *planner) parseCalls(indexes []int) {
	indexes = slices.DeleteFunc(indexes, func(index int) bool { return p.calls[index] != nil })
	parsed := parallel.Map(indexes, func(index int) call.Call { return call.Parse(p.items[index].Tool, p.texts[index]) })
	for n, index := range indexes {
		p.calls[index] = &parsed[n]
	}
}

// call returns the call at an index, or the one that the result there answers. It must have been read.
// Several goroutines may ask at once for calls that have been parsed.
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
