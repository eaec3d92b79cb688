package main

import (
	"context"
	"errors"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/hooks/status"
	"github.com/jevctx/jevctx/objects/hint"
	"github.com/jevctx/jevctx/render/plan"
	"github.com/jevctx/jevctx/render/sessions"
)

type restoreCmd struct {
	Results []string `arg:"" optional:"" name:"id" help:"Ids from markers or names of files that were read, optionally followed by the session."`
	All     bool     `xor:"what" help:"Bring back everything."`
	To      string   `xor:"what" placeholder:"REV" help:"Return to the decisions of an earlier revision."`
	Branch  string   `short:"b" placeholder:"NAME" help:"The session to change."`
}

func (*restoreCmd) Help() string {
	return `Restored text is pinned: no sweep hides it again. Each restore is a commit, so it can be undone too.

Examples:

  jevctx restore 3f2a9c81d0e4
  jevctx restore src/parser.go
  jevctx restore --all fix-parser
  jevctx restore --to fix-parser~1`
}

func (c *restoreCmd) Run(ctx context.Context, e *env) error {
	results, session := e.cutSession(c.Results, c.Branch)
	takesNoIDs := c.All || c.To != ""
	if takesNoIDs && len(results) == 1 && session == "" {
		session = results[0]
		results = nil
	}
	switch {
	case takesNoIDs == (len(results) > 0):
		return hint.With(errors.New("give ids or file names, --all or --to, and only one of them"),
			"run 'jevctx diff --stat' to list hidden results")
	case c.All:
		return e.choose(ctx, session, branch.OpRestore, plan.RestoreAll)
	case c.To == "":
		return e.choose(ctx, session, branch.OpRestore, plan.Restore(results))
	}
	name, earlier, err := e.repo.ResolveOn(session, c.To, e.folder)
	if err != nil {
		return err
	}
	return e.choose(ctx, name, branch.OpRestore, plan.RestoreTo(earlier))
}

// choose commits a user's choice and says what it changed.
func (e *env) choose(ctx context.Context, name string, op branch.Op, choice plan.Choice) error {
	tip, err := e.repo.FindBranch(name, e.folder)
	if err != nil {
		return err
	}
	before, after, err := sessions.New(e.repo.Store, sessions.Options{}).Choose(ctx, tip.Name, op, choice)
	if err != nil {
		return err
	}
	defer e.tidy()
	e.say("%s", status.OfChoice(op, before, after))
	return nil
}
