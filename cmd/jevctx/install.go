package main

import (
	"bufio"
	"fmt"
	"strings"

	"github.com/jevctx/jevctx/branch/hosts"
	"github.com/jevctx/jevctx/hooks"
	"github.com/jevctx/jevctx/render/display"
	"github.com/jevctx/jevctx/render/settings"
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
	if err != nil || c.DryRun {
		return err
	}
	if done.Limit != "" {
		e.say("%s", done.Limit)
	}
	if c.Host.Name == hosts.Claude.Name {
		e.settleRoute()
	}
	return nil
}

// settleRoute asks whether Claude Code may compact, where that is the only way to sweep, and names the route.
// The plugin is installed by now, so trouble here is only a warning.
func (e *env) settleRoute() {
	route, err := hooks.ClaudeRoute(e.repo.Store.Dir())
	canAsk := isTerminal(e.stdin) && isTerminal(e.stderr)
	if err == nil && canAsk && route.WaitsForUser() {
		err = e.askAboutSweeps()
		if err == nil {
			route, err = hooks.ClaudeRoute(e.repo.Store.Dir())
		}
	}
	if err != nil {
		e.complain("warning", err)
		return
	}
	e.say("Route %s.", route)
}

const sweepsQuestion = `
On a subscription, jevctx can shorten old results only by having Claude Code compact, which saves about a tenth
of your usage. Each such sweep draws the conversation again, and after a restart /rewind cannot restore code
from before it.

Sweep that way? [y]es, only when the cache is [c]old, or [N]o: `

// askAboutSweeps stores the answer, so that it asks only once.
func (e *env) askAboutSweeps() error {
	layers, err := settings.Load()
	if err != nil || layers.User["sweeps"] != "" || layers.Env["sweeps"] != "" {
		return err
	}
	if err := e.stdout.Flush(); err != nil {
		return err
	}
	fmt.Fprint(e.stderr, sweepsQuestion)
	answer, err := bufio.NewReader(e.stdin).ReadString('\n')
	if err != nil {
		fmt.Fprintln(e.stderr)
		return nil //nolint:nilerr // The end of input is no answer, so the next install asks again.
	}
	choice := settings.SweepsAuto
	switch strings.ToLower(strings.TrimSpace(answer)) {
	case "y", "yes", "on":
		choice = settings.SweepsOn
	case "c", "cold":
		choice = settings.SweepsCold
	}
	return settings.SetUser("sweeps", choice)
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
