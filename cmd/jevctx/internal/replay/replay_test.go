package replay

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/adrg/xdg"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/ingest"
	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/branch/transcript/transcripttest"
	"github.com/jevctx/jevctx/judge/jev/jevtest"
	"github.com/jevctx/jevctx/judge/local/hindsight"
	"github.com/jevctx/jevctx/render/sessions"
	"github.com/jevctx/jevctx/render/settings"
)

func run(t *testing.T, options Options, transcripts ...[]byte) *Report {
	t.Helper()
	var files []ingest.File
	for i, data := range transcripts {
		files = append(files, ingest.File{Label: fmt.Sprint(i), Input: branch.Input{Data: data}})
	}
	report, err := Run(t.Context(), files, options)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func TestTheBillOfASmallSessionByHand(t *testing.T) {
	made := transcripttest.New(transcripttest.Options{Dialect: transcripttest.Claude, Model: "claude-sonnet-4-6"})
	made.Prompt(strings.Repeat("abc ", 100))
	made.Reply("", transcripttest.Call{Tool: "look", Arguments: map[string]any{}, Result: "load_config " + strings.Repeat("abc ", 997)})
	made.Reply("", transcripttest.Call{Tool: "look", Arguments: map[string]any{}, Result: "abc "})
	made.Reply("load_config ")
	made.Pause(time.Hour)
	made.Prompt("abc ")
	made.Reply("load_config ")
	r := record(t, made.Bytes())
	// A request reads 0.1 and writes 1.25 of each token, and a reply costs 5. The usage gives the unpruned bill.
	var want float64
	for _, now := range r.steps {
		u := now.Usage
		want += 0.1*float64(u.CacheRead) + 1.25*float64(u.Uncached+u.CacheWrite) + 5*float64(u.Output)
	}
	whole, err := r.score(baselines[0].policy(), levers{})
	if err != nil || math.Abs(whole.Cost-want) > 1e-6 || math.Abs(whole.Dollars-3*want/1e6) > 1e-9 || whole.Misses+whole.Rewrites > 0 {
		t.Errorf("got %+v, want a bill of %v; error %v", whole, want, err)
	}
	s := r.spending(whole)
	if sum := s.Prefix + s.Results + s.Thinking + s.Other + s.Rewrites + s.Output; math.Abs(sum-whole.Dollars) > 1e-9 || s.Prefix <= s.Results || s.Results <= s.Other {
		t.Errorf("%+v does not divide %v", s, whole.Dollars)
	}
	// Hiding the first result saves 1,000 tokens, but the miss costs a request and writes them again.
	masked, err := r.score(masking{keep: 1}.policy(), levers{})
	if err != nil || masked.Misses != 1 || masked.Rewrites != 1 || masked.Cost-whole.Cost < 1000+5*recallCall {
		t.Errorf("got %+v beside %+v; error %v", masked, whole, err)
	}
}

func record(t *testing.T, data []byte) *recording {
	t.Helper()
	document, err := transcript.Split(data)
	if err != nil {
		t.Fatal(err)
	}
	whole, err := newManager(settings.Layers{}).Record(t.Context(), sessions.Update{Branch: branchName, Input: &branch.Input{Data: data}})
	if err != nil {
		t.Fatal(err)
	}
	return newRecording(document, hindsight.Read(document), whole.Session, whole.Settings)
}

func TestEveryFormatReplays(t *testing.T) {
	var transcripts [][]byte
	for _, dialect := range transcripttest.AllDialects {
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
		h := newRunner(record(t, made.Bytes()), settings.Layers{}).newHost("", setup{})
		if _, err := h.score(func(now *step, v *view) error {
			err := h.beforeRequest(t.Context(), now, v)
			views[i] = append(views[i], fmt.Sprint(v.shown))
			return err
		}, levers{}); err != nil {
			t.Fatal(err)
		}
	}
	if short := strings.Join(views[0], ""); !strings.Contains(short, "[jevctx") || !strings.HasPrefix(strings.Join(views[1], ""), short) {
		t.Error("a longer transcript was shown otherwise in its first requests, or nothing was hidden")
	}
}

// These sessions are made up, so the limits guard against a change for the worse and say nothing of real savings.
func TestGeneratedSessionsCostLessOnEveryKindOfCache(t *testing.T) {
	var transcripts [][]byte
	for seed, dialect := range []transcripttest.Dialect{transcripttest.Claude, transcripttest.Codex, transcripttest.Pi} {
		for _, messages := range []int{30, 300} {
			transcripts = append(transcripts, transcripttest.Generate(transcripttest.Options{Dialect: dialect, Seed: uint64(seed + messages), Thinking: true}, messages))
		}
	}
	for name, c := range map[string]struct {
		model string
		flags map[string]string
		most  float64
	}{
		"as recorded":       {"", nil, 0.623},
		"cheap reads":       {"deepseek-flash", nil, 0.773},
		"no cache":          {"", map[string]string{"cache-read": "1", "cache-write": "1"}, 0.338},
		"dear writes, warm": {"claude-opus-5-6", map[string]string{"cache-ttl": "1000h", "cache-write": "2"}, 0.727},
		"an unknown model":  {"other", nil, 0.804},
	} {
		report := run(t, Options{Model: c.model, Layers: settings.Layers{Flags: c.flags}}, transcripts...)
		if own := report.Total[report.Own()]; len(report.Skipped) > 0 || own.Bill > c.most || own.Worst > 1.10 || own.MissPercent > 2 {
			t.Errorf("%s: %+v, skipped %v", name, own, report.Skipped)
		}
	}
}

func TestAForksCopiesAreLeftOutOnRequest(t *testing.T) {
	made := transcripttest.New(transcripttest.Options{Dialect: transcripttest.Claude, Seed: 4})
	made.Turn()
	parent := made.Bytes()
	made.Turn()
	alone, both := run(t, Options{}, made.Bytes()), run(t, Options{Own: true}, parent, []byte("?"), made.Bytes(), parent)
	if both.Requests != alone.Requests || math.Abs(both.Total[0].Dollars-alone.Total[0].Dollars) > 1e-9 || len(both.Skipped) != 2 {
		t.Errorf("got %+v, want %+v", both, alone)
	}
}

func TestTheCorpusStaysWithinItsTargets(t *testing.T) {
	if testing.Short() {
		t.Skip("replays real sessions")
	}
	var files []ingest.File
	for _, path := range transcripttest.SharedFiles(t, "corpus/sessions/*/*-?3.jsonl.gz") {
		files = append(files, ingest.File{Label: path, Input: branch.Input{Path: path}})
	}
	report, err := Run(t.Context(), files, Options{})
	if err != nil || len(report.Skipped) > 0 {
		t.Fatal(err, report)
	}
	// These sessions cost 0.837 of no pruning, with a miss in 1.3% of their requests.
	if own := report.Total[report.Own()]; own.Bill > 0.857 || own.MissPercent > 1.5 || own.Worst > 1.10 {
		t.Errorf("%+v", own)
	}
}

func TestThresholdsShareOneSetOfVerdicts(t *testing.T) {
	data := transcripttest.Generate(transcripttest.Options{Dialect: transcripttest.Pi, Seed: 2, Idle: true}, 120)
	replay := func(fault jevtest.Fault, thresholds ...string) (*Report, int) {
		server := jevtest.New(t)
		server.Answer(func(jevtest.Question) jevtest.Answer { return jevtest.Answer{Noul: 0.5} })
		server.Fail(fault)
		t.Cleanup(xdg.Reload)
		t.Setenv("XDG_CONFIG_HOME", t.TempDir())
		t.Setenv("HOME", t.TempDir())
		xdg.Reload()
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
	if once == 0 || again != once || high.Sent != alone.Total[len(baselines)].Sent || high.Tokens >= low.Tokens || high.Fee == 0 {
		t.Errorf("%d and %d requests; at 0.4 %+v; at 0.6 %+v, but alone %+v", once, again, low, high, alone.Total[len(baselines)])
	}
	if failed, _ := replay(jevtest.BadKey); len(failed.Sessions) > 0 {
		t.Error("figures were given for Jev although it never answered")
	}
}
