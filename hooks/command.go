package hooks

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"

	"github.com/jevctx/jevctx/render/display"
	"github.com/jevctx/jevctx/render/engine"
	"github.com/jevctx/jevctx/render/settings"
)

const commandUsage = "usage: /jev [status | on | off | observe | sweeps on|off | threshold P | buffer N | diff | restore ID... | restore all], or /rejev"

// command runs /jev or /rejev. A mistake of the user's is answered, not logged as a failure.
func (h *Handler) command(ctx context.Context, event Event) (Answer, error) {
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
		return h.status(ctx, event)
	case len(args) == 0 && verb == "diff":
		return h.report(ctx, event, "diff", "--stat", "--")
	case verb == "restore" && (slices.Equal(args, []string{"all"}) || slices.Equal(args, []string{"--all"})):
		return h.report(ctx, event, "restore", "--all", "--branch")
	case verb == "restore" && len(args) > 0 && strings.Trim(strings.Join(args, ""), "0123456789abcdefABCDEF") == "":
		return h.report(ctx, event, slices.Concat([]string{"restore"}, args, []string{"--branch"})...)
	}
	return Answer{Text: commandUsage, Failed: true}, nil
}

func (h *Handler) set(ctx context.Context, event Event, name, value string) (Answer, error) {
	key, err := settings.Find(name)
	if err == nil {
		err = key.Check(value)
	}
	if err != nil {
		return Answer{Text: explain(err), Failed: true}, nil
	}
	outcome, err := h.advance(ctx, event, engine.Request{Trigger: engine.Record, Set: map[string]string{name: value}})
	if err != nil {
		return Answer{}, err
	}
	if client, _ := h.engine.Layers.Jev(outcome.Settings); client != nil && value == settings.ModeOn {
		if err := client.Resume(); err != nil {
			return Answer{}, err
		}
	}
	if name == "mode" && value == settings.ModeOn {
		if err := removeState(h.Repo.Store.Dir(), h.Host.Name, stopFile); err != nil {
			return Answer{}, err
		}
	}
	text := fmt.Sprintf("%s is %s for this session.", name, value)
	if winner, origin := h.engine.Layers.Lookup(key, outcome.Session.Settings); origin == settings.FromEnv {
		text += fmt.Sprintf(" But %s=%s overrides it.", key.Variable(), winner)
	}
	if h.Host.Rewrites && name == "mode" && value != settings.ModeOn {
		text += " Swept text comes back with your next prompt. Pruned logs stay so until you restore them."
	}
	return Answer{Text: text, Status: statusLine(outcome)}, nil
}

// report answers with what one of jevctx's commands prints. The branch's name is its last argument.
func (h *Handler) report(ctx context.Context, event Event, args ...string) (Answer, error) {
	outcome, err := h.advance(ctx, event, engine.Request{Trigger: engine.Record})
	if err != nil {
		return Answer{}, err
	}
	if len(outcome.Session.Items()) == 0 {
		return nothingSaved(outcome), nil
	}
	outcome.Session.Repo().Refresh()
	h.Repo.Refresh()
	command, err := h.self(ctx, append(args, outcome.Session.Name)...)
	if err != nil {
		return Answer{}, err
	}
	printed, err := command.CombinedOutput()
	answer := Answer{Text: strings.TrimSpace(string(printed)), Failed: errors.As(err, new(*exec.ExitError))}
	if err != nil && !answer.Failed {
		return Answer{}, err
	}
	if outcome.Session, err = h.Repo.Open(outcome.Session.Name); err != nil {
		return Answer{}, err
	}
	answer.Status = statusLine(outcome)
	return answer, nil
}

// rejudge is not left to the judge command, which would let a project's variables choose the endpoint.
func (h *Handler) rejudge(ctx context.Context, event Event) (Answer, error) {
	outcome, err := h.advance(ctx, event, engine.Request{Trigger: engine.Now, Again: true})
	if err != nil {
		return Answer{}, err
	}
	if config := outcome.Settings; config.Mode == settings.ModeOff || config.Judge == settings.JudgeNone {
		return Answer{Text: fmt.Sprintf("Nothing is judged with mode %s and judge %s.", config.Mode, config.Judge), Failed: true}, nil
	}
	text := fmt.Sprintf("Judged afresh: %s changed; the context is %s.", display.Counted(len(outcome.Plan.Changes), "decision"),
		display.SizeChange(outcome.Session.Size(nil), outcome.View().Tokens()))
	if h.Host.Rewrites && len(outcome.Plan.Changes) > 0 {
		text += " That takes effect with your next prompt."
	}
	for _, warning := range outcome.Warnings {
		text += "\nwarning: " + display.Inert(explain(warning))
	}
	return Answer{Text: text, Status: statusLine(outcome)}, nil
}
