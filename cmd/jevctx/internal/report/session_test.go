package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/objects"
	"github.com/jevctx/jevctx/render"
	"github.com/jevctx/jevctx/render/plan"
	"github.com/jevctx/jevctx/render/sessions"
	"github.com/jevctx/jevctx/render/settings"
)

const (
	markup     = `</pre></script></title>"'><script>document.title='ran'</script><img src=called onerror="document.title='ran'">`
	branchName = `it's<b>$(x)`
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type object = map[string]any

// A piSession is a transcript being written.
type piSession struct {
	bytes.Buffer
	rows   int
	parent any
}

func newPiSession() *piSession {
	var p piSession
	p.WriteString(`{"type":"session","version":3,"id":"0195563e-0000-7000-8000-000000000009","cwd":"/srv/shop"}` + "\n")
	return &p
}

func (p *piSession) add(row object) (id string) {
	p.rows++
	id = fmt.Sprintf("%08x", p.rows)
	row["id"], row["parentId"], p.parent = id, p.parent, id
	row["timestamp"] = time.Date(2026, 3, 2, 9, 0, p.rows, 0, time.UTC)
	_ = json.NewEncoder(p).Encode(row)
	return id
}

func (p *piSession) say(role string, content ...object) (id string) {
	return p.add(object{"type": "message", "message": object{"role": role, "content": content, "model": "claude-opus-5-6", "provider": "anthropic", "api": "anthropic-messages"}})
}

func text(words string) object { return object{"type": "text", "text": words} }

func thinking(words string) object {
	return object{"type": "thinking", "thinking": words, "thinkingSignature": strings.Repeat("E", 200)}
}

func (p *piSession) run(tool, command, result string) {
	id := fmt.Sprint("call", p.rows)
	p.say("assistant", object{"type": "toolCall", "id": id, "name": tool, "arguments": object{"command": command}})
	p.add(object{"type": "message", "message": object{"role": "toolResult", "toolCallId": id, "toolName": tool, "content": []object{text(result)}}})
}

type fixture struct {
	manager *sessions.Manager
	session *branch.Session
	config  settings.Settings
}

// newFixture returns a session of 63 requests with a rewound prompt, a compaction before request 22, and markup in every field.
// The results of steps 30, 40 and 50 are hidden.
func newFixture(t *testing.T) *fixture {
	t.Helper()
	p := newPiSession()
	p.say("user", text("The first prompt. "+markup))
	for step := 1; step <= 60; step++ {
		if step == 21 {
			answer := p.say("assistant", text("Done so far."))
			p.say("user", text("A prompt that was taken back."))
			p.parent = answer
			kept := p.say("user", text("A prompt that the compaction kept."))
			p.add(object{"type": "compaction", "summary": "The summary.", "firstKeptEntryId": kept})
		}
		command := fmt.Sprintf("echo %s\necho \"end of call %d\"", strings.Repeat("long ", 80), step)
		p.run([]string{"bash", "jq"}[step%2], command, fmt.Sprintf("result %d.\n", step)+strings.Repeat("apple\n", 12))
	}
	p.run(markup, markup, markup)
	p.say("assistant", text("All done."))
	f := imported(t, p)
	f.choose(t, branch.OpHide, plan.Hide([]string{f.id(t, 30), f.id(t, 40), f.id(t, 50)}))
	return f
}

func imported(t *testing.T, p *piSession) *fixture {
	t.Helper()
	f := &fixture{manager: sessions.New(objects.Open(t.TempDir()), sessions.Options{})}
	t.Cleanup(f.manager.Store().Close)
	outcome, err := f.manager.Import(t.Context(), sessions.Update{Branch: branchName, Input: &branch.Input{Data: p.Bytes()}, Set: map[string]string{"judge": "none"}})
	must(t, err)
	f.session, f.config = outcome.Session, outcome.Settings
	return f
}

// id returns the id of a step's result.
func (f *fixture) id(t *testing.T, step int) string {
	t.Helper()
	texts, err := f.session.AllTexts()
	must(t, err)
	for i, result := range texts {
		if strings.HasPrefix(result, fmt.Sprintf("result %d.", step)) {
			return f.session.Items()[i].ID.Short()
		}
	}
	t.Fatal("no result of step", step)
	return ""
}

func (f *fixture) choose(t *testing.T, op branch.Op, choice plan.Choice) (before *render.View) {
	t.Helper()
	before, after, err := f.manager.Choose(t.Context(), branchName, op, choice)
	must(t, err)
	f.session = after.Session
	return before
}

func (f *fixture) page(t *testing.T, earlier *render.View) string {
	t.Helper()
	var page strings.Builder
	must(t, WriteSession(&page, branchName, f.session, f.config, earlier))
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
	page := newFixture(t).page(t, nil)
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
	f := newFixture(t)
	earlier := f.choose(t, branch.OpRestore, plan.Restore([]string{f.id(t, 30)}))
	f.choose(t, branch.OpHide, plan.Hide([]string{f.id(t, 35)}))
	page := f.page(t, earlier)
	expect(t, page, "result 30.", `class="restored changed"`, "lines 1–13 back in view")
	expect(t, page, "result 35.", `class="shortened changed"`, "lines 1–13 newly hidden")
	expect(t, page, "result 40.", `class="shortened"`, "lines 1–13 hidden")
	expect(t, page, "result 41.", `class=""`)
	if strings.Contains(page, "restore "+f.id(t, 30)) {
		t.Error("the page offers to restore what is in view")
	}
}

func TestDroppedThinkingIsShown(t *testing.T) {
	p := newPiSession()
	p.say("user", text("Think."))
	p.say("assistant", thinking("An old thought."), text("Done."))
	p.say("user", text("Again."))
	f := imported(t, p)
	f.choose(t, branch.OpHide, func(s *branch.Session) ([]branch.Decision, string, error) {
		return []branch.Decision{{Key: s.Items()[1].Key(), Action: branch.Drop, Reason: "its turn is over"}}, "", nil
	})
	expect(t, f.page(t, nil), "An old thought.", `class="dropped"`, "left out", "its turn is over")
}

func TestThinkingThatAChangeMadeInvalidIsShownAsDropped(t *testing.T) {
	p := newPiSession()
	p.say("user", text("Think."))
	p.run("read", "stock.txt", "result 1.")
	p.say("assistant", thinking("A later thought."), text("Done."))
	p.say("user", text("Again."))
	f := imported(t, p)
	f.choose(t, branch.OpHide, plan.Hide([]string{f.id(t, 1)}))
	expect(t, f.page(t, nil), "A later thought.", `class="dropped"`, `"why">the model would refuse it`)
}

func TestThePageSaysWhatASentSweepSaved(t *testing.T) {
	p := newPiSession()
	p.say("user", text("Count."))
	f := &fixture{manager: sessions.New(objects.Memory(), sessions.Options{})}
	for step := 1; step <= 8; step++ {
		p.run("read", "stock.txt", fmt.Sprintf("result %d.\n", step)+strings.Repeat("apple\n", 2000/(step*step)))
		outcome, err := f.manager.Import(t.Context(), sessions.Update{
			Branch: branchName, Input: &branch.Input{Data: p.Bytes()}, Host: sessions.Host{Name: "pi"}, Set: map[string]string{"judge": "none"},
		})
		must(t, err)
		if f.session, f.config = outcome.Session, outcome.Settings; step == 2 {
			f.choose(t, branch.OpHide, plan.Hide([]string{f.id(t, 1)}))
			if !strings.Contains(f.page(t, nil), "The context would be ") {
				t.Error("a view that has not been sent is stated as a fact")
			}
		}
	}
	page := f.page(t, nil)
	if lead := regexp.MustCompile(`(?s)Saved \$[0-9.]+ of \$[0-9.]+ \(\d+% of the whole bill\).*The context is `); !lead.MatchString(page) {
		t.Errorf("no %s in\n%s", lead, page[strings.Index(page, "<header>"):strings.Index(page, "</header>")])
	}
	expect(t, page, "result 3.", "Request 3<", "A sweep changed earlier text", "→")
}
