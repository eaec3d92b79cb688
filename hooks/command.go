package hooks

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/hooks/internal/claude"
	"github.com/jevctx/jevctx/hooks/internal/health"
	"github.com/jevctx/jevctx/hooks/internal/protocol"
	"github.com/jevctx/jevctx/hooks/status"
	"github.com/jevctx/jevctx/render"
	"github.com/jevctx/jevctx/render/display"
	"github.com/jevctx/jevctx/render/plan"
	"github.com/jevctx/jevctx/render/sessions"
	"github.com/jevctx/jevctx/render/settings"
)

const commandUsage = "usage: /jev [status | on | off | observe | sweep | sweeps auto|on|cold|off | threshold P | " +
	"buffer N | diff | restore ID|FILE... | restore all], or /rejev"

// command runs /jev or /rejev. A mistake of the user's is answered, not logged as a failure.
func (h *handler) command(ctx context.Context, event protocol.Event) (protocol.Answer, error) {
	words := append(strings.Fields(event.Text), "status")
	verb, args := strings.ToLower(words[0]), words[1:max(1, len(words)-1)]
	switch {
	case event.Name == "rejev":
		return h.rejudge(ctx, event)
	case len(args) == 0 && slices.Contains([]string{settings.ModeOn, settings.ModeOff, settings.ModeObserve}, verb):
		return h.set(ctx, event, "mode", verb)
	case len(args) == 1 && (verb == "threshold" || verb == "buffer" || verb == "sweeps"):
		return h.set(ctx, event, verb, args[0])
	case len(args) == 0 && verb == "status":
		return h.report(ctx, event, func(outcome *sessions.Outcome) (string, error) { return h.status(event, outcome) })
	case len(args) == 0 && verb == "sweep":
		return h.sweepNow(ctx, event)
	case len(args) == 0 && verb == "diff":
		return h.report(ctx, event, hiddenResults)
	case verb == "restore" && len(args) > 0 && (args[0] == "--all" || args[0][0] != '-'):
		choice := plan.Restore(args)
		if slices.Equal(args, []string{"all"}) || slices.Equal(args, []string{"--all"}) {
			choice = plan.RestoreAll
		}
		return h.report(ctx, event, func(outcome *sessions.Outcome) (string, error) { return h.restore(ctx, outcome, choice) })
	}
	return protocol.Answer{Text: commandUsage, Failed: true}, nil
}

func (h *handler) set(ctx context.Context, event protocol.Event, name, value string) (protocol.Answer, error) {
	key, err := settings.Find(name)
	if err == nil {
		err = key.Check(value)
	}
	if err != nil {
		return protocol.Answer{Text: explain(err), Failed: true}, nil
	}
	outcome, err := h.advanceOrCreate(ctx, event, func(ctx context.Context, u sessions.Update) (*sessions.Outcome, error) {
		u.Set = map[string]string{name: value}
		return h.sessions.Record(ctx, u)
	})
	if err != nil {
		return protocol.Answer{}, err
	}
	if client, _ := h.layers.Jev(outcome.Settings); client != nil && value == settings.ModeOn {
		if err := client.Resume(); err != nil {
			return protocol.Answer{}, err
		}
	}
	if name == "mode" && value == settings.ModeOn {
		if err := health.Remove(h.Repo.Store.Dir(), h.Host.Name, health.StopFile); err != nil {
			return protocol.Answer{}, err
		}
	}
	text := fmt.Sprintf("%s is %s for this session.", name, value)
	if winner, origin := h.layers.Lookup(key, outcome.Session.Settings); origin == settings.FromEnv {
		text += fmt.Sprintf(" But %s=%s overrides it.", key.Variable(), winner)
	}
	if h.Host.Rewrites && name == "mode" && value != settings.ModeOn {
		text += h.whenTextReturns(event, outcome)
	}
	if h.Host.Rewrites && name == "sweeps" {
		text += "\nroute: " + routeOf(event, outcome.Settings).String()
	}
	return protocol.Answer{Text: text, Status: statusLine(outcome)}, nil
}

// whenTextReturns tells a user of Claude Code who has turned pruning off what becomes of the text that is hidden.
func (h *handler) whenTextReturns(event protocol.Event, outcome *sessions.Outcome) string {
	const logs = " Pruned logs stay so until you restore them."
	switch routeOf(event, outcome.Settings).Way {
	case claude.ByProxy:
		return " Hidden text comes back with your next prompt."
	case claude.ByCompaction:
		return " Swept text comes back with your next prompt." + logs
	case claude.OnRequest:
		return " Swept text comes back after /jev sweep." + logs
	default:
		return ""
	}
}

// sweepNow runs /jev sweep. Where the host must compact for it, it also applies what the user has restored.
func (h *handler) sweepNow(ctx context.Context, event protocol.Event) (protocol.Answer, error) {
	outcome, err := h.current(event)
	if err != nil {
		return protocol.Answer{}, err
	}
	route := routeOf(event, outcome.Settings)
	hasBarrier := event.Access != nil && event.Access.Barrier != protocol.NoBarrier
	if h.Host.Rewrites && hasBarrier && !route.Compacts() {
		return protocol.Answer{Text: "Nothing can be swept: " + route.Reason + ".", Failed: true}, nil
	}
	outcome, err = h.advance(ctx, event, h.sessions.SweepNow)
	if err != nil {
		return protocol.Answer{}, err
	}
	if h.Host.Rewrites && route.Compacts() {
		return h.askForRewrite(event, outcome)
	}
	changes, err := outcome.Changes()
	if err != nil || len(changes) == 0 {
		return protocol.Answer{Text: nothingToSweep}, err
	}
	before, after := 0, 0
	for _, change := range changes {
		before += change.TokensBefore
		after += change.TokensAfter
	}
	text := fmt.Sprintf("Swept %s, %s. See /jev diff.", render.CountChanges(changes), display.SizeChange(before, after))
	return protocol.Answer{Text: text, Status: statusLine(outcome)}, nil
}

const nothingToSweep = "There is nothing to sweep."

// askForRewrite has the host's history rewritten at the next prompt, the first moment at which that can be done.
func (h *handler) askForRewrite(event protocol.Event, outcome *sessions.Outcome) (protocol.Answer, error) {
	behind, err := compare(outcome.View())
	if err != nil || !behind.any() {
		return protocol.Answer{Text: nothingToSweep}, err
	}
	notes := h.notes(event)
	notes.SweepAsked = true
	if err := h.saveNotes(event, notes); err != nil {
		return protocol.Answer{}, err
	}
	text := fmt.Sprintf("Your next prompt goes out with %s changed. Note that %s.",
		display.Counted(len(behind.results), "result"), claude.CheckpointCost)
	return protocol.Answer{Text: text}, health.Remove(h.Repo.Store.Dir(), h.Host.Name, health.StopFile)
}

// report brings the session up to date, and answers with what describe says about it.
func (h *handler) report(ctx context.Context, event protocol.Event, describe func(*sessions.Outcome) (string, error)) (protocol.Answer, error) {
	outcome, err := h.advance(ctx, event, h.sessions.Record)
	if err != nil {
		return protocol.Answer{}, err
	}
	text := "mode is " + outcome.Settings.Mode + "; this session has no saved messages."
	if h.Host.Rewrites {
		text += "\nroute: " + routeOf(event, outcome.Settings).String()
	}
	if len(outcome.Session.Items()) > 0 {
		if text, err = describe(outcome); err != nil {
			text = explain(err)
		}
	}
	return protocol.Answer{Text: display.Inert(text), Failed: err != nil, Status: statusLine(outcome)}, nil
}

func (h *handler) status(event protocol.Event, outcome *sessions.Outcome) (string, error) {
	st, err := status.Of(outcome.Session, outcome.Settings, h.layers)
	if err != nil {
		return "", err
	}
	if h.Host.Rewrites {
		st.Add("route", routeOf(event, outcome.Settings).String(), nil)
	}
	// Another session's sweep may have cleared the store's record of a stop, while this session's lasts.
	if event.Stopped != "" && h.Host.SweepsStopped(h.Repo.Store.Dir()) == "" {
		st.Add("warning", health.Stop{Cause: event.Stopped}.Explain(h.Host.Title), nil)
	}
	AddHostState(st, h.Repo.Store.Dir(), outcome.Session.Source)
	return aligned(st.Lines), nil
}

func hiddenResults(outcome *sessions.Outcome) (string, error) {
	changes, view, err := plan.Hidden(outcome.Session, outcome.Settings)
	if len(changes) == 0 {
		return "Nothing is hidden.", err
	}
	rows := status.ChangeRows(changes)
	for _, row := range rows {
		row[1] = display.Clip(row[1], 60, true)
	}
	return aligned(rows) + "\n" + status.Total(changes, view, outcome.Settings), nil
}

func (h *handler) restore(ctx context.Context, outcome *sessions.Outcome, choice plan.Choice) (string, error) {
	before, after, err := h.sessions.Choose(ctx, outcome.Session.Name, branch.OpRestore, choice)
	if err != nil {
		return "", err
	}
	outcome.Session = after.Session
	return status.OfChoice(branch.OpRestore, before, after)
}

func aligned(rows [][]string) string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		fmt.Fprintln(table, strings.Join(row, "\t"))
	}
	_ = table.Flush() // A builder never fails.
	return strings.TrimSpace(text.String())
}

// rejudge is not left to the judge command, which would let a project's variables choose the endpoint.
func (h *handler) rejudge(ctx context.Context, event protocol.Event) (protocol.Answer, error) {
	outcome, err := h.advance(ctx, event, h.sessions.Rejudge)
	if err != nil {
		return protocol.Answer{}, err
	}
	if config := outcome.Settings; config.Mode == settings.ModeOff || config.Judge == settings.JudgeNone {
		return protocol.Answer{Text: fmt.Sprintf("Nothing is judged with mode %s and judge %s.", config.Mode, config.Judge), Failed: true}, nil
	}
	text := fmt.Sprintf("Judged afresh: %s changed; the context is %s.", display.Counted(len(outcome.Plan.Changes), "decision"),
		display.SizeChange(outcome.Session.Size(nil), outcome.View().Tokens()))
	if h.Host.Rewrites && len(outcome.Plan.Changes) > 0 {
		text += " " + status.WhenApplied(outcome.Session)
	}
	for _, warning := range outcome.Warnings {
		text += "\nwarning: " + display.Inert(explain(warning))
	}
	return protocol.Answer{Text: text, Status: statusLine(outcome)}, nil
}
