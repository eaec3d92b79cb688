package hooks

import (
	"context"
	"errors"
	"os"
	"slices"
	"time"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/hooks/internal/protocol"
	"github.com/jevctx/jevctx/render/sessions"
)

// transcriptLag is the longest wait for a host to write a row that it already holds.
const transcriptLag = 2 * time.Second

// A trigger is one of the manager's methods that advance a branch.
type trigger func(context.Context, sessions.Update) (*sessions.Outcome, error)

func (h *handler) branchName() string {
	return branch.NameFor(h.host.Format, h.event.Session, h.event.Agent)
}

// current returns the event's branch as it stands, which may be empty, with its settings.
func (h *handler) current() (*sessions.Outcome, error) {
	outcome, err := h.sessions.Current(h.branchName())
	if err == nil {
		h.closeLater(outcome.Session)
	}
	return outcome, err
}

func (h *handler) closeLater(s *branch.Session) { h.opened = append(h.opened, s.Repo()) }

func (h *handler) closeOpened() {
	for _, repo := range h.opened {
		repo.Close()
	}
}

// record brings the event's branch up to date, and decides nothing.
func (h *handler) record(ctx context.Context) (*sessions.Outcome, error) {
	return h.advance(ctx, h.sessions.Record)
}

// advance moves the event's branch. A host may call before its transcript holds a message, and then nothing moves.
func (h *handler) advance(ctx context.Context, run trigger) (*sessions.Outcome, error) {
	update := sessions.Update{Host: h.describeHost()}
	switch {
	case h.isProxied():
		// The proxy keeps the branch, and the transcript has nothing to add.
		current, err := h.current()
		if err != nil || current.Session.Head.IsZero() {
			return current, err
		}
		update.Branch = current.Session.Name
	case len(h.event.Transcript) > 0:
		update.Input = &branch.Input{Data: h.event.Transcript}
	case hasContent(h.event.Path):
		update.Input = &branch.Input{Path: h.event.Path}
	default:
		return h.current()
	}
	outcome, err := run(ctx, update)
	if errors.Is(err, transcript.ErrNoConversation) {
		return h.current()
	}
	if err != nil {
		return nil, err
	}
	h.closeLater(outcome.Session)
	h.warn(outcome.Warnings...)
	return outcome, nil
}

// advanceOrCreate is advance for a change that must be stored even before the transcript holds a message.
func (h *handler) advanceOrCreate(ctx context.Context, run trigger) (*sessions.Outcome, error) {
	stored := false
	outcome, err := h.advance(ctx, func(ctx context.Context, u sessions.Update) (*sessions.Outcome, error) {
		outcome, err := run(ctx, u)
		stored = err == nil
		return outcome, err
	})
	if err != nil || stored {
		return outcome, err
	}
	return run(ctx, sessions.Update{Branch: h.branchName(), Host: h.describeHost()})
}

func (h *handler) beforeRequest(ctx context.Context, next sessions.Upcoming) (*sessions.Outcome, error) {
	return h.advance(ctx, func(ctx context.Context, u sessions.Update) (*sessions.Outcome, error) {
		return h.sessions.BeforeRequest(ctx, u, next)
	})
}

// recordThroughRow imports the transcript, and waits a while for it to reach the event's row.
func (h *handler) recordThroughRow(ctx context.Context, wait time.Duration) (_ *sessions.Outcome, reached bool, _ error) {
	const pause = 25 * time.Millisecond
	isRow := func(entry transcript.Entry) bool { return entry.ID == h.event.Row }
	deadline := time.Now().Add(wait)
	for {
		outcome, err := h.record(ctx)
		if err != nil {
			return nil, false, err
		}
		reached = h.event.Row == "" || slices.ContainsFunc(outcome.Session.Entries, isRow)
		if reached || !hasContent(h.event.Path) || time.Now().After(deadline) {
			return outcome, reached, nil
		}
		time.Sleep(pause)
	}
}

func (h *handler) describeHost() sessions.Host {
	return sessions.Host{
		Name:     h.host.Name,
		NoSweeps: h.host.NoSweeps,
		Rewrites: h.host.Rewrites && !h.isProxied(),
		FellBack: h.event.FellBackTo,
		Toolset:  h.event.Toolset,
		Catalog:  h.removedTokens,
		Recount:  h.event.Kind == protocol.KindDeferred,
	}
}

func hasContent(path string) bool {
	file, err := os.Stat(path)
	return err == nil && file.Size() > 0
}
