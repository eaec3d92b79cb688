package report

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/cmd/jevctx/internal/report/reporttest"
	"github.com/jevctx/jevctx/objects"
	"github.com/jevctx/jevctx/render"
	"github.com/jevctx/jevctx/render/plan"
	"github.com/jevctx/jevctx/render/sessions"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func pageOf(t *testing.T, f *reporttest.Session, earlier *render.View) string {
	t.Helper()
	var page strings.Builder
	revision := Revision{Session: f.Session, Settings: f.Settings, Branch: reporttest.BranchName, Earlier: earlier}
	must(t, WriteSession(&page, revision))
	return page.String()
}

// expect checks that exactly one article holds a text, and that it and the heading of its request match the patterns.
func expect(t *testing.T, page, holding string, patterns ...string) {
	t.Helper()
	if count := strings.Count(page, "\n"+holding) + strings.Count(page, `prose">`+holding); count != 1 {
		t.Fatalf("%q is on the page %d times", holding, count)
	}
	at := max(strings.Index(page, "\n"+holding), strings.Index(page, `prose">`+holding))
	heading, _, _ := strings.Cut(page[strings.LastIndex(page[:at], "<section"):], "\n")
	article, _, _ := strings.Cut(page[strings.LastIndex(page[:at], "<article"):], "</article>")
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).MatchString(heading + article) {
			t.Errorf("no %s in\n%s\n%s", pattern, heading, article)
		}
	}
}

func TestThePageHoldsTheWholeSessionOnce(t *testing.T) {
	page := pageOf(t, reporttest.NewSession(t), nil)
	expect(t, page, "The first prompt.", "Request 1<", compacted)
	expect(t, page, "result 20.", "Request 20<", compacted)
	expect(t, page, "A prompt that was taken back.", sideThread)
	expect(t, page, "A prompt that the compaction kept.", "Request 22<", "compacted its history", `class=" user"`)
	expect(t, page, "The summary.", "Request 22<")
	expect(t, page, "result 30.", "Request 31<", `class="shortened"`, "lines 1–13 hidden", "end of call 30")
	for _, want := range []string{"Saved nothing yet", "The whole bill is $", "The context would be ", "22 messages that the agent has compacted away"} {
		if !strings.Contains(page, want) {
			t.Errorf("the page does not say %q", want)
		}
	}
	if !IsPage(strings.NewReader(page)) {
		t.Error("the page is not known as one")
	}
}

func TestAComparisonShowsTheLaterRevisionAndMarksWhatChanged(t *testing.T) {
	f := reporttest.NewSession(t)
	earlier := f.Choose(t, branch.OpRestore, plan.Restore([]string{f.ID(t, 30)}))
	f.Choose(t, branch.OpHide, plan.Hide([]string{f.ID(t, 35)}))
	page := pageOf(t, f, earlier)
	expect(t, page, "result 30.", `class="restored changed"`, "lines 1–13 back in view")
	expect(t, page, "result 35.", `class="shortened changed"`, "lines 1–13 newly hidden")
	expect(t, page, "result 40.", `class="shortened"`, "lines 1–13 hidden")
	expect(t, page, "result 41.", `class=""`)
	if strings.Contains(page, "restore "+f.ID(t, 30)) {
		t.Error("the page offers to restore what is in view")
	}
}

func TestARestoredResultIsMarked(t *testing.T) {
	f := reporttest.NewSession(t)
	f.Choose(t, branch.OpRestore, plan.Restore([]string{f.ID(t, 30)}))
	expect(t, pageOf(t, f, nil), "result 30.", `class="restored"`, "restored by you", f.ID(t, 30))
}

func TestUnrelatedSessionsAreNotCompared(t *testing.T) {
	p := reporttest.NewTranscript()
	p.Reset()
	p.WriteString(`{"role":"user","content":"Something else."}`)
	other := reporttest.Import(t, p)
	page := pageOf(t, reporttest.NewSession(t), render.NewView(other.Session, other.Settings))
	if !strings.Contains(page, "belong to different sessions") || strings.Contains(page, `id="changes"`) {
		t.Error("the page compares them, or does not warn")
	}
}

func TestThinkingWithoutTextIsOnlyCounted(t *testing.T) {
	p := reporttest.NewTranscript()
	p.Say("user", reporttest.Text("Think."))
	p.Say("assistant", reporttest.Thinking(""), reporttest.Text("Done."))
	page := pageOf(t, reporttest.Import(t, p), nil)
	if strings.Contains(page, "<b>thinking</b>") || !strings.Contains(page, "1 block of encrypted thinking") {
		t.Error("the block has a row, or is not counted")
	}
}

func TestDroppedThinkingIsShown(t *testing.T) {
	p := reporttest.NewTranscript()
	p.Say("user", reporttest.Text("Think."))
	p.Say("assistant", reporttest.Thinking("An old thought."), reporttest.Text("Done."))
	p.Say("user", reporttest.Text("Again."))
	f := reporttest.Import(t, p)
	f.Choose(t, branch.OpHide, func(s *branch.Session) ([]branch.Decision, string, error) {
		return []branch.Decision{{Key: s.Items()[1].Key(), Action: branch.Drop, Reason: "its turn is over"}}, "", nil
	})
	expect(t, pageOf(t, f, nil), "An old thought.", `class="dropped"`, "left out", "its turn is over")
}

func TestThinkingThatAChangeMadeInvalidIsShownAsDropped(t *testing.T) {
	p := reporttest.NewTranscript()
	p.Say("user", reporttest.Text("Think."))
	p.Run("read", "stock.txt", "result 1.")
	p.Say("assistant", reporttest.Thinking("A later thought."), reporttest.Text("Done."))
	p.Say("user", reporttest.Text("Again."))
	f := reporttest.Import(t, p)
	f.Choose(t, branch.OpHide, plan.Hide([]string{f.ID(t, 1)}))
	expect(t, pageOf(t, f, nil), "A later thought.", `class="dropped"`, `"findable">the model would refuse it`)
}

func TestThePageSaysWhatASentSweepSaved(t *testing.T) {
	p := reporttest.NewTranscript()
	p.Say("user", reporttest.Text("Count."))
	f := &reporttest.Session{Manager: sessions.New(objects.Memory(), sessions.Options{})}
	for step := 1; step <= 8; step++ {
		p.Run("read", "stock.txt", fmt.Sprintf("result %d.\n", step)+strings.Repeat("apple\n", 2000/(step*step)))
		outcome, err := f.Manager.Import(t.Context(), sessions.Update{
			Branch: reporttest.BranchName, Input: &branch.Input{Data: p.Bytes()}, Host: sessions.Host{Name: "pi"}, Set: map[string]string{"judge": "none"},
		})
		must(t, err)
		if f.Session, f.Settings = outcome.Session, outcome.Settings; step == 2 {
			f.Choose(t, branch.OpHide, plan.Hide([]string{f.ID(t, 1)}))
			if !strings.Contains(pageOf(t, f, nil), "The context would be ") {
				t.Error("a view that has not been sent is stated as a fact")
			}
		}
	}
	page := pageOf(t, f, nil)
	if lead := regexp.MustCompile(`(?s)Saved \$[0-9.]+ of \$[0-9.]+ \(\d+% of the whole bill\).*The context is `); !lead.MatchString(page) {
		t.Errorf("no %s in\n%s", lead, page[strings.Index(page, "<header>"):strings.Index(page, "</header>")])
	}
	expect(t, page, "result 3.", "Request 3<", "A sweep changed earlier text", "→")
}
