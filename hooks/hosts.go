package hooks

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/transcript"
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

// A MarkedSession is one whose history, as its host has stored it, holds markers in place of text.
type MarkedSession struct {
	// ID is the host's id of the session, and Folder is where the agent worked.
	ID, Folder string
	// Results counts the results that are shortened.
	Results int
}

// MarkedSessions lists a host's marked sessions. One that cannot be read is left out, and gives an error.
func MarkedSessions(repo *branch.Repo, hostName string) (marked []MarkedSession, _ error) {
	host, err := hostNamed(hostName)
	if err != nil || !host.Rewrites {
		return nil, err
	}
	tips, err := repo.Branches(string(host.Format) + "/")
	if err != nil {
		return nil, fmt.Errorf("list the sessions: %w", err)
	}
	var failures error
	for _, tip := range tips {
		if tip.Source.Host != host.Name || tip.Source.Agent != "" {
			continue
		}
		s, err := repo.Open(tip.Name)
		if err != nil {
			failures = errors.Join(failures, fmt.Errorf("read the session %s: %w", tip.Name, err))
			continue
		}
		if results := countMarked(s); results > 0 {
			marked = append(marked, MarkedSession{ID: s.Source.Session, Folder: s.Source.Folder, Results: results})
		}
	}
	return marked, failures
}

// countMarked counts the results that the host holds shortened, by a sweep or on their arrival.
func countMarked(s *branch.Session) (results int) {
	for _, item := range s.Items() {
		held, holds := s.Held(&item)
		if !holds || item.Kind != transcript.Result {
			continue
		}
		output, prunedOnArrival := s.Replaced(&item)
		if prunedOnArrival && held.ID != output.ID || !prunedOnArrival && held.ID != item.ID {
			results++
		}
	}
	return results
}
