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
	// FullOutput may be nil.
	FullOutput FullOutput
}

// A FullOutput returns all that a command printed, given its call's id and the new result that the host has cut from it.
// It returns nil if the host kept no more.
type FullOutput func(callID, result string) []byte

// Conditions are what a caller knows about the coming request beyond its messages.
// The zero value leaves all to the transcript.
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
// The planner deals with tool results. A wider scope then hides other messages too, if the cache is lost anyway.
func makeFrom(in Input, standing map[branch.Key]branch.Decision) (Plan, error) {
	s := in.Session
	start := standing
	if standing == nil {
		standing = s.Decisions
	}
	if in.Force == OnRequest {
		// What a wider scope hid is judged again, so that a new threshold, score or scope can bring it back.
		start = resultsOnly(s, standing)
	}
	p := newPlanner(in, start)
	planned, err := p.run()
	if err != nil {
		return Plan{}, err
	}
	hasWiderScope := in.Settings.Scope != settings.ScopeResults
	hidesMore := hasWiderScope && p.rewritesHistory() && !p.keepsBoundThinking()
	if !hidesMore && in.Force != OnRequest {
		return planned, nil
	}

	before := render.View{Session: s, Decisions: p.decisions}
	after := before.With(planned.Changes)
	if hidesMore {
		sizeBefore := after.Tokens()
		if err := applyScope(after, in.Settings, in.Judge, p.cause()); err != nil {
			return Plan{}, fmt.Errorf("apply scope %s: %w", in.Settings.Scope, err)
		}
		if saved := sizeBefore - after.Tokens(); saved > 0 {
			more := fmt.Sprintf("; scope %s hides %s tokens more", in.Settings.Scope, roughly(float64(saved)))
			planned.Reason = strings.TrimPrefix(planned.Reason+more, "; ")
		}
	}
	planned.Changes = changesBetween(s, standing, after.Decisions)
	return planned, nil
}

// rewritesHistory reports whether the plan costs the cache anyway, so that hiding more is free.
func (p *planner) rewritesHistory() bool {
	isFirst := !p.Session.EverPlanned && !p.thinkingBound()
	return p.Force != 0 || isFirst || slices.ContainsFunc(p.plan.Changes, hiddenBySweep)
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
		key := item.Key()
		old := from[key]
		next := to[key]
		isSame := old.Action == next.Action && old.Shown == next.Shown && old.Verdict == next.Verdict
		if isSame {
			continue
		}
		if next.Action == "" {
			next = branch.Decision{Key: key, Action: branch.Clear, Cause: branch.Sweep, Reason: "likely to be needed"}
		}
		changes = append(changes, next)
	}
	return changes
}
