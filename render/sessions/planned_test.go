package sessions

import (
	"bytes"
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/branch/transcript/transcripttest"
	"github.com/jevctx/jevctx/objects"
	"github.com/jevctx/jevctx/render/gain"
	"github.com/jevctx/jevctx/render/settings"
)

// A planned is a made-up session that is planned before each of its requests, as under a hook.
type planned struct {
	*transcripttest.Session
	t       testing.TB
	manager *Manager
	*Outcome
	// sent is the last request. breaks holds the reason for each request that did not extend the one before.
	sent   []byte
	breaks []string
	files  int
}

func newPlanned(t testing.TB, options transcripttest.Options, flags map[string]string) *planned {
	return &planned{
		Session: transcripttest.New(options), t: t,
		manager: New(objects.Memory(), Options{Layers: settings.Layers{Flags: flags}}),
	}
}

// startPlanned starts a turn with a model that does not bind thinking.
func startPlanned(t testing.TB, flags map[string]string) *planned {
	p := newPlanned(t, transcripttest.Options{Dialect: transcripttest.Pi, Model: "claude-sonnet-4-5"}, flags)
	p.say("Look into it.")
	return p
}

// advance brings the session as it is now to one of the manager's triggers.
func (p *planned) advance(trigger func(context.Context, Update) (*Outcome, error)) {
	p.t.Helper()
	outcome, err := trigger(p.t.Context(), Update{Branch: "s", Input: &branch.Input{Data: p.Bytes()}})
	if err != nil {
		p.t.Fatal(err)
	}
	p.Outcome = outcome
}

func (p *planned) beforeRequest(next Upcoming) {
	p.t.Helper()
	p.advance(func(ctx context.Context, u Update) (*Outcome, error) { return p.manager.BeforeRequest(ctx, u, next) })
}

func (p *planned) compact(accept Accept) {
	p.t.Helper()
	p.advance(func(ctx context.Context, u Update) (*Outcome, error) { return p.manager.Compact(ctx, u, accept) })
}

func (p *planned) request() {
	p.t.Helper()
	p.beforeRequest(Upcoming{})
	var out bytes.Buffer
	if err := p.View().Write(&out, transcript.AsOpenAI); err != nil {
		p.t.Fatal(err)
	}
	if p.sent != nil && !transcripttest.Extends(transcript.AsOpenAI, p.sent, out.Bytes()) {
		p.breaks = append(p.breaks, p.Plan.Reason)
	}
	p.sent = out.Bytes()
}

func (p *planned) say(prompt string) {
	p.Prompt(prompt)
	p.request()
}

func (p *planned) turn(prompt string) {
	p.Reply("Done.")
	p.say(prompt)
}

// use makes one call, and returns the decision about its result.
func (p *planned) use(tool, key, argument, result string) branch.Decision {
	p.Reply("", transcripttest.Call{Tool: tool, Arguments: map[string]any{key: argument}, Result: result})
	p.request()
	return p.View().Decision(p.result(-1))
}

// readNew reads so many files of about so many tokens each.
func (p *planned) readNew(count, tokens int) {
	for range count {
		p.files++
		p.use("read", "path", fmt.Sprintf("f%d.txt", p.files), prose(p.files, tokens))
	}
}

// result returns the nth result, or the last for -1.
func (p *planned) result(nth int) (found *branch.Item) {
	for i, item := range p.Outcome.Session.Items() {
		if item.Kind == transcript.Result {
			if found, nth = &p.Outcome.Session.Items()[i], nth-1; nth == -1 {
				break
			}
		}
	}
	return found
}

func (p *planned) hidden(nth int) bool { return p.View().Decision(p.result(nth)).Hides() }

func (p *planned) savings() gain.Savings {
	p.t.Helper()
	p.Reply("Done.")
	p.advance(func(ctx context.Context, u Update) (*Outcome, error) {
		u.Host.Name = "test"
		return p.manager.AfterTurn(ctx, u)
	})
	savings, err := gain.Of(p.Outcome.Session, p.Settings)
	if err != nil {
		p.t.Fatal(err)
	}
	return savings
}

// prose returns distinct lines in which the local judge finds nothing to keep: they are short, and have no code-shaped name.
func prose(seed, tokens int) string {
	var text strings.Builder
	for n := 0; text.Len() < 4*tokens; n++ {
		fmt.Fprintf(&text, "part %d of %d\n", n, seed)
	}
	return text.String()
}
