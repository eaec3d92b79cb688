package sessions

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/objects"
	"github.com/jevctx/jevctx/render/plan"
	"github.com/jevctx/jevctx/render/settings"
)

// A toolUse is a call with one argument, and its result.
type toolUse struct{ tool, key, argument, result string }

// sentWithoutRecall sends a request that offers no recall tool, and returns its results as the provider gets them.
func sentWithoutRecall(t *testing.T, m *Manager, exchanges []toolUse) []string {
	t.Helper()
	type object = map[string]any
	messages := []object{{"role": "user", "content": "Go on."}}
	for n, e := range exchanges {
		id := fmt.Sprint("call_", n)
		use := object{"type": "tool_use", "id": id, "name": e.tool, "input": object{e.key: e.argument}}
		result := object{"type": "tool_result", "tool_use_id": id, "content": e.result}
		messages = append(messages, object{"role": "assistant", "content": []object{use}}, object{"role": "user", "content": []object{result}})
	}
	body, err := json.Marshal(object{"model": "claude-sonnet-4-5", "messages": messages})
	if err != nil {
		t.Fatal(err)
	}
	prepared, err := m.Prepare(t.Context(), Request{Body: body, Branch: "s"})
	if err != nil || prepared.Failure != nil {
		t.Fatal(err, prepared)
	}
	var results []string
	for _, result := range gjson.GetBytes(slices.Concat(prepared.Start, prepared.Rest), "messages.#.content.0.content").Array() {
		results = append(results, result.String())
	}
	return results
}

func TestWithoutRecallOnlyWhatIsSafeToRepeatIsShortened(t *testing.T) {
	for e, safe := range map[toolUse]bool{
		{tool: "charge_card", key: "order", argument: "17"}:                false,
		{tool: "bash", key: "command", argument: "terraform apply"}:        false,
		{tool: "bash", key: "command", argument: "ls && ./migrate up"}:     false,
		{tool: "bash", key: "command", argument: "curl -X POST localhost"}: false,
		{tool: "bash", key: "command", argument: "go test ./..."}:          true,
	} {
		e.result = buildLog(900)
		newer := slices.Repeat([]toolUse{{"read", "path", "a.txt", prose(1, 2000)}}, 8)
		for moment, exchanges := range map[string][]toolUse{"on arrival": {e}, "in a sweep": append([]toolUse{e}, newer...)} {
			sent := sentWithoutRecall(t, New(objects.Memory(), Options{}), exchanges)[0]
			if strings.Contains(sent, "run the tool again") != safe || !safe && sent != e.result {
				t.Errorf("%s %s, %s: sent %.80q", e.tool, e.argument, moment, sent)
			}
		}
	}
}

func TestWithoutRecallARerunArrivesWhole(t *testing.T) {
	m := New(objects.Memory(), Options{})
	var exchanges []toolUse
	for run := range 3 {
		log := strings.ReplaceAll(buildLog(900), "unit", fmt.Sprintf("run%d unit", run))
		exchanges = append(exchanges, toolUse{"bash", "command", "go build ./...", log})
		if sent := sentWithoutRecall(t, m, exchanges)[run]; (sent == log) != (run > 0) {
			t.Errorf("run %d arrived as %.80q", run, sent)
		}
	}
}

// survivors sweeps some exchanges as deeply as can be, and reports which results are still whole.
func survivors(t *testing.T, protect string, exchanges []toolUse) []bool {
	p := startPlanned(t, map[string]string{"buffer": "0", "threshold": "1", "protect": protect})
	for _, e := range exchanges {
		p.use(e.tool, e.key, e.argument, e.result)
	}
	p.Reply("Done.")
	p.compact(nil)
	whole := make([]bool, len(exchanges))
	for n := range whole {
		whole[n] = !p.hidden(n)
	}
	return whole
}

func checkSurvivors(t *testing.T, protect string, want map[toolUse]bool) {
	t.Helper()
	exchanges := slices.Collect(maps.Keys(want))
	for n, whole := range survivors(t, protect, exchanges) {
		if e := exchanges[n]; whole != want[e] {
			t.Errorf("%s %s: whole is %v", e.tool, e.argument, whole)
		}
	}
}

func TestConfirmationsAndShortResultsStayWhole(t *testing.T) {
	checkSurvivors(t, "", map[toolUse]bool{
		{"edit", "path", "a.go", prose(1, 500)}:                                              true,
		{"write", "path", "b.go", prose(2, 500)}:                                             true,
		{"mcp__files__edit_file", "path", "c.go", prose(3, 500)}:                             true,
		{"str_replace_editor", "command", "str_replace", prose(4, 500)}:                      true,
		{"bash", "command", "apply_patch <<E\n*** Begin Patch\n*** End Patch\nE", "Done.\n"}: true,
		{"read", "path", "short.txt", prose(5, 90)}:                                          true,
		{"str_replace_editor", "command", "view", prose(6, 500)}:                             false,
	})
}

func TestInstructionsStayWholeWhereverTheyCameFrom(t *testing.T) {
	var rules, tasks, story strings.Builder
	for n := range 20 {
		fmt.Fprintf(&rules, "- Never change table %d before its owner has agreed.\n", n)
		fmt.Fprintf(&tasks, "- [ ] Count the boxes on shelf %d\n", n)
		fmt.Fprintf(&story, "The shop opened its door number %d in the spring.\n", n)
	}
	checkSurvivors(t, "", map[toolUse]bool{
		{"skill_view", "name", "house", rules.String()}:              true,
		{"bash", "command", "gh issue view 7", tasks.String()}:       true,
		{"read", "path", "notes.md", numberLines(rules.String(), 1)}: true,
		{"read", "path", "CLAUDE.local.md", prose(1, 300)}:           true,
		{"read", "path", ".claude/rules/money.md", prose(2, 300)}:    true,
		{"read", "path", "specs/042/tasks.md", prose(3, 300)}:        true,
		{"read", "path", ".cursorrules", prose(4, 300)}:              true,
		{"read", "path", "docs/claude-code-hooks.md", prose(5, 300)}: false,
		{"read", "path", "history.md", story.String()}:               false,
		{"read", "path", "rules/check.go", rules.String() + "// go"}: false,
	})
}

func TestProtectTakesPatterns(t *testing.T) {
	checkSurvivors(t, "mcp__wiki__*,docs/**/*.md,secrets/,*.PEM", map[toolUse]bool{
		{"mcp__wiki__page", "name", "a", prose(1, 300)}:           true,
		{"read", "path", "/srv/shop/docs/a.md", prose(2, 300)}:    true,
		{"bash", "command", "cat ./docs/a/b.md", prose(3, 300)}:   true,
		{"read", "path", `C:\shop\secrets\a.json`, prose(4, 300)}: true,
		{"read", "path", "keys/a.pem", prose(5, 300)}:             true,
		{"mcp__mail__page", "name", "a", prose(6, 300)}:           false,
		{"read", "path", "mydocs/a.md", prose(7, 300)}:            false,
	})
	if _, err := (settings.Layers{Flags: map[string]string{"protect": "docs/[a"}}).Resolve(nil); err == nil {
		t.Error("a broken pattern was accepted")
	}
}

const confirmation = "Edited. (file state is current in your context — no need to Read it back)"

func TestAnEditDoesNotClaimThatAHiddenReadIsInView(t *testing.T) {
	p := startPlanned(t, map[string]string{"buffer": "0"})
	p.readNew(1, 500)
	p.use("edit", "path", "f1.txt", confirmation)
	p.Reply("Done.")
	p.advance(p.manager.SweepNow)
	p.say("Again.")
	p.use("edit", "path", "f1.txt", confirmation)
	for _, nth := range []int{1, 2} {
		shown := p.View().Decision(p.result(nth)).Shown
		if !p.hidden(0) || !strings.HasSuffix(shown, confirmation) || !strings.Contains(shown, p.result(0).ID.Short()) {
			t.Errorf("the read is hidden: %v, and edit %d shows %q", p.hidden(0), nth, shown)
		}
	}
}

func TestWhereAConfirmationCannotChangeItsReadStays(t *testing.T) {
	p := startPlanned(t, map[string]string{"buffer": "0"})
	p.readNew(2, 500)
	p.use("edit", "path", "f1.txt", confirmation)
	p.Reply("Done.")
	p.advance(func(ctx context.Context, u Update) (*Outcome, error) {
		u.Host.Rewrites = true
		return p.manager.SweepNow(ctx, u)
	})
	if p.hidden(0) || !p.hidden(1) || p.hidden(2) {
		t.Errorf("hidden is %v for the edited file, %v for another and %v for the edit", p.hidden(0), p.hidden(1), p.hidden(2))
	}
}

func TestAStoredExcerptStandsUntilTheNextSweep(t *testing.T) {
	p := startPlanned(t, map[string]string{"buffer": "0"})
	p.use("read", "path", "CLAUDE.local.md", prose(1, 500))
	p.advance(p.manager.Record)
	old := branch.Decision{Key: p.result(0).Key(), Action: branch.Shorten, Cause: branch.Sweep, Shown: "[jevctx hid 9 lines: recall it]"}
	p.Reply("Done.")
	p.advance(p.manager.Record)
	var choice plan.Choice = func(*branch.Session) ([]branch.Decision, string, error) { return []branch.Decision{old}, "", nil }
	if _, _, err := p.manager.Choose(t.Context(), "s", branch.OpSweep, choice); err != nil {
		t.Fatal(err)
	}
	p.say("Next.")
	if shown := p.View().Decision(p.result(0)).Shown; shown != old.Shown {
		t.Errorf("before a sweep it shows %q", shown)
	}
	p.advance(p.manager.SweepNow)
	if p.hidden(0) {
		t.Error("a sweep did not bring back what is now known to instruct")
	}
}
