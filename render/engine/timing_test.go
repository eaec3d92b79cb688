package engine

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/branch/transcript/transcripttest"
	"github.com/jevctx/jevctx/objects"
	"github.com/jevctx/jevctx/render"
	"github.com/jevctx/jevctx/render/plan"
	"github.com/jevctx/jevctx/render/settings"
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
		if !strings.Contains(reason, "pays for rewriting") {
			t.Errorf("the prefix broke because %q", reason)
		}
	}
	if ledger, _ := render.NewLedger(p.Outcome.Session, p.Settings); ledger.Requests[99].Sent*2 > ledger.Requests[99].Raw {
		t.Errorf("the last request was %+v", ledger.Requests[99])
	}
}

func TestNoWarmSweepRisksMuchOfTheBill(t *testing.T) {
	for _, write := range []string{"1.25", "2"} {
		p := startPlanned(t, map[string]string{"cache-write": write})
		p.turn(prose(0, 3000))
		p.readNew(8, 3000)
		for step := range 70 {
			p.use("bash", "command", fmt.Sprint("step ", step), "ok")
		}
		ledger, err := render.NewLedger(p.Outcome.Session, p.Settings)
		if err != nil || len(p.breaks) == 0 {
			t.Fatalf("write price %s: no sweep, error %v", write, err)
		}
		for end := 2; end <= len(ledger.Requests); end++ {
			soFar := render.Ledger{Cache: ledger.Cache, Requests: ledger.Requests[:end]}
			if raw, sent := soFar.Bills(); sent > 1.05*raw {
				t.Errorf("write price %s: after %d requests the bill is %.3f", write, end, sent/raw)
			}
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
	if p.advance(Request{Trigger: Now}); p.View().Tokens() > floor+10 || !strings.Contains(p.Plan.Reason, "summary") {
		t.Errorf("%d tokens after %q", p.View().Tokens(), p.Plan.Reason)
	}
}

func TestACompactionCutsDeeperThanASweep(t *testing.T) {
	sizes := map[Trigger]int{}
	for _, trigger := range []Trigger{Now, Compaction} {
		p := newPlanned(t, transcripttest.Options{Dialect: transcripttest.Pi, Seed: 1}, map[string]string{"threshold": "0.03"})
		for range 8 {
			p.Turn()
		}
		p.advance(Request{Trigger: trigger})
		sizes[trigger] = p.View().Tokens()
	}
	if sizes[Compaction] >= sizes[Now] {
		t.Errorf("%d tokens after a compaction, and %d after a sweep", sizes[Compaction], sizes[Now])
	}
}

// withUsage returns a Pi session in which each reply records the given usage, and is followed by a prompt.
func withUsage(t *testing.T, model, prompt string, pause time.Duration, usages ...transcript.Usage) *branch.Session {
	data, parent := `{"type":"session","version":3,"id":"s"}`+"\n", "null"
	now := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	add := func(message string) {
		id := fmt.Sprintf(`"m%d"`, len(data))
		data += fmt.Sprintf(`{"type":"message","id":%s,"parentId":%s,"timestamp":%q,"message":%s}`+"\n", id, parent, now.Format(time.RFC3339), message)
		parent = id
	}
	for _, u := range usages {
		add(fmt.Sprintf(`{"role":"user","content":%q}`, prompt))
		add(fmt.Sprintf(`{"role":"assistant","model":%q,"content":[{"type":"text","text":"ok"}],"usage":{"input":%d,"cacheRead":%d,"cacheWrite":%d}}`,
			model, u.Uncached, u.CacheRead, u.CacheWrite))
		now = now.Add(pause)
	}
	engine := Engine{Store: objects.Memory()}
	outcome, err := engine.Advance(t.Context(), Request{Branch: "s", Input: &branch.Input{Data: []byte(data)}})
	if err != nil {
		t.Fatal(err)
	}
	return outcome.Session
}

func TestTheCacheFollowsTheModelTheUsageAndTheSettings(t *testing.T) {
	for model, want := range map[string]render.Cache{
		"claude-opus-4-6": {Seconds: 300, Read: 0.1, Write: 1.25}, "claude-opus-5-6": {Seconds: 300, Read: 0.05, Write: 1.25}, "claude-fable-5-2": {Seconds: 300, Read: 0.025, Write: 1.25},
		"gpt-5.5": {Seconds: 1800, Read: 0.1, Write: 1}, "gpt-5.6-sol": {Seconds: 1800, Read: 0.1, Write: 1.25}, "gpt-6.1-sol": {Seconds: 1800, Read: 0.05, Write: 1.25}, "other": {Seconds: 300, Read: 0.1, Write: 1.25},
	} {
		if got := render.CacheOf(withUsage(t, model, "hi", 0, transcript.Usage{}), settings.Settings{}); got != want {
			t.Errorf("%s: got %v, want %v", model, got, want)
		}
	}
	keptWarm := withUsage(t, "other", "hi", 20*time.Minute, transcript.Usage{CacheWrite: 1000}, transcript.Usage{CacheWrite: 9000}, transcript.Usage{CacheRead: 9000})
	if got := render.CacheOf(keptWarm, settings.Settings{}); got.Seconds != 1200 {
		t.Errorf("a cache that was hit after 20 minutes %v", got)
	}
	if got := render.CacheOf(keptWarm, settings.Settings{CacheTTL: time.Minute, CacheRead: 0.5, CacheWrite: 3}); got != (render.Cache{Seconds: 60, Read: 0.5, Write: 3}) {
		t.Errorf("despite the settings, the cache %v", got)
	}
}

func TestEstimatesFollowTheScriptAndTheRecordedUsage(t *testing.T) {
	for text, want := range map[string]int{
		strings.Repeat("word ", 80): 100, strings.Repeat("日本語の", 25): 100, strings.Repeat("да", 100): 100, strings.Repeat("3fa9c01b", 25): 100,
	} {
		if got := branch.EstimateTokens(text); got != want {
			t.Errorf("%.12s...: got %d, want %d", text, got, want)
		}
	}
	s := withUsage(t, "other", strings.Repeat("word ", 800), 0, transcript.Usage{Uncached: 20_000}, transcript.Usage{Uncached: 22_002}, transcript.Usage{Uncached: 24_004})
	if scale := render.OutlineLedger(s, render.Cache{}).Scale(); scale != 2 {
		t.Errorf("two real tokens for each estimated one give a scale of %v", scale)
	}
}

func TestAWaveringScoreChangesNothingBetweenSweeps(t *testing.T) {
	p := startPlanned(t, map[string]string{"judge": "jev", "threshold": "0.2", "buffer": "0"})
	p.turn(prose(0, 20_000))
	p.readNew(1, 500)
	for round := range 11 {
		verdict := branch.Verdict{Subject: p.result(0).ID, Judge: "jev", Scores: []branch.Scored{{End: len(prose(1, 500)), Score: 0.19 + 0.02*float64(round%2)}}}
		if _, err := p.engine.newRepo().Update(t.Context(), "s", func(s *branch.Session) error {
			data, err := verdict.Encode()
			if err == nil {
				s.AddVerdict(data)
				_, err = s.Commit(branch.OpJudge, "")
			}
			return err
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
