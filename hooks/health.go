package hooks

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/objects/atomicfile"
)

// These files lie beside the store's objects, not among them, so that they work when the store does not.
const (
	failureFile  = "failure.json"
	activityFile = "activity.json"
	// proxiedFile holds the time at which a provider last took a newly pruned request from the proxy.
	proxiedFile = "proxied.json"
	stopFile    = "sweeps-stopped.json"
)

func stateFolder(store, host string) string { return filepath.Join(store, "hooks", host) }

// A Failure is the latest thing that went wrong in a host's hooks. Plugins log those that jevctx cannot.
type Failure struct {
	Host  string    `json:"host,omitempty"`
	Time  time.Time `json:"time"`
	Cause string    `json:"cause"`
	// Answered says that the hook got by, as it does without Jev.
	Answered bool `json:"answered,omitempty"`
}

// An activity says when a host last ended a turn, and whether it sent what jevctx had shortened.
type activity struct {
	Time  time.Time `json:"time"`
	Edits tally     `json:"edits"`
	// FellBack says that the turn's last request got no answer.
	FellBack bool `json:"fell_back,omitempty"`
}

// A stop says why a host that sweeps by rewriting its history no longer does.
type stop struct {
	Time  time.Time `json:"time"`
	Cause string    `json:"cause"`
	// HostVersion is set where no session of that version should try again.
	HostVersion string `json:"host_version,omitempty"`
}

func (s stop) explain(host string) string {
	return fmt.Sprintf("sweeps have stopped in %s: %s. Type /compact to shrink the context, or /jev on to try again", host, s.Cause)
}

// SweepsStopped says why sweeps have stopped in the host and what to do about it, or returns nothing.
func (h *Host) SweepsStopped(store string) string {
	if why, found := readState[stop](store, h.Name, stopFile); found {
		return why.explain(h.Title)
	}
	return ""
}

func readState[T any](store, host, name string) (value T, found bool) {
	data, err := os.ReadFile(filepath.Join(stateFolder(store, host), name))
	return value, err == nil && json.Unmarshal(data, &value) == nil
}

func writeState(store, host, name string, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return atomicfile.Write(filepath.Join(stateFolder(store, host), name), data)
}

// proxyCause starts the cause of a failure in the proxy.
const proxyCause = "proxy: "

// LogProxyFailure records trouble with a host's request for status and doctor. If even that fails, there is nowhere left to say so.
func LogProxyFailure(store, host string, cause error) {
	_ = writeState(store, host, failureFile, Failure{Time: time.Now().UTC(), Cause: proxyCause + cause.Error(), Answered: true})
}

// LogProxied tells doctor that a host's request went out pruned through the proxy.
func LogProxied(store, host string) { _ = writeState(store, host, proxiedFile, time.Now().UTC()) }

// LastFailure returns the latest failure of any host's hooks.
func LastFailure(store string) (last Failure, found bool) {
	hosts, _ := os.ReadDir(stateFolder(store, ""))
	for _, host := range hosts {
		if failure, ok := readState[Failure](store, host.Name(), failureFile); ok && failure.Time.After(last.Time) {
			last, last.Host, found = failure, host.Name(), true
		}
	}
	return last, found
}

// Forget removes the last answer that a plugin keeps for a session, since it holds some of the session's text.
func Forget(store string, source branch.Source) error {
	if source.Host == "" {
		return nil
	}
	return removeState(store, source.Host, lastAnswerFile(source.Session))
}

func removeState(store, host, name string) error {
	err := os.Remove(filepath.Join(stateFolder(store, host), name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// lastAnswerFile agrees with its namesake in plugin/bridge.js.
func lastAnswerFile(session string) string {
	return "session-" + strings.Map(func(r rune) rune {
		if r == '-' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' {
			return r
		}
		return '_'
	}, session) + ".json"
}
