package sessions

import (
	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/render"
	"github.com/jevctx/jevctx/render/plan"
	"github.com/jevctx/jevctx/render/settings"
)

// An Outcome is where an update left the branch.
type Outcome struct {
	Session  *branch.Session
	Settings settings.Settings
	Imported branch.Imported
	// Plan is what the planner decided, if it ran and was not turned down.
	Plan plan.Plan
	// Size is that of the whole request before and after the plan, as its commit records it. It is zero without changes.
	Size render.SizeChange
	// Saved says that the branch moved.
	Saved bool
	// Warnings are failures that did not stop the update, such as Jev's.
	Warnings []error

	// undo holds the changes that would take the plan back.
	undo []branch.Decision
}

// View returns the context as the next request should carry it.
func (o *Outcome) View() *render.View { return render.NewView(o.Session, o.Settings) }

// measure is [measureRequest], and keeps the sizes.
func (o *Outcome) measure(before, after *branch.Session) (int, int) {
	o.Size.Before, o.Size.After = measureRequest(before, after)
	return o.Size.Before, o.Size.After
}

// measureRequest returns the size of the whole request in the states before and after some changes of decision.
func measureRequest(before, after *branch.Session) (int, int) {
	size := render.MeasureChange(render.DecidedView(before), render.DecidedView(after))
	return size.Before, size.After
}

// Changes lists what the plan changed. [render.NameSubjects] can add their subjects.
func (o *Outcome) Changes() []render.Change {
	if len(o.undo) == 0 {
		return nil
	}
	return render.Compare(o.View().With(o.undo), o.View())
}

// Close frees the store's files, and lets the manager keep the session, so that the branch's next update need not load it.
// A process that ends soon need not call it.
func (o *Outcome) Close() {
	repo := o.Session.Repo()
	repo.Close()
	repo.Pool.Put(o.Session)
}
