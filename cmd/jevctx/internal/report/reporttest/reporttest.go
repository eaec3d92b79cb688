// Package reporttest makes the sessions that the pages are tested with, as text and in a browser.
package reporttest

import (
	"bytes"
	"encoding/json"
	"fmt"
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

// Text that would run or break out if a page did not escape it.
const (
	Markup     = `</pre></script></title>"'><script>document.title='ran'</script><img src=called onerror="document.title='ran'">`
	BranchName = `it's<b>$(x)`
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// An Object is a JSON object.
type Object = map[string]any

// A Transcript is a transcript being written.
type Transcript struct {
	bytes.Buffer
	rows int
	// Parent is the id of the row that the next one follows.
	Parent any
}

// NewTranscript starts a transcript in Pi's format.
func NewTranscript() *Transcript {
	var p Transcript
	p.WriteString(`{"type":"session","version":3,"id":"0195563e-0000-7000-8000-000000000009","cwd":"/srv/shop"}` + "\n")
	return &p
}

// Add appends a row, and returns its id.
func (p *Transcript) Add(row Object) (id string) {
	p.rows++
	id = fmt.Sprintf("%08x", p.rows)
	row["id"] = id
	row["parentId"] = p.Parent
	p.Parent = id
	row["timestamp"] = time.Date(2026, 3, 2, 9, 0, p.rows, 0, time.UTC)
	_ = json.NewEncoder(p).Encode(row)
	return id
}

// Say appends a message, and returns its id.
func (p *Transcript) Say(role string, content ...Object) (id string) {
	message := Object{
		"role":     role,
		"content":  content,
		"model":    "claude-opus-5-6",
		"provider": "anthropic",
		"api":      "anthropic-messages",
	}
	return p.Add(Object{"type": "message", "message": message})
}

// Text returns a block of text.
func Text(words string) Object { return Object{"type": "text", "text": words} }

// Thinking returns a signed block of thinking.
func Thinking(words string) Object {
	return Object{"type": "thinking", "thinking": words, "thinkingSignature": strings.Repeat("E", 200)}
}

// Run appends a call and its result.
func (p *Transcript) Run(tool, command, result string) {
	id := fmt.Sprint("call", p.rows)
	p.Say("assistant", Object{"type": "toolCall", "id": id, "name": tool, "arguments": Object{"command": command}})
	message := Object{"role": "toolResult", "toolCallId": id, "toolName": tool, "content": []Object{Text(result)}}
	p.Add(Object{"type": "message", "message": message})
}

// A Session is a transcript in a store of its own.
type Session struct {
	Manager  *sessions.Manager
	Session  *branch.Session
	Settings settings.Settings
}

// NewSession returns a session of 63 requests with a rewound prompt, a compaction before request 22,
// and markup in every field. The results of steps 30, 40 and 50 are hidden.
func NewSession(t *testing.T) *Session {
	t.Helper()
	p := NewTranscript()
	p.Say("user", Text("The first prompt. "+Markup))
	for step := 1; step <= 60; step++ {
		if step == 21 {
			answer := p.Say("assistant", Text("Done so far."))
			p.Say("user", Text("A prompt that was taken back."))
			p.Parent = answer
			kept := p.Say("user", Text("A prompt that the compaction kept."))
			p.Add(Object{"type": "compaction", "summary": "The summary.", "firstKeptEntryId": kept})
		}
		command := fmt.Sprintf("echo %s\necho \"end of call %d\"", strings.Repeat("long ", 80), step)
		p.Run([]string{"bash", "jq"}[step%2], command, fmt.Sprintf("result %d.\n", step)+strings.Repeat("apple\n", 12))
	}
	p.Run(Markup, Markup, Markup)
	p.Say("assistant", Text("All done."))
	f := Import(t, p)
	f.Choose(t, branch.OpHide, plan.Hide([]string{f.ID(t, 30), f.ID(t, 40), f.ID(t, 50)}))
	return f
}

// Import stores a transcript, and hides nothing.
func Import(t *testing.T, p *Transcript) *Session {
	t.Helper()
	f := &Session{Manager: sessions.New(objects.Open(t.TempDir()), sessions.Options{})}
	t.Cleanup(f.Manager.Store().Close)
	outcome, err := f.Manager.Import(t.Context(), sessions.Update{
		Branch: BranchName,
		Input:  &branch.Input{Data: p.Bytes()},
		Set:    map[string]string{"judge": "none"},
	})
	must(t, err)
	f.Session = outcome.Session
	f.Settings = outcome.Settings
	return f
}

// ID returns the id of a step's result.
func (f *Session) ID(t *testing.T, step int) string {
	t.Helper()
	texts, err := f.Session.AllTexts()
	must(t, err)
	for i, result := range texts {
		if strings.HasPrefix(result, fmt.Sprintf("result %d.", step)) {
			return f.Session.Items()[i].ID.Short()
		}
	}
	t.Fatal("no result of step", step)
	return ""
}

// Choose hides or restores by choice, and returns the view before that.
func (f *Session) Choose(t *testing.T, op branch.Op, choice plan.Choice) (before *render.View) {
	t.Helper()
	before, after, err := f.Manager.Choose(t.Context(), BranchName, op, choice)
	must(t, err)
	f.Session = after.Session
	return before
}
