package sessions

import (
	"context"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/judge/relevance"
	"github.com/jevctx/jevctx/render"
	"github.com/jevctx/jevctx/render/plan"
	"github.com/jevctx/jevctx/render/settings"
)

// An Update is what a caller brings to a branch. The method that it is passed to says what happens next.
type Update struct {
	// Branch may be empty if there is an input, which then names the branch.
	Branch string
	// Loaded, if set, is the branch as the caller has just loaded it, which spares loading it again.
	Loaded *branch.Session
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
	// Catalog, if set, returns the estimated tokens of skills and tools that the plugin keeps out of each request.
	// It is asked until it gives some, and after that only with Recount.
	Catalog func() int
	Recount bool
}

// Upcoming is what a caller knows about the request that comes next, beyond its messages.
type Upcoming struct {
	plan.Conditions
	FullOutput plan.FullOutput
	Accept     Accept
}

// An Accept function may turn a plan down, which then leaves no trace. Nil accepts every plan.
type Accept func(reason string, before, after *render.View) bool

// A trigger is the reason for an update, as the rules that follow from it.
type trigger struct {
	// asksJev says to ask Jev, if it is the judge, about the texts within reach.
	asksJev bool
	reach   relevance.Reach
	// plans says whether the planner is due. Nil means never.
	plans func(*branch.Session, settings.Settings) bool
	// force and next are passed on to the planner.
	force plan.Force
	next  Upcoming
	// precedesRequest says that the resulting view is about to be sent.
	precedesRequest bool
	// mayPrecedeRequest says the same, but only if the update adds messages that await a reply.
	mayPrecedeRequest bool
	// outputs and verdicts are committed with the update.
	outputs  []branch.CallOutput
	verdicts [][]byte
}

// Record commits the update. It does not ask the judge, and plans only for a new threshold.
func (m *Manager) Record(ctx context.Context, u Update) (*Outcome, error) {
	_, setsThreshold := u.Set["threshold"]
	return m.advance(ctx, u, trigger{
		force: plan.OnRequest,
		plans: func(s *branch.Session, config settings.Settings) bool {
			// Jev's scores are stored, so a new threshold can take effect at once.
			return setsThreshold && config.Judge == settings.JudgeJev && hostSweeps(s, config)
		},
	})
}

// LinkOutput commits the update, and links a stored command output to its call.
func (m *Manager) LinkOutput(ctx context.Context, u Update, output branch.CallOutput) (*Outcome, error) {
	return m.advance(ctx, u, trigger{outputs: []branch.CallOutput{output}})
}

// AddVerdicts commits the update with encoded verdicts that a judge gave elsewhere.
func (m *Manager) AddVerdicts(ctx context.Context, u Update, verdicts [][]byte) (*Outcome, error) {
	return m.advance(ctx, u, trigger{verdicts: verdicts})
}

// Import commits the update and asks Jev. It plans on a first import, or if a request comes next.
func (m *Manager) Import(ctx context.Context, u Update) (*Outcome, error) {
	return m.advance(ctx, u, trigger{
		asksJev:           true,
		reach:             relevance.NeverAsked,
		mayPrecedeRequest: true,
		plans: func(s *branch.Session, config settings.Settings) bool {
			return hasUnplanned(s, config) && (s.Awaiting() || !s.EverPlanned)
		},
	})
}

// AfterTurn commits the update and asks Jev. It leaves all planning to [Manager.BeforeRequest].
func (m *Manager) AfterTurn(ctx context.Context, u Update) (*Outcome, error) {
	return m.advance(ctx, u, trigger{asksJev: true, reach: relevance.NeverAsked})
}

// BeforeRequest plans without asking Jev, and writes only if that changes what the model sees.
func (m *Manager) BeforeRequest(ctx context.Context, u Update, next Upcoming) (*Outcome, error) {
	return m.advance(ctx, u, beforeRequest(next))
}

func beforeRequest(next Upcoming) trigger {
	return trigger{reach: relevance.NeverAsked, plans: hasUnplanned, next: next, precedesRequest: true}
}

// SweepNow asks Jev and sweeps, whatever the state of the cache.
func (m *Manager) SweepNow(ctx context.Context, u Update) (*Outcome, error) {
	return m.advance(ctx, u, trigger{asksJev: true, reach: relevance.Unscored, plans: hostSweeps, force: plan.OnRequest})
}

// Rejudge is [Manager.SweepNow], with every result scored afresh.
func (m *Manager) Rejudge(ctx context.Context, u Update) (*Outcome, error) {
	return m.advance(ctx, u, trigger{asksJev: true, reach: relevance.All, plans: hostSweeps, force: plan.OnRequest})
}

// Compact asks Jev and sweeps deeply, because the host is about to summarize.
func (m *Manager) Compact(ctx context.Context, u Update, accept Accept) (*Outcome, error) {
	return m.advance(ctx, u, trigger{
		asksJev: true,
		reach:   relevance.NeverAsked,
		plans:   func(*branch.Session, settings.Settings) bool { return true },
		force:   plan.BeforeSummary,
		next:    Upcoming{Accept: accept},
	})
}

func hostSweeps(s *branch.Session, _ settings.Settings) bool { return !s.Source.NoSweeps }

func hasUnplanned(s *branch.Session, config settings.Settings) bool {
	return hostSweeps(s, config) && !s.Planned
}
