package sessions

import (
	"context"
	"fmt"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/objects/hint"
)

// Reimport takes in a branch's own file, as before a request. The name may be shortened, or empty for the latest session of folder.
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
	outcome, err := m.advanceOrKeep(ctx, job{Update: Update{Branch: tip.Name, Input: &branch.Input{Path: tip.Source.Path}}, trigger: beforeRequest})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", tip.Source.Path, err)
	}
	return outcome, nil
}
