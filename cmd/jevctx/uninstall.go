package main

import (
	"strings"

	"github.com/jevctx/jevctx/hooks"
	"github.com/jevctx/jevctx/render/display"
)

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
	if err == nil && len(done.Changes) > 0 {
		e.listMarkedSessions(c.Host.Name)
	}
	return err
}

const restoreAdvice = `'jevctx show ID' prints the text behind a marker, and the agent can run that too.
To put back each text of up to 100 KB, run 'jevctx install claude', resume the session,
type '/jev restore all' and '/jev sweep', and send a prompt.`

// listMarkedSessions names the sessions in whose history the agent itself holds markers.
func (e *env) listMarkedSessions(host string) {
	marked, err := hooks.MarkedSessions(e.repo.Store, host)
	if err != nil {
		e.complain("warning", err)
	}
	if len(marked) == 0 {
		return
	}
	_ = e.stdout.Flush() // The list of files comes first.
	e.say("These sessions hold markers that only jevctx can resolve:")
	for _, session := range marked {
		e.say("  %s  %s  %s", display.Inert(session.ID), display.Counted(session.Results, "result"), display.Inert(session.Folder))
	}
	for line := range strings.Lines(restoreAdvice) {
		e.say("%s", strings.TrimSpace(line))
	}
}
