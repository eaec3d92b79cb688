package replay

import (
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/jevctx/jevctx/render/settings"
)

type object = map[string]any

// A claudeSession is a Claude Code transcript whose usage is that of a cache with a given lifetime.
type claudeSession struct {
	model    string
	lifetime time.Duration
	rows     []string
	now      time.Time
	// size is the tokens of the next request, and cached those that the cache holds.
	size, cached int
}

const claudePrefix = 20_000

func newClaudeSession(model string, lifetime time.Duration) *claudeSession {
	s := &claudeSession{model: model, lifetime: lifetime, now: time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC), size: claudePrefix}
	s.add("user", object{"message": object{"role": "user", "content": "Count the shelves."}})
	return s
}

func (s *claudeSession) add(kind string, row object) {
	row["type"] = kind
	row["sessionId"] = s.model
	row["timestamp"] = s.now.Format(time.RFC3339)
	row["uuid"] = fmt.Sprint("row", len(s.rows))
	if _, set := row["parentUuid"]; !set && len(s.rows) > 0 {
		row["parentUuid"] = fmt.Sprint("row", len(s.rows)-1)
	}
	data, _ := json.Marshal(row)
	s.rows = append(s.rows, string(data))
}

func (s *claudeSession) reply(content object) {
	written := s.size - s.cached
	kind := map[time.Duration]string{5 * time.Minute: "ephemeral_5m_input_tokens", time.Hour: "ephemeral_1h_input_tokens"}
	s.add("assistant", object{"message": object{
		"role": "assistant", "id": fmt.Sprint("msg", len(s.rows)), "model": s.model, "content": []object{content},
		"usage": object{
			"cache_read_input_tokens": s.cached, "cache_creation_input_tokens": written,
			"cache_creation": object{kind[s.lifetime]: written},
		},
	}})
	s.cached = s.size
}

// read adds so many reads of 5,000 tokens each, of which nothing is needed again.
func (s *claudeSession) read(count int) {
	for range count {
		id := fmt.Sprint("call", len(s.rows))
		s.reply(object{"type": "tool_use", "id": id, "name": "Read", "input": object{"file_path": id}})
		result := object{"type": "tool_result", "tool_use_id": id, "content": id + strings.Repeat("\nabc abc", 2000)}
		s.add("user", object{"message": object{"role": "user", "content": []object{result}}})
		s.size += 5000
	}
}

// pause ends the turn, and starts another after a while.
func (s *claudeSession) pause(pause time.Duration) {
	s.reply(object{"type": "text", "text": "Done."})
	s.now = s.now.Add(pause)
	if pause > s.lifetime {
		s.cached = 0
	}
	s.add("user", object{"message": object{"role": "user", "content": "Go on."}})
}

func (s *claudeSession) compact() {
	s.reply(object{"type": "text", "text": "Done."})
	s.now = s.now.Add(time.Second)
	s.add("system", object{"subtype": "compact_boundary", "parentUuid": nil})
	s.add("user", object{"isCompactSummary": true, "message": object{"role": "user", "content": "A summary."}})
	s.size, s.cached = claudePrefix, 0
}

func (s *claudeSession) bytes() []byte { return []byte(strings.Join(s.rows, "\n") + "\n") }

func withFlags(flags map[string]string) Options {
	return Options{Layers: settings.Layers{Flags: flags}}
}

func TestAPrunedSessionIsSummarizedLaterOrNever(t *testing.T) {
	for name, c := range map[string]struct {
		before, after, keep int
		recorded, left      int
	}{
		"never":              {before: 30, after: 4, keep: 3, recorded: 1},
		"later":              {before: 30, after: 20, keep: 25, recorded: 1, left: 1},
		"on time":            {before: 30, after: 4, keep: 99, recorded: 1, left: 1},
		"at the user's wish": {before: 8, after: 4, keep: 3},
	} {
		s := newClaudeSession("claude-sonnet-4-6", 5*time.Minute)
		s.read(c.before)
		s.compact()
		s.read(c.after)
		r := record(t, s.bytes())
		whole, _ := r.score(baselines[0].policy(), levers{})
		masked, _ := r.score(masking{keep: c.keep}.policy(), levers{})
		if whole.Summaries != c.recorded || masked.Summaries != c.left {
			t.Errorf("%s: %d summaries in place of %d", name, masked.Summaries, whole.Summaries)
		}
	}
}

func TestASummaryThatIsPutOffIsNotCreditedToPruning(t *testing.T) {
	s := newClaudeSession("claude-sonnet-4-6", 5*time.Minute)
	s.read(30)
	s.compact()
	s.read(1)
	short := record(t, s.bytes())
	s.read(1)
	long := record(t, s.bytes())

	before, _ := short.score(masking{keep: 10}.policy(), levers{})
	after, _ := long.score(masking{keep: 10}.policy(), levers{})
	// The last request still holds the ten reads that the policy had in view.
	if last := after.Sent - before.Sent; last < claudePrefix+10*5000 {
		t.Errorf("the last request has %.0f tokens", last)
	}
}

func TestAShortCacheIsPricedAsAnAPIKeyPaysForIt(t *testing.T) {
	var sessions [2][]byte
	for i, lifetime := range []time.Duration{time.Hour, 5 * time.Minute} {
		s := newClaudeSession("claude-sonnet-4-6", lifetime)
		for _, minutes := range []time.Duration{1, 20, 90} {
			s.read(4)
			s.pause(minutes * time.Minute)
		}
		s.read(2)
		sessions[i] = s.bytes()
	}
	onKey := run(t, Options{}, sessions[1])
	for _, options := range []Options{withFlags(map[string]string{"cache-ttl": "5m"}), {ShortCache: true}} {
		asIf := run(t, options, sessions[0])
		for i, want := range onKey.Total {
			if got := asIf.Total[i]; math.Abs(got.Dollars/want.Dollars-1) > 0.001 {
				t.Errorf("%s: $%.4f, and on an API key $%.4f", want.Policy, got.Dollars, want.Dollars)
			}
		}
	}
}

func TestRenewalsByHand(t *testing.T) {
	const size = claudePrefix + 4*5000
	for _, c := range []struct {
		pause    time.Duration
		renewals int
		saves    bool
	}{
		{time.Minute, 0, false},
		{280 * time.Second, 1, false},
		{6 * time.Minute, 1, true},
		{13 * time.Minute, 2, true},
		{15 * time.Minute, 2, false},
	} {
		s := newClaudeSession("claude-sonnet-4-6", 5*time.Minute)
		s.read(4)
		s.pause(c.pause)
		s.reply(object{"type": "text", "text": "Done."})
		r := record(t, s.bytes())
		plain, _ := r.score(baselines[0].policy(), levers{})
		renewed, _ := r.score(baselines[0].policy(), levers{keepWarm: true})

		// Two more renewals follow the end of the session.
		want := float64(c.renewals+2) * 0.1 * size
		if c.saves {
			want -= 0.94 * (1.25 - 0.1) * size
		}
		if got := renewed.Cost - plain.Cost; renewed.Renewals != c.renewals+2 || math.Abs(got-want) > 1 {
			t.Errorf("after %s: %d renewals change the bill by %.0f, want %.0f", c.pause, renewed.Renewals, got, want)
		}
	}
}

func TestSharesFollowDollars(t *testing.T) {
	cheap := newClaudeSession("claude-haiku-4-5", 5*time.Minute)
	cheap.read(12)
	cheap.pause(time.Hour)
	cheap.read(1)
	costly := newClaudeSession("claude-opus-4-6", 5*time.Minute)
	costly.read(4)
	report := run(t, Options{}, cheap.bytes(), costly.bytes())
	unpruned, own := report.Total[0], report.Total[report.Own()]
	if own.Bill != own.Dollars/unpruned.Dollars || own.Bill <= own.Cost/unpruned.Cost {
		t.Errorf("%+v beside %+v", own, unpruned)
	}
}

func TestTheReportSaysWhatThisUserWouldGet(t *testing.T) {
	session := func(lifetime time.Duration) []byte {
		s := newClaudeSession("claude-sonnet-4-6", lifetime)
		s.read(12)
		s.pause(lifetime + time.Minute)
		s.read(3)
		return s.bytes()
	}
	installed := map[string]bool{"claude": true}
	for name, c := range map[string]struct {
		lifetime      time.Duration
		user          User
		flags         map[string]string
		says, saysNot []string
	}{
		"a key": {
			lifetime: 5 * time.Minute,
			says:     []string{"would have saved", "jevctx install claude", "keep-warm on"}, saysNot: []string{"sweeps cold"},
		},
		"installed": {
			lifetime: 5 * time.Minute, user: User{Installed: installed},
			says: []string{"would have saved"}, saysNot: []string{"install", "turn it on"},
		},
		"installed, and off": {
			lifetime: 5 * time.Minute, user: User{Installed: installed, Resume: "jevctx config mode on"},
			says: []string{"turn it on jevctx config mode on\n"},
		},
		"a subscription": {
			lifetime: time.Hour,
			says:     []string{"changed nothing", "/rewind", "jevctx install claude && jevctx config sweeps cold"},
			saysNot:  []string{"turn it on", "keep-warm"},
		},
		"a subscription that sweeps": {
			lifetime: time.Hour, flags: map[string]string{"sweeps": "cold", "keep-warm": "on"},
			says: []string{"would have saved"}, saysNot: []string{"sweeps cold", "renewal"},
		},
		"a subscription with unused tools": {
			lifetime: time.Hour, user: User{DeferredTokens: 4000},
			says: []string{"would have saved", "4.0k tokens of unused tools"},
		},
		"a team": {
			lifetime: time.Hour, user: User{Login: Managed}, flags: map[string]string{"sweeps": "on"},
			says: []string{"changed nothing"}, saysNot: []string{"jevctx install", "jevctx config"},
		},
	} {
		options := withFlags(c.flags)
		options.User = c.user
		options.Own = true
		report := run(t, options, session(c.lifetime))
		agent := report.Agents[0]
		var text string
		for _, line := range agent.Describe(agent.Rows[report.Own()]) {
			text += line[0] + " " + line[1] + "\n"
		}
		for _, words := range c.says {
			if !strings.Contains(text, words) {
				t.Errorf("%s: no %q in\n%s", name, words, text)
			}
		}
		for _, words := range c.saysNot {
			if strings.Contains(text, words) {
				t.Errorf("%s: %q in\n%s", name, words, text)
			}
		}
	}
}

func TestNobodyIsToldToRunWhatRaisesTheirBill(t *testing.T) {
	agent := Agent{
		Command: "jevctx install pi", Requests: 9, Rows: []Row{{Dollars: 10}},
		Choices: []Choice{{Command: "jevctx config a", Dollars: -1}, {Command: "jevctx config b", Dollars: 0.5}},
	}
	text := fmt.Sprint(agent.Describe(Row{Dollars: 11}))
	if !strings.Contains(text, "would have cost $1.00 more") || strings.Contains(text, "jevctx install") || strings.Contains(text, "jevctx config") {
		t.Error(text)
	}
}

func TestAFlagshipBindsReasoningThatWasBlanked(t *testing.T) {
	s := newClaudeSession("claude-sonnet-4-6", 5*time.Minute)
	s.reply(object{"type": "thinking", "thinking": "", "signature": ""})
	s.read(12)
	options := withFlags(map[string]string{"cache-read": "1"})
	asRecorded := run(t, options, s.bytes())
	options.Model = Flagship
	bound := run(t, options, s.bytes())
	for i, row := range bound.Total {
		if row.Rewrites > 0 {
			t.Errorf("%s changed the history within a turn", bound.Total[i].Policy)
		}
	}
	if asRecorded.Total[asRecorded.Own()].Rewrites == 0 {
		t.Error("the recorded model was not swept either")
	}
}
