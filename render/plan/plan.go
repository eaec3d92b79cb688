// Package plan decides what to hide and when.
//
// [Make] is a pure function of a session's state, its stored scores, the settings and the time.
// It changes nothing, so a plan that is turned down leaves no trace.
package plan

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/judge"
	"github.com/jevctx/jevctx/render"
	"github.com/jevctx/jevctx/render/settings"
)

// An Input is all that a plan depends on.
type Input struct {
	Session  *branch.Session
	Settings settings.Settings
	Force    Force
	Conditions
	// Judge says what stays of a result.
	Judge judge.Judge
	// FullOutputs are the full outputs, by call id, of new results that the host has cut.
	FullOutputs map[string][]byte
}

// Conditions are what a caller knows about the coming request beyond its messages. The zero value leaves all to the transcript.
type Conditions struct {
	// Now is when the request is made.
	Now time.Time
	// Cache is the state of the provider's cache, where the host or the proxy can see it.
	Cache CacheState
	// NewTurn says that the user has just spoken, although the transcript does not show it yet.
	NewTurn bool
	// NoAdmission leaves new results alone, for a host that shortens them by another route.
	NoAdmission bool
}

// A CacheState says whether the provider still holds the last request. The zero value is unknown.
type CacheState int

// The states.
const (
	Warm CacheState = iota + 1
	Cold
)

// A Force is a reason to sweep whatever the state of the cache. The zero value leaves that to the planner.
type Force int

// The forces.
const (
	// OnRequest is the user's wish.
	OnRequest Force = iota + 1
	// BeforeSummary sweeps deeply, because the host is about to summarize.
	BeforeSummary
)

// A Plan is a set of changes, and the reason for sweeping or waiting.
type Plan struct {
	Changes []branch.Decision
	Reason  string
	// Verdicts are the encoded scores that the changes name.
	Verdicts [][]byte
	// Outputs are the full outputs that the changes name, which must be stored with them.
	Outputs []branch.CallOutput
	// Texts are the texts that Outputs name, which must be stored with them.
	Texts []string
}

// Make works out what should change before the next request.
func Make(in Input) (Plan, error) {
	if in.Settings.Judge == settings.JudgeNone {
		return Plan{}, nil
	}
	return makeFrom(in, nil)
}

// makeFrom plans as if the session had the given decisions, or with nil its own.
//
// A sweep on request starts without what wider scopes hid before,
// so that a new threshold, new scores or a narrower scope can bring it back.
func makeFrom(in Input, standing map[branch.Key]branch.Decision) (Plan, error) {
	s, scope, start := in.Session, in.Settings.Scope, standing
	if standing == nil {
		standing = s.Decisions
	}
	if in.Force == OnRequest {
		start = resultsOnly(s, standing)
	}
	p := newPlanner(in, start)
	planned, err := p.run()
	if err != nil || in.Force != OnRequest && scope == settings.ScopeResults {
		return planned, err
	}
	after := (&render.View{Session: s, Decisions: p.decisions}).With(planned.Changes)
	if scope != settings.ScopeResults && p.rewritesHistory() && !p.keepsBoundThinking() {
		before := after.Tokens()
		if err := applyScope(after, in.Settings, in.Judge, p.cause()); err != nil {
			return Plan{}, err
		}
		if saved := before - after.Tokens(); saved > 0 {
			planned.Reason = strings.TrimPrefix(fmt.Sprintf("%s; scope %s hides %s tokens more", planned.Reason, scope, roughly(float64(saved))), "; ")
		}
	}
	planned.Changes = changesBetween(s, standing, after.Decisions)
	return planned, nil
}

// rewritesHistory reports whether the plan costs the cache anyway, so that hiding more is free.
func (p *planner) rewritesHistory() bool {
	return p.Force != 0 || !p.Session.EverPlanned && !p.thinkingBound() ||
		slices.ContainsFunc(p.plan.Changes, func(d branch.Decision) bool { return d.Cause == branch.Sweep && d.Hides() })
}

func (p *planner) cause() branch.Cause {
	if p.Force == BeforeSummary {
		return branch.Compaction
	}
	return branch.Sweep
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
