package sessions

import (
	"cmp"
	"context"
	"fmt"
	"maps"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/render/plan"
	"github.com/jevctx/jevctx/render/settings"
)

// An updateRun is one run of [Manager.advance]: the update, the rules of its trigger, and the outcome so far.
type updateRun struct {
	Update
	trigger trigger

	manager *Manager
	repo    *branch.Repo
	layers  settings.Layers
	// outcome is filled in step by step, and starts afresh when a race for the branch is lost.
	outcome *Outcome
}

// An urgency says whether a commit may stay in memory until after the request.
type urgency int

const (
	saveWhenNeeded urgency = iota
	saveNow
)

// advance imports what is new, has it judged, plans and commits. Whatever it decided is durable when it returns.
func (m *Manager) advance(ctx context.Context, u Update, t trigger) (*Outcome, error) {
	a, err := m.newUpdateRun(u, t)
	if err != nil {
		return nil, err
	}
	if err := a.run(ctx); err != nil {
		a.repo.Close()
		return nil, err
	}
	return a.outcome, nil
}

func (m *Manager) newUpdateRun(u Update, t trigger) (*updateRun, error) {
	layers, err := m.layers(u.Flags)
	if err != nil {
		return nil, err
	}
	if u.Host.Rewrites {
		layers = layers.With("scope", settings.ScopeResults)
		t.next.NoAdmission = true
	}
	return &updateRun{Update: u, trigger: t, manager: m, repo: m.newRepo(), layers: layers}, nil
}

// run takes one transaction, or two if Jev is asked. Then the first stores the messages, so that Jev's failure can
// lose nothing, and the second plans with its verdicts.
func (a *updateRun) run(ctx context.Context) error {
	var asksJev bool
	err := a.repo.Retry(func() error {
		tx, err := a.begin(ctx)
		if err != nil {
			return err
		}
		op := a.outcome.Imported.Op
		asksJev = a.asksJev()
		if asksJev {
			return a.commit(ctx, tx, branch.Conclusion{Op: op}, saveNow)
		}
		return a.planAndCommit(ctx, tx, op)
	})
	if err != nil || !asksJev {
		return err
	}

	verdicts, err := a.askJev(ctx)
	if err != nil {
		a.outcome.Warnings = append(a.outcome.Warnings, err)
	}
	a.repo.Close()
	name := a.outcome.Session.Name
	return a.repo.Retry(func() error {
		s, err := a.repo.Open(name)
		if err != nil {
			return err
		}
		tx := s.Begin(branch.Setup{})
		tx.AddVerdicts(verdicts...)
		return a.planAndCommit(ctx, tx, branch.OpJudge)
	})
}

func (a *updateRun) asksJev() bool {
	// Old sessions imported in bulk go to Jev only if a flag asks for that.
	if a.Input != nil && a.Input.Bulk && a.layers.Flags["judge"] == "" {
		return false
	}
	return a.trigger.asksJev && a.outcome.Settings.AsksJev()
}

// begin opens the branch, and starts a transaction with all that the update brings.
func (a *updateRun) begin(ctx context.Context) (*branch.Tx, error) {
	a.outcome = &Outcome{Imported: branch.Imported{Op: branch.OpImport}}
	tx, err := a.takeInput(ctx)
	if err != nil {
		return nil, err
	}
	source := tx.Session().Source
	if a.Host.Name != "" && !a.outcome.Imported.Proxied {
		source.Host = a.Host.Name
		source.NoSweeps = a.Host.NoSweeps
	}
	// A render reads no settings, and must still know whether this model binds its thinking.
	source.ModelSetting = a.outcome.Settings.Model
	tx.SetSource(source)
	tx.LinkOutputs(a.trigger.outputs...)
	tx.AddVerdicts(a.trigger.verdicts...)
	a.outcome.Session = tx.Session()
	return tx, nil
}

func (a *updateRun) takeInput(ctx context.Context) (*branch.Tx, error) {
	if a.Input == nil {
		s, err := a.openBranch()
		if err != nil {
			return nil, err
		}
		setup, err := a.setUp(s)
		return s.Begin(setup), err
	}

	// Reading may write too: it heals a damaged store, and imports a fork's parent.
	ctx, cancel := a.manager.withLockTimeout(ctx)
	defer cancel()
	incoming, err := a.repo.ReadInput(ctx, a.Branch, *a.Input)
	if err != nil {
		return nil, err
	}
	setup, err := a.setUp(incoming.Session)
	if err != nil {
		return nil, err
	}
	tx, imported, err := incoming.Begin(setup)
	a.outcome.Imported = imported
	return tx, err
}

func (a *updateRun) openBranch() (*branch.Session, error) {
	if a.Loaded != nil {
		return a.repo.Reopen(a.Loaded)
	}
	return a.repo.Open(a.Branch)
}

// setUp resolves the session's settings, and returns what takes effect together with the new messages.
func (a *updateRun) setUp(s *branch.Session) (branch.Setup, error) {
	own := maps.Clone(s.Settings)
	maps.Copy(own, a.Set)
	config, err := a.layers.Resolve(own)
	if err != nil {
		return branch.Setup{}, err
	}
	a.outcome.Settings = config
	setup := branch.Setup{
		Settings:  a.Set,
		Suspended: new(config.Mode != settings.ModeOn),
		FellBack:  a.Host.FellBack,
		Toolset:   a.Host.Toolset,
	}
	needsCount := len(s.Views.Catalogs) == 0 || a.Host.Recount
	if a.Host.Catalog != nil && needsCount {
		setup.Catalog = new(a.Host.Catalog())
	}
	return setup, nil
}

// planAndCommit runs the planner if that is due, and ends the transaction with what it decided.
func (a *updateRun) planAndCommit(ctx context.Context, tx *branch.Tx, op branch.Op) error {
	s := tx.Session()
	o := a.outcome
	o.Session = s
	o.Plan = plan.Plan{}
	o.undo = nil
	end := branch.Conclusion{Op: op}
	if !a.planningDue(s) {
		return a.commit(ctx, tx, end, saveWhenNeeded)
	}
	planned, err := a.plan(ctx, s)
	if err != nil {
		return err
	}
	if !a.callerAccepts(planned) {
		return a.commit(ctx, tx, end, saveWhenNeeded)
	}

	o.Plan = planned
	o.undo = undoOf(planned.Changes, s.Decisions)
	for _, text := range planned.Texts {
		tx.PutText(text)
	}
	tx.LinkOutputs(planned.Outputs...)
	tx.AddVerdicts(planned.Verdicts...)
	decided := len(planned.Changes) > 0
	end.Reason = planned.Reason
	end.Changes = planned.Changes
	// Repeating that the session is planned would make a commit of nothing.
	end.Planned = decided || !s.Planned
	// A first plan must be stored even if it hides nothing, or every request would count as the first.
	if decided || !s.EverPlanned {
		return a.commit(ctx, tx, end, saveNow)
	}
	return a.commit(ctx, tx, end, saveWhenNeeded)
}

func (a *updateRun) callerAccepts(planned plan.Plan) bool {
	accept := a.trigger.next.Accept
	if accept == nil {
		return true
	}
	before := a.outcome.View()
	return accept(planned.Reason, before, before.With(planned.Changes))
}

func (a *updateRun) planningDue(s *branch.Session) bool {
	config := a.outcome.Settings
	if config.Mode != settings.ModeOn || config.Judge == settings.JudgeNone || len(s.Items()) == 0 {
		return false
	}
	return a.trigger.plans != nil && a.trigger.plans(s, config)
}

func (a *updateRun) plan(ctx context.Context, s *branch.Session) (plan.Plan, error) {
	done, err := a.manager.waitToPlan(ctx)
	if err != nil {
		return plan.Plan{}, err
	}
	defer done()
	config := a.outcome.Settings
	planned, err := plan.Make(plan.Input{
		Session:    s,
		Settings:   config,
		Judge:      config.JudgeOf(s, &a.manager.local),
		Force:      a.trigger.force,
		Conditions: a.trigger.next.Conditions,
		FullOutput: a.trigger.next.FullOutput,
	})
	if err != nil {
		return plan.Plan{}, fmt.Errorf("plan %s: %w", s.Name, err)
	}
	return planned, nil
}

// undoOf returns the changes that would take some changes back.
func undoOf(changes []branch.Decision, before map[branch.Key]branch.Decision) []branch.Decision {
	undo := make([]branch.Decision, 0, len(changes))
	for _, change := range changes {
		earlier := before[change.Key]
		earlier.Key = change.Key
		earlier.Action = cmp.Or(earlier.Action, branch.Clear)
		undo = append(undo, earlier)
	}
	return undo
}

// commit ends the transaction and saves it. Before a request the agent is waiting, so there a commit that holds
// only messages stays in memory, unless the caller asks for saveNow. A later import finds those messages again.
func (a *updateRun) commit(ctx context.Context, tx *branch.Tx, end branch.Conclusion, when urgency) error {
	o := a.outcome
	staysInMemory := when == saveWhenNeeded && a.trigger.precedesRequest && a.canWait(tx)
	if staysInMemory {
		end.Reason = ""
	}
	end.Op = a.opOf(end)
	importAwaitsRequest := a.trigger.mayPrecedeRequest && o.Imported.Added > 0 && tx.Session().Awaiting()
	end.Sent = a.trigger.precedesRequest || importAwaitsRequest
	if !a.manager.options.Unmeasured {
		end.Measure = o.measure
	}
	next, err := tx.Commit(end)
	if err != nil {
		return err
	}
	o.Session = next
	if staysInMemory || !next.Unsaved() {
		return nil
	}

	ctx, cancel := a.manager.withLockTimeout(ctx)
	defer cancel()
	saved, err := a.repo.Save(ctx, next)
	if err != nil {
		return err
	}
	o.Session = saved
	o.Saved = true
	return nil
}

// canWait reports whether nothing would be lost if the transaction were never saved.
func (a *updateRun) canWait(tx *branch.Tx) bool {
	s := tx.Session()
	isNewBranch := s.Head.IsZero() || a.outcome.Imported.Op == branch.OpFork
	// A caller that sends only what was appended will not send it again.
	comesOnlyOnce := a.Input != nil && a.Input.Appended
	if isNewBranch || comesOnlyOnce {
		return false
	}
	viewIsUnchanged := s.Views.Sent == s.Views.Version
	return tx.OnlyMessages() && viewIsUnchanged
}

// opOf chooses the operation that the log shows for a commit, which may hold messages, decisions and settings at once.
func (a *updateRun) opOf(end branch.Conclusion) branch.Op {
	decided := len(end.Changes) > 0
	switch {
	case decided && a.trigger.force == plan.BeforeSummary:
		return branch.OpCompact
	case end.Op != branch.OpImport || a.outcome.Imported.Added > 0:
		return end.Op
	case decided:
		return branch.OpSweep
	case len(a.Set) > 0:
		return branch.OpConfig
	}
	return end.Op
}
