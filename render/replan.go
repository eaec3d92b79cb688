package render

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/render/settings"
)

// planInScope runs the planner and widens its sweep to the scope in force.
//
// A sweep that the user asks for starts without what wider scopes hid before,
// so that a new threshold, new scores or a narrower scope can bring it back.
func planInScope(s *branch.Session, config settings.Settings, occasion Occasion) (Plan, error) {
	afresh := occasion.Again || occasion.Trigger == Now
	if !afresh && config.Scope == settings.ScopeResults {
		return plan(s, config, occasion)
	}
	standing := s.Decisions
	defer func() { s.Decisions = standing }()
	if afresh {
		s.Decisions = unwidened(s)
	}
	planned, err := plan(s, config, occasion)
	if err != nil {
		return Plan{}, err
	}
	s.Decisions = decidedView(s).With(planned.Changes).Decisions
	if cause := sweptBy(s, planned, occasion); cause != "" && config.Scope != settings.ScopeResults {
		before := s.Size(s.Decisions)
		if err := widen(s, config, cause); err != nil {
			return Plan{}, err
		}
		if saved := before - s.Size(s.Decisions); saved > 0 {
			planned.Reason = strings.TrimPrefix(fmt.Sprintf("%s; scope %s hides %s tokens more", planned.Reason, config.Scope, roughly(float64(saved))), "; ")
		}
	}
	planned.Changes = changesBetween(s, standing, s.Decisions)
	return planned, nil
}

// unwidened returns the session's decisions without those that [widen] made in sweeps.
func unwidened(s *branch.Session) map[branch.Key]branch.Decision {
	decisions := maps.Clone(s.Decisions)
	for _, item := range s.Items() {
		if decision := s.Decisions[item.Key()]; decision.Cause == branch.Sweep && (decision.Action == branch.Drop || isSaid(&item)) {
			delete(decisions, item.Key())
			for _, carrier := range decision.Needs {
				delete(decisions, carrier)
			}
		}
	}
	return decisions
}

// sweptBy returns the cause of a plan that rewrites history anyway, or "".
func sweptBy(s *branch.Session, planned Plan, occasion Occasion) branch.Cause {
	switch {
	case occasion.Trigger == Compaction:
		return branch.Compaction
	case occasion.Trigger == Now, occasion.First && (!BindsThinking(s) || s.BetweenTurns()),
		slices.ContainsFunc(planned.Changes, func(d branch.Decision) bool { return d.Cause == branch.Sweep && d.Hides() }):
		return branch.Sweep
	}
	return ""
}

// changesBetween returns the changes that turn one set of decisions about the live items into another.
func changesBetween(s *branch.Session, from, to map[branch.Key]branch.Decision) []branch.Decision {
	var changes []branch.Decision
	for _, item := range s.Items() {
		switch was, is := from[item.Key()], to[item.Key()]; {
		case was.Action == is.Action && was.Shown == is.Shown && was.Verdict == is.Verdict:
		case is.Action == "":
			changes = append(changes, branch.Decision{Key: item.Key(), Action: branch.Clear, Cause: branch.Sweep, Reason: "likely to be needed"})
		default:
			changes = append(changes, is)
		}
	}
	return changes
}
