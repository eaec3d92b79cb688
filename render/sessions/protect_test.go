package sessions

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/branch/transcript/transcripttest"
	"github.com/jevctx/jevctx/render"
	"github.com/jevctx/jevctx/render/plan"
)

func TestSweepsLeaveInstructions(t *testing.T) {
	const refusal = "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\n"
	cases := []struct {
		tool, key, argument, opening string
		kept                         bool
	}{
		{"read", "path", "/p/docs/returns.md", "", true},
		{"bash", "command", "sed -n 1,200p docs/STEPS.txt", "", true},
		{"webfetch", "url", "https://example.com/rules", "", true},
		{"read", "path", "/home/.claude/skills/ship/references/deliver.md", "", true},
		{"read", "path", "tools/review/SKILL.md", "", true},
		{"read", "path", "tools/review/checklist.yaml", "", true},
		{"bash", "command", "./migrate", refusal, true},
		{"bash", "command", "./deploy", "exec command rejected by user\n", true},
		{"edit", "path", "a.go", "The user rejected permission to use this specific tool call with the following feedback:\n", true},
		{"confirm", "question", "Which?", "User selected: the second\n", true},
		{"task", "prompt", "Explore.", "", true},
		{"read", "path", "/home/.claude/plans/quiet-river.md", "", true},
		{"TaskOutput", "task_id", "a", "<task_type>local_agent</task_type>\n", true},
		{"TaskOutput", "task_id", "b", "<task_type>local_bash</task_type>\n", false},
		{"read", "path", "docs/old-returns.md", "", false},
		{"read", "path", "src/shop.go", "", false},
		{"read", "path", "hooks/skills/words/words.go", "", false},
		{"webfetch", "url", "https://example.com/other", "", false},
	}
	p := startPlanned(t, map[string]string{"buffer": "0", "threshold": "1"})
	p.turn("Follow docs/returns.md, STEPS.txt and https://example.com/rules, and mend src/shop.go.")
	for i, c := range cases {
		p.use(c.tool, c.key, c.argument, c.opening+prose(i, 300))
	}
	p.Reply("Done.")
	p.compact(nil)
	for i, c := range cases {
		if p.hidden(i) == c.kept {
			t.Errorf("%s %s: hidden is %v", c.tool, c.argument, c.kept)
		}
	}
}

func TestOnlyTheLatestCopyOfANamedDocumentStays(t *testing.T) {
	p := startPlanned(t, map[string]string{"buffer": "0", "threshold": "1"})
	p.turn("Follow steps.md.")
	p.use("read", "path", "steps.md", prose(1, 300))
	p.use("read", "path", "steps.md", prose(2, 300))
	p.Reply("Done.")
	if p.advance(p.manager.SweepNow); !p.hidden(0) || p.hidden(1) {
		t.Errorf("hidden is %v for the old copy and %v for the new", p.hidden(0), p.hidden(1))
	}
}

func TestAFetchedPageStaysUntilItsTurnEnds(t *testing.T) {
	p := startPlanned(t, map[string]string{"buffer": "0", "threshold": "1"})
	p.use("webfetch", "url", "https://example.com/", prose(1, 300))
	p.readNew(2, 300)
	if p.advance(p.manager.SweepNow); p.hidden(0) || !p.hidden(1) {
		t.Errorf("within the turn, hidden is %v for the page and %v for a file", p.hidden(0), p.hidden(1))
	}
	p.turn("Next.")
	if p.advance(p.manager.SweepNow); !p.hidden(0) {
		t.Error("the page outlasted its turn")
	}
}

// thoughtful returns a session of one finished turn and one that is running, with how many signed blocks the first holds.
func thoughtful(t *testing.T, options transcripttest.Options, flags map[string]string) (p *planned, finished int) {
	running := 0
	options.Thinking = true
	p = newPlanned(t, options, flags)
	for turn := range 2 {
		p.Prompt("Go on.")
		for step := range 8 {
			p.Reply("", transcripttest.Call{Tool: "read", Arguments: map[string]any{"path": fmt.Sprint(turn, step)}, Result: prose(8*turn+step, 300)})
		}
		if turn == 0 {
			p.Reply("Done.")
		}
	}
	p.advance(p.manager.Record)
	for index, item := range p.Outcome.Session.Items() {
		if item.Signature != "" && index < p.Outcome.Session.TurnStart() {
			finished++
		} else if item.Signature != "" {
			running++
		}
	}
	if finished == 0 || running == 0 {
		t.Fatalf("%+v has %d and %d signed blocks", options, finished, running)
	}
	return p, finished
}

func TestASweepDropsFinishedThinkingWhereThatIsBilledAndAllowed(t *testing.T) {
	for _, c := range []struct {
		dialect        transcripttest.Dialect
		model, protect string
		drops          bool
	}{
		{transcripttest.Claude, "claude-opus-4-7", "", true},
		{transcripttest.Anthropic, "claude-opus-4-7", "", true},
		{transcripttest.Pi, "claude-opus-4-7", "thinking", false},
		{transcripttest.Pi, "claude-sonnet-4-5", "", false},
		{transcripttest.Codex, "gpt-5.6-sol", "", true},
		{transcripttest.Codex, "gpt-5.5", "", false},
		{transcripttest.Pi, "gpt-5.6-sol", "", false},
	} {
		p, finished := thoughtful(t, transcripttest.Options{Dialect: c.dialect, Model: c.model}, map[string]string{"protect": c.protect})
		p.advance(p.manager.SweepNow)
		if !c.drops {
			finished = 0
		}
		changes := p.Changes()
		listed := len(slices.DeleteFunc(changes, func(change render.Change) bool { return !change.Thinking }))
		if dropped := p.View().DroppedThinking(); len(dropped) != finished || listed != finished || !p.hidden(0) {
			t.Errorf("%+v: %d blocks are dropped and %d listed, want %d", c, len(dropped), listed, finished)
		}
		written(t, p.View(), transcript.AsNative)
		if _, after, err := p.manager.Choose(t.Context(), "s", branch.OpRestore, plan.RestoreAll); err != nil || len(after.DroppedThinking()) > 0 {
			t.Errorf("%+v: restore left thinking out, or %v", c, err)
		}
	}
}

func TestProtectedThinkingIsNeverVoided(t *testing.T) {
	p, _ := thoughtful(t, transcripttest.Options{Dialect: transcripttest.Pi, Model: "claude-opus-5-6"}, map[string]string{"protect": "thinking", "buffer": "0"})
	p.Reply("Done.")
	p.Pause(2 * time.Hour)
	p.say("Next.")
	if p.advance(p.manager.SweepNow); len(p.View().DroppedThinking()) > 0 {
		t.Errorf("thinking was dropped: %s", p.Plan.Reason)
	}
}

func TestOneWholeCopyOfASubagentsReportStays(t *testing.T) {
	listing := func(report string) string {
		return fmt.Sprintf(`{"agents":[{"agent_name":"review","agent_status":{"completed":%q}}]}`, report)
	}
	first, second := prose(1, 1000), prose(2, 1000)
	p := startPlanned(t, nil)
	p.use("list_agents", "poll", "1", listing(first))
	p.use("list_agents", "poll", "2", listing(first))
	p.use("list_agents", "poll", "3", listing(first[:len(first)/2]))
	p.use("list_agents", "poll", "4", listing(second))
	p.use("close_agent", "target", "review", listing(second))
	p.readNew(8, 200)
	p.advance(p.manager.SweepNow)
	for nth, want := range []bool{true, false, false, true, false} {
		if p.hidden(nth) != want {
			t.Errorf("result %d is hidden: %v", nth, !want)
		}
	}
}
