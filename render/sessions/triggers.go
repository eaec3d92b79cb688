package sessions

import (
	"context"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/render"
	"github.com/jevctx/jevctx/render/plan"
)

// An Update is what a caller brings to a branch. The method that it is passed to says what happens next.
type Update struct {
	// Branch may be empty if there is an input, which then names the branch.
	Branch string
	// Input is the transcript. Without one, the branch advances from the messages that it has, if any.
	Input *branch.Input
	// Host is set if an agent's hook is calling.
	Host Host
	// Set holds branch settings to change. An empty value removes one.
	Set map[string]string
	// Flags are settings for this call only, which outrank all others.
	Flags map[string]string
}

// A Host is an agent, as its hook describes it.
type Host struct {
	Name string
	// NoSweeps says that the agent cannot apply sweeps.
	NoSweeps bool
	// Rewrites says that the agent applies a sweep by rewriting its history. That can change only the text of
	// results, and its logs are pruned before it stores them.
	Rewrites bool
	// FellBack, if set, is the version of an older view that the plugin has been sending.
	FellBack *int
	// Toolset, if set, is a hash of what the plugin adds to the tools and system prompt.
	Toolset string
	// Catalog, if set, returns the estimated tokens of the agent's list of skills that the plugin removes.
	// It is asked until it gives some, and then after each turn.
	Catalog func() int
}

// Upcoming is what a caller knows about the request that comes next, beyond its messages.
type Upcoming struct {
	plan.Conditions
	// FullOutputs are the full outputs, by call id, of new results that the host has cut.
	FullOutputs map[string][]byte
	Accept      Accept
}

// An Accept function may turn a plan down, which then leaves no trace. Nil accepts every plan.
type Accept func(reason string, before, after *render.View) bool

// Record commits the update. It neither asks the judge nor plans.
func (m *Manager) Record(ctx context.Context, u Update) (*Outcome, error) {
	return m.advance(ctx, job{Update: u, trigger: onRecord})
}

// LinkOutput is [Manager.Record], and also links a stored command output to its call.
func (m *Manager) LinkOutput(ctx context.Context, u Update, output branch.CallOutput) (*Outcome, error) {
	return m.advance(ctx, job{Update: u, trigger: onRecord, outputs: []branch.CallOutput{output}})
}

// Import commits the update and asks Jev. It plans on a first import, or if a request comes next.
func (m *Manager) Import(ctx context.Context, u Update) (*Outcome, error) {
	return m.advance(ctx, job{Update: u, trigger: onImport})
}

// AfterTurn commits the update and asks Jev. It leaves all planning to [Manager.BeforeRequest].
func (m *Manager) AfterTurn(ctx context.Context, u Update) (*Outcome, error) {
	return m.advance(ctx, job{Update: u, trigger: afterTurn})
}

// BeforeRequest plans without asking Jev, and writes only if that changes what the model sees.
func (m *Manager) BeforeRequest(ctx context.Context, u Update, next Upcoming) (*Outcome, error) {
	return m.advance(ctx, job{Update: u, trigger: beforeRequest, Upcoming: next})
}

// SweepNow asks Jev and sweeps, whatever the state of the cache.
func (m *Manager) SweepNow(ctx context.Context, u Update) (*Outcome, error) {
	return m.advance(ctx, job{Update: u, trigger: onDemand})
}

// Rejudge is [Manager.SweepNow], with every result scored afresh.
func (m *Manager) Rejudge(ctx context.Context, u Update) (*Outcome, error) {
	return m.advance(ctx, job{Update: u, trigger: onDemand, again: true})
}

// Compact sweeps deeply, because the host is about to summarize.
func (m *Manager) Compact(ctx context.Context, u Update, accept Accept) (*Outcome, error) {
	return m.advance(ctx, job{Update: u, trigger: beforeSummary, Upcoming: Upcoming{Accept: accept}})
}

type trigger int

const (
	onImport trigger = iota
	afterTurn
	beforeRequest
	onDemand
	beforeSummary
	onRecord
)

var forces = map[trigger]plan.Force{onDemand: plan.OnRequest, beforeSummary: plan.BeforeSummary}

// A job is one call of a trigger.
type job struct {
	Update
	Upcoming
	trigger trigger
	outputs []branch.CallOutput
	// asksFirst lets a request wait for Jev, for a caller that has no later chance to ask.
	asksFirst bool
	// again asks Jev to score every result afresh.
	again bool
}
