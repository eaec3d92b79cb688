//go:build hosts && linux

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/tidwall/gjson"
)

// trustCodexHooks records what a user's approval in Codex would.
func (w *world) trustCodexHooks() {
	listed := w.converse(codexProgram, []string{"app-server"}, func(line gjson.Result) bool { return line.Get("id").Int() == 2 },
		object{"id": 1, "method": "initialize", "params": object{"clientInfo": object{"name": "test", "version": "1"}}},
		object{"method": "initialized"},
		object{"id": 2, "method": "hooks/list", "params": object{"cwds": []string{w.project}}})
	config, err := os.ReadFile(filepath.Join(w.home, ".codex/config.toml"))
	w.must(err)
	for _, hook := range listed.Get("result.data.0.hooks").Array() {
		config = fmt.Appendf(config, "\n[hooks.state.%q]\ntrusted_hash = %q\n", hook.Get("key").Str, hook.Get("currentHash").Str)
	}
	w.write("home/.codex/config.toml", string(config))
}

func TestCodexImportsAndRecalls(t *testing.T) {
	forEach(t, []string{"codex"}, func(w *world) {
		w.graded(`["yes","no","not yet","-"]`)
		w.trustCodexHooks()
		w.sweepEagerly()
		w.writeNotes("first")
		w.turn("read the notes", w.read(w, "old", "notes.txt"))
		w.writeNotes("second")
		w.turn("read them again", w.read(w, "new", "notes.txt"), w.shell("short", "echo short"))
		w.graded(`["yes","yes","yes","-"]`)

		w.contains("status", w.jevctx("status"), "0 results shortened", "not applied, so not saved")
		id := gjson.Get(w.jevctx("diff", "--json"), `#(call_id=="old").id`).Str
		w.writeSkills()
		w.jevctx("config", "skills", "search")
		last := w.lastOfTurn("fetch it", w.tool("recall", "recall", func(request) any { return object{"id": id} }),
			w.tool("search", "skill_search", func(request) any { return object{"task": "a pod keeps crashing"} }))
		w.contains("skill_search", last.Results["search"].Text, "kubernetes")
		w.whole(last)
		w.contains("the recalled text", last.Results["recall"].Text, staleLine)

		// The binary is now reached by another path, so Codex wants a new approval.
		w.must(os.Remove(w.binary))
		w.binary = os.Getenv(builtVariable)
		w.install()
		w.graded(`["yes","no","yes","-"]`)
	})
}
