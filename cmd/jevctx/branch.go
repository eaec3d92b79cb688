package main

import (
	"context"
	"errors"

	"github.com/jevctx/jevctx/hooks"
	"github.com/jevctx/jevctx/objects/hint"
	"github.com/jevctx/jevctx/render/sessions"
)

type branchCmd struct {
	Name   string `arg:"" optional:"" help:"Branch to make or forget. Left out, all are listed."`
	Rev    string `arg:"" optional:"" help:"Revision to fork from."`
	Delete bool   `short:"d" help:"Forget the branch. 'jevctx gc' then frees its space."`
	JSON   bool   `name:"json" help:"Print the list as JSON."`
}

func (*branchCmd) Help() string {
	return `A fork shares its ancestors and inherits their decisions and settings. In the list, * marks what a left-out REV means here. "saved" is a share of the bill, and "would hide" one of the context, for a session that was only imported.

Examples:

  jevctx branch
  jevctx branch experiment fix-parser~2
  jevctx branch --delete experiment`
}

func (c *branchCmd) Run(ctx context.Context, e *env) error {
	// Neither change reads a setting, so a broken config file does not stand in its way.
	manager := sessions.New(e.repo.Store, sessions.Options{})
	switch {
	case c.Delete && (c.Name == "" || c.Rev != ""):
		return hint.With(errors.New("--delete takes one branch name"), "run 'jevctx branch' to list branches")
	case c.Delete:
		tip, err := manager.Delete(ctx, c.Name)
		if err != nil {
			return err
		}
		e.say("Forgot %s. Until 'jevctx gc', 'jevctx branch %[1]s %s' brings it back.", c.Name, tip.Head.Short())
		return hooks.Forget(e.repo.Store.Dir(), tip.Source)
	case c.Name != "":
		from, err := manager.Fork(ctx, c.Name, c.Rev, e.folder)
		if err == nil {
			e.say("[%s %s] forked", c.Name, from.Short())
		}
		return err
	}
	return c.list(e)
}
