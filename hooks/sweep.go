package hooks

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/hooks/internal/claude"
	"github.com/jevctx/jevctx/hooks/internal/health"
	"github.com/jevctx/jevctx/hooks/internal/protocol"
	"github.com/jevctx/jevctx/objects"
	"github.com/jevctx/jevctx/render"
	"github.com/jevctx/jevctx/render/cost"
	"github.com/jevctx/jevctx/render/display"
	"github.com/jevctx/jevctx/render/plan"
	"github.com/jevctx/jevctx/render/sessions"
	"github.com/jevctx/jevctx/render/settings"
)

// This file sweeps in a host whose requests cannot be edited, but which can be made to rewrite its history.
// The plugin asks whether that is due, has the host do it, and then has the transcript checked.

const (
	// transcriptLag is the longest wait for a host to write a row that it already holds.
	transcriptLag = 2 * time.Second
	// largestRestore is about the most that Claude Code lets one result hold. A longer log stays pruned.
	largestRestore = 100 << 10
)

// due says whether the host should rewrite its history before the next request. It decides nothing yet.
func (h *handler) due(ctx context.Context, event protocol.Event) (protocol.Answer, error) {
	// The user is waiting, so this waits only briefly for the last reply to be written.
	// At worst one chance to sweep is missed.
	outcome, _, err := h.importThrough(ctx, event, transcriptLag/8)
	if err != nil {
		return protocol.Answer{}, err
	}
	if outcome.Settings.Sweeps == settings.SweepsOff {
		h.warn(event.Kind, health.Remove(h.Repo.Store.Dir(), h.Host.Name, health.StopFile))
	}
	route := routeOf(event, outcome.Settings)
	answer := protocol.Answer{Bound: true, Status: statusLine(outcome)}
	if !route.Compacts() || outcome.Session.Source.Requests || h.rewritesFail(event) {
		return answer, nil
	}
	asked, switchedModel := h.takeNotes(event, route)
	// The host's word for the cache does not cover another model, or a lifetime that the user has set.
	if switchedModel {
		event.Cache = protocol.CacheCold
	} else if outcome.Settings.CacheTTL > 0 {
		event.Cache = ""
	}
	answer.Cache = event.Cache

	if route.Way == claude.ByCompaction {
		outcome, answer.Due, err = h.trySweep(ctx, event)
		if err != nil {
			return protocol.Answer{}, err
		}
		answer.Bound = cost.Binds(outcome.Session)
	} else if !asked {
		answer.Text, err = h.offerSweep(event, outcome)
		return answer, err
	}
	// What the user has changed waits for a new turn, where it costs no thinking that is in use.
	if event.NewTurn && !answer.Due {
		behind, err := compare(outcome.View())
		if err != nil {
			return protocol.Answer{}, err
		}
		answer.Due = behind.any()
	}
	return answer, nil
}

// takeNotes reports what has happened in the main conversation since its last prompt, and starts its notes afresh.
func (h *handler) takeNotes(event protocol.Event, route claude.Route) (asked, switchedModel bool) {
	if event.Agent != "" || !event.NewTurn {
		return false, false
	}
	notes := h.notes(event)
	asked = notes.SweepAsked
	modelIsNew := route.Way == claude.ByCompaction && event.Model != notes.Model
	switchedModel = modelIsNew && notes.Model != ""
	if asked || modelIsNew {
		notes.SweepAsked = false
		notes.Model = event.Model
		h.warn(event.Kind, h.saveNotes(event, notes))
	}
	return asked, switchedModel
}

// trySweep plans, and reports whether the plan is worth a rewrite. A plan that hides something is not kept:
// it is made again once the host is ready for it.
func (h *handler) trySweep(ctx context.Context, event protocol.Event) (_ *sessions.Outcome, due bool, _ error) {
	looksSame := func(a, b branch.Decision) bool { return a.ViewHash() == b.ViewHash() }
	outcome, err := h.planRequest(ctx, event, func(_ string, before, after *render.View) bool {
		if maps.EqualFunc(before.Decisions, after.Decisions, looksSame) {
			return true
		}
		// In mid-turn the transcript lags, and may not show yet that a turn is under way.
		due = worthRewriting(before, after) && (event.NewTurn || !after.Session.BetweenTurns())
		return false
	})
	return outcome, due, err
}

// worthRewriting keeps the host from drawing the conversation again for a small gain, even where the cache allows it.
func worthRewriting(before, after *render.View) bool {
	const leastTokens, leastShare = 1000, 0.05
	was := viewSize(before)
	return was-viewSize(after) >= max(leastTokens, leastShare*was)
}

// viewSize returns the tokens of a view's messages, as the model counts them.
func viewSize(view *render.View) (tokens float64) {
	meter := cost.NewMeter(view.Session, settings.Settings{})
	items := view.Session.Items()
	for i := range items {
		if decision := view.Decision(&items[i]); decision.Alters() {
			tokens += meter.Scaled(decision.Tokens)
		} else {
			tokens += meter.Tokens(i)
		}
	}
	return tokens
}

func (h *handler) planRequest(ctx context.Context, event protocol.Event, accept sessions.Accept) (*sessions.Outcome, error) {
	cache := map[string]plan.CacheState{protocol.CacheWarm: plan.Warm, protocol.CacheCold: plan.Cold}[event.Cache]
	conditions := plan.Conditions{Now: time.Now(), Cache: cache, NewTurn: event.NewTurn}
	return h.beforeRequest(ctx, event, sessions.Upcoming{Conditions: conditions, Accept: accept})
}

// sweep plans again, now that the transcript is whole, and returns what the host must change.
func (h *handler) sweep(ctx context.Context, event protocol.Event) (protocol.Answer, error) {
	if _, whole, err := h.importThrough(ctx, event, transcriptLag); err != nil || !whole {
		return protocol.Answer{}, err
	}
	outcome, err := h.planRequest(ctx, event, nil)
	if err != nil {
		return protocol.Answer{}, err
	}
	return rewriteFor(outcome)
}

// importThrough imports the transcript, and waits a moment for it to reach the event's row.
func (h *handler) importThrough(ctx context.Context, event protocol.Event, wait time.Duration) (_ *sessions.Outcome, reached bool, _ error) {
	for deadline := time.Now().Add(wait); ; time.Sleep(25 * time.Millisecond) {
		outcome, err := h.advance(ctx, event, h.sessions.Record)
		if err != nil {
			return nil, false, err
		}
		reached = event.Row == "" || slices.ContainsFunc(outcome.Session.Entries, func(e transcript.Entry) bool { return e.ID == event.Row })
		if reached || !hasContent(event.Path) || time.Now().After(deadline) {
			return outcome, reached, nil
		}
	}
}

// A difference is how the history that a host holds falls short of a view. It is keyed by item.
type difference struct {
	// results holds the texts that results should have, and thinking the blocks that a decision has dropped.
	results  map[int]string
	thinking []int
}

func (d difference) any() bool { return len(d.results)+len(d.thinking) > 0 }

func compare(view *render.View) (difference, error) {
	s, d := view.Session, difference{results: map[int]string{}}
	items := s.Items()
	for i := range items {
		item, decision := &items[i], view.Decision(&items[i])
		if item.Kind != transcript.Result && decision.Action != branch.Drop {
			continue
		}
		held, holds := s.Held(item)
		if !holds || item.Kind != transcript.Result {
			if holds && item.Kind == transcript.Thinking {
				d.thinking = append(d.thinking, i)
			}
			continue
		}
		text, edited := decision.Shown, decision.Action == branch.Shorten
		if output, replaced := s.Replaced(item); replaced && decision.Action == branch.Expand {
			var err error
			if text, err = s.Repo().ReadText(output.ID); err != nil {
				return d, err
			}
			// The host holds only valid text.
			text, edited = strings.ToValidUTF8(text, "\uFFFD"), len(text) <= largestRestore
		}
		switch {
		case edited && objects.Sum(objects.Text, []byte(text)) != held.ID:
			d.results[i] = text
		case !edited && held.ID != item.ID:
			original, err := s.Texts(i)
			if err != nil {
				return d, err
			}
			d.results[i] = original[0]
		}
	}
	return d, nil
}

// rewriteFor returns the edits that bring the host's history up to an outcome's view, with a line that tells the user.
func rewriteFor(outcome *sessions.Outcome) (protocol.Answer, error) {
	s := outcome.Session
	behind, err := compare(outcome.View())
	if err != nil || !behind.any() {
		return protocol.Answer{}, err
	}
	// Where thinking is bound, it all goes with the first new text, since a gap in it would be refused.
	allThinking := len(behind.results) > 0 && cost.Binds(s)
	view := &protocol.View{Version: s.Views.Version, Results: map[string]string{}}
	items, keys := s.Items(), resultKeys(s.Items())
	meter := cost.NewMeter(s, outcome.Settings)
	var shortened, restored int
	var before, after float64
	for i := range items {
		held, holds := s.Held(&items[i])
		if !holds {
			continue
		}
		text, changes := behind.results[i]
		was := meter.BlockTokens(&held.Block, held.Tokens)
		size := was
		switch row := &s.Entries[held.Record]; {
		case changes:
			view.Results[keys[i]], size = text, meter.Scaled(branch.EstimateTokens(text))
			if size < was {
				shortened++
			} else {
				restored++
			}
		case held.Kind == transcript.Thinking && len(row.Blocks) == 1 && (allThinking || slices.Contains(behind.thinking, i)):
			view.DropRows, size = append(view.DropRows, row.ID), 0
		}
		before, after = before+was, after+size
	}
	var done []string
	if shortened > 0 {
		done = append(done, "shortened "+display.Counted(shortened, "old result"))
	}
	if restored > 0 {
		done = append(done, "brought back "+display.Counted(restored, "result"))
	}
	if len(view.DropRows) > 0 {
		done = append(done, "dropped earlier thinking")
	}
	line := strings.Join(done, " and ") + ", " + display.SizeChange(int(before), int(after))
	if _, why, given := strings.Cut(outcome.Plan.Reason, ": "); given && len(outcome.Plan.Changes) > 0 {
		line += ", because " + why + ". See /jev diff."
	}
	return protocol.Answer{View: view, Text: line, Status: statusLine(outcome)}, nil
}

// swept checks that the host has stored the view that it was given. If not, sweeps stop, and the user is told.
func (h *handler) swept(ctx context.Context, event protocol.Event) (protocol.Answer, error) {
	if event.Failed {
		return h.stopSweeps(health.Stop{Cause: event.Text})
	}
	outcome, whole, err := h.importThrough(ctx, event, transcriptLag)
	// If the user has changed the view since, a difference proves nothing.
	if err != nil || !whole || outcome.Session.Views.Version != event.View {
		return protocol.Answer{}, err
	}
	behind, err := compare(outcome.View())
	if err != nil {
		return protocol.Answer{}, err
	}
	if !behind.any() {
		return protocol.Answer{}, health.Remove(h.Repo.Store.Dir(), h.Host.Name, health.StopFile)
	}
	if err := h.withdraw(ctx, outcome.Session.Name); err != nil {
		return protocol.Answer{}, err
	}
	// Each further try would cost the cache for nothing, in any session, until the host changes.
	return h.stopSweeps(health.Stop{Cause: "it did not store the shortened results", HostVersion: event.HostVersion})
}

// withdraw takes back the decisions that hide what the host still holds whole.
func (h *handler) withdraw(ctx context.Context, name string) error {
	_, _, err := h.sessions.Choose(ctx, name, branch.OpRestore, func(s *branch.Session) (changes []branch.Decision, _ string, _ error) {
		for _, item := range s.Items() {
			if held, holds := s.Held(&item); holds && held.ID == item.ID && s.Decisions[item.Key()].Hides() {
				changes = append(changes, branch.Decision{Key: item.Key(), Action: branch.Clear, Cause: branch.Sweep})
			}
		}
		return changes, "withdrew a sweep that the host did not store", nil
	})
	return err
}

func (h *handler) stopSweeps(why health.Stop) (protocol.Answer, error) {
	why.Time = time.Now().UTC()
	answer := protocol.Answer{Text: why.Explain(h.Host.Title), Status: "jevctx cannot sweep: see /jev"}
	return answer, health.Write(h.Repo.Store.Dir(), h.Host.Name, health.StopFile, why)
}

// rewritesFail reports whether this version of the host is known to ignore new text in a rewrite.
func (h *handler) rewritesFail(event protocol.Event) bool {
	why, _ := health.Read[health.Stop](h.Repo.Store.Dir(), h.Host.Name, health.StopFile)
	return why.HostVersion != "" && why.HostVersion == event.HostVersion
}
