package gain

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/objects"
	"github.com/jevctx/jevctx/render"
	"github.com/jevctx/jevctx/render/cost"
	"github.com/jevctx/jevctx/render/sessions"
	"github.com/jevctx/jevctx/render/settings"
)

// An agent runs a Pi session against a provider that keeps a prefix cache, counts three bytes to a token, and sends a bill.
type agent struct {
	*sessions.Outcome
	t       *testing.T
	manager *sessions.Manager
	// update is what the hook sends. A deaf agent sends its whole history whatever the hook answers.
	update sessions.Update
	deaf   bool
	model  cost.Model
	prefix int

	rows     []string
	now      time.Time
	cached   []json.RawMessage
	bill     float64
	requests int
}

func newAgent(t *testing.T, model string, flags map[string]string) *agent {
	a := &agent{
		t: t, model: cost.Lookup(model, ""), prefix: 12_000, now: time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC),
		manager: sessions.New(objects.Memory(), sessions.Options{Layers: settings.Layers{Flags: flags}}),
		update:  sessions.Update{Branch: "s", Host: sessions.Host{Name: "pi"}},
		rows:    []string{`{"type":"session","version":3,"id":"s"}`},
	}
	a.say("Look into it.")
	return a
}

func (a *agent) add(format string, args ...any) {
	parent := "null"
	if len(a.rows) > 1 {
		parent = fmt.Sprintf(`"m%d"`, len(a.rows)-1)
	}
	a.now = a.now.Add(time.Second)
	a.rows = append(a.rows, fmt.Sprintf(`{"type":"message","id":"m%d","parentId":%s,"timestamp":%q,"message":{%s}}`,
		len(a.rows), parent, a.now.Format(time.RFC3339), fmt.Sprintf(format, args...)))
}

func (a *agent) say(prompt string) { a.add(`"role":"user","content":%q`, prompt) }

func (a *agent) advance(trigger func(context.Context, sessions.Update) (*sessions.Outcome, error)) {
	a.t.Helper()
	var err error
	a.update.Input = &branch.Input{Data: []byte(strings.Join(a.rows, "\n") + "\n")}
	if a.Outcome, err = trigger(a.t.Context(), a.update); err != nil {
		a.t.Fatal(err)
	}
}

// ask sends a request, and records the reply with its usage.
func (a *agent) ask(content string) {
	a.t.Helper()
	a.advance(func(ctx context.Context, u sessions.Update) (*sessions.Outcome, error) {
		return a.manager.BeforeRequest(ctx, u, sessions.Upcoming{})
	})
	view := a.View()
	if a.deaf {
		view = render.RawView(a.Session)
	}
	var body bytes.Buffer
	var messages []json.RawMessage
	if err := view.Write(&body, transcript.AsOpenAI); err != nil || json.Unmarshal(body.Bytes(), &messages) != nil {
		a.t.Fatal(err)
	}
	input, read, intact := a.prefix, a.prefix, true
	for i, message := range messages {
		if input += len(message) / 3; i >= len(a.cached) {
			continue
		}
		if intact = intact && bytes.Equal(message, a.cached[i]); intact {
			read = input
		} else if !a.model.KeepsPrefix {
			read = a.prefix
		}
	}
	if a.cached == nil {
		read = 0
	}
	a.cached, a.requests = messages, a.requests+1
	a.bill += a.model.Price(cost.Tokens{Input: float64(input), Cached: float64(read), Output: 50})
	a.add(`"role":"assistant","model":%q,"content":[%s],"usage":{"cacheRead":%d,"cacheWrite":%d,"output":50}`, a.model.Name, content, read, input-read)
}

func (a *agent) use(tool, arguments, result string) {
	id := fmt.Sprint("call", len(a.rows))
	a.ask(fmt.Sprintf(`{"type":"toolCall","id":%q,"name":%q,"arguments":%s}`, id, tool, arguments))
	a.add(`"role":"toolResult","toolCallId":%q,"toolName":%q,"content":[{"type":"text","text":%q}]`, id, tool, result)
}

// work takes turns that each read ten files. The third follows a pause that no cache outlasts.
func (a *agent) work(turns int) {
	for turn := range turns {
		for file := range 10 {
			a.use("read", fmt.Sprintf(`{"path":"f%d-%d.txt"}`, turn, file), prose(10*turn+file, 1500))
		}
		a.ask(`{"type":"text","text":"Done."}`)
		if turn == 1 {
			a.now, a.cached = a.now.Add(48*time.Hour), nil
		}
		a.say("Go on.")
	}
}

func (a *agent) savings() Savings {
	a.t.Helper()
	a.ask(`{"type":"text","text":"All done."}`)
	a.advance(a.manager.AfterTurn)
	savings, err := Of(a.Session, a.Settings)
	if err != nil {
		a.t.Fatal(err)
	}
	return savings
}

func prose(seed, tokens int) string {
	var text strings.Builder
	for n := 0; text.Len() < 4*tokens; n++ {
		fmt.Fprintf(&text, "some plain words that nobody will ever quote again, part %d of %d\n", n, seed)
	}
	return text.String()
}

var off = map[string]string{"mode": "off"}

func TestTheSavingIsTheDifferenceBetweenTwoBills(t *testing.T) {
	for model, most := range map[string]float64{"claude-opus-4-6": 0.75, "claude-opus-5-6": 0.8, "gpt-5.5": 0.75, "deepseek-flash": 0.95} {
		with, without := newAgent(t, model, nil), newAgent(t, model, off)
		with.work(6)
		without.work(6)
		got, none := with.savings(), without.savings()
		if share := with.bill / without.bill; share > most || math.Abs(got.Share()-(1-share)) > 0.02 || math.Abs(got.Cost-with.bill) > 1 || got.Requests != with.requests {
			t.Errorf("%s: the bills are %.0f and %.0f, but got %#v", model, with.bill, without.bill, got)
		}
		if none.Net != 0 || !cost.NewMeter(with.Session, with.Settings).ViewSent() {
			t.Errorf("%s: with pruning off %#v, or the view does not count as sent", model, none)
		}
	}
}

func TestARewriteThatDidNotPayIsALoss(t *testing.T) {
	a := newAgent(t, "claude-opus-4-6", map[string]string{"buffer": "0", "sweeps": "off"})
	a.work(1)
	a.say(prose(0, 50_000))
	a.ask(`{"type":"text","text":"Done."}`)
	a.advance(a.manager.SweepNow)
	a.say("Last.")
	if got := a.savings(); got.Rewrites != 1 || got.Net > -40_000 || got.SentTokens >= got.RawTokens || !strings.HasPrefix(got.String(), "-$0.") {
		t.Errorf("%#v", got)
	}
}

func TestWhatWasNotSentSavesNothing(t *testing.T) {
	for name, change := range map[string]func(*agent){
		"observed":               func(a *agent) { a.update.Flags = map[string]string{"mode": "observe"} },
		"only imported":          func(a *agent) { a.update.Host.Name, a.deaf = "", true },
		"contradicted by usage":  func(a *agent) { a.deaf = true },
		"in a host of no sweeps": func(a *agent) { a.update.Host.NoSweeps = true },
	} {
		a := newAgent(t, "claude-opus-4-6", nil)
		change(a)
		a.work(4)
		got := a.savings()
		if got.Net != 0 || got.Requests != a.requests || (got.Unapplied > 0) != (name == "contradicted by usage") {
			t.Errorf("%s: %#v", name, got)
		}
		if a.deaf && cost.NewMeter(a.Session, a.Settings).ViewSent() {
			t.Errorf("%s: the view counts as sent", name)
		}
	}
}

func TestADeepSweepIsComparedWithTheSummaryThatItReplaced(t *testing.T) {
	var saved []float64
	for _, later := range []int{0, 40} {
		a := newAgent(t, "claude-opus-4-6", map[string]string{"sweeps": "off"})
		a.work(2)
		a.ask(`{"type":"text","text":"Done."}`)
		a.say(prose(0, 20_000))
		a.ask(`{"type":"text","text":"Noted."}`)
		a.advance(func(ctx context.Context, u sessions.Update) (*sessions.Outcome, error) {
			return a.manager.Compact(ctx, u, nil)
		})
		a.say("Go on.")
		for range later {
			a.use("bash", `{"command":"true"}`, "ok")
		}
		saved = append(saved, a.savings().Net)
	}
	// The long prompt stays in every later request, where a summary would have replaced it.
	if saved[1] > saved[0]-40*0.1*20_000 {
		t.Errorf("saved %.0f at once, and %.0f after 40 more requests", saved[0], saved[1])
	}
}

func TestARemovedListOfSkillsCounts(t *testing.T) {
	with, without := newAgent(t, "claude-opus-4-6", off), newAgent(t, "claude-opus-4-6", off)
	with.update.Host.Catalog = func() int { return 3000 }
	without.prefix += 4000
	with.work(1)
	without.work(1)
	got, _ := with.savings(), without.savings()
	if want := without.bill - with.bill; math.Abs(got.Net-want) > want/10 {
		t.Errorf("saved %.0f, want %.0f", got.Net, want)
	}
}

func TestACopyCountsOnceWhicheverComesFirst(t *testing.T) {
	a := newAgent(t, "claude-opus-4-6", nil)
	a.work(3)
	want, parent := a.savings(), a.Session
	a.manager, a.update = sessions.New(objects.Memory(), sessions.Options{}), sessions.Update{Branch: "copy"}
	a.advance(a.manager.Import)
	for _, order := range [][]*branch.Session{{parent, a.Session}, {a.Session, parent}} {
		var sum Sum
		for _, s := range order {
			if err := sum.Add(s, a.Settings); err != nil {
				t.Fatal(err)
			}
		}
		if got := sum.Report(nil).Total; got.Requests != want.Requests || got.Recorded != want.Recorded || math.Abs(got.Net-want.Net) > 1e-6 || want.Net <= 0 {
			t.Errorf("got %#v, want %#v", got, want)
		}
	}
}

func TestAnOutputCountsForWhatAHostWouldSendLessItsFee(t *testing.T) {
	sum := Sum{Price: 2}
	got := sum.Report([]branch.Output{
		{Runs: 1, Before: branch.OutputSize{Tokens: 900}, After: branch.OutputSize{Tokens: 100}, Fee: 0.002},
		{Runs: 2, Before: branch.OutputSize{Tokens: 5e6}, After: branch.OutputSize{Tokens: 600}},
	}).Total
	if want := float64(800 - 1000 + 2*mostOutput - 600); math.Round(got.Net) != want {
		t.Errorf("got %#v, want %v", got, want)
	}
}

func TestTheSizeOfARequestIsWhatTheProviderThenCounts(t *testing.T) {
	for _, model := range []string{"claude-opus-4-6", "gpt-5.5"} {
		a := newAgent(t, model, nil)
		whole := newAgent(t, model, off)
		a.work(3)
		whole.work(3)
		a.advance(a.manager.SweepNow)
		size := a.View().Measure()
		if a.Size.After != 0 && a.Size.After != size.After {
			t.Errorf("%s: the sweep says %v, and the view %v", model, a.Size, size)
		}
		for sender, want := range map[*agent]int{whole: size.Before, a: size.After} {
			sender.savings()
			entries := sender.Session.Entries
			if got := entries[len(entries)-1].Usage.Input(); math.Abs(float64(got)/float64(want)-1) > 0.05 {
				t.Errorf("%s: %d tokens were sent, and %v expected", model, got, size)
			}
		}
	}
}

func TestARecallIsKnownHoweverItIsMade(t *testing.T) {
	for _, c := range []struct {
		tool, arguments string
		recalls         int
	}{
		{"recall", `{"id":"0123abcd"}`, 1},
		{"mcp__jevctx__recall_search", `{"query":"port"}`, 1},
		{"bash", `{"command":"cd web && /opt/jevctx show 0123abcd"}`, 1},
		{"bash", `{"command":"grep -r recall jevctx/"}`, 0},
		{"read", `{"path":"main.go"}`, 0},
	} {
		a := newAgent(t, "claude-opus-4-5", nil)
		a.use(c.tool, c.arguments, "some text")
		a.use("read", `{"path":"a.go"}`, "package a")
		a.ask(`{"type":"text","text":"Done."}`)
		entries, err := Ledger(a.Session, a.Settings)
		if err != nil {
			t.Fatal(err)
		}
		recalls := 0
		for _, entry := range entries {
			if entry.Recall {
				recalls++
			}
		}
		if recalls != c.recalls {
			t.Errorf("%s %s: %d requests count as recalls, want %d", c.tool, c.arguments, recalls, c.recalls)
		}
	}
}
