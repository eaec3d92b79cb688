//go:build hosts && linux

package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"
)

const (
	// earlyError stands in the part of a long log that every host cuts away.
	earlyError = "src/parser.c:88:3: error: unknown type name 'token_t'"
	progress   = "Compiling module_0777.o"
	// staleLine is in a file that is read, and later read again with other contents.
	staleLine = "first draft, paragraph 150"
)

// writeBuild makes "make build" print a log of the given length, and "make broken" print it and fail.
func (w *world) writeBuild(lines int) (log string) {
	var text strings.Builder
	for i := range lines {
		fmt.Fprintf(&text, "[%3d%%] Compiling module_%04d.o\n", 100*i/lines, i)
		if i == 100 {
			fmt.Fprintln(&text, earlyError)
		}
	}
	w.write("project/build.txt", text.String())
	w.write("project/Makefile", "build:\n\t@cat build.txt\nbroken:\n\t@cat build.txt; exit 3\n")
	return text.String()
}

func (w *world) writeNotes(version string) { w.write("project/notes.txt", notes(version)) }

func notes(version string) string {
	var text strings.Builder
	for i := range 400 {
		fmt.Fprintf(&text, "The %s draft, paragraph %d, goes on about nothing in particular for a while.\n", version, i)
	}
	return text.String()
}

// sweepEagerly makes what a sweep hides independent of the judge's finer choices.
func (w *world) sweepEagerly() {
	w.jevctx("config", "buffer", "1")
	w.jevctx("config", "threshold", "0.9")
}

// sweep reads a file, reads a new version of it, and starts a turn on a cold cache.
// It returns the requests of that turn, whose result "old" is shortened.
func (w *world) sweep() []request {
	w.Helper()
	w.sweepEagerly()
	w.writeNotes("first")
	w.turn("read the notes", w.read(w, "old", "notes.txt"))
	w.writeNotes("second")
	w.turn("read them again", w.read(w, "new", "notes.txt"), w.shell("short", "echo short"))
	w.jevctx("config", "cache-ttl", "1s")
	time.Sleep(1100 * time.Millisecond)
	requests := w.turn("go on", w.shell("after", "echo after"))
	w.jevctx("config", "cache-ttl", "1h")
	w.shortened(requests[0])
	return requests
}

func (w *world) shortened(r request) {
	w.Helper()
	if text := r.Results["old"].Text; markerID(text) == "" || strings.Contains(text, staleLine) {
		w.Fatalf("the old result is not shortened:\n%s", abridged(text))
	}
}

func (w *world) whole(r request) {
	w.Helper()
	w.contains("the old result", r.Results["old"].Text, staleLine)
	w.lacks("the old result", r.Results["old"].Text, "[jevctx")
}

func (w *world) extends(earlier request, later ...request) {
	w.Helper()
	for i, next := range later {
		if !next.Extends(earlier) {
			w.Errorf("request %d does not extend the one before it", i)
		}
		earlier = next
	}
}

func (w *world) diagnosis() gjson.Result { return w.diagnosisBy(w.binary) }

func (w *world) diagnosisBy(binary string) gjson.Result {
	// The exit status says the same as the grades.
	output, _ := w.command(binary, "doctor", "--json").Output()
	return gjson.GetBytes(output, fmt.Sprintf("#(host==%q)", w.host()))
}

func (w *world) graded(want string) {
	w.Helper()
	w.eventually("doctor gives "+want, func() bool {
		return w.diagnosis().Get("[installed.grade,trusted.grade,firing.grade,applied.grade]").Raw == want
	})
}

// imported waits for the import that follows a turn.
func (w *world) imported(text string) {
	w.Helper()
	w.eventually("the store has "+text, func() bool { return strings.Contains(w.jevctx("render", "--format", "text"), text) })
}

func TestLongOutputArrivesPruned(t *testing.T) {
	forEach(t, sweeping, func(w *world) {
		log := w.writeBuild(5000)
		w.graded(`["yes","yes","not yet","not yet"]`)
		requests := w.turn("build it", w.shell("build", "make build"), w.recall("build", "770-790"))
		pruned := requests[1].Results["build"].Text
		w.contains("the pruned log", pruned, earlyError, "[jevctx")
		w.lacks("the pruned log", pruned, progress, "module_4000")
		w.contains("the recalled text", requests[2].Results["recall"].Text, progress)
		w.extends(requests[0], requests[1], requests[2], w.lastOfTurn("and now"))
		w.model.Script(step{Text: "The last word."})
		w.prompt(w, "finish")
		// A proxy's branch holds what has been sent, which a reply is only with the next prompt.
		if w.name == "claude" {
			w.prompt(w, "thanks")
		}
		w.imported("The last word.")

		w.contains("the stored log", w.jevctx("show", markerID(pruned)), strings.TrimSpace(log))
		w.contains("diff", w.jevctx("diff", "--json"), `"call_id": "build"`)
		w.contains("grep", w.jevctx("grep", "module_0900"), "Compiling module_0900.o")
		w.graded(`["yes","yes","yes","yes"]`)
	})
}

func TestSweepHoldsAndCanBeUndone(t *testing.T) {
	forEach(t, sweeping, func(w *world) {
		swept := w.sweep()
		w.restart()
		resumed := w.turn("fetch it", w.recall("old", "140-160"))
		w.extends(swept[0], swept[1], resumed[0], resumed[1])
		w.contains("the recalled text", resumed[1].Results["recall"].Text, staleLine)
		if resumed[1].Thinking < 3 {
			w.Errorf("%d thinking blocks were sent, want all 3 that were made since the sweep", resumed[1].Thinking)
		}
		w.lacks("the host's own history", gjson.Get(w.jevctx("render", "--raw", "--format", "openai"), `#(tool_call_id=="old").content`).Str, "[jevctx")

		w.contains("/jev off", w.slash("/jev off"), "mode is off")
		w.whole(w.lastOfTurn("with it off"))
		w.slash("/jev on")
		w.shortened(w.lastOfTurn("with it on"))

		w.contains("/jev diff", w.slash("/jev diff"), markerID(swept[0].Results["old"].Text))
		w.contains("/jev restore", w.slash("/jev restore "+markerID(swept[0].Results["old"].Text)), "restore: 1 result")
		w.whole(w.lastOfTurn("once restored"))
	})
}

func TestForkKeepsDecisionsAndSettings(t *testing.T) {
	forEach(t, sweeping, func(w *world) {
		w.sweep()
		w.slash("/jev threshold 0.2")
		before := w.lastOfTurn("before the fork")
		w.fork()
		forked := w.lastOfTurn("in the fork")
		if forked.Results["old"] != before.Results["old"] {
			w.Errorf("the fork shows the old result as:\n%s", abridged(forked.Results["old"].Text))
		}
		branches := gjson.Get(w.jevctx("branch", "--json"), "#.name").Array()
		if len(branches) != 2 {
			w.Fatalf("the branches are %v, want two", branches)
		}
		w.contains("the fork's threshold", w.jevctx("config", "threshold", "--branch", branches[0].Str), "0.2")
		w.slash("/jev restore " + markerID(forked.Results["old"].Text))
		w.whole(w.lastOfTurn("once restored in the fork"))
	})
}
