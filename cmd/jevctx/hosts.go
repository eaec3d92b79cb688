package main

import (
	"github.com/jevctx/jevctx/hooks"
	"github.com/jevctx/jevctx/hooks/claude"
	"github.com/jevctx/jevctx/hooks/codex"
	"github.com/jevctx/jevctx/hooks/opencode"
	"github.com/jevctx/jevctx/hooks/pi"
)

var allHosts = []*hooks.Host{pi.Host, opencode.Host, claude.Host, codex.Host}

type hostArg struct {
	Name string `arg:"" name:"host" enum:"pi,opencode,claude,codex" help:"pi, opencode, claude or codex."`
}

func (a hostArg) host() *hooks.Host { return hostNamed(a.Name) }

// hostNamed returns nil for a name that is no host's.
func hostNamed(name string) *hooks.Host {
	for _, host := range allHosts {
		if host.Name == name {
			return host
		}
	}
	return nil
}
