package hooks

import (
	"context"
	"fmt"
	"time"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/hooks/internal/protocol"
	"github.com/jevctx/jevctx/judge/call"
	"github.com/jevctx/jevctx/render/output"
	"github.com/jevctx/jevctx/render/plan"
	"github.com/jevctx/jevctx/render/sessions"
)

// output shortens a command's output before the host stores it. From then on the store holds the only whole copy.
func (h *handler) output(ctx context.Context) (protocol.Answer, error) {
	if h.host.WholeOutput == nil {
		return protocol.Answer{}, fmt.Errorf("%s does not replace output", h.host.Title)
	}
	whole, err := h.host.WholeOutput(h.event)
	if err != nil || output.Short(whole) {
		return protocol.Answer{}, err
	}
	current, err := h.current()
	if err == nil && current.Session.Head.IsZero() {
		current, err = h.firstImport(ctx)
	}
	if err != nil {
		return protocol.Answer{}, err
	}
	client, jevErr := h.layers.Jev(current.Settings)
	made := call.Parse(h.event.Name, string(h.event.Arguments))
	result := output.Result{
		Tool:   h.event.Name,
		Call:   &made,
		Text:   h.event.Text,
		Failed: h.event.Failed,
		Host:   h.host.Name,
		Folder: h.event.Folder,
		Task:   func() string { return h.task(ctx) },
	}
	if whole != h.event.Text {
		result.Saved = whole
	}
	pruner := output.Pruner{Store: h.sessions.Store(), Settings: current.Settings, Jev: client}
	pruned, err := pruner.Shorten(ctx, result)
	if err != nil {
		return protocol.Answer{}, fmt.Errorf("shorten the output: %w", err)
	}
	if pruned.Text == "" || plan.FetchedAgain(current.Session, h.event.CallID, pruned.ID) {
		return protocol.Answer{}, nil
	}
	link := branch.CallOutput{
		CallID: h.event.CallID,
		ID:     pruned.ID,
		// The saving is counted from what the host would have sent, which may be only a preview.
		Tokens:   branch.EstimateTokens(h.event.Text),
		Replaced: true,
		Reason:   pruned.Reason,
	}
	// The output is safe by now, so neither Jev's failure nor a missing link is a reason to send all of it.
	_, linkErr := h.advanceOrCreate(ctx, func(ctx context.Context, u sessions.Update) (*sessions.Outcome, error) {
		return h.sessions.LinkOutput(ctx, u, link)
	})
	h.warn(jevErr, pruned.JevError, linkErr)
	return protocol.Answer{Text: pruned.Text}, nil
}

// firstImport waits a moment for a transcript that the host has only begun to write,
// since a fork is known by its messages and inherits its settings with them.
func (h *handler) firstImport(ctx context.Context) (*sessions.Outcome, error) {
	const tries, pause = 20, 50 * time.Millisecond
	for try := 1; ; try++ {
		outcome, err := h.record(ctx)
		if err != nil {
			return nil, err
		}
		isBeingWritten := outcome.Session.Head.IsZero() && hasContent(h.event.Path)
		if !isBeingWritten || try == tries {
			return outcome, nil
		}
		time.Sleep(pause)
	}
}

// task returns the session's latest prompts. They only guide the choice of lines, so a failure gives none.
func (h *handler) task(ctx context.Context) string {
	outcome, err := h.record(ctx)
	if err != nil {
		return ""
	}
	return output.SessionTask(outcome.Session)
}
