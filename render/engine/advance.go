// Package engine prunes conversations. It is the only writer of branches, and jevctx's public Go API.
package engine

import (
	"context"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/objects"
	"github.com/jevctx/jevctx/render"
	"github.com/jevctx/jevctx/render/plan"
	"github.com/jevctx/jevctx/render/settings"
)

// An Engine advances the branches of one store.
type Engine struct {
	Repo   *branch.Repo
	Layers settings.Layers
}

// A Trigger is the occasion on which a branch advances.
type Trigger int

// The moments.
const (
	// Import stores what is new and asks Jev. It plans on a first import, or if a request comes next.
	Import Trigger = iota
	// AfterTurn is a host's import. It leaves all planning to the request hook.
	AfterTurn
	// BeforeRequest plans without asking Jev, and writes only if that changes what the model sees.
	BeforeRequest
	// Now asks Jev and sweeps, whatever the state of the cache.
	Now
	// Compaction sweeps deeply, because the host is about to summarize.
	Compaction
	// Record commits what the request brings, such as settings or outputs. It neither asks nor plans.
	Record
)

var forces = map[Trigger]plan.Force{Now: plan.OnRequest, Compaction: plan.BeforeSummary}

// A Request asks to advance a branch.
type Request struct {
	// Branch may be empty if there is an input, which then names the branch.
	Branch string
	// Input is the transcript. Without one, the branch advances from the messages that it has, if any.
	Input   *branch.Input
	Trigger Trigger
	// Host names the agent whose hook is calling, and NoSweeps says that it cannot apply sweeps.
	Host     string
	NoSweeps bool
	// Settings are branch settings to change. An empty value removes one.
	Settings map[string]string
	// Outputs are stored command outputs to link to their calls.
	Outputs []branch.CallOutput
	// FullOutputs are the full outputs, by call id, of new results that the host has cut.
	FullOutputs map[string][]byte
	// FellBack, if set, is the version of an older view that the plugin has been sending.
	FellBack *int
	// Toolset, if set, is a hash of what the plugin adds to the tools and system prompt.
	Toolset string
	// Again asks Jev to score every result afresh.
	Again bool
	// Accept, if set, may turn a plan down.
	Accept func(before, after *render.View) bool
}

// An Outcome is where a request left the branch.
type Outcome struct {
	Session  *branch.Session
	Settings settings.Settings
	Imported branch.Imported
	// Plan is what the planner decided, if it ran and was not turned down.
	Plan plan.Plan
	// Saved says that the branch moved.
	Saved bool
	// Warnings are failures that did not stop the request, such as Jev's.
	Warnings []error

	before *render.View
	// mustCommit says that something is staged which a later import could not work out again.
	mustCommit bool
}

// View returns the context as the next request should carry it.
func (o *Outcome) View() *render.View { return render.NewView(o.Session, o.Settings) }

// Changes lists what the plan changed.
func (o *Outcome) Changes() ([]render.Change, error) {
	if o.before == nil {
		return nil, nil
	}
	return render.Diff(o.before, o.View())
}

// Advance imports what is new, judges it, plans and commits. Whatever it decided is durable when it returns.
func (e *Engine) Advance(ctx context.Context, request Request) (*Outcome, error) {
	var outcome *Outcome
	var asking bool
	err := e.Repo.Retry(func() (err error) {
		if outcome, err = e.take(request); err != nil {
			return err
		}
		// Messages are stored before Jev is asked, so that its failure can lose nothing.
		asking = e.asksJev(request, outcome.Settings)
		return outcome.commit(request, !asking, outcome.Imported.Op)
	})
	if err != nil || !asking {
		return outcome, err
	}

	verdicts, err := e.askJev(ctx, request, outcome.Session, outcome.Settings)
	if err != nil {
		outcome.Warnings = append(outcome.Warnings, err)
	}
	e.Repo.Refresh()
	return outcome, e.Repo.Retry(func() (err error) {
		if outcome.Session, err = e.Repo.Open(outcome.Session.Name); err != nil {
			return err
		}
		for _, verdict := range verdicts {
			outcome.Session.AddVerdict(verdict)
		}
		return outcome.commit(request, true, branch.OpJudge)
	})
}

func (e *Engine) asksJev(request Request, config settings.Settings) bool {
	// Old sessions imported in bulk go to Jev only on the word of a flag.
	if request.Input != nil && request.Input.Bulk && e.Layers.Flags["judge"] == "" {
		return false
	}
	return request.Trigger != BeforeRequest && request.Trigger != Record && config.Judge == settings.JudgeJev && config.Mode != settings.ModeOff
}

// take opens the branch and stages all that the request brings.
func (e *Engine) take(request Request) (_ *Outcome, err error) {
	o := &Outcome{Imported: branch.Imported{Op: branch.OpImport}}
	prepare := func(s *branch.Session) (err error) {
		for name, value := range request.Settings {
			s.Set(name, value)
		}
		o.Settings, err = e.configure(s)
		if request.FellBack != nil {
			s.FallBack(*request.FellBack)
		}
		o.mustCommit = s.Changed()
		return err
	}
	if request.Input != nil {
		o.Session, o.Imported, err = e.Repo.Import(request.Branch, *request.Input, prepare)
	} else if o.Session, err = e.Repo.Open(request.Branch); err == nil {
		err = prepare(o.Session)
	}
	if err != nil {
		return nil, err
	}
	s := o.Session
	if source := s.Source; request.Host != "" && (source.Host != request.Host || source.NoSweeps != request.NoSweeps) {
		source.Host, source.NoSweeps, o.mustCommit = request.Host, request.NoSweeps, true
		s.SetSource(source)
	}
	s.Link(request.Outputs...)
	o.mustCommit = s.SetToolset(request.Toolset) || o.mustCommit || len(request.Outputs) > 0 || s.Head.IsZero() || o.Imported.Op == branch.OpFork
	return o, nil
}

// commit plans if that is due, then commits and saves.
func (o *Outcome) commit(request Request, mayPlan bool, op branch.Op) error {
	// Jev's scores are stored, so a new threshold can take effect at once.
	if _, set := request.Settings["threshold"]; set && request.Trigger == Record && o.Settings.Judge == settings.JudgeJev {
		request.Trigger = Now
	}
	s, trigger := o.Session, request.Trigger
	o.Plan, o.before = plan.Plan{}, nil
	if mayPlan && planningDue(s, o.Settings, trigger) {
		if err := o.plan(request); err != nil {
			return err
		}
	}
	if trigger == BeforeRequest && !o.mustCommit && s.Views.Sent == s.Views.Version {
		return nil
	}
	if trigger == BeforeRequest || trigger == Import && o.Imported.Added > 0 && s.Awaiting() {
		s.MarkSent()
	}
	commit, err := s.Commit(o.operation(request, op), o.Plan.Reason)
	if err != nil || commit == nil {
		return err
	}
	if err := s.Save(); err != nil {
		return err
	}
	o.Saved = true
	return nil
}

func (o *Outcome) plan(request Request) error {
	s := o.Session
	first := !s.EverPlanned
	planned, err := plan.Make(plan.Input{Session: s, Settings: o.Settings, Force: forces[request.Trigger], FullOutputs: request.FullOutputs})
	if err != nil {
		return err
	}
	if request.Accept != nil && !request.Accept(o.View(), o.View().With(planned.Changes)) {
		return nil
	}
	if o.Plan = planned; len(planned.Changes) > 0 {
		o.before = o.View().With(nil)
		for _, output := range planned.Outputs {
			s.Batch().Put(objects.Text, request.FullOutputs[output.CallID])
		}
		s.Link(planned.Outputs...)
		for _, verdict := range planned.Verdicts {
			s.AddVerdict(verdict)
		}
		s.Decide(planned.Changes)
	}
	if o.before != nil || !s.Planned {
		s.MarkPlanned()
	}
	// A first plan must be recorded even if it hides nothing, or every request would count as the first.
	o.mustCommit = o.mustCommit || first || o.before != nil
	return nil
}

func planningDue(s *branch.Session, config settings.Settings, trigger Trigger) bool {
	if config.Mode != settings.ModeOn || config.Judge == settings.JudgeNone || len(s.Items()) == 0 {
		return false
	}
	switch trigger {
	case Compaction:
		return true
	case Now:
		return !s.Source.NoSweeps
	case AfterTurn, Record:
		return false
	}
	return !s.Source.NoSweeps && !s.Planned && (s.Awaiting() || !s.EverPlanned || trigger == BeforeRequest)
}

// operation names a commit for the most telling thing that it holds.
func (o *Outcome) operation(request Request, op branch.Op) branch.Op {
	switch changes := len(o.Plan.Changes) > 0; {
	case changes && request.Trigger == Compaction:
		return branch.OpCompact
	case op != branch.OpImport || o.Imported.Added > 0:
		return op
	case changes:
		return branch.OpSweep
	case len(request.Settings) > 0:
		return branch.OpConfig
	}
	return op
}
