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

// hostStatus reports the last hook failure.
func hostStatus(e *env, _ *branch.Session, _ settings.Settings) ([]fact, error) {
	failure, found := hooks.LastFailure(e.repo.Store.Dir())
	if !found {
		return nil, nil
	}
	text := fmt.Sprintf("%s, %s: %s", failure.Host, display.Ago(failure.Time), failure.Cause)
	return []fact{{"last error", text, map[string]any{"last_error": failure}}}, nil
}
