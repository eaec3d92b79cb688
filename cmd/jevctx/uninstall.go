package main

import "github.com/jevctx/jevctx/hooks"

type uninstallCmd struct {
	Host   hostArg `embed:""`
	DryRun bool    `short:"n" help:"List the files that would change, and change none."`
}

func (*uninstallCmd) Help() string {
	return `Only what install added is removed. The store stays, so 'jevctx show' still answers old markers.

Example:

  jevctx uninstall pi`
}

func (c *uninstallCmd) Run(e *env) error {
	done, err := e.changeHost(hooks.Uninstall, c.Host, c.DryRun)
	switch {
	case err != nil:
	case len(done.Changes) == 0:
		e.say("jevctx is not installed in %s.", done.Title)
	case !c.DryRun:
		e.say("Uninstalled from %s, as of its next start. The store is as it was.", done.Title)
	}
	return err
}
