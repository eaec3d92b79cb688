package install

import (
	"github.com/jevctx/jevctx/branch/hosts"
	"github.com/jevctx/jevctx/hooks/internal/health"
	"github.com/jevctx/jevctx/hooks/internal/protocol"
)

// A Host is a coding agent, with what jevctx needs to work in it.
type Host struct {
	*hosts.Host
	// NoSweeps says that the host's hooks cannot apply a sweep.
	NoSweeps bool
	// Rewrites says that they apply one by having the host rewrite its history, and not by editing each request.
	Rewrites bool
	// Prunes says that the host's hooks can shorten anything at all.
	Prunes bool

	// Files returns what an installation consists of.
	Files func(Setup) ([]File, error)
	// NextStep tells the user what to do after installing.
	NextStep string
	// Limit, if set, tells the user what installing alone does not do.
	Limit string
	// Trust returns why the host will not run the installed hooks, or nil.
	Trust func(Setup) error

	// AgentTranscript returns a subagent's transcript, where its events name the parent's.
	AgentTranscript func(path, agent string) string
	// WholeOutput returns as much of a command's output as the host has.
	WholeOutput func(protocol.Event) (string, error)
	// Translate reads one of the host's own command-hook events, or reports that it is of no interest.
	// The reply function gives the answer the host's shape, or nil for silence.
	Translate func(payload []byte) (event protocol.Event, reply func(protocol.Answer) any, ok bool)
}

// SweepsStopped says why sweeps have stopped in the host and what to do about it, or returns nothing.
func (h *Host) SweepsStopped(store string) string {
	if why, found := health.Read[health.Stop](store, h.Name, health.StopFile); found {
		return why.Explain(h.Title)
	}
	return ""
}
