package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/jevctx/jevctx/branch/transcript/transcripttest"
	"github.com/jevctx/jevctx/objects"
	"github.com/jevctx/jevctx/objects/testhome"
	"github.com/jevctx/jevctx/render/engine"
)

// A conversation is one goroutine's session on a shared engine.
type conversation struct {
	name string
	// results holds the texts that the agent has read, and restored the latest that another process has brought back.
	results  []string
	restored atomic.Pointer[string]
}

// A sharedEngine counts the times that it gave up waiting for the store, as it may on a slow machine.
type sharedEngine struct {
	*engine.Engine
	timeouts atomic.Int64
}

func openShared(r *rig) *sharedEngine {
	e := new(sharedEngine)
	warn := func(err error) {
		if errors.Is(err, objects.ErrBusy) {
			e.timeouts.Add(1)
		} else {
			r.Log(err)
		}
	}
	e.Engine = engine.Open(r.store, engine.WithSetting("budget", "1k"), engine.WithSetting("buffer", "1"), engine.WithWarnings(warn))
	return e
}

// pruneAfresh asks again if the store was busy, since the answer is then the last view.
func (e *sharedEngine) pruneAfresh(ctx context.Context, name string, body []byte) ([]byte, error) {
	for {
		before := e.timeouts.Load()
		sent, err := e.Prune(ctx, name, body)
		if e.timeouts.Load() == before && !errors.Is(err, objects.ErrBusy) {
			return sent, err
		}
	}
}

// talk reads a file at each request, and checks what comes back.
func (c *conversation) talk(r *rig, pruner *sharedEngine, requests int) {
	made := transcripttest.New(transcripttest.Options{Dialect: transcripttest.Anthropic, Model: "claude-sonnet-4-5"})
	made.Prompt("Look into it.")
	for step := range requests {
		text := strings.Repeat(fmt.Sprintf("words of %s in step %d ", c.name, step), 60)
		made.Reply("", transcripttest.Call{Tool: "read", Arguments: map[string]any{"path": fmt.Sprint(step)}, Result: text})
		c.results = append(c.results, text)
		restored := c.restored.Load()
		sent, err := pruner.pruneAfresh(r.Context(), c.name, made.Bytes())
		if err != nil {
			r.Errorf("%s, step %d: %v", c.name, step, err)
			return
		}
		if restored != nil && !bytes.Contains(sent, []byte(*restored)) {
			r.Errorf("%s, step %d: the view is from before a restore", c.name, step)
		}
		for _, result := range c.results {
			id := objects.Sum(objects.Text, []byte(result)).Short()
			if bytes.Contains(sent, []byte(result)) {
				continue
			}
			if recalled, err := pruner.Recall(id); recalled != result || !bytes.Contains(sent, []byte(id)) {
				r.Errorf("%s, step %d: %s has no marker or cannot be recalled: %v", c.name, step, id, err)
			}
		}
		// Half way, the other process takes a turn at this very branch.
		if step == requests/2 {
			id := gjson.Get(r.must("diff", c.name, "--json"), "0.id").Str
			r.must("restore", id, "--branch", c.name)
			c.restored.Store(new(r.must("show", id)))
		}
	}
}

func TestOneEngineServesSixteenGoroutinesBesideAnotherProcess(t *testing.T) {
	r := newRig(t)
	pruner := openShared(r)
	var group sync.WaitGroup
	conversations := make([]conversation, 16)
	for i := range conversations {
		conversations[i].name = fmt.Sprint("agent", i)
		group.Go(func() { conversations[i].talk(r, pruner, 14) })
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
	r.check(pruner.Close())
	r.must("gc")
	r.must("fsck")
	for i := range conversations {
		c := &conversations[i]
		if restored := c.restored.Load(); restored == nil || *restored == "" || !strings.Contains(r.must("render", c.name), *restored) {
			t.Errorf("%s lost its restore", c.name)
		}
	}
}

// The example is built as a program of its own, which cannot see the module's internal packages.
func TestAProgramOutsideTheModuleUsesTheEngine(t *testing.T) {
	if testing.Short() {
		t.Skip("it builds a program")
	}
	r := newRig(t)
	root, err := filepath.Abs("../..")
	r.check(err)
	read := func(name string) string {
		data, err := os.ReadFile(filepath.Join(root, name))
		r.check(err)
		return string(data)
	}
	const module = "github.com/jevctx/jevctx"
	r.write("go.mod", strings.Replace(read("go.mod"), module, "example.com/agent", 1)+fmt.Sprintf("\nrequire %s v0.0.0\nreplace %[1]s => %q\n", module, root))
	r.write("go.sum", read("go.sum"))
	r.write("main.go", strings.NewReplacer("package engine_test", "package main", "func Example()", "func main()").Replace(read("render/engine/example_test.go")))
	build := testhome.Go("build", "-trimpath", "-o", "agent.exe", ".")
	build.Dir = r.dir
	build.Env = append(build.Env, "GOPROXY=off", "GOWORK=off")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	agent := exec.Command(filepath.Join(r.dir, "agent.exe"))
	agent.Env = testhome.Env(r.dir)
	if out, err := agent.CombinedOutput(); err != nil || string(out) != "true\n" {
		t.Errorf("%v: %s", err, out)
	}
}
