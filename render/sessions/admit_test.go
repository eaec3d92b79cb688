package sessions

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/branch/transcript/transcripttest"
	"github.com/jevctx/jevctx/objects"
	"github.com/jevctx/jevctx/render/internal/marker"
)

func numberLines(text string, first int) (numbered string) {
	for line := range strings.Lines(text) {
		numbered, first = numbered+fmt.Sprintf("%6d\t%s", first, line), first+1
	}
	return numbered
}

func buildLog(lines int) (log string) {
	for n := range lines {
		log += fmt.Sprintf("2026-01-01T00:00:%02dZ INFO compiling unit %d\n", n%60, n)
	}
	return log
}

func TestOnlyAShellsLogIsCutBeforeItIsSeen(t *testing.T) {
	p := startPlanned(t, map[string]string{"budget": "100", "buffer": "0"})
	if !p.use("bash", "command", "make", buildLog(900)).Hides() {
		t.Error("a build log stayed whole")
	}
	for i, call := range [][3]string{{"read", "path", "build.log"}, {"bash", "command", "cat build.log"}, {"bash", "command", "git diff"}, {"grep", "pattern", "INFO"}} {
		if decision := p.use(call[0], call[1], call[2], strings.ReplaceAll(buildLog(900), "unit", fmt.Sprint("part", i))); decision.Hides() {
			t.Errorf("%v was cut: %s", call, decision.Reason)
		}
	}
}

func TestALogIsChosenFromTheWholeThatTheHostCut(t *testing.T) {
	p := startPlanned(t, map[string]string{"buffer": "0"})
	whole := "fatal error: the disk is full\n" + buildLog(3000)
	calls := []transcripttest.Call{{Tool: "bash", Arguments: map[string]any{"command": "make"}, Result: whole[len(whole)-9000:] + "\nCommand exited with code 2", Failed: true}}
	p.Reply("", calls...)
	p.advance(p.manager.Record)
	p.beforeRequest(Upcoming{FullOutput: func(id, _ string) []byte {
		return map[string][]byte{p.result(0).CallID: []byte(whole)}[id]
	}})
	id, shown := objects.Sum(objects.Text, []byte(whole)), p.View().Decision(p.result(0)).Shown
	if !strings.Contains(shown, "the disk is full") || !strings.Contains(shown, id.Short()) || !strings.Contains(shown, "exited with code 2") {
		t.Errorf("shown:\n%s", shown)
	}
	if stored, err := p.Outcome.Session.Repo().ReadText(id); stored != whole {
		t.Errorf("the whole is not stored: %v", err)
	}
	p.Reply("Done.")
	if p.advance(p.manager.SweepNow); !strings.Contains(p.View().Decision(p.result(0)).Shown, id.Short()) {
		t.Error("after a sweep, the marker no longer names the whole")
	}
}

func TestWhatTheAgentHasJustAskedForArrivesWhole(t *testing.T) {
	p := startPlanned(t, nil)
	file := prose(1, 1000)
	p.use("write", "content", file, "Written.")
	for _, text := range []string{file, numberLines(file, 1), numberLines("a new first line\n"+file, 1), numberLines(file, 200)} {
		for _, call := range [][3]string{{"read", "path", "a.txt"}, {"bash", "command", "cat a.txt"}} {
			if decision := p.use(call[0], call[1], call[2], text); decision.Hides() {
				t.Errorf("%v shows %q", call, decision.Shown)
			}
		}
	}
}

func TestAStoredPointerStandsUntilTheNextSweep(t *testing.T) {
	p := startPlanned(t, map[string]string{"buffer": "1"})
	p.use("read", "path", "a.txt", prose(1, 1000))
	p.use("read", "path", "a.txt", "a new line\n"+prose(1, 1000))
	p.advance(p.manager.Record)
	pointer := branch.Decision{Key: p.result(1).Key(), Action: branch.Shorten, Cause: branch.Admission, Shown: "a pointer", Needs: []branch.Key{p.result(0).Key()}}
	if _, _, err := p.manager.Choose(t.Context(), "s", branch.OpSweep, func(*branch.Session) ([]branch.Decision, string, error) {
		return []branch.Decision{pointer}, "", nil
	}); err != nil {
		t.Fatal(err)
	}
	if p.turn("Next."); p.View().Decision(p.result(1)).Shown != pointer.Shown {
		t.Error("the pointer went without a sweep")
	}
	if p.advance(p.manager.SweepNow); !p.hidden(0) || p.hidden(1) {
		t.Errorf("after a sweep, hidden is %v for the target and %v for the pointer", p.hidden(0), p.hidden(1))
	}
}

func TestWhatIsFetchedAgainIsPinnedAndCharged(t *testing.T) {
	for _, call := range [][3]string{{"bash", "command", "make"}, {"bash", "command", "jevctx show 0123"}, {"recall", "id", "0123"}} {
		p := startPlanned(t, map[string]string{"buffer": "0"})
		p.turn(prose(0, 100_000))
		p.use("bash", "command", "make", buildLog(400))
		if decision := p.use(call[0], call[1], call[2], buildLog(400)); decision.Action != branch.Pin {
			t.Errorf("%v: got %q", call, decision.Action)
		}
		if savings := p.savings(); savings.Recalls != 1 || savings.Net > -10_000 {
			t.Errorf("%v: %+v", call, savings)
		}
		if p.compact(nil); p.hidden(1) {
			t.Errorf("%v: hidden again", call)
		}
	}
}

const unchangedNotice = "File unchanged since last read. Refer to the earlier result instead of reading it again."

func TestANoticeKeepsTheReadThatItRefersTo(t *testing.T) {
	p := startPlanned(t, map[string]string{"buffer": "0"})
	p.readNew(2, 500)
	p.use("read", "path", "f1.txt", unchangedNotice)
	p.Reply("Done.")
	if p.advance(p.manager.SweepNow); p.hidden(0) || !p.hidden(1) {
		t.Errorf("hidden is %v with a notice and %v without", p.hidden(0), p.hidden(1))
	}
	p.say("Again.")
	if p.use("read", "path", "f2.txt", unchangedNotice); p.hidden(1) {
		t.Error("a new notice did not bring its read back")
	}
}

func TestANoticeNamesItsHiddenReadWhereThinkingIsBound(t *testing.T) {
	p := newPlanned(t, transcripttest.Options{Dialect: transcripttest.Pi, Thinking: true}, map[string]string{"buffer": "0", "cache-ttl": "1ms"})
	p.say("Look into it.")
	p.readNew(1, 500)
	p.turn("Again.")
	p.readNew(5, 10)
	shown := p.use("read", "path", "f1.txt", unchangedNotice).Shown
	if len(p.breaks) != 1 || !strings.Contains(shown, unchangedNotice) || !strings.Contains(shown, p.result(0).ID.Short()) {
		t.Errorf("breaks %q, shown %q", p.breaks, shown)
	}
}

func TestSweepsLeaveWhatIsProtected(t *testing.T) {
	p := startPlanned(t, map[string]string{"buffer": "0", "threshold": "1", "protect": "Deploy"})
	for i, call := range [][3]string{{"todowrite", "todos", "x"}, {"skill", "name", "x"}, {"deploy", "to", "x"}, {"read", "path", "s/SKILL.md"}, {"bash", "command", "cat AGENTS.md"}, {"read", "path", "a.md"}} {
		p.use(call[0], call[1], call[2], prose(i, 300))
	}
	p.Reply("Done.")
	p.compact(nil)
	for nth := range 6 {
		if p.hidden(nth) != (nth == 5) {
			t.Errorf("result %d: hidden is %v", nth, p.hidden(nth))
		}
	}
}

func TestEveryPlanKeepsTheRules(t *testing.T) {
	for seed, dialect := range transcripttest.Dialects {
		options := transcripttest.Options{Dialect: dialect, Seed: uint64(seed), Thinking: seed%2 == 0, Idle: true, Compaction: true, ResultLines: 120}
		p := newPlanned(t, options, map[string]string{"threshold": "0.05", "budget": "9k"})
		for range 70 {
			if p.Step(); p.Waiting() {
				p.request()
				p.checkRules()
				if p.request(); len(p.Plan.Changes) > 0 {
					t.Fatalf("%s: a second plan at the same point changed the view", dialect)
				}
			}
		}
		if len(p.Outcome.Session.Decisions) == 0 {
			t.Errorf("%s: nothing was hidden", dialect)
		}
	}
}

func (p *planned) checkRules() {
	s := p.Outcome.Session
	texts, err := s.AllTexts()
	if err == nil {
		err = transcripttest.Validate(transcript.AsOpenAI, p.sent)
	}
	if err != nil {
		p.t.Fatal(err)
	}
	newer := 0
	for i, item := range slices.Backward(s.Items()) {
		decision := p.View().Decision(&item)
		if item.Kind == transcript.Result {
			newer++
		}
		if item.Kind == transcript.Thinking && decision.Hides() && i >= s.TurnStart() {
			p.t.Fatalf("%s: the running turn lost its thinking", p.Dialect)
		}
		if !decision.Hides() || item.Kind == transcript.Thinking {
			continue
		}
		fresh := slices.ContainsFunc(p.Plan.Changes, func(change branch.Decision) bool { return change.Key == item.Key() })
		if item.Kind != transcript.Result || fresh && decision.Cause == branch.Sweep && (newer <= p.Settings.Buffer || i >= s.Unseen()) {
			p.t.Fatalf("%s: protected item %d is hidden: %s", p.Dialect, i, decision.Reason)
		}
		if strings.Count(decision.Shown, marker.Advice("", item.ID)) != 1 {
			p.t.Fatalf("%s: no single way back in %q", p.Dialect, decision.Shown)
		}
		rest := texts[i]
		for line := range strings.Lines(decision.Shown) {
			if strings.HasPrefix(line, "[jevctx") || strings.Contains(texts[i], "\x1b") {
				continue
			}
			_, after, found := strings.Cut(rest, strings.TrimSuffix(line, "\n"))
			if rest = after; !found {
				p.t.Fatalf("%s: %q is not verbatim and in order", p.Dialect, line)
			}
		}
	}
}
