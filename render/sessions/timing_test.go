package sessions

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/branch/transcript/transcripttest"
	"github.com/jevctx/jevctx/render"
	"github.com/jevctx/jevctx/render/plan"
)

func TestAWarmCacheIsNotRewrittenForAModestSaving(t *testing.T) {
	p := startPlanned(t, nil)
	p.readNew(1, 38_000)
	p.turn(prose(0, 180_000))
	p.readNew(12, 10)
	if len(p.breaks) > 0 || !strings.Contains(p.Plan.Reason, "waited: the cache is warm") {
		t.Errorf("breaks %q, reason %q", p.breaks, p.Plan.Reason)
	}
}

func TestWarmSweepsAreFewPricedAndPay(t *testing.T) {
	p := startPlanned(t, nil)
	p.readNew(100, 600)
	if len(p.breaks) == 0 || len(p.breaks) > 6 {
		t.Fatalf("the prefix broke %d times", len(p.breaks))
	}
	for _, reason := range p.breaks {
		if !strings.Contains(reason, "pays for itself") {
			t.Errorf("the prefix broke because %q", reason)
		}
	}
	if raw, sent := p.Outcome.Session.Tokens(); 2*sent > raw {
		t.Errorf("the last request held %d of %d tokens", sent, raw)
	}
}

// A provider bills requests by their bytes, as Claude does by tokens: it reads the last request from its cache if the
// next one extends it, and otherwise writes everything again. It shares no code with the planner's meter.
type provider struct {
	writePrice float64
	last       []byte
	bill       float64
}

func (p *provider) send(t *testing.T, view *render.View) {
	const readPrice = 0.1
	request := []byte(written(t, view, transcript.AsOpenAI))
	cached := 0
	if p.last != nil && transcripttest.Extends(transcript.AsOpenAI, p.last, request) {
		cached = len(p.last)
	}
	p.bill += readPrice*float64(cached) + p.writePrice*float64(len(request)-cached)
	p.last = request
}

func TestNoWarmSweepRisksMuchOfTheBill(t *testing.T) {
	for _, write := range []float64{1.25, 2} {
		p := startPlanned(t, map[string]string{"cache-write": fmt.Sprint(write)})
		pruned, whole := provider{writePrice: write}, provider{writePrice: write}
		p.turn(prose(0, 12_000))
		for step := range 80 {
			if step < 12 {
				p.readNew(1, 3000)
			} else {
				p.use("bash", "command", fmt.Sprint("step ", step), "ok")
			}
			pruned.send(t, p.View())
			whole.send(t, render.RawView(p.Outcome.Session))
			if pruned.bill > 1.10*whole.bill {
				t.Errorf("write price %v: after %d steps the bill is %.3f", write, step, pruned.bill/whole.bill)
			}
		}
		if pruned.bill > 0.9*whole.bill {
			t.Errorf("write price %v: the last bill is %.3f", write, pruned.bill/whole.bill)
		}
	}
}

func TestAllThatIsQueuedGoesOnTheFirstColdRequest(t *testing.T) {
	p := startPlanned(t, nil)
	p.turn(prose(0, 20_000))
	p.readNew(9, 500)
	p.Reply("Done.")
	p.Pause(6 * time.Minute)
	p.say("Back again.")
	for nth := range 9 {
		if p.hidden(nth) != (nth < 4) {
			t.Errorf("result %d: hidden is %v", nth, p.hidden(nth))
		}
	}
	p.readNew(2, 500)
	if len(p.breaks) != 1 || !strings.Contains(p.breaks[0], "cold after 6m") {
		t.Errorf("breaks: %q", p.breaks)
	}
}

func TestARequestAfterACompactionIsCold(t *testing.T) {
	p := startPlanned(t, nil)
	p.turn("Go on.")
	p.readNew(7, 500)
	p.Reply("Done.")
	p.Compact("A summary.")
	p.say("Next.")
	if !p.hidden(0) || !strings.Contains(p.Plan.Reason, "compaction") {
		t.Errorf("reason %q", p.Plan.Reason)
	}
}

func TestBoundThinkingDefersASweepToTheNextTurn(t *testing.T) {
	p := newPlanned(t, transcripttest.Options{Dialect: transcripttest.Pi, Thinking: true}, map[string]string{"cache-ttl": "1ms"})
	p.say("Look into it.")
	p.readNew(9, 500)
	if p.hidden(0) || !strings.Contains(p.Plan.Reason, "thinking") {
		t.Errorf("within the turn: %q", p.Plan.Reason)
	}
	if p.turn("Next."); !p.hidden(0) {
		t.Errorf("between turns: %q", p.Plan.Reason)
	}
}

func TestABudgetForcesOneLargeCut(t *testing.T) {
	p := startPlanned(t, map[string]string{"budget": "20k", "cache-write": "50"})
	for len(p.breaks) == 0 && p.files < 60 {
		p.readNew(1, 500)
	}
	if size := p.View().Tokens(); size > 14_000 || !strings.Contains(p.Plan.Reason, "budget") {
		t.Errorf("%d tokens after %q", size, p.Plan.Reason)
	}
	if p.readNew(8, 500); len(p.breaks) != 1 {
		t.Errorf("breaks: %q", p.breaks)
	}
}

func TestABudgetBelowTheFloorAsksForASummary(t *testing.T) {
	p := startPlanned(t, map[string]string{"budget": "10k"})
	p.turn(prose(0, 17_000))
	p.readNew(10, 300)
	floor, err := plan.Floor(p.Outcome.Session, p.Settings)
	if err != nil || floor < 18_000 || floor >= p.View().Tokens() {
		t.Errorf("the floor of %d tokens is %d, error %v", p.View().Tokens(), floor, err)
	}
	if len(p.breaks) > 0 || !strings.Contains(p.Plan.Reason, "summary") {
		t.Errorf("breaks %q, reason %q", p.breaks, p.Plan.Reason)
	}
	if p.advance(p.manager.SweepNow); p.View().Tokens() > floor+10 || !strings.Contains(p.Plan.Reason, "summary") {
		t.Errorf("%d tokens after %q", p.View().Tokens(), p.Plan.Reason)
	}
}

func TestACompactionCutsDeeperThanASweep(t *testing.T) {
	sizes := map[plan.Force]int{}
	for _, force := range []plan.Force{plan.OnRequest, plan.BeforeSummary} {
		p := newPlanned(t, transcripttest.Options{Dialect: transcripttest.Pi, Seed: 1}, map[string]string{"threshold": "0.03"})
		for range 8 {
			p.Turn()
		}
		if force == plan.OnRequest {
			p.advance(p.manager.SweepNow)
		} else {
			p.compact(nil)
		}
		sizes[force] = p.View().Tokens()
	}
	if sizes[plan.BeforeSummary] >= sizes[plan.OnRequest] {
		t.Errorf("%d tokens after a compaction, and %d after a sweep", sizes[plan.BeforeSummary], sizes[plan.OnRequest])
	}
}

func TestEstimatesFollowTheScript(t *testing.T) {
	for text, want := range map[string]int{
		strings.Repeat("word ", 80): 100, strings.Repeat("日本語の", 25): 100, strings.Repeat("да", 100): 100, strings.Repeat("3fa9c01b", 25): 100,
	} {
		if got := branch.EstimateTokens(text); got != want {
			t.Errorf("%.12s...: got %d, want %d", text, got, want)
		}
	}
}

func TestAWaveringScoreChangesNothingBetweenSweeps(t *testing.T) {
	p := startPlanned(t, map[string]string{"judge": "jev", "threshold": "0.2", "buffer": "0"})
	p.turn(prose(0, 20_000))
	p.readNew(1, 500)
	for round := range 11 {
		verdict := branch.Verdict{Subject: p.result(0).ID, Judge: "jev", Scores: []branch.Scored{{End: len(prose(1, 500)), Score: 0.19 + 0.02*float64(round%2)}}}
		if _, err := p.manager.newRepo().Update(t.Context(), "s", branch.Setup{}, func(tx *branch.Tx) (branch.Conclusion, error) {
			data, err := verdict.Encode()
			tx.AddVerdicts(data)
			return branch.Conclusion{Op: branch.OpJudge}, err
		}); err != nil {
			t.Fatal(err)
		}
		if p.Reply("Done."); round == 0 {
			p.Pause(time.Hour)
		}
		if p.say("Next."); len(p.breaks) != 1 || !strings.Contains(p.View().Decision(p.result(0)).Reason, "0.19") {
			t.Fatalf("round %d: breaks %q, decision %+v", round, p.breaks, p.View().Decision(p.result(0)))
		}
	}
}

func TestASessionThatOnlyReadsIsSweptEarly(t *testing.T) {
	p := newPlanned(t, transcripttest.Options{Dialect: transcripttest.Pi, Model: "claude-opus-5-6", Thinking: true}, nil)
	p.say("Read on.")
	for range 4 {
		p.readNew(10, 2000)
		p.turn("Read on.")
	}
	if len(p.breaks) == 0 {
		t.Errorf("no sweep in four turns: %s", p.Plan.Reason)
	}
}

func TestASweepSparesWhatTheProviderKeepsCached(t *testing.T) {
	p := startCodex(t, "gpt-5.5")
	p.readNew(1, 300)
	p.turn(prose(0, 30_000))
	p.readNew(24, 3000)
	if p.hidden(0) || !p.hidden(1) {
		t.Errorf("hidden is %v before the long prompt and %v after it: %q", p.hidden(0), p.hidden(1), p.breaks)
	}
}

func startCodex(t *testing.T, model string) *planned {
	p := newPlanned(t, transcripttest.Options{Dialect: transcripttest.Codex, Model: model}, map[string]string{"buffer": "1"})
	p.say("Look into it.")
	return p
}

func TestASweepStartsAfterALargeResultThatMustStay(t *testing.T) {
	p := startCodex(t, "gpt-5.5")
	p.readNew(1, 300)
	p.use("read", "path", "AGENTS.md", prose(0, 30_000))
	p.readNew(24, 2000)
	if p.hidden(0) || p.hidden(1) || !p.hidden(2) {
		t.Errorf("hidden is %v before the instructions and %v after them: %s", p.hidden(0), p.hidden(2), p.Plan.Reason)
	}
}

func TestAPromptBringsASweepThatTheTurnPutOff(t *testing.T) {
	p := startCodex(t, "gpt-5.6-sol")
	p.turn(prose(0, 20_000))
	p.readNew(10, 2000)
	inTurn := p.hidden(0)
	p.turn("Go on.")
	if inTurn || !p.hidden(0) {
		t.Errorf("hidden is %v in the turn and %v at the prompt: %s", inTurn, p.hidden(0), p.Plan.Reason)
	}
}

func TestATurnIsNotSweptOnlyToPutOffASummary(t *testing.T) {
	// The model's window is 272k tokens. A context that has passed it shows that this one is larger.
	for promptTokens, want := range map[int]bool{60_000: true, 150_000: false, 300_000: true} {
		p := startCodex(t, "gpt-5.5")
		p.turn(prose(0, promptTokens))
		p.readNew(24, 2000)
		if p.hidden(0) != want {
			t.Errorf("after a prompt of %d tokens, hidden is %v: %s", promptTokens, !want, p.Plan.Reason)
		}
	}
}

func TestWhatTheHostSeesOfTheCacheOutranksTheClock(t *testing.T) {
	for state, pause := range map[plan.CacheState]time.Duration{plan.Cold: 0, plan.Warm: time.Hour} {
		p := startPlanned(t, nil)
		p.turn(prose(0, 20_000))
		p.readNew(9, 500)
		p.Reply("Done.")
		p.Pause(pause)
		p.Prompt("Next.")
		if p.beforeRequest(Upcoming{Conditions: plan.Conditions{Cache: state}}); p.hidden(0) != (state == plan.Cold) {
			t.Errorf("after %s: %s", pause, p.Plan.Reason)
		}
	}
}

func TestAPlanThatIsTurnedDownWritesNothing(t *testing.T) {
	p := startPlanned(t, map[string]string{"buffer": "0"})
	p.readNew(4, 500)
	p.Reply("Done.")
	p.advance(p.manager.Record)
	head, offered := p.Outcome.Session.Head, 0
	p.compact(func(_ string, before, after *render.View) bool {
		offered = before.Tokens() - after.Tokens()
		return false
	})
	if s := p.Outcome.Session; offered <= 0 || s.Head != head || s.Unsaved() || len(s.Verdicts) > 0 {
		t.Errorf("a plan to save %d tokens left %d verdicts", offered, len(s.Verdicts))
	}
}

func TestAResultFullOfUnusedNamesDoesNotStayWhole(t *testing.T) {
	p := startPlanned(t, nil)
	for file := range 8 {
		var code strings.Builder
		for n := range 120 {
			fmt.Fprintf(&code, "def handler_%d_%d(request): return compute_%[1]d_%[2]d(request.value)\n", file, n)
		}
		p.use("read", "path", fmt.Sprint(file, ".py"), code.String())
	}
	p.Reply("Done.")
	p.Pause(time.Hour)
	if p.say("Now write the docs."); !p.hidden(0) || !p.hidden(2) {
		t.Errorf("hidden is %v and %v: %s", p.hidden(0), p.hidden(2), p.Plan.Reason)
	}
}

func TestAnAutomaticSweepJudgesOldExcerptsAgainOnlyWithinItsReach(t *testing.T) {
	p := startPlanned(t, map[string]string{"buffer": "1"})
	read := func(file, tokens int) {
		arguments := map[string]any{"path": fmt.Sprintf("f%d.txt", file)}
		p.Reply("", transcripttest.Call{Tool: "read", Arguments: arguments, Result: "# Part\n" + prose(file, tokens)})
	}
	const files, tokensEach = 80, 10_000
	for file := range files {
		read(file, tokensEach)
	}
	read(files, 200)
	cold := Upcoming{Conditions: plan.Conditions{Cache: plan.Cold}}
	p.beforeRequest(cold)
	if !p.hidden(0) || !p.hidden(files/2) {
		t.Fatalf("the first sweep: %q", p.Plan.Reason)
	}

	// At a threshold of 0, whatever is judged again comes back whole.
	read(files+1, 200)
	p.advance(func(ctx context.Context, u Update) (*Outcome, error) {
		u.Flags = map[string]string{"threshold": "0"}
		return p.manager.BeforeRequest(ctx, u, cold)
	})
	if !p.hidden(0) || p.hidden(files/2) {
		t.Errorf("hidden: the oldest %v, the middle one %v, after %q", p.hidden(0), p.hidden(files/2), p.Plan.Reason)
	}
}
