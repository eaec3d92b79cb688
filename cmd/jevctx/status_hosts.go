package main

import (
	"fmt"
	"slices"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/hooks"
	"github.com/jevctx/jevctx/hooks/claude"
	"github.com/jevctx/jevctx/hooks/codex"
	"github.com/jevctx/jevctx/hooks/opencode"
	"github.com/jevctx/jevctx/hooks/pi"
	"github.com/jevctx/jevctx/render/display"
	"github.com/jevctx/jevctx/render/settings"
)

var allHosts = []*hooks.Host{pi.Host, opencode.Host, claude.Host, codex.Host}

type hostArg struct {
	Name string `arg:"" name:"host" enum:"pi,opencode,claude,codex" help:"pi, opencode, claude or codex."`
}

func (a hostArg) host() *hooks.Host {
	return allHosts[slices.IndexFunc(allHosts, func(host *hooks.Host) bool { return host.Name == a.Name })]
}

// hostStatus reports the last hook failure, and whether sweeps have stopped in the session's host.
func hostStatus(e *env, s *branch.Session, _ settings.Settings) (facts []fact, _ error) {
	for _, host := range allHosts {
		if s == nil || host.Name != s.Source.Host {
			continue
		}
		if stopped := host.SweepsStopped(e.repo.Store.Dir()); stopped != "" {
			facts = append(facts, fact{"warning", stopped, map[string]any{"sweeps_stopped": stopped}})
		}
	}
	if failure, found := hooks.LastFailure(e.repo.Store.Dir()); found {
		text := fmt.Sprintf("%s, %s: %s", failure.Host, display.Ago(failure.Time), failure.Cause)
		facts = append(facts, fact{"last error", text, map[string]any{"last_error": failure}})
	}
	return facts, nil
}
