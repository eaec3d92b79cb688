package engine

import (
	"context"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/render"
	"github.com/jevctx/jevctx/render/plan"
)

// Choose commits a user's choice on a branch. It returns the views before and after.
func (e *Engine) Choose(ctx context.Context, name string, op branch.Op, choice plan.Choice) (before, after *render.View, err error) {
	err = e.update(ctx, name, func(s *branch.Session) error {
		planned, err := choice.Make(s)
		if err != nil {
			return err
		}
		before = render.DecidedView(s).With(nil)
		after = before.With(planned.Changes)
		s.Decide(planned.Changes)
		_, err = s.Commit(op, planned.Reason)
		return err
	})
	return before, after, err
}
