package main

import (
	"crypto/sha256"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/jevctx/jevctx/branch/transcript/transcripttest"
)

var newKeptStore = flag.String("keep-store", "", "write testdata/stores/`NAME` with this build")

// keptStores holds a store from each release. They are never written again.
const keptStores = "../../testdata/stores"

// TestKeptStores holds every release to what earlier ones stored: the same text, and the same render.
func TestKeptStores(t *testing.T) {
	if *newKeptStore != "" {
		writeKeptStore(newRig(t), filepath.Join(keptStores, *newKeptStore))
	}
	kept, err := os.ReadDir(keptStores)
	if len(kept) == 0 {
		t.Fatal("no store is kept:", err)
	}
	for _, release := range kept {
		t.Run(release.Name(), func(t *testing.T) {
			r := newRig(t)
			r.check(os.CopyFS(r.store, os.DirFS(filepath.Join(keptStores, release.Name()))))
			data, err := os.ReadFile(filepath.Join(r.store, "outputs.json"))
			r.check(err)
			var sums map[string]string
			r.check(json.Unmarshal(data, &sums))
			for _, when := range []string{"as kept", "after more writes and gc"} {
				r.must("fsck")
				for command, want := range sums {
					if r.outputSum(command) != want {
						t.Errorf("%s, 'jevctx %s' prints something else", when, command)
					}
				}
				r.must("branch", "from-"+strings.Fields(when)[0], "main")
				r.must("restore", "--all", "--branch", "from-"+strings.Fields(when)[0])
				r.must("gc")
			}
		})
	}
}

// outputSum returns a hash of what a command prints, or "forgotten".
func (r *rig) outputSum(command string) string {
	got := r.try("", strings.Fields(command)...)
	if !got.ok && strings.Contains(got.stderr, "forgotten") {
		return "forgotten"
	} else if !got.ok {
		r.Errorf("%s: %s", command, got.stderr)
	}
	return fmt.Sprintf("%x", sha256.Sum256([]byte(got.stdout)))
}

// writeKeptStore makes a store with every kind of object, a repacked part, an index and a tail.
func writeKeptStore(r *rig, path string) {
	// Piped input and the root folder keep this machine's paths out of the store.
	r.folder = "/"
	pipe := func(text string, args ...string) string {
		got := r.try(text, args...)
		if !got.ok {
			r.Fatal(got.stderr)
		}
		return got.stdout
	}
	pipe(sampleSession(1, 60), "import", "-", "--branch", "main")
	forgotten := markedID(pipe(sampleLog(1, 300), "prune"))
	r.must("gc", "--forget", forgotten)
	pipe(`[{"role": "user", "content": "one"},`+"\r\n  "+`{"role": "assistant", "content": "two"}]`, "import", "-", "--branch", "document")
	pipe(`[{"role": "user", "content": "changed"},`+"\r\n  "+`{"role": "assistant", "content": "two"}]`, "import", "-", "--branch", "document")
	thoughtful := transcripttest.Generate(transcripttest.Options{Dialect: transcripttest.Anthropic, Thinking: true, ResultLines: 30}, 40)
	pipe(string(thoughtful), "render", "-", "--branch", "requests")
	r.must("judge", "requests")
	r.must("branch", "fork", "main")
	for i := range 100 {
		r.must("config", "buffer", fmt.Sprint(3+i%2), "--branch", "fork")
	}
	hidden := gjson.Get(r.must("diff", "main", "--json"), "0.id").Str
	r.must("restore", hidden, "--branch", "fork")
	pipe(sampleSession(1, 70), "import", "-", "--branch", "main")
	long := markedID(pipe(strings.Repeat(sampleLog(2, 200), 200), "prune"))

	sums := map[string]string{}
	for _, command := range []string{
		"export main", "export fork", "export document", "render main", "render main~1", "render fork", "export requests", "render requests -f anthropic",
		"config buffer --branch fork",
		"show " + hidden, "show " + long, "show " + forgotten,
	} {
		sums[command] = r.outputSum(command)
	}
	data, err := json.MarshalIndent(sums, "", "  ")
	r.check(err)
	r.check(os.WriteFile(filepath.Join(r.store, "outputs.json"), append(data, '\n'), 0o600))
	for _, disposable := range []string{"cache", "write.lock", "upkeep.lock"} {
		r.check(os.RemoveAll(filepath.Join(r.store, "objects", disposable)))
	}
	// This fails rather than replace a kept store.
	r.check(os.CopyFS(path, os.DirFS(r.store)))
}
