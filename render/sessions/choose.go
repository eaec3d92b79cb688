package sessions

import (
	"context"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/objects"
	"github.com/jevctx/jevctx/render"
	"github.com/jevctx/jevctx/render/plan"
)

// Choose commits a user's choice on a branch. It returns the views before and after.
func (m *Manager) Choose(
	ctx context.Context, name string, op branch.Op, choice plan.Choice,
) (before, after *render.View, err error) {
	var standing map[branch.Key]branch.Decision
	s, err := m.edit(ctx, name, func(tx *branch.Tx) (branch.Conclusion, error) {
		standing = tx.Session().Decisions
		planned, err := choice.Make(tx.Session())
		return branch.Conclusion{Op: op, Reason: planned.Reason, Changes: planned.Changes, Measure: measureRequest}, err
	})
	if err != nil {
		return nil, nil, err
	}
	return &render.View{Session: s, Decisions: standing}, render.DecidedView(s), nil
}

// Fork starts a new branch at a revision, and returns that commit.
// An empty revision means the latest session of folder.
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
