package engine

import (
	"context"
	"fmt"
	"time"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/objects"
)

// HookPatience is how long a call that holds up an agent queues for a busy store.
const HookPatience = time.Second

// Update takes in a branch's own file, as before a request. The name may be shortened, or empty for the latest session of folder.
// It fails open: if new decisions cannot be made or stored, the standing ones apply, with a warning.
func (e *Engine) Update(ctx context.Context, name, folder string) (*Outcome, error) {
	tip, err := e.Repo.FindBranch(name, folder)
	if err != nil {
		return nil, err
	}
	if tip.Source.Path == "" {
		return nil, objects.WithHint(fmt.Errorf("branch %s came through a pipe, so it has no file to update from", tip.Name),
			"pipe the transcript to 'jevctx import -', then render without --update")
	}
	e.Repo.Patience = HookPatience
	request := Request{Branch: tip.Name, Input: &branch.Input{Path: tip.Source.Path}, Trigger: BeforeRequest}
	outcome, failure := e.Advance(ctx, request)
	if failure == nil {
		return outcome, nil
	}
	if outcome, err = e.take(request); err != nil {
		return nil, fmt.Errorf("%s: %w", tip.Source.Path, err)
	}
	outcome.Warnings = append(outcome.Warnings, fmt.Errorf("nothing new is hidden: %w", failure))
	return outcome, nil
}
