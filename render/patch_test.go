package render_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/judge"
	"github.com/jevctx/jevctx/objects"
	"github.com/jevctx/jevctx/render"
	"github.com/jevctx/jevctx/render/plan"
	"github.com/jevctx/jevctx/render/sessions"
)

// sessionWith returns a session whose third item is a result with the given text, which a hook may have left of a whole output.
func sessionWith(t *testing.T, result, whole string) *branch.Session {
	t.Helper()
	quoted, _ := json.Marshal(result)
	data := fmt.Sprintf(`[{"role":"user","content":"go"},
		{"role":"assistant","tool_calls":[{"id":"c","function":{"name":"read","arguments":"{}"}}]},
		{"role":"tool","tool_call_id":"c","content":%s}]`, quoted)
	manager := sessions.New(objects.Memory(), sessions.Options{})
	update := sessions.Update{Branch: "b", Input: &branch.Input{Data: []byte(data)}}
	outcome, err := manager.Import(t.Context(), update)
	if whole != "" {
		var batch objects.Batch
		text := manager.Store().NewText()
		_, _ = text.Write([]byte(whole))
		var id objects.ID
		id, err = text.Finish(&batch)
		if err = errors.Join(err, manager.Store().Write(t.Context(), &batch)); err != nil {
			t.Fatal(err)
		}
		outcome, err = manager.LinkOutput(t.Context(), update, branch.CallOutput{CallID: "c", ID: id, Tokens: 100, Replaced: true})
	}
	if err != nil {
		t.Fatal(err)
	}
	return outcome.Session
}

// patchOf returns the whole text of a view's one change, and what is visible of it.
func patchOf(t *testing.T, view *render.View) (all, visible string) {
	t.Helper()
	changes, err := render.Diff(render.RawView(view.Session), view)
	if err != nil || len(changes) != 1 {
		t.Fatal(changes, err)
	}
	patches, err := view.Patches(changes)
	if err != nil {
		t.Fatal(err)
	}
	for _, run := range patches[0] {
		if line := 1 + strings.Count(all, "\n"); run.First != line {
			t.Errorf("run %+v starts on line %d", run, line)
		}
		if all += run.Text; run.Visible {
			visible += run.Text
		}
	}
	return all, visible
}

func TestAPatchShowsExactlyTheWordsThatWereKept(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		var text, want string
		var kept []judge.Span
		for word, keeping := 0, false; word < 60; word++ {
			start := len(text)
			text += fmt.Sprint("wörd", word, []string{"; ", "; ", "; ", ";\n", ";\r\n", ";\n\n"}[random.IntN(6)])
			if keeping = keeping != (random.IntN(4) == 0); !keeping {
				continue
			}
			want += text[start:]
			if last := len(kept) - 1; last >= 0 && kept[last].End == start {
				kept[last].End = len(text)
			} else {
				kept = append(kept, judge.Span{Start: start, End: len(text)})
			}
		}
		s := sessionWith(t, text, "")
		decision := plan.Shortened(s, &s.Items()[2], text, kept, branch.Sweep, "")
		if all, visible := patchOf(t, render.RawView(s).With([]branch.Decision{decision})); all != text || visible != want {
			t.Fatalf("of %q\nshown %q\nwant  %q", all, visible, want)
		}
	}
}

func TestAPatchOfAStoredOutput(t *testing.T) {
	const whole = "ok one\n\x1b[31mFAIL two\x1b[0m\n\x1b[1mstart of\x1b[0m a long line, its middle, its end\nok three\n"
	s := sessionWith(t, "[jevctx: line 1 hidden]\nFAIL two\nstart of a long line,\n[jevctx: part of line 3 hidden]\nits end\n[jevctx: line 4 hidden]\n", whole)
	const want = "\x1b[31mFAIL two\x1b[0m\n\x1b[1mstart of\x1b[0m a long line,its end\n"
	if all, visible := patchOf(t, render.DecidedView(s)); all != whole || visible != want {
		t.Errorf("of %q\nshown %q\nwant  %q", all, visible, want)
	}
	restored, _, _ := plan.RestoreAll(s)
	if changes, err := render.Diff(render.RawView(s), render.DecidedView(s).With(restored)); len(changes) > 0 || err != nil {
		t.Errorf("a restored output is listed as hidden: %v, %v", changes, err)
	}
}
