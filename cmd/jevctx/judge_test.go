package main

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/jevctx/jevctx/judge/jev"
	"github.com/jevctx/jevctx/judge/jev/jevtest"
)

const (
	importWithJev = "import s.jsonl --branch s --judge jev"
	renderText    = "render s --format text"
)

func TestJevIsAskedOnceAboutEachResult(t *testing.T) {
	u := newJevUser(t)
	u.score(nil, 0.5)
	u.work("Make the parser accept trailing commas in lists", 8)
	for _, c := range []struct {
		command   string
		grow, ask int
	}{
		{importWithJev, 0, 3},
		{importWithJev, 0, 0},
		{"judge s --judge jev", 0, 0},
		{importWithJev, 2, 2},
		{"branch fork s", 0, 0},
		{"judge fork --judge jev", 0, 0},
		{"judge s --judge jev --again", 0, 5},
	} {
		if c.grow > 0 {
			u.work("go on", c.grow)
		}
		questions := u.asked(c.command)
		if len(questions) != c.ask {
			t.Fatalf("%s put %d questions, want %d", c.command, len(questions), c.ask)
		}
		for _, q := range questions {
			u.expect(q.State, "trailing commas")
			u.expect(q.Criteria, `"true":`, `"false":`)
		}
	}
	u.run("gc")
	u.run("fsck")
	verdict := u.out("show " + gjson.Get(u.out("log s --json"), "0.verdicts.0").Str)
	u.expect(verdict, `"model":"jev-1.14.0"`, `"question":"relevance/1"`, `"score":0.5`, "trailing commas", `"subject":`)
}

func TestAScoreMustBeAboveTheThreshold(t *testing.T) {
	u := newJevUser(t)
	u.score(map[string]float64{tagOf(0): 0.15, tagOf(1): 0.16, tagOf(2): 0.4}, 0.9)
	u.work("Tidy the docs", 9)
	u.run("config judge jev")
	u.run("import s.jsonl --branch s")
	shows := func(command string, want ...bool) {
		t.Helper()
		rendered := u.out(command)
		if got := []bool{whole(rendered, 0), whole(rendered, 1), whole(rendered, 2)}; !slices.Equal(got, want) {
			t.Errorf("after %s the results are whole: %v, want %v", command, got, want)
		}
	}
	shows(renderText, false, true, true)
	u.expect(u.out("diff s"), "Jev scored it 0.15", "judge jev (jev-1.14.0), scores 0.15")
	u.expect(u.out("log s"), "jev-1.14.0 scored 4 texts from 0.15 to 0.90 in ", "fee $0.0")
	u.expect(u.out("status s"), "jev-latest at "+u.server.URL, "by jev-1.14.0: 1 request", "fee $0.0", "the last round took")

	shows(renderText+" --threshold 0.4", false, false, false)
	u.run("judge s --threshold 0.2")
	shows(renderText, false, false, true)
	u.run("config threshold 0.1 --branch s")
	shows(renderText, true, true, true)
	if requests := len(u.server.Requests()); requests != 1 {
		t.Errorf("re-filtering brought the requests to %d", requests)
	}
}

func TestOnlyTheChunksThatMatterStay(t *testing.T) {
	u := newJevUser(t)
	u.score(map[string]float64{"needle": 0.8}, 0.02)
	large := noise("early", 1500) + noise("needle", 3) + noise("late", 1500)
	u.turn("Find it", large)
	u.work("go on", 5)
	sent := ""
	for _, q := range u.asked(importWithJev) {
		sent += q.Field("output")
	}
	if len(sent) != len(large) {
		t.Errorf("%d of %d bytes were judged", len(sent), len(large))
	}
	rendered := u.out(renderText)
	if u.expect(rendered, noise("needle", 3), "[jevctx"); len(rendered) > len(large)/4 {
		t.Errorf("the render has %d bytes", len(rendered))
	}
}

func TestJudgingAgainBringsBackWhatNowMatters(t *testing.T) {
	u := newJevUser(t)
	u.server.Answer(func(q jevtest.Question) jevtest.Answer {
		matters := q.Mentions(tagOf(0)) == strings.Contains(q.State, "billing")
		return jevtest.Answer{Noul: map[bool]float64{true: 0.9}[matters]}
	})
	u.work("Tidy the docs", 7)
	u.run(importWithJev)
	u.turn("Now repair billing")
	u.run(importWithJev)
	if rendered := u.out(renderText); whole(rendered, 0) || !whole(rendered, 1) {
		t.Error("a new prompt alone changed the decisions")
	}
	u.expect(u.out("judge s --judge jev --again"), "2 results changed")
	if rendered := u.out(renderText); !whole(rendered, 0) || whole(rendered, 1) {
		t.Error("judging again did not follow the new task")
	}
}

func TestAFailureHidesNothingAndCachesNothing(t *testing.T) {
	causes := jevtest.Faults()
	causes[jevtest.None] = "no API key"
	for fault, cause := range causes {
		t.Run(string(fault), func(t *testing.T) {
			u := newJevUser(t)
			u.score(map[string]float64{tagOf(0): 0}, 0.9)
			u.work("Tidy the docs", 7)
			u.run(importWithJev)
			earlier, env := u.out(renderText), u.env

			u.score(nil, 0)
			u.server.Fail(fault)
			u.env = append(u.env, map[bool]string{true: "JEVCTX_JEV_TIMEOUT=200ms", false: "JEVCTX_JEV_TIMEOUT=30s"}[fault == jevtest.Hang])
			if fault == jevtest.None {
				u.env = append(u.env, jev.KeyVariable+"=")
			}
			u.work("go on", 3)
			_, stderr := u.run(importWithJev)
			if strings.Count(stderr, string(cause)) != 1 || strings.Count(stderr, "warning:") != 1 || strings.Contains(stderr, jevtest.Key) {
				t.Errorf("the cause %q is not named once:\n%s", cause, stderr)
			}
			if now := u.out(renderText); !strings.HasPrefix(now, earlier) || !whole(now, 9) || whole(now, 0) {
				t.Error("the earlier decisions do not stand, or the import is incomplete")
			}
			if log := u.out("log s"); strings.Count(log, " texts from ") != 1 {
				t.Errorf("want only the earlier scores in the log:\n%s", log)
			}
			u.env = append(u.env, "JEVCTX_JUDGE=jev")
			u.expect(u.out("status s"), string(cause))
			if files := u.filesWith(jevtest.Key); files != nil {
				t.Errorf("the key is in %v", files)
			}

			u.server.Fail(jevtest.None)
			u.env = env
			if questions := u.asked("judge s --judge jev"); len(questions) != 3 {
				t.Errorf("afterwards %d questions were put, want 3", len(questions))
			}
		})
	}
}

func TestAFailedFirstImportIsTheLocalJudges(t *testing.T) {
	u := newJevUser(t)
	u.server.Fail(jevtest.OutOfRange)
	u.work("Tidy the docs", 12)
	u.run(importWithJev)
	u.run("import s.jsonl --branch s --store other")
	if u.out(renderText) != u.out(renderText+" --store other") {
		t.Error("the render differs from the local judge's")
	}
}

func TestEveryBilledRoundIsCounted(t *testing.T) {
	u := newJevUser(t)
	u.score(nil, 0.5)
	u.work("Tidy the docs", 7)
	u.run("import s.jsonl --branch s")
	// Rounds that are alike in all else are still billed one by one.
	faults := []jevtest.Fault{jevtest.OutOfRange, jevtest.MissingAnswer, jevtest.MistypedAnswer, jevtest.None, jevtest.None, jevtest.None}
	for _, fault := range faults {
		u.server.Fail(fault)
		u.run("judge s --judge jev --again")
	}
	status := gjson.Get(u.out("status s --json"), "jev")
	counted := gjson.Get(u.out("gain --json"), "@dig:fee_usd|0").Num
	if fee := status.Get("fee_usd").Num; int(status.Get("requests").Int()) != len(faults) || fee == 0 || math.Abs(counted-fee) > fee/1000 {
		t.Errorf("after %d requests, gain counts %g and status has %s", len(faults), counted, status)
	}
}

func TestARefusedResultIsAskedAboutAgainOnlyByJudge(t *testing.T) {
	for _, fault := range []jevtest.Fault{jevtest.Firewall, jevtest.TooLarge} {
		t.Run(string(fault), func(t *testing.T) {
			u := newJevUser(t)
			u.score(nil, 0.9)
			u.server.FailWhen(func(r jevtest.Request) jevtest.Fault {
				return map[bool]jevtest.Fault{true: fault}[strings.Contains(r.Body, tagOf(0))]
			})
			u.work("Tidy the docs", 14)
			_, stderr := u.run(importWithJev)
			u.expect(stderr, "stands in for 1 of 9")
			u.run("import s.jsonl --branch s --store other")
			if whole(u.out(renderText), 0) != whole(u.out(renderText+" --store other"), 0) {
				t.Error("the refused result was not left to the local judge")
			}
			u.work("go on", 1)
			if questions := u.asked(importWithJev); len(questions) != 1 {
				t.Errorf("the next turn put %d questions, want 1", len(questions))
			}
			u.server.Fail(jevtest.None)
			if questions := u.asked("judge s --judge jev"); len(questions) != 1 || !whole(u.out(renderText), 0) {
				t.Errorf("judge put %d questions, or their answer did not count", len(questions))
			}
		})
	}
}

func TestAPauseLastsUntilJudge(t *testing.T) {
	u := newJevUser(t)
	u.server.Fail(jevtest.NoCredit)
	u.work("Tidy the docs", 7)
	u.run(importWithJev)
	u.server.Fail(jevtest.None)
	_, stderr := u.run(importWithJev)
	if u.expect(stderr, "jev is paused: the account has no credit", "jevctx judge"); len(u.server.Requests()) != 1 {
		t.Error("a paused client made a request")
	}
	if len(u.asked("judge s --judge jev")) != 2 {
		t.Error("judge did not end the pause")
	}
}

func TestAPassThatKeepsNothingIsFlagged(t *testing.T) {
	u := newJevUser(t)
	u.score(map[string]float64{tagOf(3): 0.2}, 0.1)
	u.work("Tidy the docs", 55)
	_, stderr := u.run(importWithJev + " --threshold 0.5")
	u.expect(stderr, "jev kept nothing: the highest score of 50 results is 0.20")
}

func TestDenseTextIsJudgedWithinTheLimits(t *testing.T) {
	var hashes strings.Builder
	for i := range uint64(2000) {
		fmt.Fprintf(&hashes, "%040x\n", i*0x9e3779b97f4a7c15)
	}
	results := []string{hashes.String()}
	for i := range 60 {
		results = append(results, strings.Repeat(string(rune('一'+i))+"试失败了", 180))
	}
	for _, limit := range []int{64_000, 9000} {
		t.Run(fmt.Sprint(limit), func(t *testing.T) {
			u := newJevUser(t)
			u.score(nil, 0.5)
			u.server.Limit(limit/2, limit)
			u.turn("Find the commit", results...)
			_, stderr := u.run(importWithJev + " --buffer 0")
			u.expect(stderr, "!warning")
			u.expect(u.out("log s"), "scored 61 texts")
		})
	}
}

func TestALongSessionIsJudgedWhileTheStoreIsFree(t *testing.T) {
	u := newJevUser(t)
	u.score(nil, 0.5)
	for range 10 {
		u.work("Tidy the docs", 45)
	}
	// The server answers nothing until another process has written to the very branch that is being judged.
	write := sync.OnceValue(func() error {
		_, _, err := u.try("", "config budget 900k --branch s")
		return err
	})
	u.server.FailWhen(func(jevtest.Request) jevtest.Fault {
		_ = write()
		return jevtest.None
	})
	questions := u.asked(importWithJev + " --buffer 0")
	if err := write(); err != nil || len(questions) != 450 || u.server.Busiest() < 4 {
		t.Fatalf("%d questions, %d requests at once, and the other command gave %v", len(questions), u.server.Busiest(), err)
	}
	for _, q := range questions {
		if len(q.State) > 4000 || strings.Count(q.Field("output"), "\n") != 30 {
			t.Fatalf("a question lacks its subject, or its state is long: %s", q.Instructions)
		}
	}
	u.expect(u.out("log s"), "scored 450 texts", "budget=900k")
}

func TestABudgetHoldsForJapanese(t *testing.T) {
	u := newJevUser(t)
	u.score(nil, 0.2)
	results := make([]string, 20)
	for i := range results {
		for line := range 40 {
			results[i] += string(rune('一'+40*i+line)) + "の設定を読み込むときに問題が起きたので、もう一度試します\n"
		}
	}
	u.turn("設定を直して", results...)
	u.run(importWithJev + " --buffer 0 --budget 10000")
	// Providers bill such text at three times a quarter of its characters, or more.
	if tokens := 3 * len([]rune(u.out(renderText))) / 4; tokens > 10_000 {
		t.Errorf("the render has about %d tokens", tokens)
	}
	u.expect(u.out("status s"), "estimated")
}
