//go:build hosts && linux

package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/jevctx/jevctx/judge/jev/jevtest"
)

func TestWithJev(t *testing.T) {
	forEach(t, editing, func(w *world) {
		jev := jevtest.New(w)
		w.env = append(w.env, jev.Env()...)
		w.jevctx("config", "jev-url", jev.URL)
		w.jevctx("config", "judge", "jev")
		w.jevctx("config", "buffer", "1")
		jev.Answer(func(q jevtest.Question) jevtest.Answer {
			if slices.Contains(q.Labels, "drop") {
				return jevtest.Answer{Choice: "drop"}
			}
			return jevtest.Answer{Noul: 0.9}
		})

		w.writeNotes("first")
		musing := strings.Repeat("Let me muse at length about these notes. ", 40)
		read := w.read(w, "old", "notes.txt")
		read.Text = musing
		last := w.lastOfTurn("read the notes", read, w.shell("short", "echo short"),
			w.tool("pick", "jev_pick", func(request) any {
				return object{"question": "Which fruit is yellow?", "options": []object{{"id": "banana"}, {"id": "cherry"}}}
			}))
		w.contains("jev_pick", last.Results["pick"].Text, "banana")
		w.contains("what Jev was asked", jev.Sent(), "Which fruit is yellow?")
		w.eventually("Jev is asked after the turn", func() bool { return strings.Contains(w.jevctx("log"), jevtest.Model) })

		asked := len(jev.Requests())
		w.contains("/rejev", w.slash("/rejev"), "Judged afresh")
		if len(jev.Requests()) == asked {
			w.Error("/rejev did not ask Jev")
		}
		w.whole(w.lastOfTurn("go on"))

		w.compactCold()
		summarized := w.summarized()
		w.contains("what the summarizer read", summarized, "read the notes", "[jevctx")
		w.lacks("what the summarizer read", summarized, "muse at length", "first draft, paragraph 15,")
	})
}
