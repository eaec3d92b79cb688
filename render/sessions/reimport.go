package sessions

import (
	"context"
	"fmt"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/objects/hint"
)

// Reimport takes in a branch's own file, as before a request.
// The name may be shortened, or empty for the latest session of folder.
// It fails open: if new decisions cannot be made or stored, the standing ones apply, with a warning.
func (m *Manager) Reimport(ctx context.Context, name, folder string) (*Outcome, error) {
	repo := m.newRepo()
	defer repo.Close()
	tip, err := repo.FindBranch(name, folder)
	if err != nil {
		return nil, err
	}
	if tip.Source.Path == "" {
		return nil, hint.With(fmt.Errorf("branch %s came through a pipe, so it has no file to update from", tip.Name),
			"pipe the transcript to 'jevctx import -', then render without --update")
	}
	u := Update{Branch: tip.Name, Input: &branch.Input{Path: tip.Source.Path}}
	outcome, failure := m.BeforeRequest(ctx, u, Upcoming{})
	if failure == nil {
		return outcome, nil
	}
	outcome, err = m.withoutPlanning(ctx, u)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", tip.Source.Path, err)
	}
	outcome.Warnings = append(outcome.Warnings, fmt.Errorf("nothing new is hidden: %w", failure))
	return outcome, nil
}

// withoutPlanning returns a branch with an update's messages under the standing decisions. It saves nothing.
func (m *Manager) withoutPlanning(ctx context.Context, u Update) (*Outcome, error) {
	a, err := m.newUpdateRun(u, trigger{})
	if err != nil {
		return nil, err
	}
	if _, err := a.begin(ctx); err != nil {
		a.repo.Close()
		return nil, err
	}
	return a.outcome, nil
}
