package hooks

import (
	"context"
	"fmt"

	"github.com/jevctx/jevctx/hooks/internal/claude"
	"github.com/jevctx/jevctx/hooks/internal/protocol"
	"github.com/jevctx/jevctx/hooks/status"
	"github.com/jevctx/jevctx/render"
	"github.com/jevctx/jevctx/render/display"
	"github.com/jevctx/jevctx/render/sessions"
	"github.com/jevctx/jevctx/render/settings"
)

const nothingToSweep = "There is nothing to sweep."

// sweepNow runs /jev sweep. Where the host must compact for it, it also applies what the user has restored.
func (h *handler) sweepNow(ctx context.Context) (protocol.Answer, error) {
	outcome, err := h.current()
	if err != nil {
		return protocol.Answer{}, err
	}
	route := h.routeUnder(outcome.Settings)
	lacksProxy := h.host.Rewrites && h.access().Barrier != protocol.NoBarrier
	if lacksProxy && !route.Compacts() {
		return protocol.Answer{Text: "Nothing can be swept: " + route.Reason + ".", Failed: true}, nil
	}
	outcome, err = h.advance(ctx, h.sessions.SweepNow)
	if err != nil {
		return protocol.Answer{}, fmt.Errorf("sweep: %w", err)
	}
	if lacksProxy {
		return h.askForRewrite(outcome)
	}
	changes := outcome.Changes()
	if len(changes) == 0 {
		return protocol.Answer{Text: nothingToSweep}, nil
	}
	text := fmt.Sprintf("Swept %s, %s. See /jev diff.", render.CountChanges(changes), outcome.Size)
	return protocol.Answer{Text: text, Status: statusLine(outcome)}, nil
}

// askForRewrite has the host's history rewritten at the next prompt, the first moment at which that can be done.
func (h *handler) askForRewrite(outcome *sessions.Outcome) (protocol.Answer, error) {
	pending, err := h.pendingEdits(outcome.View())
	if err != nil || pending.isEmpty() {
		return protocol.Answer{Text: nothingToSweep}, err
	}
	notes := h.notes()
	notes.SweepAsked = true
	if err := h.saveNotes(notes); err != nil {
		return protocol.Answer{}, fmt.Errorf("note the sweep: %w", err)
	}
	text := "Your next prompt goes out with " + display.Counted(len(pending.results), "result") + " changed"
	if len(outcome.Plan.Changes) > 0 {
		text += ", " + outcome.Size.String()
	}
	text += ". Note that " + claude.CheckpointCost + "."
	return protocol.Answer{Text: text}, h.resumeSweeps()
}

// rejudge runs /rejev. It is not left to the judge command, which would let a project's variables choose the endpoint.
func (h *handler) rejudge(ctx context.Context) (protocol.Answer, error) {
	outcome, err := h.advance(ctx, h.sessions.Rejudge)
	if err != nil {
		return protocol.Answer{}, fmt.Errorf("judge afresh: %w", err)
	}
	config := outcome.Settings
	if config.Mode == settings.ModeOff || config.Judge == settings.JudgeNone {
		text := fmt.Sprintf("Nothing is judged with mode %s and judge %s.", config.Mode, config.Judge)
		return protocol.Answer{Text: text, Failed: true}, nil
	}
	changed := len(outcome.Plan.Changes)
	text := fmt.Sprintf("Judged afresh: %s changed; the context is %s.",
		display.Counted(changed, "decision"), outcome.View().Measure())
	if h.host.Rewrites && changed > 0 {
		text += " " + status.WhenApplied(outcome.Session)
	}
	for _, warning := range outcome.Warnings {
		text += "\nwarning: " + display.Inert(explain(warning))
	}
	return protocol.Answer{Text: text, Status: statusLine(outcome)}, nil
}
