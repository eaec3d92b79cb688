package engine

import (
	"cmp"
	"context"
	"fmt"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/objects"
	"github.com/jevctx/jevctx/render/plan"
	"github.com/jevctx/jevctx/render/settings"
)

// An advance is one request under way.
type advance struct {
	Request
	*Outcome
	engine *Engine
	repo   *branch.Repo
	layers settings.Layers
	// mustCommit says that something is staged which a later import could not work out again.
	mustCommit bool
}

// Advance imports what is new, judges it, plans and commits. Whatever it decided is durable when it returns.
func (e *Engine) Advance(ctx context.Context, request Request) (*Outcome, error) {
	a, err := e.begin(request)
	if err != nil {
		return nil, err
	}
	if err := a.run(ctx); err != nil {
		a.repo.Refresh()
		return nil, err
	}
	return a.Outcome, nil
}

// advanceOrKeep fails open: if new decisions cannot be made or stored, the standing ones apply, with a warning.
func (e *Engine) advanceOrKeep(ctx context.Context, request Request) (*Outcome, error) {
	outcome, failure := e.Advance(ctx, request)
	if failure == nil {
		return outcome, nil
	}
	a, err := e.begin(request)
	if err != nil {
		return nil, err
	}
	if err := a.stage(ctx); err != nil {
		a.repo.Refresh()
		return nil, err
	}
	a.Warnings = append(a.Warnings, fmt.Errorf("nothing new is hidden: %w", failure))
	return a.Outcome, nil
}

func (e *Engine) begin(request Request) (*advance, error) {
	layers, err := e.layers(request.Flags)
	return &advance{Request: request, engine: e, repo: e.newRepo(), layers: layers}, err
}

func (a *advance) run(ctx context.Context) error {
	var asking bool
	err := a.repo.Retry(func() error {
		if err := a.stage(ctx); err != nil {
			return err
		}
		// Messages are stored before Jev is asked, so that its failure can lose nothing.
		asking = a.asksJev()
		a.mustCommit = a.mustCommit || asking
		return a.commit(ctx, !asking, a.Imported.Op)
	})
	if err != nil || !asking {
		return err
	}

	verdicts, err := a.askJev(ctx)
	if err != nil {
		a.Warnings = append(a.Warnings, err)
	}
	a.repo.Refresh()
	return a.repo.Retry(func() (err error) {
		if a.Session, err = a.repo.Open(a.Session.Name); err != nil {
			return err
		}
		for _, verdict := range verdicts {
			a.Session.AddVerdict(verdict)
		}
		return a.commit(ctx, true, branch.OpJudge)
	})
}

func (a *advance) asksJev() bool {
	// Old sessions imported in bulk go to Jev only if a flag asks for that.
	if a.Input != nil && a.Input.Bulk && a.layers.Flags["judge"] == "" {
		return false
	}
	return (a.Trigger != BeforeRequest || a.AsksFirst) && a.Trigger != Record && a.Settings.Judge == settings.JudgeJev && a.Settings.Mode != settings.ModeOff
}

// stage opens the branch and stages all that the request brings.
func (a *advance) stage(ctx context.Context) (err error) {
	a.Outcome = &Outcome{Imported: branch.Imported{Op: branch.OpImport}}
	if a.Input != nil {
		ctx, cancel := a.engine.patient(ctx)
		defer cancel()
		a.Session, a.Imported, err = a.repo.Import(ctx, a.Branch, *a.Input, a.configure)
	} else if a.Session, err = a.repo.Open(a.Branch); err == nil {
		err = a.configure(a.Session)
	}
	if err != nil {
		return err
	}
	s := a.Session
	if source := s.Source; a.Host != "" && !a.Imported.Proxied && (source.Host != a.Host || source.NoSweeps != a.NoSweeps) {
		source.Host, source.NoSweeps, a.mustCommit = a.Host, a.NoSweeps, true
		s.SetSource(source)
	}
	s.Link(a.Outputs...)
	if a.Catalog != nil && (len(s.Views.Catalogs) == 0 || a.Trigger == AfterTurn) && s.SetCatalog(a.Catalog()) {
		a.mustCommit = true
	}
	a.mustCommit = s.SetToolset(a.Toolset) || a.mustCommit || len(a.Outputs) > 0 || s.Head.IsZero() || a.Imported.Op == branch.OpFork
	return nil
}

// configure resolves the session's settings, and stages what must take effect ahead of the new messages.
func (a *advance) configure(s *branch.Session) (err error) {
	for name, value := range a.Set {
		s.Set(name, value)
	}
	if a.Settings, err = a.layers.Resolve(s.Settings); err != nil {
		return err
	}
	s.Suspend(a.Settings.Mode != settings.ModeOn)
	if a.FellBack != nil {
		s.FallBack(*a.FellBack)
	}
	a.mustCommit = s.Changed()
	return nil
}

// commit plans if that is due, then commits and saves.
func (a *advance) commit(ctx context.Context, mayPlan bool, op branch.Op) error {
	s, trigger := a.Session, a.Trigger
	// Jev's scores are stored, so a new threshold can take effect at once.
	if _, set := a.Set["threshold"]; set && trigger == Record && a.Settings.Judge == settings.JudgeJev {
		trigger = Now
	}
	a.Plan, a.undo = plan.Plan{}, nil
	if mayPlan && planningDue(s, a.Settings, trigger) {
		if err := a.plan(forces[trigger]); err != nil {
			return err
		}
	}
	if trigger == BeforeRequest && !a.mustCommit && s.Views.Sent == s.Views.Version {
		return nil
	}
	if trigger == BeforeRequest || trigger == Import && a.Imported.Added > 0 && s.Awaiting() {
		s.MarkSent()
	}
	if _, err := s.Commit(a.operation(op), a.Plan.Reason); err != nil || !s.Unsaved() {
		return err
	}
	ctx, cancel := a.engine.patient(ctx)
	defer cancel()
	err := s.Save(ctx)
	a.Saved = a.Saved || err == nil
	return err
}

func (a *advance) plan(force plan.Force) error {
	s := a.Session
	planned, err := plan.Make(plan.Input{Session: s, Settings: a.Settings, Force: force, Conditions: a.Conditions, Local: &a.engine.local, FullOutputs: a.FullOutputs})
	if err != nil || a.Accept != nil && !a.Accept(planned.Reason, a.View(), a.View().With(planned.Changes)) {
		return err
	}
	// A first plan must be recorded even if it hides nothing, or every request would count as the first.
	a.Plan, a.mustCommit = planned, a.mustCommit || !s.EverPlanned || len(planned.Changes) > 0
	for _, change := range planned.Changes {
		earlier := s.Decisions[change.Key]
		earlier.Key, earlier.Action = change.Key, cmp.Or(earlier.Action, branch.Clear)
		a.undo = append(a.undo, earlier)
	}
	for _, text := range planned.Texts {
		s.Batch().Put(objects.Text, []byte(text))
	}
	s.Link(planned.Outputs...)
	for _, verdict := range planned.Verdicts {
		s.AddVerdict(verdict)
	}
	s.Decide(planned.Changes)
	if len(planned.Changes) > 0 || !s.Planned {
		s.MarkPlanned()
	}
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
func (a *advance) operation(op branch.Op) branch.Op {
	switch changes := len(a.Plan.Changes) > 0; {
	case changes && a.Trigger == Compaction:
		return branch.OpCompact
	case op != branch.OpImport || a.Imported.Added > 0:
		return op
	case changes:
		return branch.OpSweep
	case len(a.Set) > 0:
		return branch.OpConfig
	}
	return op
}
