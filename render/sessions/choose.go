package sessions

import (
	"context"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/objects"
	"github.com/jevctx/jevctx/render"
	"github.com/jevctx/jevctx/render/plan"
)

// Choose commits a user's choice on a branch. It returns the views before and after.
func (m *Manager) Choose(ctx context.Context, name string, op branch.Op, choice plan.Choice) (before, after *render.View, err error) {
	err = m.update(ctx, name, func(s *branch.Session) error {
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

// Fork starts a new branch at a revision, and returns that commit. An empty revision means the latest session of folder.
func (m *Manager) Fork(ctx context.Context, name, revision, folder string) (objects.ID, error) {
	repo := m.newRepo()
	defer repo.Close()
	from, err := repo.Resolve(revision, folder)
	if err != nil {
		return objects.ID{}, err
	}
	return from.Head, repo.Fork(ctx, name, from)
}

// Delete forgets a branch and returns its last tip. Its commits stay until gc.
func (m *Manager) Delete(ctx context.Context, name string) (branch.Tip, error) {
	repo := m.newRepo()
	defer repo.Close()
	return repo.Delete(ctx, name)
}
