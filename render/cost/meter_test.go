package cost_test

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/objects"
	"github.com/jevctx/jevctx/render/cost"
	"github.com/jevctx/jevctx/render/sessions"
	"github.com/jevctx/jevctx/render/settings"
)

// A script is a Pi session whose usage the test writes.
type script struct {
	model string
	rows  []string
	now   time.Time
}

func newScript(model string) *script {
	return &script{model, []string{`{"type":"session","version":3,"id":"s"}`}, time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)}
}

func (s *script) add(fields string) {
	parent := "null"
	if len(s.rows) > 1 {
		parent = fmt.Sprintf(`"m%d"`, len(s.rows)-1)
	}
	s.rows = append(s.rows, fmt.Sprintf(`{"id":"m%d","parentId":%s,"timestamp":%q,%s}`, len(s.rows), parent, s.now.Format(time.RFC3339), fields))
}

// prompt adds a prompt of so many estimated tokens, after a pause.
func (s *script) prompt(pause time.Duration, tokens int) {
	s.now = s.now.Add(pause)
	s.add(fmt.Sprintf(`"type":"message","message":{"role":"user","content":%q}`, strings.Repeat("abc ", tokens)))
}

func (s *script) reply(usage string, args ...any) {
	s.add(fmt.Sprintf(`"type":"message","message":{"role":"assistant","model":%q,"content":[{"type":"thinking","thinking":"hm"},{"type":"text","text":"ok"}],"usage":{%s}}`,
		s.model, fmt.Sprintf(usage, args...)))
}

func (s *script) meter(t *testing.T, config settings.Settings) *cost.Meter {
	t.Helper()
	input := &branch.Input{Data: []byte(strings.Join(s.rows, "\n") + "\n")}
	outcome, err := sessions.New(objects.Memory(), sessions.Options{}).Record(t.Context(), sessions.Update{Branch: "s", Input: input})
	if err != nil {
		t.Fatal(err)
	}
	return cost.NewMeter(outcome.Session, config)
}

func TestRecordedPricesOutrankTheTableAndSettingsOutrankBoth(t *testing.T) {
	s := newScript("grok-4.7")
	for n := range 6 {
		input, read, output := 500+n*n*70, 3000*n, 40+n%3*25
		s.prompt(time.Second, 100)
		s.reply(`"input":%d,"cacheRead":%d,"output":%d,"cost":{"input":%g,"cacheRead":%g,"output":%g}`,
			input, read, output, float64(input)*8e-6, float64(read)*0.32e-6, float64(output)*24e-6)
	}
	if m := s.meter(t, settings.Settings{}); m.Input != 8 || m.ReadPrice != 0.04 || m.Output != 3 {
		t.Errorf("got %+v", m.Model)
	}
	want := cost.Cache{Seconds: 60, Read: 0.5, Write: 3}
	if got := s.meter(t, settings.Settings{CacheTTL: time.Minute, CacheRead: 0.5, CacheWrite: 3}).CacheTerms(); got != want {
		t.Errorf("despite the settings, the cache %v", got)
	}
	if m := s.meter(t, settings.Settings{Model: "claude-opus-5-6"}); m.ReadPrice != 0.05 || m.KeepsPrefix {
		t.Errorf("as another model: %+v", m.Model)
	}
}

func TestUsageGivesThePrefixAndTheScaleDespiteUnseenText(t *testing.T) {
	s, input := newScript("claude-opus-4-6"), 18_000
	for n := range 9 {
		if input += 2 * 4000; n == 4 {
			// The host attaches something that its transcript leaves out.
			input += 6000
		}
		s.prompt(time.Second, 4000)
		s.reply(`"cacheWrite":%d`, input)
	}
	if m := s.meter(t, settings.Settings{}); math.Abs(m.Scaled(1000)-2000) > 20 || math.Abs(m.Prefix-18_000) > 100 {
		t.Errorf("1,000 estimated tokens are %v, and the prefix is %v", m.Scaled(1000), m.Prefix)
	}
}

func TestWhenTheCacheIsWarm(t *testing.T) {
	for name, c := range map[string]struct {
		then func(*script)
		cold bool
	}{
		"soon":          {func(s *script) { s.prompt(4*time.Minute, 1) }, false},
		"after a pause": {func(s *script) { s.prompt(9*time.Minute, 1) }, true},
		"renewed by the host": {func(s *script) {
			s.now = s.now.Add(270 * time.Second)
			s.add(`"type":"usage","kind":"cache_warm","model":"claude-opus-4-6","usage":{"cacheRead":9000}`)
			s.prompt(270*time.Second, 1)
		}, false},
		"after a pause that it has outlasted before": {func(s *script) {
			s.prompt(20*time.Minute, 1)
			s.reply(`"cacheRead":9000`)
			s.prompt(19*time.Minute, 1)
		}, false},
		"for another model": {func(s *script) {
			s.add(`"type":"model_change","provider":"anthropic","modelId":"claude-opus-4-7"`)
			s.prompt(time.Second, 1)
		}, true},
	} {
		s := newScript("claude-opus-4-6")
		for _, input := range []int{1000, 9000} {
			s.prompt(time.Second, 100)
			s.reply(`"cacheWrite":%d`, input)
		}
		c.then(s)
		if m := s.meter(t, settings.Settings{}); (m.Cold(time.Time{}) != "") != c.cold || m.Cold(s.now.Add(2*time.Hour)) == "" {
			t.Errorf("%s: cold is %q", name, m.Cold(time.Time{}))
		}
	}
}

func TestAProviderThatDropsThinkingRewritesTheLastTurn(t *testing.T) {
	for model, cached := range map[string]int{"gpt-5.5": 4, "gpt-5.6-sol": 6} {
		s := newScript(model)
		for range 2 {
			s.prompt(time.Second, 10)
			s.reply(`"input":100`)
		}
		s.prompt(time.Second, 10)
		if got := s.meter(t, settings.Settings{}).Cached(time.Time{}); got != cached {
			t.Errorf("%s: %d items are cached, want %d", model, got, cached)
		}
	}
}

func TestAClientThatMarksNothingHasNoCache(t *testing.T) {
	s := newScript("claude-opus-5-6")
	for n := range 3 {
		s.prompt(time.Second, 1000)
		s.reply(`"input":%d`, 9000+1000*n)
	}
	if m := s.meter(t, settings.Settings{}); m.ReadPrice != 1 || m.WritePrice != 1 {
		t.Errorf("the cache %v", m.CacheTerms())
	}
}
