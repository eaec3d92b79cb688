package hooks

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/hooks/internal/protocol"
	"github.com/jevctx/jevctx/judge/call"
	"github.com/jevctx/jevctx/objects"
	"github.com/jevctx/jevctx/render/output"
	"github.com/jevctx/jevctx/render/sessions"
)

// output shortens a command's output before the host stores it. From then on the store holds the only whole copy.
func (h *handler) output(ctx context.Context, event protocol.Event) (protocol.Answer, error) {
	if h.Host.WholeOutput == nil {
		return protocol.Answer{}, fmt.Errorf("%s does not replace output", h.Host.Title)
	}
	whole, err := h.Host.WholeOutput(event)
	if err != nil || output.Short(whole) {
		return protocol.Answer{}, err
	}
	current, err := h.current(event)
	if err == nil && current.Session.Head.IsZero() {
		current, err = h.firstImport(ctx, event)
	}
	if err != nil {
		return protocol.Answer{}, err
	}
	client, jevErr := h.layers.Jev(current.Settings)
	made := call.Parse(event.Name, string(event.Arguments))
	result := output.Result{
		Tool: event.Name, Call: &made, Text: event.Text, Failed: event.Failed,
		Host: h.Host.Name, Folder: event.Folder, Task: func() string { return h.task(ctx, event) },
	}
	if whole != event.Text {
		result.Saved = whole
	}
	pruned, err := output.Pruner{Store: h.Repo.Store, Settings: current.Settings, Jev: client}.Shorten(ctx, result)
	if err != nil || pruned.Text == "" || fetchedAgain(current.Session, event.CallID, pruned.ID) {
		return protocol.Answer{}, err
	}
	// The saving is counted from what the host would have sent, which may be only a preview.
	link := branch.CallOutput{CallID: event.CallID, ID: pruned.ID, Tokens: branch.EstimateTokens(event.Text), Replaced: true, Reason: pruned.Reason}
	// The output is safe by now, so neither Jev's failure nor a missing link is a reason to send all of it.
	_, linkErr := h.advanceOrCreate(ctx, event, func(ctx context.Context, u sessions.Update) (*sessions.Outcome, error) {
		return h.sessions.LinkOutput(ctx, u, link)
	})
	h.warn(event.Kind, jevErr, pruned.JevError, linkErr)
	return protocol.Answer{Text: pruned.Text}, nil
}

// firstImport waits a moment for a transcript that the host has only begun to write,
// since a fork is known by its messages and inherits its settings with them.
func (h *handler) firstImport(ctx context.Context, event protocol.Event) (*sessions.Outcome, error) {
	const tries, pause = 20, 50 * time.Millisecond
	for try := 1; ; try++ {
		outcome, err := h.advance(ctx, event, h.sessions.Record)
		if err != nil || !outcome.Session.Head.IsZero() || try == tries || !hasContent(event.Path) {
			return outcome, err
		}
		time.Sleep(pause)
	}
}

// fetchedAgain reports whether the agent has repeated a call for the very text that was hidden from it.
func fetchedAgain(s *branch.Session, callID string, whole objects.ID) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(s.Outputs)), func(earlier branch.CallOutput) bool {
		return earlier.ID == whole && earlier.CallID != callID
	})
}

// task returns the session's latest prompts. They only guide the choice of lines, so a failure gives none.
func (h *handler) task(ctx context.Context, event protocol.Event) string {
	outcome, err := h.advance(ctx, event, h.sessions.Record)
	if err != nil {
		return ""
	}
	return output.SessionTask(outcome.Session)
}
