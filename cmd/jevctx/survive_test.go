package main

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/jevctx/jevctx/branch/transcript/sample"
	"github.com/jevctx/jevctx/objects/testhome"
)

var killCount = flag.Int("kills", 24, "how many processes TestKills kills")

// A rig runs real jevctx processes on one store.
type rig struct {
	*testing.T
	// folder is the working directory.
	dir, folder, store string
}

func newRig(t *testing.T) *rig {
	dir := t.TempDir()
	return &rig{t, dir, dir, filepath.Join(dir, "store")}
}

// A finished is what a process left.
type finished struct {
	stdout, stderr string
	ok             bool
}

func (r *rig) check(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

// start returns a process and a function that waits for it. No outcome may be a stack trace.
func (r *rig) start(stdin string, args ...string) (*exec.Cmd, func() finished) {
	var stdout, stderr strings.Builder
	command := exec.Command("jevctx", args...)
	command.Dir, command.Stdin, command.Stdout, command.Stderr = r.folder, strings.NewReader(stdin), &stdout, &stderr
	command.Env = testhome.Env(r.dir, "JEVCTX_STORE="+r.store, "GORACE=atexit_sleep_ms=0", "GOCOVERDIR="+os.Getenv("GOCOVERDIR"))
	r.check(command.Start())
	return command, func() finished {
		err := command.Wait()
		if strings.Contains(stderr.String(), "goroutine ") {
			r.Errorf("%v crashed:\n%s", args, &stderr)
		}
		return finished{stdout.String(), stderr.String(), err == nil}
	}
}

func (r *rig) try(stdin string, args ...string) finished {
	_, wait := r.start(stdin, args...)
	return wait()
}

// must runs a command that has to succeed without a warning.
func (r *rig) must(args ...string) string {
	r.Helper()
	got := r.try("", args...)
	if !got.ok || strings.Contains(got.stderr, "warning:") {
		r.Errorf("%v failed:\n%.500s%s", args, got.stdout, got.stderr)
	}
	return got.stdout
}

func (r *rig) write(name, text string) string {
	path := filepath.Join(r.dir, name)
	r.check(os.WriteFile(path, []byte(text), 0o600))
	return path
}

// requestHook returns the answer of a hook, which never fails as a process.
func (r *rig) requestHook(path string) gjson.Result {
	event, _ := json.Marshal(map[string]string{"event": "request", "session": filepath.Base(path), "cwd": r.dir, "path": path})
	got := r.try(string(event), "hook", "pi")
	if !got.ok || !gjson.Valid(got.stdout) {
		r.Errorf("the hook did not fail open: %+v", got)
	}
	return gjson.Parse(got.stdout)
}

func sampleSession(seed uint64, records int) string {
	return string(bytes.Join(sample.Session(seed, records), nil))
}

// manyMessages returns a transcript whose import goes on to index the store's log.
func manyMessages(seed uint64) string {
	var many strings.Builder
	for i := range 4200 {
		fmt.Fprintf(&many, `{"role":"user","content":"%d %d"}`+"\n", seed, i)
	}
	return many.String()
}

func sampleLog(seed uint64, lines int) string {
	var log strings.Builder
	_ = sample.Log(&log, seed, lines)
	return log.String()
}

// markedID returns the id that a pruned output's marker names, or "".
func markedID(output string) string {
	return strings.TrimPrefix(regexp.MustCompile(`jevctx show [0-9a-f]{12}`).FindString(output), "jevctx show ")
}

// A ledger holds what the store has acknowledged, as commands and the output that they owe.
type ledger map[[2]string]string

func (l ledger) verify(r *rig) {
	r.Helper()
	for command, want := range l {
		if r.must(command[:]...) != want {
			r.Errorf("%v lost an acknowledged write", command)
		}
	}
}

func TestKills(t *testing.T) {
	r, random := newRig(t), rand.New(rand.NewPCG(8, 8))
	owed, killed, usual := ledger{}, map[string]int{}, map[string]time.Duration{}
	// interrupt kills a command at a random moment of its usual time, unless it ends first.
	interrupt := func(kind string, args ...string) finished {
		command, wait := r.start("", args...)
		began := time.Now()
		if usual[kind] > 0 {
			defer time.AfterFunc(time.Duration((0.1+random.Float64())*float64(usual[kind])), func() { _ = command.Process.Kill() }).Stop()
		}
		got := wait()
		switch {
		case got.ok:
			usual[kind] = time.Since(began)
		case strings.Contains(got.stderr, "error:"):
			t.Fatalf("%v failed by itself: %s", args, got.stderr)
		default:
			killed[kind]++
			killed["all"]++
			// So that kills keep reaching the end of a command that has slowed.
			usual[kind] += usual[kind] / 8
		}
		return got
	}
	importing := func(kind, name, text string) {
		key := [2]string{"export", name}
		acknowledged := interrupt(kind, "import", r.write(name, text), "--branch", name).ok
		got := r.try("", key[:]...)
		if got.stdout != text && (acknowledged || got.stdout != owed[key]) {
			t.Fatalf("%s is neither as it was nor as it should be: %s", name, got.stderr)
		}
		if got.ok {
			owed[key] = got.stdout
		}
	}
	r.must("import", r.write("first", sampleSession(0, 80)), "--branch", "first")
	pruned := r.must("render", "first")
	head := gjson.Get(r.must("branch", "--json"), "0.head").Str

	for step := uint64(0); killed["all"] < *killCount && !t.Failed(); step++ {
		switch round := step / 5; step % 5 {
		case 0:
			importing("import", "growing", sampleSession(1+round/20, int(20+round%20*4)))
		case 1:
			importing("import and index", "many", manyMessages(round))
			if round%2 == 1 && r.try("", "branch", "--delete", "many").ok {
				delete(owed, [2]string{"export", "many"})
			}
		case 2:
			log := sampleLog(round, 500+int(round%2)*40_000)
			// A marker is a promise, even from a process that dies next.
			if id := markedID(interrupt("prune", "prune", r.write("log", log)).stdout); id != "" {
				if r.must("show", id) != log {
					t.Fatalf("output %s is not whole", id)
				}
				if round%2 == 0 {
					owed[[2]string{"show", id}] = log
				} else {
					r.must("gc", "--forget", id)
				}
			}
		case 3:
			r.must("restore", "--to", head, "--branch", "first")
			acknowledged := interrupt("restore", "restore", "--all", "--branch", "first").ok
			if got := r.must("render", "first"); got != r.must("render", "first", "--raw") && (acknowledged || got != pruned) {
				t.Fatal("the restore is neither undone nor done")
			}
		case 4:
			interrupt("gc", "gc")
		}
		r.must("fsck")
		if step%100 == 99 {
			owed.verify(r)
		}
	}
	owed.verify(r)
	t.Log("killed:", killed)
}

func TestSixteenProcessesLoseNothing(t *testing.T) {
	const workers, rounds = 15, 3
	r := newRig(t)
	shared := r.write("shared", sampleSession(99, 240))
	r.must("import", shared, "--branch", "shared")
	hidden := slices.Compact(slices.Sorted(func(yield func(string) bool) {
		gjson.Get(r.must("diff", "shared", "--json"), "#.id").ForEach(func(_, id gjson.Result) bool { return yield(id.Str) })
	}))
	if len(hidden) < workers {
		t.Fatalf("only %d results are hidden", len(hidden))
	}
	var group sync.WaitGroup
	owed := make([]ledger, workers)
	for worker := range workers {
		name := fmt.Sprint("own", worker)
		owed[worker] = ledger{}
		group.Go(func() {
			// Everyone moves one branch: each takes back another result, and imports the same new turns.
			r.must("restore", hidden[worker], "--branch", "shared")
			for round := range rounds {
				// Sessions come in pairs, so that one's messages are often stored by the other.
				text, log := sampleSession(uint64(worker/2), 20+20*round), sampleLog(uint64(worker/2*rounds+round), 400)
				r.must("import", r.write(name, text), "--branch", name)
				r.must("render", "shared")
				owed[worker][[2]string{"export", name}] = text
				owed[worker][[2]string{"show", markedID(r.must("prune", r.write(name+".log", log)))}] = log
			}
			r.must("import", r.write(name+".shared", sampleSession(99, 250)), "--branch", "shared")
		})
	}
	done := make(chan struct{})
	go func() { group.Wait(); close(done) }()
	for working := true; working; {
		select {
		case <-done:
			working = false
		default:
			r.must("gc")
		}
	}
	r.must("fsck")
	for _, own := range owed {
		own.verify(r)
	}
	ledger{{"export", "shared"}: sampleSession(99, 250)}.verify(r)
	if restores := gjson.Get(r.must("log", "shared", "--json"), `#(op=="restore")#`).Array(); len(restores) != workers {
		t.Errorf("%d of %d restores are in the log", len(restores), workers)
	}
}
