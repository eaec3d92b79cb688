//go:build hosts && linux

package e2e

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/tidwall/gjson"
)

// definitions returns the size of the tool definitions that a request lists up front.
func definitions(r request) (size int) {
	for _, tool := range gjson.Get(r.Body, "tools").Array() {
		if !tool.Get("defer_loading").Bool() {
			size += len(tool.Raw)
		}
	}
	return size
}

// haveHistory takes one turn, and copies its transcript until the user has ten sessions. It returns the request.
func (w *world) haveHistory() request {
	first := w.lastOfTurn("an earlier session")
	transcript := w.transcript()
	for i := range 9 {
		w.write(fmt.Sprintf("home/.claude/projects/elsewhere/%d.jsonl", i), transcript)
	}
	w.driver.(*claude).session = ""
	return first
}

func load(tool string) step {
	return step{CallID: "load", Tool: "ToolSearch", Input: object{"query": "select:" + tool}}
}

func TestClaudeDefersUnusedTools(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "claude-pro")
	own := w.haveHistory()
	w.install()
	w.jevctx("config", "protect", "ScheduleWakeup")
	first := w.lastOfTurn("start")
	if slices.Contains(first.Tools, "ListAgents") || !slices.Contains(first.Tools, "ScheduleWakeup") {
		t.Fatalf("the tools are %v, want ListAgents deferred and the protected one kept", first.Tools)
	}
	w.contains("the names that the first request gives", first.Body, `\nListAgents\n`)
	w.contains("status", w.jevctx("status"), "deferred", "ListAgents")

	// The list holds still, although a new session would now get another.
	w.jevctx("config", "protect", "ListAgents")
	w.fork()
	used := w.turn("use one", load("ListAgents"), step{CallID: "list", Tool: "ListAgents", Input: object{}})
	if result := used[2].Results["list"]; result.Failed || result.Text == "" {
		t.Errorf("the deferred tool answered %+v", result)
	}
	w.prompt(w, "/compact mind the tools")
	w.model.Take()
	w.prompt(w, "after a summary and a restart")
	later, _ := w.model.Take()
	for i, r := range append(used, later...) {
		if definitions(r) != definitions(first) {
			t.Errorf("request %d lists %v, and the first %v", i, r.Tools, first.Tools)
		}
	}

	w.driver.(*claude).session = ""
	headless := w.driver
	w.keepClaudeRunning()
	w.slash("/clear")
	w.contains("the names that are given after /clear", w.lastOfTurn("afresh").Body, `\nScheduleWakeup\n`)
	w.driver = headless

	// Where the host has no search, every tool is listed and nothing is claimed.
	w.driver.(*claude).session = ""
	w.env = append(w.env, "ENABLE_TOOL_SEARCH=false")
	if whole := w.lastOfTurn("with no search"); !slices.Contains(whole.Tools, "ScheduleWakeup") || definitions(whole) < definitions(own) {
		t.Errorf("with no search the tools are %v", whole.Tools)
	}
	w.lacks("status", w.jevctx("status"), "deferred")
}

func TestGainCountsDeferredTools(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"claude", "claude-pro"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, name)
			own := w.haveHistory()
			script := func(loads ...step) (first request, dollars float64) {
				w.driver.(*claude).session = ""
				w.model.Idle(2 * time.Hour)
				before := w.model.Bill().Dollars
				w.writeNotes("first")
				steps := slices.Concat([]step{w.read(w, "old", "notes.txt")}, loads, []step{{CallID: "list", Tool: "ListAgents", Input: object{}}})
				first = w.turn("work", steps...)[0]
				return first, w.model.Bill().Dollars - before
			}
			_, without := script()
			// That session has called the tool, so it must not count.
			w.must(os.RemoveAll(filepath.Dir(w.transcriptPaths()[0])))
			w.write("home/.claude/projects/elsewhere/9.jsonl", `{"type":"assistant"}`)
			w.install()
			first, with := script(load("ListAgents"))

			share := float64(definitions(first)) / float64(definitions(own))
			total := w.gain(4)
			claimed := total.Get("net_usd").Float() / total.Get("raw_cost_usd").Float()
			t.Logf("definitions: %.3f of the host's own; gain claims %.3f, and the bills show %.3f", share, claimed, 1-with/without)
			if share > 0.7 || math.Abs(claimed-(1-with/without)) > 0.03 {
				t.Error("want 0.7 of the definitions at most, and gain within 3 points")
			}
		})
	}
}
