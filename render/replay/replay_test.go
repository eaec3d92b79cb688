package replay

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/branch/transcript/transcripttest"
	"github.com/jevctx/jevctx/judge/jev/jevtest"
	"github.com/jevctx/jevctx/judge/local/hindsight"
	"github.com/jevctx/jevctx/render"
	"github.com/jevctx/jevctx/render/settings"
)

func run(t *testing.T, options Options, transcripts ...[]byte) *Report {
	t.Helper()
	var files []branch.Gathered
	for i, data := range transcripts {
		files = append(files, branch.Gathered{Label: fmt.Sprint(i), Input: branch.Input{Data: data}})
	}
	report, err := Run(t.Context(), files, options)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func TestTheBillOfASmallSessionByHand(t *testing.T) {
	made := transcripttest.New(transcripttest.Options{Dialect: transcripttest.Pi})
	made.Prompt(strings.Repeat("abc ", 100))
	made.Reply("", transcripttest.Call{Tool: "look", Arguments: map[string]any{}, Result: "load_config " + strings.Repeat("abc ", 997)})
	made.Reply("", transcripttest.Call{Tool: "look", Arguments: map[string]any{}, Result: "abc "})
	made.Reply("load_config ")
	made.Pause(time.Hour)
	made.Prompt("abc ")
	made.Reply("load_config ")
	document, err := transcript.Split(made.Bytes())
	if err != nil {
		t.Fatal(err)
	}
	r := newRecording(hindsight.Read(document), render.Cache{Seconds: 300, Read: 0.1, Write: 2})
	opening := 2*100 + (0.1*100 + 2*1000)
	for _, c := range []struct {
		policy           masking
		bill             float64
		misses, rewrites int
	}{
		{baselines[0], opening + (0.1*1100 + 2*1) + 2*1105, 0, 0},
		// The stub takes 10 tokens. The miss costs a request and the block, which then stays in view.
		{masking{keep: 1}, opening + (2*111 + 0.1*111 + 2*1000) + 2*(115+1000), 1, 1},
	} {
		got, err := r.score(c.policy.policy(r))
		if err != nil || math.Abs(got.bill-c.bill) > 1e-6 || got.misses != c.misses || got.rewrites != c.rewrites {
			t.Errorf("got %+v, want %+v; error %v", got, c, err)
		}
	}
}

func TestEveryFormatReplays(t *testing.T) {
	var transcripts [][]byte
	for _, dialect := range transcripttest.Dialects {
		transcripts = append(transcripts, transcripttest.Generate(transcripttest.Options{Dialect: dialect, Seed: 3, Idle: true, Compaction: true, Rewinds: true}, 100))
	}
	report := run(t, Options{}, append(transcripts, []byte("not a transcript"))...)
	if len(report.Sessions) != len(transcripts) || len(report.Skipped) != 1 {
		t.Fatalf("%d sessions, skipped %+v", len(report.Sessions), report.Skipped)
	}
	if unpruned, own := report.Total[0], report.Total[len(baselines)]; unpruned.Bill != 1 || unpruned.Misses != 0 || own.Tokens >= 1 || own.Baseline {
		t.Errorf("totals: %+v", report.Total)
	}
}

func TestTheFutureChangesNoView(t *testing.T) {
	made := transcripttest.New(transcripttest.Options{Dialect: transcripttest.Claude, Seed: 5, Idle: true})
	var views [2][]string
	for i := range views {
		for range 8 {
			made.Turn()
		}
		document, err := transcript.Split(made.Bytes())
		if err != nil {
			t.Fatal(err)
		}
		h := host{recording: newRecording(hindsight.Read(document), render.Cache{}), file: newGrowing(document), engine: newEngine(settings.Layers{}), verdicts: map[int][][]byte{}}
		for request := range h.Requests {
			shown, err := h.beforeRequest(t.Context(), request)
			if err != nil {
				t.Fatal(err)
			}
			views[i] = append(views[i], fmt.Sprint(shown))
		}
	}
	if short := strings.Join(views[0], ""); !strings.Contains(short, "[jevctx") || !strings.HasPrefix(strings.Join(views[1], ""), short) {
		t.Error("a longer transcript was shown otherwise in its first requests, or nothing was hidden")
	}
}

func TestTheCorpusStaysWithinItsTargets(t *testing.T) {
	if testing.Short() {
		t.Skip("replays real sessions")
	}
	var files []branch.Gathered
	for _, path := range transcripttest.SharedFiles(t, "corpus/sessions/*/*-?3.jsonl.gz") {
		files = append(files, branch.Gathered{Label: path, Input: branch.Input{Path: path}})
	}
	report, err := Run(t.Context(), files, Options{})
	if err != nil || len(report.Skipped) > 0 {
		t.Fatal(err, report)
	}
	if own := report.Total[len(baselines)]; own.Bill > 0.76 || own.MissPercent > 2 || own.Worst > 1.05 {
		t.Errorf("%+v", own)
	}
}

func TestThresholdsShareOneSetOfVerdicts(t *testing.T) {
	data := transcripttest.Generate(transcripttest.Options{Dialect: transcripttest.Pi, Seed: 2, Idle: true}, 120)
	replay := func(fault jevtest.Fault, thresholds ...string) (*Report, int) {
		server := jevtest.New(t)
		server.Answer(func(jevtest.Question) jevtest.Answer { return jevtest.Answer{Noul: 0.5} })
		server.Fail(fault)
		t.Setenv("HOME", t.TempDir())
		for _, variable := range server.Env() {
			name, value, _ := strings.Cut(variable, "=")
			t.Setenv(name, value)
		}
		layers, err := settings.Load()
		if err != nil {
			t.Fatal(err)
		}
		return run(t, Options{Layers: layers.With("judge", "jev"), Thresholds: thresholds}, data), len(server.Requests())
	}
	alone, once := replay(jevtest.None, "0.6")
	both, again := replay(jevtest.None, "0.4", "0.6")
	low, high := both.Total[len(baselines)], both.Total[len(baselines)+1]
	if once == 0 || again != once || high.Cost != alone.Total[len(baselines)].Cost || high.Tokens >= low.Tokens || high.Fee == 0 {
		t.Errorf("%d and %d requests; at 0.4 %+v; at 0.6 %+v, but alone %+v", once, again, low, high, alone.Total[len(baselines)])
	}
	if failed, _ := replay(jevtest.BadKey); len(failed.Sessions) > 0 {
		t.Error("figures were given for Jev although it never answered")
	}
}
