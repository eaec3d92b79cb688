package engine

import (
	"math"
	"strings"
	"testing"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/branch/transcript/transcripttest"
	"github.com/jevctx/jevctx/render"
	"github.com/jevctx/jevctx/render/settings"
)

// startUnmetered starts a turn in a format that records no usage, which could not follow what is sent.
func startUnmetered(t *testing.T, flags map[string]string) *planned {
	p := newPlanned(t, transcripttest.Options{Dialect: transcripttest.OpenAI}, flags)
	p.say("Look into it.")
	return p
}

func TestSavingsAreThoseOfTheRequestsThatWereSent(t *testing.T) {
	p := startUnmetered(t, nil)
	cache := render.CacheOf(p.Outcome.Session, p.Settings)
	previous := float64(p.View().Tokens())
	want := cache.Write * previous
	for range 60 {
		breaks := len(p.breaks)
		p.readNew(1, 700)
		size := float64(p.View().Tokens())
		if len(p.breaks) > breaks {
			previous = 0
		}
		want, previous = want+cache.Price(size, size-previous), size
	}
	got := p.savings()
	if got.Rewrites != len(p.breaks) || got.Net <= 0 || math.Abs(got.Cost-want) > want/100 {
		t.Errorf("got %+v, want a cost of %.0f with %d rewrites", got, want, len(p.breaks))
	}
}

func TestARewriteThatDidNotPayIsALoss(t *testing.T) {
	p := startUnmetered(t, map[string]string{"buffer": "0"})
	p.readNew(1, 1000)
	p.turn(prose(0, 50_000))
	p.Reply("Done.")
	p.advance(Request{Trigger: Now})
	p.say("Last.")
	if got := p.savings(); got.Rewrites != 1 || got.Net > -40_000 || got.SentTokens >= got.RawTokens {
		t.Errorf("%+v", got)
	}
}

func TestWhatWasNeverSentSavesNothing(t *testing.T) {
	observing := startUnmetered(t, map[string]string{"mode": "observe"})
	observing.readNew(40, 700)
	imported := newPlanned(t, transcripttest.Options{Dialect: transcripttest.Pi}, nil)
	for range 9 {
		imported.Turn()
	}
	imported.advance(Request{})
	gain := render.NewGain(render.DefaultPrice)
	if err := gain.AddSession(imported.Outcome.Session, imported.Settings); err != nil || len(imported.Plan.Changes) == 0 {
		t.Fatalf("%d changes, error %v", len(imported.Plan.Changes), err)
	}
	for _, got := range []render.Savings{observing.savings(), gain.Total} {
		if got.Net != 0 || got.Requests == 0 {
			t.Errorf("%+v", got)
		}
	}
}

func TestSweepsThatTheUsageContradictsSaveNothing(t *testing.T) {
	// This session's recorded usage is that of its whole history.
	p := startPlanned(t, nil)
	p.readNew(60, 700)
	if got := p.savings(); got.Net != 0 || got.Unapplied != len(p.breaks) || got.Unapplied == 0 {
		t.Errorf("%+v after %d sweeps", got, len(p.breaks))
	}
}

func TestGainKeepsRecordedCountsApartAndCountsForksOnce(t *testing.T) {
	s := withUsage(t, "other", "hi", 0, transcript.Usage{Uncached: 7, CacheWrite: 100_000, CacheRead: 2000})
	gain := render.NewGain(2)
	for range 2 {
		if err := gain.AddSession(s, settings.Settings{}); err != nil {
			t.Fatal(err)
		}
	}
	gain.AddOutputs([]branch.Output{{Before: branch.OutputSize{Tokens: 900}, After: branch.OutputSize{Tokens: 100}, Fee: 0.002}})
	if got := gain.Total; got.Requests != 1 || got.Recorded != (render.Recorded{Uncached: 7, CacheRead: 2000, CacheWrite: 100_000}) || math.Round(got.Net) != 800-1000 {
		t.Errorf("%+v", got)
	}
}

func TestStoredMarkersOutliveTheirWording(t *testing.T) {
	p := startUnmetered(t, nil)
	p.readNew(7, 500)
	const older = "[jevctx: in the words of an older build]"
	if _, _, err := p.engine.Choose(t.Context(), "s", branch.OpSweep, func(*branch.Session) ([]branch.Decision, string, error) {
		return []branch.Decision{{Key: p.result(0).Key(), Action: branch.Shorten, Cause: branch.Sweep, Shown: older, Tokens: 10}}, "", nil
	}); err != nil {
		t.Fatal(err)
	}
	if p.readNew(3, 500); !strings.Contains(string(p.sent), older) {
		t.Error("the marker was worded afresh")
	}
}
