package gain

import (
	"math"
	"math/rand/v2"
	"reflect"
	"testing"
	"time"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/transcript/transcripttest"
	"github.com/jevctx/jevctx/objects"
	"github.com/jevctx/jevctx/render/settings"
)

func storeReport(t *testing.T, repo *branch.Repo, sum Sum) *Report {
	t.Helper()
	defer repo.Close()
	if err := sum.AddStore(repo, settings.Layers{}); err != nil {
		t.Fatal(err)
	}
	return sum.Report(nil)
}

func TestAForkTakesNothingFromItsParentsFigures(t *testing.T) {
	a := newAgent(t, "claude-opus-4-6", nil)
	a.update.Branch = "pi/s"
	a.work(3)
	a.savings()
	repo := &branch.Repo{Store: a.manager.Store()}
	if err := repo.Fork(t.Context(), "fork", a.Session); err != nil {
		t.Fatal(err)
	}
	// The parent moves last, so that it is not the older of the two.
	a.say("Go on.")
	a.work(1)
	want := a.savings()
	repo.Close()

	loaded := storeReport(t, repo, Sum{})
	if cached := storeReport(t, repo, Sum{}); !reflect.DeepEqual(cached, loaded) {
		t.Errorf("from the cache: got %+v, want %+v", cached, loaded)
	}
	if loaded.Total != want || loaded.Sessions[0] != (Session{"pi/s", want}) || want.Net <= 0 {
		t.Errorf("got %#v, want %#v", loaded.Sessions, want)
	}
	listed, err := List(repo, settings.Layers{})
	if err != nil || listed[0].Saved != want.Share() || listed[0].SavedDollars != want.NetDollars || listed[1].Saved != 0 {
		t.Errorf("got %+v, %v", listed, err)
	}

	a.say("Once more.")
	want = a.savings()
	repo.Close()
	if got := storeReport(t, repo, Sum{}).Total; got != want {
		t.Errorf("after the branch moved: got %#v, want %#v", got, want)
	}
}

// randomSum returns sessions that share some requests, over ten days from start.
func randomSum(r *rand.Rand, start time.Time) Sum {
	var sum Sum
	for s := range 6 {
		b := &bill{models: []model{{"a", 5}, {"b", 0}}, fees: []fee{{r.Uint64N(4), 0.01}}}
		for range 30 {
			key := r.Uint64N(120)
			b.requests = append(b.requests, request{
				key: key, time: start.Add(time.Duration(key) * 2 * time.Hour).UnixMilli(), model: int(key % 2),
				without: float64(1000 * key), with: float64(700 * key), traits: traits(key % 16),
			})
		}
		source := branch.Source{Host: []string{"pi", "codex"}[s%2], Folder: []string{"/a", "/b", ""}[s%3]}
		sum.sessions = append(sum.sessions, &session{source: source, bill: b})
	}
	return sum
}

func TestGroupsAddUpToTheTotal(t *testing.T) {
	start := time.Date(2026, 3, 25, 0, 0, 0, 0, time.Local)
	outputs := []branch.Output{{Time: start.AddDate(0, 0, 9), Runs: 1, Before: branch.OutputSize{Tokens: 900}, Fee: 0.1}}
	for seed := range uint64(20) {
		sum := randomSum(rand.New(rand.NewPCG(seed, 1)), start)
		sum.Since = start.AddDate(0, 0, int(seed%5))
		for _, sum.By = range []Grouping{ByDay, ByProject, ByModel, ByAgent} {
			report := sum.Report(outputs)
			left := report.Total
			for _, group := range report.Groups {
				left.Requests -= group.Requests
				left.SpentDollars -= group.SpentDollars
				left.NetDollars -= group.NetDollars
			}
			if left.Requests != 0 || math.Abs(left.SpentDollars)+math.Abs(left.NetDollars) > 1e-9 {
				t.Fatalf("by %s, %#v is in no group", sum.By, left)
			}
			if total := report.Total; math.Abs(total.SpentDollars+total.NetDollars-total.RawDollars) > 1e-9 {
				t.Fatalf("spent and saved do not add up in %#v", total)
			}
			if sum.By == ByDay && report.Groups[0].Name != sum.Since.Format(time.DateOnly) {
				t.Fatalf("since %v, the first day is %s", sum.Since, report.Groups[0].Name)
			}
		}
	}
}

func TestASummaryComesBackFromTheCache(t *testing.T) {
	want := &summary{forkedAt: 1, title: "é", rawTokens: 2, tokens: 3, bill: bill{
		models: []model{{"m", 0.5}}, fees: []fee{{4, 0.25}}, outputs: []uint64{math.MaxUint64},
		requests: []request{{5, -6, 7, recall, 8.5, 9.5, 10.5, 11, 12, Recorded{13, 14, 15, 16}}},
	}}
	var e encoder
	e.summary(want)
	if d := decoder(e); !reflect.DeepEqual(d.summary(), want) || len(d) > 0 {
		t.Error("the summary has changed")
	}
}

func TestASavingIsToldInMoneyFirst(t *testing.T) {
	for net, want := range map[float64]string{0: "", 1.5: "saved $1.50 (15%)", -0.02: "lost $0.0200 (0%)"} {
		if got := (Savings{RawDollars: 10, NetDollars: net}).Brief(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAPrimedCacheGivesWhatLoadingGives(t *testing.T) {
	var reports []*Report
	for _, primes := range []bool{false, true} {
		repo := &branch.Repo{Store: objects.Memory()}
		config, _ := settings.Layers{}.Resolve(nil)
		primer := NewPrimer(repo.Store, config)
		for _, dialect := range transcripttest.Dialects {
			input := branch.Input{Data: transcripttest.Generate(transcripttest.Options{Dialect: dialect, ResultLines: 2}, 20)}
			s, _, err := repo.Import(t.Context(), string(dialect), input, branch.Setup{})
			if err == nil {
				s, err = repo.Save(t.Context(), s)
			}
			if err != nil {
				t.Fatal(err)
			}
			primer.Add(s, config)
		}
		if primes {
			primer.Save()
			if cached := len(openCache(repo.Store, importedCache, config).encoded); cached != len(transcripttest.Dialects) {
				t.Errorf("%d bills were cached", cached)
			}
		}
		repo.Close()
		reports = append(reports, storeReport(t, repo, Sum{By: ByAgent}))
	}
	if loaded, primed := reports[0].Total, reports[1].Total; primed.Recorded != loaded.Recorded || primed.Requests == 0 ||
		math.Abs(primed.SpentDollars-loaded.SpentDollars) > 1e-9 {
		t.Errorf("got %#v, want %#v", primed, loaded)
	}
}
