package hooks

import (
	"errors"
	"fmt"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/objects"
	"github.com/jevctx/jevctx/render/sessions"
)

// A MarkedSession is one whose history, as its host has stored it, holds markers in place of text.
type MarkedSession struct {
	// ID is the host's id of the session, and Folder is where the agent worked.
	ID, Folder string
	// Results counts the results that are shortened.
	Results int
}

// MarkedSessions lists a host's marked sessions. One that cannot be read is left out, and gives an error.
func MarkedSessions(store *objects.Store, hostName string) (marked []MarkedSession, _ error) {
	host, err := hostNamed(hostName)
	if err != nil || !host.Rewrites {
		return nil, err
	}
	manager := sessions.New(store, sessions.Options{})
	tips, err := manager.Branches(string(host.Format) + "/")
	if err != nil {
		return nil, fmt.Errorf("list the sessions: %w", err)
	}
	var failures error
	for _, tip := range tips {
		if tip.Source.Host != host.Name || tip.Source.Agent != "" {
			continue
		}
		outcome, err := manager.Current(tip.Name)
		if err != nil {
			failures = errors.Join(failures, fmt.Errorf("read the session %s: %w", tip.Name, err))
			continue
		}
		if results := countMarked(outcome.Session); results > 0 {
			marked = append(marked, MarkedSession{ID: tip.Source.Session, Folder: tip.Source.Folder, Results: results})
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
		whole := item.ID
		if output, prunedOnArrival := s.Replaced(&item); prunedOnArrival {
			whole = output.ID
		}
		if held.ID != whole {
			results++
		}
	}
	return results
}
