//go:build hosts && linux

package e2e

import (
	"fmt"
	"testing"

	"github.com/tidwall/gjson"
)

func TestClaudePrunesFailingCommands(t *testing.T) {
	forEach(t, []string{"claude", "claude-max"}, func(w *world) {
		w.writeBuild(5000)
		failed := w.lastOfTurn("build it", w.shell("broken", "make broken")).Results["broken"]
		if !failed.Failed {
			w.Error("the result has lost its error flag")
		}
		w.contains("the pruned log", failed.Text, "Exit code 2", earlyError, "Claude Code had already cut this output at line")
		w.lacks("the pruned log", failed.Text, "module_0050")

		w.contains("/jev diff", w.slash("/jev diff"), markerID(failed.Text))
		w.contains("/jev restore", w.slash("/jev restore "+markerID(failed.Text)), "with your next prompt")
		w.contains("the restored session", w.jevctx("render", "--format", "text"), "module_0050")
		w.contains("the restored log", w.lastOfTurn("go on").Results["broken"].Text, "module_0050")

		w.contains("/rejev", w.slash("/rejev"), "Judged afresh")
		w.contains("/jev off", w.slash("/jev off"), "mode is off")
		w.fork()
		w.writeBuild(4000)
		last := w.lastOfTurn("build it again", w.shell("again", "make broken"))
		w.lacks("a log in a fork that is off", last.Results["again"].Text, "[jevctx")
		w.lacks("the request", last.Body, "mode is off")
	})
}

func TestClaudeSubagentsGetBranches(t *testing.T) {
	forEach(t, []string{"claude", "claude-max"}, func(w *world) {
		w.writeBuild(5000)
		agent := step{CallID: "agent", Tool: "Agent", Input: object{"description": "build", "prompt": "build it", "subagent_type": "general-purpose", "run_in_background": false}}
		requests := w.turn("delegate", agent, w.shell("build", "make build"), step{Text: "Built."})
		w.contains("the subagent's log", requests[2].Results["build"].Text, earlyError, "[jevctx")
		name := gjson.Get(w.jevctx("branch", "--json"), `#(source.agent).name`).Str
		w.contains("the subagent's diff", w.jevctx("diff", name, "--json"), `"call_id": "build"`)
	})
}

func TestClaudeCommandHooksWithoutThePlugin(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "claude")
	hook := `[{"hooks":[{"type":"command","command":"jevctx hook claude"}]}]`
	w.write("project/.claude/settings.json", fmt.Sprintf(`{"hooks":{"SessionStart":%[1]s,"UserPromptSubmit":%[1]s,"PreToolUse":%[1]s,"PostToolUse":%[1]s,"PostToolUseFailure":%[1]s,"Stop":%[1]s}}`, hook))
	w.writeBuild(5000)
	last := w.lastOfTurn("build it", w.shell("build", "make build"), w.shell("refused", "touch refused"))
	w.contains("the pruned log", last.Results["build"].Text, earlyError, "[jevctx")
	w.contains("grep", w.jevctx("grep", "module_4000"), "module_4000")
	if w.exists("refused") {
		t.Error("a command ran without permission")
	}
}

func (w *world) readEverything() {
	w.jevctx("config", "buffer", "1")
	w.writeNotes("first")
	reads := []step{w.read(w, "old", "notes.txt")}
	for i := range 6 {
		name := fmt.Sprint("part", i)
		w.write("project/"+name, notes(name))
		reads = append(reads, w.read(w, name, name))
	}
	w.turn("read everything", reads...)
}

func TestClaudeCompactsByItselfWithinATurn(t *testing.T) {
	forEach(t, []string{"claude-pro"}, func(w *world) {
		w.readEverything()
		full := w.shell("full", "echo the window is full")
		full.Tokens = 990_000
		requests := w.turn("now for something else", w.shell("short", "echo short"), full, w.shell("after", "echo after"))
		w.whole(requests[1])
		w.shortened(requests[2])
		w.contains("the newest result", requests[2].Results["full"].Text, "the window is full")
		w.extends(requests[2], requests[3], w.lastOfTurn("once resumed"))
	})
}

func TestClaudeCompaction(t *testing.T) {
	forEach(t, []string{"claude-pro"}, func(w *world) {
		w.readEverything()
		w.turn("now for something else", w.shell("short", "echo short"))
		w.contains("status", w.jevctx("status"), "0 results shortened")

		w.compact()
		if summaries := w.requests(true); len(summaries) > 0 {
			w.Fatal("the model was asked for a summary, though a sweep halves the context")
		}
		requests := w.turn("go on", w.recall("old", "150-152"))
		w.shortened(requests[0])
		w.contains("the compacted context", requests[0].Body, "read everything", "now for something else")
		w.contains("the recalled text", requests[1].Results["recall"].Text, staleLine)
		w.contains("diff", w.jevctx("diff", "--json"), `"call_id": "old"`)
		w.contains("grep", w.jevctx("grep", staleLine), staleLine)
		w.graded(`["yes","yes","yes","yes"]`)

		// Little is left to sweep, so this time the host summarizes.
		w.compact()
		if summaries := w.requests(true); len(summaries) != 1 {
			w.Fatalf("the model was asked for %d summaries, want 1", len(summaries))
		}
		w.imported("Scripted summary")
	})
}
