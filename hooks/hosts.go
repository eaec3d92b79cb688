package hooks

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/hooks/internal/claude"
	"github.com/jevctx/jevctx/hooks/internal/codex"
	"github.com/jevctx/jevctx/hooks/internal/health"
	"github.com/jevctx/jevctx/hooks/internal/install"
	"github.com/jevctx/jevctx/hooks/internal/opencode"
	"github.com/jevctx/jevctx/hooks/internal/pi"
)

var allHosts = []*install.Host{pi.Host, opencode.Host, claude.Host, codex.Host}

func hostNamed(name string) (*install.Host, error) {
	for _, host := range allHosts {
		if host.Name == name {
			return host, nil
		}
	}
	return nil, fmt.Errorf("there is no host %q", name)
}

// An Installation is what [Install] or [Uninstall] changed in a host, or would in a dry run.
type Installation struct {
	// Title names the host. NextStep and Limit tell the user what to do after installing, and what that alone does not do.
	Title, NextStep, Limit string
	Changes                []install.Change
}

// Install points a host at the running binary and a store. It changes every file or none.
func Install(host, store string, dryRun bool) (Installation, error) {
	return changeHost((*install.Host).Install, host, store, dryRun)
}

// Uninstall takes jevctx out of a host. It changes every file or none.
func Uninstall(host, store string, dryRun bool) (Installation, error) {
	return changeHost((*install.Host).Uninstall, host, store, dryRun)
}

func changeHost(change func(*install.Host, install.Setup, bool) ([]install.Change, error), name, store string, dryRun bool) (Installation, error) {
	host, hostErr := hostNamed(name)
	setup, err := install.NewSetup(store)
	if err = cmp.Or(hostErr, err); err != nil {
		return Installation{}, err
	}
	changes, err := change(host, setup, dryRun)
	return Installation{host.Title, host.NextStep, host.Limit, changes}, err
}

// Forget removes what a host's hooks keep of a session beside the store, which may hold some of its text.
func Forget(store string, source branch.Source) error {
	if source.Host == "" {
		return nil
	}
	return errors.Join(
		health.Remove(store, source.Host, health.SessionFile(source.Session)),
		health.Remove(store, source.Host, health.DeferredFile(source.Session)),
	)
}

// Installed returns the names of the hosts in which jevctx is installed.
func Installed(store string) (map[string]bool, error) {
	setup, err := install.NewSetup(store)
	if err != nil {
		return nil, err
	}
	installed := map[string]bool{}
	for _, host := range allHosts {
		installed[host.Name] = checkInstalled(host, setup).Grade != Skipped
	}
	return installed, nil
}
