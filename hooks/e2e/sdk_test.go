//go:build hosts && linux

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

// useSDKs lets a script in the world's root import the SDKs, and points them at the model.
func (w *world) useSDKs() {
	w.must(os.Symlink(installed("sdks", ""), filepath.Join(w.root, "node_modules")))
	w.env = append(w.env, "ANTHROPIC_API_KEY=dummy", "ANTHROPIC_BASE_URL="+w.model.URL, "OPENAI_API_KEY=dummy", "OPENAI_BASE_URL="+w.model.URL+"/v1")
}

// branches returns the names of the store's branches, the latest first. There must be so many.
func (w *world) branches(count int) (names []string) {
	w.Helper()
	for _, name := range gjson.Get(w.jevctx("branch", "--json"), "#.name").Array() {
		names = append(names, name.Str)
	}
	if len(names) != count {
		w.Fatalf("the branches are %q, want %d", names, count)
	}
	return names
}

// gainCountsEachRequest checks gain against the model's own bill.
func (w *world) gainCountsEachRequest() {
	w.Helper()
	if counted, made := gjson.Get(w.jevctx("gain", "--json"), "total.requests").Int(), w.model.Bill().Requests; int(counted) != made {
		w.Errorf("gain counts %d requests, and the model %d", counted, made)
	}
}

func TestSDKsArePrunedWhileTheyStream(t *testing.T) {
	t.Parallel()
	script, err := os.ReadFile("testdata/sdks.mjs")
	if err != nil {
		t.Fatal(err)
	}
	for sdk := range strings.FieldsSeq("anthropic openai-responses openai-chat vercel-anthropic vercel-openai openai-agents") {
		t.Run(sdk, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, "recipe")
			w.write("sdks.mjs", string(script))
			w.writeBuild(5000)
			w.jevctx("config", "buffer", "1")
			w.jevctx("config", "budget", "12000")
			steps := []step{w.shell("build", "make build")}
			for i := range 8 {
				name := fmt.Sprint("file-", i)
				w.write("project/"+name, chapter(name))
				steps = append(steps, w.read(w, name, name))
			}
			w.model.Script(append(steps, step{Text: "Read."}, w.shell("after", "echo after"))...)
			w.jevctx("wrap", "--", "node", "../sdks.mjs", sdk, "read the files", "go on")

			requests := w.requests(false)
			last := requests[len(requests)-1]
			if len(requests) != len(steps)+3 || !gjson.Get(last.Body, "stream").Bool() || last.DroppedReasoning > 0 {
				t.Fatalf("there were %d requests, and the last lost %d reasoning items:\n%s", len(requests), last.DroppedReasoning, abridged(last.Body))
			}
			w.contains("the log", requests[1].Results["build"].Text, earlyError, "[jevctx")
			w.lacks("the first file", last.Results["file-0"].Text, "paragraph 50 ")
			if stored := w.jevctx("show", markerID(last.Results["file-0"].Text)); stored != chapter("file-0") {
				t.Errorf("the marker names:\n%s", abridged(stored))
			}
			w.branches(1)
			w.gainCountsEachRequest()
		})
	}
}

// Claude Code moves its cache marker at every request, and changes the shape of the message that held it.
func TestClaudeCodeWithAKeyIsPrunedThroughTheProxy(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "claude")
	w.driver.(*claude).wrapped = true
	swept := w.sweep()
	w.extends(swept[0], swept[1], w.lastOfTurn("go on"))
	w.lacks("the log", w.jevctx("log", w.branches(1)[0]), "rewrite ")
	w.gainCountsEachRequest()
}
