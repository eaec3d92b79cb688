package hooks

import (
	"cmp"
	"os"
	"path/filepath"

	"github.com/jevctx/jevctx/branch/transcript"
)

// A Host is a coding agent that jevctx can work in.
type Host struct {
	// Name is what commands call the host, and Title what people do.
	Name, Title string
	Format      transcript.Format
	// Passive says that nothing can edit the host's requests, so that only a compaction can apply a sweep.
	Passive bool
	// Prunes says that the host's hooks can shorten anything at all.
	Prunes bool

	// Files returns what an installation consists of.
	Files func(Setup) ([]File, error)
	// NextStep tells the user what to do after installing.
	NextStep string
	// Trust returns why the host will not run the installed hooks, or nil.
	Trust func(Setup) error

	// AgentTranscript returns a subagent's transcript, where its events name the parent's.
	AgentTranscript func(path, agent string) string
	// WholeOutput returns as much of a command's output as the host has, and a marker if that is not all of it.
	WholeOutput func(Event) (text, marker string, err error)
	// Translate reads one of the host's own command-hook events, or reports that it is of no interest.
	// The reply function gives the answer the host's shape, or nil for silence.
	Translate func(payload []byte) (event Event, reply func(Answer) any, ok bool)
}

// ConfigFolder returns the value of a variable or, if that is empty, a path below the user's home.
func ConfigFolder(variable string, belowHome ...string) (string, error) {
	named := os.Getenv(variable)
	home, err := os.UserHomeDir()
	if named == "" && err != nil {
		return "", err
	}
	return filepath.Abs(cmp.Or(named, filepath.Join(append([]string{home}, belowHome...)...)))
}
