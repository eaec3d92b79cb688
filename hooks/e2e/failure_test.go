//go:build hosts && linux

package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/gofrs/flock"
	"github.com/tidwall/gjson"
)

// A fault breaks jevctx and returns what mends it. Cause is what doctor should then name.
type fault struct {
	name, cause string
	inflict     func(w *world) (mend func())
}

func replacedBy(script string) func(w *world) func() {
	return func(w *world) func() {
		w.must(os.Remove(w.binary))
		if script != "" {
			w.write("my bin/jevctx", "#!/bin/sh\n"+script+"\n")
		}
		return w.mendBinary
	}
}

var faults = []fault{
	{"missing", "ENOENT", replacedBy("")},
	{"crashing", "panic: broken", replacedBy("echo 'panic: broken' >&2; exit 2")},
	{"locked", "locked by another process", func(w *world) func() {
		lock := flock.New(filepath.Join(w.store(), "objects", "write.lock"))
		w.must(lock.Lock())
		return func() { w.must(lock.Close()) }
	}},
	// The MCP server is left alone, as each host has its own long wait for one.
	{"hanging", "hook: ", replacedBy(`[ "$1" = mcp ] && exec ` + os.Getenv(builtVariable) + " mcp\nexec sleep 100")},
}

func TestAppliedViewOutlastsEveryFault(t *testing.T) {
	forEach(t, editing, func(w *world) {
		w.writeBuild(5000)
		last := w.sweep()[1]
		files, _ := filepath.Glob(filepath.Join(w.store(), "hooks", w.host(), "session-*"))
		if info, err := os.Stat(files[0]); err != nil || info.Mode().Perm() != 0o600 {
			w.Errorf("the last answer is not for its owner alone: %v %v", info, err)
		}
		// The first fault meets a new process, which has only the file to go by.
		w.restart()
		for _, fault := range faults {
			mend := fault.inflict(w)
			requests := w.turn("while it is "+fault.name, w.shell(fault.name, "make build | tail -n 900"))
			w.extends(last, requests...)
			last = requests[1]
			w.lacks("output that could not be stored", last.Results[fault.name].Text, "[jevctx")
			w.contains("doctor", w.diagnosisBy(os.Getenv(builtVariable)).Get("last_failure.cause").Str, fault.cause)
			w.contains("status", gjson.Get(w.jevctx("status", "--json"), "last_error.cause").Str, fault.cause)
			// OpenCode's turn hook may still be starting, and would fail in another way if its script changed under it.
			mend()
		}
		w.restart()
		w.shortened(w.lastOfTurn("once it is mended"))
		w.graded(`["yes","yes","yes","yes"]`)
	})
}

// A hook can die after its commit. The model then thinks over the old view, though the store holds a new one.
func TestAnswerLostAfterItsCommit(t *testing.T) {
	forEach(t, []string{"pi", "opencode"}, func(w *world) {
		w.sweep()
		w.slash("/jev off")
		mend := replacedBy(os.Getenv(builtVariable) + ` "$@" >/dev/null; exit 1`)(w)
		w.shortened(w.lastOfTurn("with the answer lost", w.shell("lost", "echo lost")))
		mend()
		w.whole(w.lastOfTurn("with the answer back"))
	})
}

func TestClaudeOutlastsEveryFault(t *testing.T) {
	forEach(t, []string{"claude-max"}, func(w *world) {
		w.writeBuild(600)
		w.sweep()
		before := w.lastOfTurn("build it", w.shell("build", "make build"))
		pruned := before.Results["build"]
		for _, fault := range faults {
			mend := fault.inflict(w)
			w.writeBuild(500 + len(fault.name))
			last := w.lastOfTurn("while it is "+fault.name, w.shell(fault.name, "make build"))
			mend()
			w.extends(before, last)
			if before = last; last.Results["build"] != pruned {
				w.Errorf("while jevctx is %s, the pruned log became:\n%s", fault.name, abridged(last.Results["build"].Text))
			}
			w.contains("output that could not be stored", last.Results[fault.name].Text, "module_0300")
			w.contains("doctor", w.diagnosis().Get("last_failure.cause").Str, fault.cause)
		}
	})
}

func TestCodexOutlastsEveryFault(t *testing.T) {
	forEach(t, []string{"codex"}, func(w *world) {
		w.trustCodexHooks()
		w.turn("while it works")
		for _, fault := range faults {
			mend := fault.inflict(w)
			w.turn("while it is " + fault.name)
			mend()
		}
		w.turn("once it is mended")
		w.contains("the session", w.jevctx("render", "--format", "text"), "while it is missing", "while it is locked")
	})
}

// Each host is set to allow one command and to refuse, or ask about, another. A headless run refuses what it would ask.
func TestPermissionsAreTheSame(t *testing.T) {
	t.Parallel()
	restrict := map[string]func(w *world){
		"claude": func(*world) {},
		"opencode": func(w *world) {
			w.write("project/opencode.json", `{"permissions":[{"action":"shell","resource":"touch *","effect":"deny"}]}`)
		},
		"opencode-v1": func(w *world) { w.write("project/opencode.json", `{"permission":{"bash":{"touch *":"deny"}}}`) },
		"codex": func(w *world) {
			w.write("home/.codex/rules/default.rules", `prefix_rule(pattern=["touch"], decision="prompt")`)
		},
	}
	for name, restrict := range restrict {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var outcomes [][]bool
			for _, installing := range []bool{false, true} {
				w := newWorld(t, name)
				restrict(w)
				if w.write("project/Makefile", "allowed:\n\t@echo >allowed\n"); installing {
					w.install()
				}
				if installing && name == "codex" {
					w.trustCodexHooks()
				}
				w.turn("try both", w.shell("allowed", "make allowed"), w.shell("refused", "touch refused"))
				outcomes = append(outcomes, []bool{w.exists("allowed"), w.exists("refused")})
			}
			if want := []bool{true, false}; !slices.Equal(outcomes[0], want) || !slices.Equal(outcomes[1], want) {
				t.Errorf("without jevctx %v ran, and with it %v; want %v", outcomes[0], outcomes[1], want)
			}
		})
	}
}

func (w *world) exists(file string) bool {
	_, err := os.Stat(filepath.Join(w.project, file))
	return err == nil
}
