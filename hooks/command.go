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
	"github.com/jevctx/jevctx/render/display"
	"github.com/jevctx/jevctx/render/plan"
	"github.com/jevctx/jevctx/render/sessions"
	"github.com/jevctx/jevctx/render/settings"
)

const commandUsage = "usage: /jev [status | on | off | observe | sweep | sweeps auto|on|cold|off | threshold P | " +
	"buffer N | diff | restore ID|FILE... | restore all], or /rejev"

// command runs /jev or /rejev. A mistake of the user's is answered, not logged as a failure.
func (h *handler) command(ctx context.Context) (protocol.Answer, error) {
	if h.event.Name == "rejev" {
		return h.rejudge(ctx)
	}
	words := strings.Fields(h.event.Text)
	if len(words) == 0 {
		return h.report(ctx, h.status)
	}
	verb, args := strings.ToLower(words[0]), words[1:]
	if len(args) == 0 {
		switch verb {
		case settings.ModeOn, settings.ModeOff, settings.ModeObserve:
			return h.set(ctx, "mode", verb)
		case "status":
			return h.report(ctx, h.status)
		case "sweep":
			return h.sweepNow(ctx)
		case "diff":
			return h.report(ctx, hiddenResults)
		}
	}
	switch {
	case len(args) == 1 && slices.Contains([]string{"threshold", "buffer", "sweeps"}, verb):
		return h.set(ctx, verb, args[0])
	case len(args) > 0 && verb == "restore":
		return h.restore(ctx, args)
	}
	return protocol.Answer{Text: commandUsage, Failed: true}, nil
}

// set changes one of the session's settings.
func (h *handler) set(ctx context.Context, name, value string) (protocol.Answer, error) {
	key, err := settings.Find(name)
	if err == nil {
		err = key.Check(value)
	}
	if err != nil {
		return protocol.Answer{Text: explain(err), Failed: true}, nil
	}
	outcome, err := h.advanceOrCreate(ctx, func(ctx context.Context, u sessions.Update) (*sessions.Outcome, error) {
		u.Set = map[string]string{name: value}
		return h.sessions.Record(ctx, u)
	})
	if err != nil {
		return protocol.Answer{}, fmt.Errorf("set %s: %w", name, err)
	}
	if name == "mode" && value == settings.ModeOn {
		if err := h.resumeAll(outcome.Settings); err != nil {
			return protocol.Answer{}, err
		}
	}
	text := fmt.Sprintf("%s is %s for this session.", name, value)
	if winner, origin := h.layers.Lookup(key, outcome.Session.Settings); origin == settings.FromEnv {
		text += fmt.Sprintf(" But %s=%s overrides it.", key.Variable(), winner)
	}
	switch {
	case name == "sweeps":
		text += h.routeLine(outcome.Settings)
	case name == "mode" && value != settings.ModeOn:
		text += h.whenTextReturns(outcome.Settings)
	}
	return protocol.Answer{Text: text, Status: statusLine(outcome)}, nil
}

// resumeAll ends the pauses that failures have caused, of Jev and of sweeps.
func (h *handler) resumeAll(config settings.Settings) error {
	if client, _ := h.layers.Jev(config); client != nil {
		if err := client.Resume(); err != nil {
			return fmt.Errorf("end Jev's pause: %w", err)
		}
	}
	return h.resumeSweeps()
}

// routeLine is for a host that has more than one route.
func (h *handler) routeLine(config settings.Settings) string {
	if !h.host.Rewrites {
		return ""
	}
	return "\nroute: " + h.routeUnder(config).String()
}

// whenTextReturns tells a user of Claude Code who has turned pruning off what becomes of the text that is hidden.
func (h *handler) whenTextReturns(config settings.Settings) string {
	const logs = " Pruned logs stay so until you restore them."
	if !h.host.Rewrites {
		return ""
	}
	switch h.routeUnder(config).Way {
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

// report brings the session up to date, and answers with what describe says about it.
func (h *handler) report(ctx context.Context, describe func(*sessions.Outcome) (string, error)) (protocol.Answer, error) {
	outcome, err := h.record(ctx)
	if err != nil {
		return protocol.Answer{}, err
	}
	if len(outcome.Session.Items()) == 0 {
		text := "mode is " + outcome.Settings.Mode + "; this session has no saved messages."
		return protocol.Answer{Text: display.Inert(text + h.routeLine(outcome.Settings)), Status: statusLine(outcome)}, nil
	}
	text, err := describe(outcome)
	if err != nil {
		text = explain(err)
	}
	return protocol.Answer{Text: display.Inert(text), Failed: err != nil, Status: statusLine(outcome)}, nil
}

func (h *handler) status(outcome *sessions.Outcome) (string, error) {
	st, err := status.Of(outcome.Session, outcome.Settings, h.layers)
	if err != nil {
		return "", err
	}
	if h.host.Rewrites {
		st.Add("route", h.routeUnder(outcome.Settings).String(), nil)
	}
	// Another session's sweep may have cleared the store's record of a stop, while this session's lasts.
	if h.event.Stopped != "" && h.host.SweepsStopped(h.store) == "" {
		st.Add("warning", health.Stop{Cause: h.event.Stopped}.Explain(h.host.Title), nil)
	}
	AddHostState(st, h.store, outcome.Session.Source)
	return aligned(st.Lines), nil
}

func hiddenResults(outcome *sessions.Outcome) (string, error) {
	const widestSubject = 60
	changes, view, err := plan.Hidden(outcome.Session, outcome.Settings)
	if len(changes) == 0 {
		return "Nothing is hidden.", err
	}
	rows := status.ChangeRows(changes)
	for _, row := range rows {
		row[1] = display.Clip(row[1], widestSubject, true)
	}
	return aligned(rows) + "\n" + status.Total(changes, view, outcome.Settings), nil
}

func (h *handler) restore(ctx context.Context, args []string) (protocol.Answer, error) {
	choice := plan.Restore(args)
	switch {
	case slices.Equal(args, []string{"all"}), slices.Equal(args, []string{"--all"}):
		choice = plan.RestoreAll
	case strings.HasPrefix(args[0], "-"):
		return protocol.Answer{Text: commandUsage, Failed: true}, nil
	}
	return h.report(ctx, func(outcome *sessions.Outcome) (string, error) {
		before, after, err := h.sessions.Choose(ctx, outcome.Session.Name, branch.OpRestore, choice)
		if err != nil {
			return "", err
		}
		h.closeLater(after.Session)
		outcome.Session = after.Session
		return status.OfChoice(branch.OpRestore, before, after), nil
	})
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
