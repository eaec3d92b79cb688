package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/branch/transcript/transcripttest"
	"github.com/jevctx/jevctx/objects/testhome"
)

// A workspace runs jevctx as a user would, with a home of its own and one branch, "s".
type workspace struct {
	*testing.T
	home string
}

func newWorkspace(t *testing.T) workspace { return workspace{t, t.TempDir()} }

func (w workspace) try(args ...string) (stdout []byte, stderr string, err error) {
	var complaints strings.Builder
	cmd := exec.Command("jevctx", args...)
	cmd.Dir, cmd.Stderr = w.home, &complaints
	// By default a race build waits a second before it exits.
	cmd.Env = testhome.Env(w.home, "JEVCTX_STORE="+filepath.Join(w.home, "store"), "GORACE=atexit_sleep_ms=0")
	stdout, err = cmd.Output()
	return stdout, complaints.String(), err
}

func (w workspace) run(args ...string) []byte {
	w.Helper()
	stdout, stderr, err := w.try(args...)
	if err != nil {
		w.Fatalf("jevctx %s: %v\n%s", strings.Join(args, " "), err, stderr)
	}
	return stdout
}

func (w workspace) decode(data []byte, into any) {
	w.Helper()
	if err := json.Unmarshal(data, into); err != nil {
		w.Fatal(err)
	}
}

// save writes the transcript's file and returns its path.
func (w workspace) save(data []byte) string {
	w.Helper()
	path := filepath.Join(w.home, "transcript")
	if err := os.WriteFile(path, data, 0o600); err != nil {
		w.Fatal(err)
	}
	return path
}

func (w workspace) take(data []byte) {
	w.Helper()
	w.run("import", w.save(data), "--branch", "s")
}

// render returns the branch's render, having checked that it is valid.
func (w workspace) render(output transcript.Output, flags ...string) []byte {
	w.Helper()
	rendered := w.run(append([]string{"render", "s", "--format", string(output)}, flags...)...)
	if err := transcripttest.Validate(output, rendered); err != nil {
		w.Fatalf("%s render %v: %v", output, flags, err)
	}
	return rendered
}

func (w workspace) same(what string, got, want []byte) {
	w.Helper()
	if !bytes.Equal(got, want) {
		at := 0
		for at < min(len(got), len(want)) && got[at] == want[at] {
			at++
		}
		w.Fatalf("%s differs from byte %d:\ngot  %.200q\nwant %.200q", what, at, got[at:], want[at:])
	}
}

type hiddenText struct {
	ID     string `json:"id"`
	CallID string `json:"call_id"`
}

func (w workspace) hidden() (texts []hiddenText) {
	w.Helper()
	w.decode(w.run("diff", "s", "--json"), &texts)
	return texts
}

func (w workspace) head() string {
	w.Helper()
	var commits []struct{ ID string }
	w.decode(w.run("log", "s", "--json"), &commits)
	return commits[0].ID
}

// checkAudit checks the promises about a freshly imported transcript: nothing is lost, every render is valid,
// and all of it can be undone. It shows every stride-th hidden text, and returns how many texts are hidden.
func (w workspace) checkAudit(data []byte, stride int) int {
	w.Helper()
	w.same("the export", w.run("export", "s"), data)
	pruned := map[transcript.Output][]byte{}
	for _, output := range transcripttest.Outputs {
		pruned[output] = w.render(output)
	}
	hidden := w.hidden()
	if len(hidden) == 0 {
		return 0
	}
	raw := w.render(transcript.AsOpenAI, "--raw")
	w.same("all but the results", withoutResults(pruned[transcript.AsOpenAI]), withoutResults(raw))
	var messages []struct{ Content any }
	w.decode(raw, &messages)
	originals := map[string]bool{}
	for _, message := range messages {
		originals[fmt.Sprint(message.Content)] = true
	}
	for i := 0; i < len(hidden); i += stride {
		if text := w.run("show", hidden[i].ID); !originals[string(text)] {
			w.Fatalf("show %s gives no text of the raw render: %.200q", hidden[i].ID, text)
		}
	}

	var bindings transcripttest.Bindings
	if err := bindings.BindAll(w.render(transcript.AsAnthropic, "--raw")); err != nil {
		w.Fatal(err)
	}
	before := w.head()
	w.run("restore", "--all", "--branch", "s")
	// The openai format has no thinking, so rule 5 makes no difference to it.
	w.same("the render after restore --all", w.render(transcript.AsOpenAI), raw)
	if err := bindings.Check(w.render(transcript.AsAnthropic)); err != nil {
		w.Fatalf("after restore --all: %v", err)
	}
	w.run("restore", "--to", before, "--branch", "s")
	for _, output := range []transcript.Output{transcript.AsNative, transcript.AsAnthropic} {
		w.same("the render after restore --to", w.render(output), pruned[output])
	}
	return len(hidden)
}

// withoutResults removes the tool messages from an openai render, which has one message a line.
func withoutResults(rendered []byte) (rest []byte) {
	for line := range bytes.Lines(rendered) {
		if !bytes.HasPrefix(line, []byte(`{"role":"tool"`)) {
			rest = append(rest, line...)
		}
	}
	return rest
}

// With JEVCTX_TEST_CORPUS=all this takes every recorded session and shows every hidden text, which takes minutes.
func TestRecordedSessionsEndToEnd(t *testing.T) {
	patterns, stride := []string{"corpus/sessions/*/*-03.*", "corpus/edge/*/*-0[18].*"}, 20
	if os.Getenv("JEVCTX_TEST_CORPUS") == "all" {
		patterns, stride = []string{"corpus/sessions/*/*", "corpus/edge/*/*"}, 1
	}
	for _, path := range transcripttest.SharedFiles(t, append(patterns, transcripttest.HostSamples...)...) {
		t.Run(filepath.Base(filepath.Dir(path))+"/"+filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			w := newWorkspace(t)
			_, stderr, err := w.try("import", path, "--branch", "s")
			switch {
			case err == nil:
				w.checkAudit(transcripttest.ReadFile(t, path), stride)
			case !strings.Contains(filepath.ToSlash(path), "/edge/") || !strings.Contains(stderr, "no conversation"):
				t.Fatalf("%v\n%s", err, stderr)
			}
		})
	}
}

func inEveryDialect(t *testing.T, test func(workspace, transcripttest.Options)) {
	for seed, dialect := range transcripttest.Dialects {
		t.Run(string(dialect), func(t *testing.T) {
			t.Parallel()
			test(newWorkspace(t), transcripttest.Options{Dialect: dialect, Seed: uint64(seed), Thinking: true, Idle: true})
		})
	}
}

func TestGeneratedSessionsEndToEnd(t *testing.T) {
	inEveryDialect(t, func(w workspace, options transcripttest.Options) {
		options.Rewinds = true
		data := transcripttest.Generate(options, 120)
		w.take(data)
		if w.checkAudit(data, 4) == 0 {
			w.Error("nothing was hidden")
		}
	})
}

func TestTheSampleSessionIsPruned(t *testing.T) {
	w, data := newWorkspace(t), transcripttest.ReadFile(t, "../../testdata/session.jsonl")
	w.take(data)
	w.checkAudit(data, 1)
	if pruned, raw := w.render(transcript.AsOpenAI), w.render(transcript.AsOpenAI, "--raw"); 3*len(pruned) > 2*len(raw) {
		t.Errorf("%d of %d bytes are left", len(pruned), len(raw))
	}
}
