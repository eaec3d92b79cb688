package sessions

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
	job
	*Outcome
	manager *Manager
	repo    *branch.Repo
	layers  settings.Layers
	// mustCommit says that something is staged which a later import could not work out again.
	mustCommit bool
}

// advance imports what is new, judges it, plans and commits. Whatever it decided is durable when it returns.
func (m *Manager) advance(ctx context.Context, request job) (*Outcome, error) {
	a, err := m.begin(request)
	if err != nil {
		return nil, err
	}
	if err := a.run(ctx); err != nil {
		a.repo.Close()
		return nil, err
	}
	return a.Outcome, nil
}

// advanceOrKeep fails open: if new decisions cannot be made or stored, the standing ones apply, with a warning.
func (m *Manager) advanceOrKeep(ctx context.Context, request job) (*Outcome, error) {
	outcome, failure := m.advance(ctx, request)
	if failure == nil {
		return outcome, nil
	}
	a, err := m.begin(request)
	if err != nil {
		return nil, err
	}
	if err := a.stage(ctx); err != nil {
		a.repo.Close()
		return nil, err
	}
	a.Warnings = append(a.Warnings, fmt.Errorf("nothing new is hidden: %w", failure))
	return a.Outcome, nil
}

func (m *Manager) begin(request job) (*advance, error) {
	layers, err := m.layers(request.Flags)
	if request.Host.Rewrites {
		layers = layers.With("scope", settings.ScopeResults)
		request.NoAdmission = true
	}
	return &advance{job: request, manager: m, repo: m.newRepo(), layers: layers}, err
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
	a.repo.Close()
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
	return (a.trigger != beforeRequest || a.asksFirst) && a.trigger != onRecord && a.Settings.Judge == settings.JudgeJev && a.Settings.Mode != settings.ModeOff
}

// stage opens the branch and stages all that the request brings.
func (a *advance) stage(ctx context.Context) (err error) {
	a.Outcome = &Outcome{Imported: branch.Imported{Op: branch.OpImport}}
	if a.Input != nil {
		ctx, cancel := a.manager.withLockTimeout(ctx)
		defer cancel()
		a.Session, a.Imported, err = a.repo.Import(ctx, a.Branch, *a.Input, a.configure)
	} else if a.Session, err = a.repo.Open(a.Branch); err == nil {
		err = a.configure(a.Session)
	}
	if err != nil {
		return err
	}
	s := a.Session
	if source := s.Source; a.Host.Name != "" && !a.Imported.Proxied && (source.Host != a.Host.Name || source.NoSweeps != a.Host.NoSweeps) {
		source.Host, source.NoSweeps, a.mustCommit = a.Host.Name, a.Host.NoSweeps, true
		s.SetSource(source)
	}
	// A render reads no settings, and must still know whether this model binds its thinking.
	if source := s.Source; source.ModelSetting != a.Settings.Model {
		source.ModelSetting = a.Settings.Model
		s.SetSource(source)
		a.mustCommit = true
	}
	s.Link(a.outputs...)
	if a.Host.Catalog != nil && (len(s.Views.Catalogs) == 0 || a.trigger == afterTurn) && s.SetCatalog(a.Host.Catalog()) {
		a.mustCommit = true
	}
	a.mustCommit = s.SetToolset(a.Host.Toolset) || a.mustCommit || len(a.outputs) > 0 || s.Head.IsZero() || a.Imported.Op == branch.OpFork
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
	if a.Host.FellBack != nil {
		s.FallBack(*a.Host.FellBack)
	}
	a.mustCommit = s.Changed()
	return nil
}

// commit plans if that is due, then commits and saves.
func (a *advance) commit(ctx context.Context, mayPlan bool, op branch.Op) error {
	s, trigger := a.Session, a.trigger
	// Jev's scores are stored, so a new threshold can take effect at once.
	if _, set := a.Set["threshold"]; set && trigger == onRecord && a.Settings.Judge == settings.JudgeJev {
		trigger = onDemand
	}
	a.Plan, a.undo = plan.Plan{}, nil
	if mayPlan && planningDue(s, a.Settings, trigger) {
		if err := a.plan(forces[trigger]); err != nil {
			return err
		}
	}
	if trigger == beforeRequest && !a.mustCommit && s.Views.Sent == s.Views.Version {
		return nil
	}
	if trigger == beforeRequest || trigger == onImport && a.Imported.Added > 0 && s.Awaiting() {
		s.MarkSent()
	}
	if _, err := s.Commit(a.operation(op), a.Plan.Reason); err != nil || !s.Unsaved() {
		return err
	}
	ctx, cancel := a.manager.withLockTimeout(ctx)
	defer cancel()
	err := s.Save(ctx)
	a.Saved = a.Saved || err == nil
	return err
}

func (a *advance) plan(force plan.Force) error {
	s := a.Session
	planned, err := plan.Make(plan.Input{
		Session: s, Settings: a.Settings, Judge: a.Settings.JudgeOf(s, &a.manager.local),
		Force: force, Conditions: a.Conditions, FullOutputs: a.FullOutputs,
	})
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

func planningDue(s *branch.Session, config settings.Settings, trigger trigger) bool {
	if config.Mode != settings.ModeOn || config.Judge == settings.JudgeNone || len(s.Items()) == 0 {
		return false
	}
	switch trigger {
	case beforeSummary:
		return true
	case onDemand:
		return !s.Source.NoSweeps
	case afterTurn, onRecord:
		return false
	}
	return !s.Source.NoSweeps && !s.Planned && (s.Awaiting() || !s.EverPlanned || trigger == beforeRequest)
}

// operation names a commit for the most telling thing that it holds.
func (a *advance) operation(op branch.Op) branch.Op {
	switch changes := len(a.Plan.Changes) > 0; {
	case changes && a.trigger == beforeSummary:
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
