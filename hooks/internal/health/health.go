// Package health keeps the small files in which hooks and the proxy tell status and doctor how they fare.
package health

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/jevctx/jevctx/hooks/internal/protocol"
	"github.com/jevctx/jevctx/objects/atomicfile"
)

// These files lie beside the store's objects, not among them, so that they work when the store does not.
const (
	FailureFile  = "failure.json"
	ActivityFile = "activity.json"
	// ProxiedFile holds the time at which a provider last took a newly pruned request from the proxy.
	ProxiedFile = "proxied.json"
	StopFile    = "sweeps-stopped.json"
	// AccessFile holds the [protocol.Access] of the latest session.
	AccessFile = "access.json"
	// ToolSizesFile holds the sizes of the host's tools.
	ToolSizesFile = "tool-sizes.json"
)

// Folder returns the folder of a host's files.
func Folder(store, host string) string { return filepath.Join(store, "hooks", host) }

// A Failure is the latest thing that went wrong in a host's hooks. Plugins log those that jevctx cannot.
type Failure struct {
	Host  string    `json:"host,omitempty"`
	Time  time.Time `json:"time"`
	Cause string    `json:"cause"`
	// Answered says that the hook got by, as it does without Jev.
	Answered bool `json:"answered,omitempty"`
}

// An Activity says when a host last ended a turn, and whether it sent what jevctx had shortened.
type Activity struct {
	Time  time.Time      `json:"time"`
	Edits protocol.Tally `json:"edits"`
	// FellBack says that the turn's last request got no answer.
	FellBack bool `json:"fell_back,omitempty"`
	// ModuleBlocked says that the host ran the turn without the plugin's module.
	ModuleBlocked bool `json:"module_blocked,omitempty"`
}

// Notes are what Claude Code's hooks remember of a session from one process to the next.
type Notes struct {
	// Model is the one that the session's last request named.
	Model string `json:"model,omitempty"`
	// SweepAsked says that the user has asked for a sweep, which waits for their next prompt.
	SweepAsked   bool `json:"sweep_asked,omitempty"`
	SweepOffered bool `json:"sweep_offered,omitempty"`
}

// A Stop says why a host that sweeps by rewriting its history no longer does.
type Stop struct {
	Time  time.Time `json:"time"`
	Cause string    `json:"cause"`
	// HostVersion is set where no session of that version should try again.
	HostVersion string `json:"host_version,omitempty"`
}

// Explain tells the user of the stop, and what to do about it.
func (s Stop) Explain(host string) string {
	return fmt.Sprintf("sweeps have stopped in %s: %s. Type /compact to shrink the context, or /jev on to try again", host, s.Cause)
}

// Read decodes one of a host's files. One that is damaged counts as missing.
func Read[T any](store, host, name string) (value T, found bool) {
	data, err := os.ReadFile(filepath.Join(Folder(store, host), name))
	return value, err == nil && json.Unmarshal(data, &value) == nil
}

// Write replaces one of a host's files.
func Write(store, host, name string, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return atomicfile.Write(filepath.Join(Folder(store, host), name), data)
}

// ProxyCause starts the cause of a failure in the proxy.
const ProxyCause = "proxy: "

// LogProxyFailure records trouble with a host's request for status and doctor.
// If even that fails, there is nowhere left to say so.
func LogProxyFailure(store, host string, cause error) {
	failure := Failure{Time: time.Now().UTC(), Cause: ProxyCause + cause.Error(), Answered: true}
	_ = Write(store, host, FailureFile, failure)
}

// LogProxied tells doctor that a host's request went out pruned through the proxy.
func LogProxied(store, host string) { _ = Write(store, host, ProxiedFile, time.Now().UTC()) }

// LastFailure returns the latest failure of any host's hooks.
func LastFailure(store string) (last Failure, found bool) {
	hosts, _ := os.ReadDir(Folder(store, ""))
	for _, host := range hosts {
		if failure, ok := Read[Failure](store, host.Name(), FailureFile); ok && failure.Time.After(last.Time) {
			last = failure
			last.Host = host.Name()
			found = true
		}
	}
	return last, found
}

// Remove deletes one of a host's files, if it exists.
func Remove(store, host, name string) error {
	err := os.Remove(filepath.Join(Folder(store, host), name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// DeferredFile names the file of the tools that a session has deferred.
func DeferredFile(session string) string { return "deferred-" + SessionFile(session) }

// SessionFile names the file of a session's [Notes] or, in ../plugin/bridge.js, of the last answer for it.
func SessionFile(session string) string {
	const plain = "-0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	return "session-" + strings.Map(func(r rune) rune {
		if strings.ContainsRune(plain, r) {
			return r
		}
		return '_'
	}, session) + ".json"
}
