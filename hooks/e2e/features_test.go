//go:build hosts && linux

package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

// summarized returns all that the model has been asked to summarize.
func (w *world) summarized() string {
	var read strings.Builder
	for _, summary := range w.requests(true) {
		read.WriteString(summary.Body)
	}
	return read.String()
}

func TestCompactionReadsAThinnedHistory(t *testing.T) {
	forEach(t, editing, func(w *world) {
		w.jevctx("config", "buffer", "1")
		w.writeNotes("first")
		w.turn("read the notes", w.read(w, "old", "notes.txt"))
		w.writeNotes("second")
		w.turn("read them again", w.read(w, "new", "notes.txt"), w.shell("short", "echo short"))
		w.turn("go on")

		w.compactCold()
		read := w.summarized()
		w.contains("what the summarizer read", read, "read the notes", "[jevctx")
		w.lacks("what the summarizer read", read, "first draft, paragraph 15,")

		after := w.turn("after that", w.shell("later", "echo later"))
		w.contains("the next request", after[0].Body, "Scripted summary")
		w.extends(after[0], after[1], w.lastOfTurn("and after that"))
		w.contains("grep", w.jevctx("grep", staleLine), staleLine)
	})
}

// compactCold compacts while the cache counts as cold, since a summarizer that would read a warm one is left to do so.
func (w *world) compactCold() {
	w.jevctx("config", "cache-ttl", "1ms")
	w.compact()
	w.jevctx("config", "cache-ttl", "auto")
}

func TestASummarizerKeepsItsWarmCache(t *testing.T) {
	forEach(t, []string{"opencode"}, func(w *world) {
		w.jevctx("config", "buffer", "1")
		w.writeNotes("first")
		// No sweep removes a prompt, so the thinned history would still be dear to write.
		w.turn("read the notes. "+chapter("prompt"), w.read(w, "old", "notes.txt"))
		w.writeNotes("second")
		w.turn("read them again", w.read(w, "new", "notes.txt"), w.shell("short", "echo short"))
		w.whole(w.lastOfTurn("go on"))

		w.compact()
		w.contains("what the summarizer read", w.summarized(), "first draft, paragraph 15,")
	})
}

func (w *world) writeSkills() {
	folder := map[string]string{"pi": ".pi/agent", "claude": ".claude", "opencode": ".config/opencode", "codex": ".agents"}[w.host()]
	for name, description := range map[string]string{
		"pdf-forms":  "Fill in and flatten PDF forms.",
		"kubernetes": "Debug crashing pods and write Helm charts.",
		"watercolor": "Advice on pigments and washes.",
	} {
		w.write("home/"+folder+"/skills/"+name+"/SKILL.md", "---\nname: "+name+"\ndescription: "+description+"\n---\nThe steps of "+name+".\n")
	}
}

func TestSkillsOnDemand(t *testing.T) {
	forEach(t, sweeping, func(w *world) {
		w.writeSkills()
		w.jevctx("config", "skills", "search")
		requests := w.turn("hello there, what can you do",
			w.tool("search", "skill_search", func(request) any { return object{"task": "a pod keeps crashing"} }),
			w.tool("load", "skill_load", func(request) any { return object{"names": []string{"kubernetes"}} }))
		w.lacks("the first request", requests[0].Body, "pigments")
		w.contains("the first request", requests[0].Body, "Skills are not listed here")
		w.contains("skill_search", requests[1].Results["search"].Text, "kubernetes")
		w.contains("skill_load", requests[2].Results["load"].Text, "The steps of kubernetes.")

		hinted := w.lastOfTurn("please fill in these PDF forms and flatten them")
		w.contains("the request after a fitting prompt", strings.Join(hinted.Messages[len(requests[2].Messages):], "\n"), "pdf-forms")
		next := w.lastOfTurn("thanks")
		w.extends(requests[2], hinted, next)

		if own := map[string]string{"pi": "/skill:watercolor", "claude": "/watercolor"}[w.name]; own != "" {
			w.contains(own, w.lastOfTurn(own).Body, "The steps of watercolor.")
		}
	})
}

// The tools are part of the prefix that thinking is signed over.
func TestToolsChangeWithinASession(t *testing.T) {
	t.Parallel()
	for _, name := range editing {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, name)
			w.turn("before jevctx", w.shell("before", "echo before"))
			w.install()
			w.restart()
			w.turn("with jevctx")
			w.jevctx("config", "skills", "search")
			if name == "opencode-v1" {
				w.restart()
			}
			if last := w.lastOfTurn("with more tools"); !slices.Contains(last.Tools, "skill_search") {
				t.Errorf("the tools are %v", last.Tools)
			}
		})
	}
}

func TestDeniedSkillsStayOutOfReach(t *testing.T) {
	forEach(t, []string{"opencode"}, func(w *world) {
		w.writeSkills()
		w.write("project/opencode.json", `{"permissions":[{"action":"skill","resource":"kubernetes","effect":"deny"}]}`)
		w.jevctx("config", "skills", "search")
		last := w.lastOfTurn("hello", w.tool("load", "skill_load", func(request) any { return object{"names": []string{"kubernetes", "watercolor"}} }))
		w.contains("skill_load", last.Results["load"].Text, "The steps of watercolor.")
		w.lacks("skill_load", last.Results["load"].Text, "The steps of kubernetes.")
	})
}

func TestWholeExchangesAndFailuresCanBeHidden(t *testing.T) {
	forEach(t, editing, func(w *world) {
		var steps []step
		for _, name := range []string{"a", "b", "c", "d"} {
			w.write("project/"+name, notes(name))
			steps = append(steps, w.read(w, name, name))
		}
		w.turn("read them", append(steps, w.read(w, "failure", "absent"), w.shell("short", "echo short"))...)
		w.turn("go on")
		w.imported("go on")
		w.jevctx("judge", "--scope", "exchanges", "--buffer", "2", "--threshold", "1")
		w.jevctx("hide", gjson.Get(w.jevctx("grep", "--json", "absent"), `#(call_id=="failure")#|@reverse|0.id`).Str)

		last := w.lastOfTurn("and on")
		if _, sent := last.Results["c"]; sent || markerID(last.Results["a"].Text) == "" {
			w.Errorf("the later reads should give way to a marker in the first: %v", last.Results)
		}
		if failure := last.Results["failure"]; !failure.Failed || markerID(failure.Text) == "" {
			w.Errorf("the hidden failure is %+v", failure)
		}
	})
}

func TestPiStatusLine(t *testing.T) {
	forEach(t, []string{"pi"}, func(w *world) {
		w.contains("/jev off before the first prompt", w.slash("/jev off"), "mode is off", "jevctx off")
		w.writeBuild(5000)
		w.lacks("a log", w.lastOfTurn("build it", w.shell("build", "make build")).Results["build"].Text, "[jevctx")
	})
}
