package sessions

import (
	"bytes"
	"context"
	"fmt"
	"hash/crc32"
	"strings"
	"testing"

	"github.com/adrg/xdg"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/branch/transcript/transcripttest"
	"github.com/jevctx/jevctx/judge/jev"
	"github.com/jevctx/jevctx/judge/jev/jevtest"
	"github.com/jevctx/jevctx/objects"
	"github.com/jevctx/jevctx/render"
	"github.com/jevctx/jevctx/render/plan"
	"github.com/jevctx/jevctx/render/settings"
)

// jevManager returns a manager that asks a test server, which needs no key.
func jevManager(t *testing.T, scope string) (*Manager, *jevtest.Server) {
	t.Cleanup(xdg.Reload)
	t.Setenv("XDG_DATA_HOME", t.TempDir())
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	t.Setenv(jev.KeyVariable, "")
	xdg.Reload()
	server := jevtest.New(t)
	server.RequireKey("")
	flags := map[string]string{"judge": "jev", "jev-url": server.URL, "scope": scope, "buffer": "1"}
	return New(objects.Memory(), Options{Layers: settings.Layers{Flags: flags}}), server
}

func judged(t *testing.T, trigger func(context.Context, Update) (*Outcome, error), made *transcripttest.Session) *Outcome {
	t.Helper()
	outcome, err := trigger(t.Context(), Update{Branch: "s", Input: &branch.Input{Data: made.Bytes()}})
	if err != nil {
		t.Fatal(err)
	}
	return outcome
}

func written(t *testing.T, view *render.View, output transcript.Output) string {
	t.Helper()
	var out bytes.Buffer
	if err := view.Write(&out, output); err != nil {
		t.Fatal(err)
	}
	if err := transcripttest.Validate(output, out.Bytes()); err != nil {
		t.Fatalf("%s: %v", output, err)
	}
	return out.String()
}

// checkMarkers returns how many items are dropped. Each must be named in the render, and be there to show.
func checkMarkers(t *testing.T, view *render.View) (dropped int) {
	t.Helper()
	for _, output := range transcripttest.Outputs {
		rendered := written(t, view, output)
		dropped = 0
		for _, item := range view.Session.Items() {
			decision := view.Decision(&item)
			if !decision.Hides() || item.Kind == transcript.Thinking {
				continue
			}
			if _, err := view.Session.Repo().ReadText(item.ID); err != nil || !strings.Contains(rendered, item.ID.Short()) {
				t.Fatalf("%s: %s (%s) has no marker, or gives %v", output, item.ID.Short(), decision.Action, err)
			}
			if decision.Action == branch.Drop {
				dropped++
			}
		}
	}
	return dropped
}

func chores(dialect transcripttest.Dialect) *transcripttest.Session {
	made := transcripttest.New(transcripttest.Options{Dialect: dialect})
	for turn := range 2 {
		made.Prompt(fmt.Sprint("prompt ", turn))
		for step := range 4 {
			name := fmt.Sprint("note", turn, "-", step)
			made.Reply("narration of "+name, transcripttest.Call{
				Tool: "save", Arguments: map[string]any{"path": name, "content": strings.Repeat("plain words ", 100) + "end of " + name}, Result: "ok",
			})
		}
		made.Reply(fmt.Sprint("answer ", turn, strings.Repeat(" and so on", 100)))
	}
	return made
}

func TestEachScopeHidesMoreThanTheLast(t *testing.T) {
	for scope, want := range map[string]string{"results": "true true true", "exchanges": "false true true", "all": "false false false"} {
		for _, dialect := range transcripttest.Dialects {
			manager, _ := jevManager(t, scope)
			view := judged(t, manager.Import, chores(dialect)).View()
			checkMarkers(t, view)
			text := written(t, view, transcript.AsOpenAI)
			got := fmt.Sprint(strings.Contains(text, "end of note0-2"), strings.Contains(text, "narration of note0-2"), strings.Contains(text, "answer 0"))
			if got != want {
				t.Errorf("%s in scope %s shows the call, its narration and the answer: %s, want %s", dialect, scope, got, want)
			}
			for _, kept := range []string{"prompt 0", "prompt 1", "end of note0-0", "note0-2", "end of note1-3", "answer 1"} {
				if !strings.Contains(text, kept) {
					t.Errorf("%s in scope %s lost %q", dialect, scope, kept)
				}
			}
		}
	}
}

func TestRestoringAMarkerLeavesNothingUnmarked(t *testing.T) {
	manager, _ := jevManager(t, "all")
	view := judged(t, manager.Import, chores(transcripttest.Pi)).View()
	if checkMarkers(t, view) == 0 {
		t.Fatal("nothing was dropped")
	}
	ok := objects.Sum(objects.Text, []byte("ok")).Short()
	_, after, err := manager.Choose(t.Context(), "s", branch.OpRestore, plan.Restore([]string{ok}))
	if err != nil || checkMarkers(t, after) != 0 {
		t.Errorf("something is still dropped, or %v", err)
	}
}

func TestWideScopesKeepRequestsValid(t *testing.T) {
	dropped := 0
	for seed, dialect := range transcripttest.Dialects {
		for _, variant := range []int{seed % 2, 3 - seed%2} {
			manager, server := jevManager(t, []string{"exchanges", "all"}[variant%2])
			server.Answer(func(q jevtest.Question) jevtest.Answer {
				return jevtest.Answer{Noul: float64(crc32.ChecksumIEEE([]byte(q.Instructions))%17) / 100}
			})
			made := transcripttest.New(transcripttest.Options{Dialect: dialect, Seed: uint64(seed*4 + variant), Thinking: variant > 1, Rewinds: true, ResultLines: 20})
			var provider transcripttest.Bindings
			var view *render.View
			for range 4 {
				for !made.Waiting() {
					made.Step()
				}
				view = judged(t, manager.SweepNow, made).View()
				dropped += checkMarkers(t, view)
				request := []byte(written(t, view, transcript.AsAnthropic))
				if err := provider.Check(request); err != nil {
					t.Fatalf("%s, variant %d: %v", dialect, variant, err)
				}
				for made.Waiting() {
					request = []byte(written(t, judged(t, manager.Record, made).View(), transcript.AsAnthropic))
					made.Step()
					if err := provider.Bind(request, made.Signatures...); err != nil {
						t.Fatal(err)
					}
				}
			}
		}
	}
	if dropped == 0 {
		t.Error("no session had anything dropped")
	}
}

func TestThinningFollowsOnlyConfidentAnswers(t *testing.T) {
	manager, server := jevManager(t, "results")
	server.Answer(func(q jevtest.Question) jevtest.Answer {
		choice, confidence := "drop", 0.9
		if q.Mentions("precious") {
			choice = "keep"
		} else if q.Mentions("doubtful") {
			confidence = 0.6
		}
		return jevtest.Answer{Noul: map[bool]float64{false: 0.99}[choice == "keep"], Choice: choice, Confidence: confidence}
	})
	long := func(word string) string { return strings.Repeat(word+" words and more\n", 60) }
	made := transcripttest.New(transcripttest.Options{Dialect: transcripttest.Pi})
	made.Prompt(long("asked"))
	for _, word := range []string{"precious", "doubtful", "stale", "newest"} {
		made.Reply(map[string]string{"stale": long("musing")}[word], transcripttest.Call{Tool: "fetch", Arguments: map[string]any{"url": len(word)}, Result: long(word)})
	}
	made.Reply("Done.")
	compact := func(ctx context.Context, u Update) (*Outcome, error) { return manager.Compact(ctx, u, nil) }
	outcome := judged(t, compact, made)
	view, err := manager.ForSummary(t.Context(), outcome)
	if err != nil {
		t.Fatal(err)
	}
	checkMarkers(t, view)
	text := written(t, view, transcript.AsText)
	for word, want := range map[string]bool{"asked": true, "precious": true, "doubtful": true, "newest": true, "stale": false, "musing": false} {
		if strings.Contains(text, strings.TrimSpace(long(word))) != want {
			t.Errorf("%s is whole: %v", word, !want)
		}
	}

	server.Fail(jevtest.MissingAnswer)
	if view, err = manager.ForSummary(t.Context(), outcome); err == nil || view.Tokens() != outcome.View().Tokens() {
		t.Errorf("a failure gave %v, and changed the view", err)
	}
}
