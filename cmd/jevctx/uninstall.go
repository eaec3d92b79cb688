package main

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
	host := c.Host.host()
	changed, err := e.changeHost(host.Uninstall, c.DryRun)
	switch {
	case err != nil:
	case !changed:
		e.say("jevctx is not installed in %s.", host.Title)
	case !c.DryRun:
		e.say("Uninstalled from %s, as of its next start. The store is as it was.", host.Title)
	}
	return err
}
