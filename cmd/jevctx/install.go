package main

import (
	"fmt"

	"github.com/jevctx/jevctx/hooks"
	"github.com/jevctx/jevctx/render/display"
)

type installCmd struct {
	Host   hostArg `embed:""`
	DryRun bool    `short:"n" help:"List the files that would change, and change none."`
}

func (*installCmd) Help() string {
	return `The agent's other settings stay as they are. Run it again after you upgrade or move jevctx.

Examples:

  jevctx install claude
  jevctx install codex --dry-run`
}

func (c *installCmd) Run(e *env) error {
	host := c.Host.host()
	changed, err := e.changeHost(host.Install, c.DryRun)
	switch {
	case err != nil:
	case !changed:
		e.say("jevctx is already installed in %s.", host.Title)
	case !c.DryRun:
		e.say("Installed in %s. Next, %s; 'jevctx doctor' checks that it works.", host.Title, host.NextStep)
	}
	if err == nil && !c.DryRun && host.Limit != "" {
		e.say("%s", host.Limit)
	}
	return err
}

// changeHost installs or uninstalls, and lists the files.
func (e *env) changeHost(change func(hooks.Setup, bool) ([]hooks.Change, error), dryRun bool) (changed bool, err error) {
	setup, err := hooks.NewSetup(e.repo.Store.Dir())
	if err != nil {
		return false, err
	}
	changes, err := change(setup, dryRun)
	if err != nil {
		return false, err
	}
	for _, file := range changes {
		if dryRun {
			fmt.Fprint(e.stdout, "would ")
		}
		fmt.Fprintln(e.stdout, file.Verb(), display.Inert(file.Path))
	}
	return len(changes) > 0, nil
}
