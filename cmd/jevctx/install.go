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
	done, err := e.changeHost(hooks.Install, c.Host, c.DryRun)
	switch {
	case err != nil:
	case len(done.Changes) == 0:
		e.say("jevctx is already installed in %s.", done.Title)
	case !c.DryRun:
		e.say("Installed in %s. Next, %s; 'jevctx doctor' checks that it works.", done.Title, done.NextStep)
	}
	if err == nil && !c.DryRun && done.Limit != "" {
		e.say("%s", done.Limit)
	}
	return err
}

// changeHost installs or uninstalls, and lists the files.
func (e *env) changeHost(change func(host, store string, dryRun bool) (hooks.Installation, error), host hostArg, dryRun bool) (hooks.Installation, error) {
	done, err := change(host.Name, e.repo.Store.Dir(), dryRun)
	if err != nil {
		return done, err
	}
	for _, file := range done.Changes {
		if dryRun {
			fmt.Fprint(e.stdout, "would ")
		}
		fmt.Fprintln(e.stdout, file.Verb(), display.Inert(file.Path))
	}
	return done, nil
}
