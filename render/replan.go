package render

import (
	"maps"
	"slices"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/render/settings"
)

// planInScope runs the planner and widens its sweep to the scope in force.
//
// When the user asks for a sweep under Jev, or asks again, earlier sweeps are
// set aside first. So a new threshold or new scores can bring text back.
func planInScope(s *branch.Session, config settings.Settings, occasion Occasion) (Plan, error) {
	afresh := occasion.Again || occasion.Moment == Now && config.Judge == settings.JudgeJev
	if !afresh && config.Scope == settings.ScopeResults {
		planned, err := plan(s, config, occasion)
		if err == nil && len(planned.Changes) > 0 {
			planned.Changes, err = mendMarkers(s, planned.Changes)
		}
		return planned, err
	}
	standing := s.Decisions
	defer func() { s.Decisions = standing }()
	s.Decisions = maps.Clone(standing)
	maps.DeleteFunc(s.Decisions, func(_ branch.Key, d branch.Decision) bool { return afresh && d.Cause == branch.Sweep && d.Hides() })
	planned, err := plan(s, config, occasion)
	if err != nil {
		return Plan{}, err
	}
	s.Decisions = (&View{Session: s, Decisions: s.Decisions}).With(planned.Changes).Decisions
	if cause := sweptBy(s, planned, occasion); cause != "" && config.Scope != settings.ScopeResults {
		if err := widen(s, config, cause); err != nil {
			return Plan{}, err
		}
	}
	mended, err := mendMarkers(s, nil)
	planned.Changes = changesBetween(s, standing, (&View{Session: s, Decisions: s.Decisions}).With(mended).Decisions)
	return planned, err
}

// sweptBy returns the cause of a plan that rewrites history anyway, or "".
func sweptBy(s *branch.Session, planned Plan, occasion Occasion) branch.Cause {
	switch {
	case occasion.Moment == Compaction:
		return branch.Compaction
	case occasion.Moment == Now, occasion.First && (!BindsThinking(s) || s.BetweenTurns()),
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
			changes = append(changes, branch.Decision{Key: item.Key(), Action: branch.Clear, Cause: branch.Sweep, Reason: "it now scores above the threshold"})
		default:
			changes = append(changes, is)
		}
	}
	return changes
}
