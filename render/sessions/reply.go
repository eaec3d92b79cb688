package sessions

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/objects"
)

// A Reply is what came of a call.
type Reply struct {
	// Answered says that the provider took the request. Usage is its usage object, if that is known.
	Answered bool
	Usage    []byte
	// EndsTurn says that the model called no tool. Jev, if it is the judge, is then asked about the turn.
	EndsTurn bool
}

// Note commits what came of the call, in memory, and lets go of its body.
func (s *Sending) Note(ctx context.Context, reply Reply) error {
	input := s.input
	s.input = nil
	s.Start = nil
	s.Rest = nil
	s.endedTurn = reply.EndsTurn
	c := s.conversation
	if c == nil {
		return nil
	}
	defer close(s.replyNoted)
	c.mu.Lock()
	defer c.mu.Unlock()
	repo := s.manager.newRepo()
	defer repo.Close()

	c.unsaved++
	session, err := s.sessionAsSent(ctx, repo, input)
	if err != nil {
		return unlessOvertaken(err)
	}
	// A reply with usage was billed. One without counts only the first time that its messages are sent,
	// since the same messages again may be a rerun that reached no provider.
	isFirstSending := !s.side && !session.Answered()
	isBilled := reply.Usage != nil || isFirstSending
	if reply.Answered && isBilled {
		session, err = branch.NoteRequest(session, input.Time, reply.Usage, s.fresh)
		if err != nil {
			return err
		}
	}
	repo.Pool.Put(session)
	return nil
}

// sessionAsSent returns the call's branch with its messages, or as it stands if a later call has begun.
func (s *Sending) sessionAsSent(ctx context.Context, repo *branch.Repo, input *branch.BodyInput) (*branch.Session, error) {
	c := s.conversation
	if s.side || !s.isLatest() {
		return repo.Open(c.name)
	}
	// Send may have kept the messages only in memory, where they are lost if another process has moved the branch.
	// Importing them again restores them then, and otherwise changes nothing.
	session, _, err := repo.Import(ctx, c.name, branch.Input{Body: input}, branch.Setup{FellBack: c.oldView()})
	return session, err
}

// isLatest reports whether no later call has begun on the conversation, whose lock the caller holds.
func (s *Sending) isLatest() bool { return s.conversation.replyNoted == s.replyNoted }

// Save stores the call's new messages and what [Sending.Note] was told, or leaves that to a later call that is under way.
// If the store is busy, the manager tries again by itself.
func (s *Sending) Save(ctx context.Context) error {
	c := s.conversation
	if c == nil {
		return nil
	}
	laterCallSaves := s.beginSave()
	if errors.Is(s.Failure, objects.ErrBusy) {
		s.manager.saveLater(c)
		return nil
	}
	asksJev := s.endedTurn && s.Settings.AsksJev()
	if asksJev || !laterCallSaves {
		if err := s.manager.save(ctx, c); err != nil {
			return err
		}
	}
	if !asksJev {
		return s.manager.store.Tidy()
	}
	outcome, err := s.manager.AfterTurn(ctx, Update{Branch: c.name})
	if err != nil {
		return err
	}
	defer outcome.Close()
	return errors.Join(outcome.Warnings...)
}

// beginSave records that the call has reached Save, and reports whether a later call will save its commits.
// Replies end in any order, so the latest call may have saved already.
func (s *Sending) beginSave() (laterCallSaves bool) {
	// A loop that never pauses still has its requests stored this often.
	const mostUnsaved = 32
	c := s.conversation
	c.mu.Lock()
	defer c.mu.Unlock()
	if s.isLatest() {
		c.latestWillSave = false
	}
	return c.latestWillSave && c.unsaved < mostUnsaved
}

// NoteRenewal stores the fact that the call was sent again at some time, only to keep the provider's cache.
func (s *Sending) NoteRenewal(ctx context.Context, sent time.Time, usage []byte) error {
	c := s.conversation
	if c == nil {
		return nil
	}
	if err := s.commitRenewal(sent, usage); err != nil {
		return fmt.Errorf("note a renewal on %s: %w", c.name, err)
	}
	return s.manager.save(ctx, c)
}

func (s *Sending) commitRenewal(sent time.Time, usage []byte) error {
	c := s.conversation
	c.mu.Lock()
	defer c.mu.Unlock()
	repo := s.manager.newRepo()
	defer repo.Close()
	session, err := repo.OpenExisting(c.name)
	if err != nil {
		return err
	}
	session, err = branch.NoteRenewal(session, sent, usage)
	if err != nil {
		return err
	}
	repo.Pool.Put(session)
	return nil
}

// unlessOvertaken ignores a conflict with another process that has moved the branch.
// The next request brings its messages again.
func unlessOvertaken(err error) error {
	if errors.Is(err, objects.ErrConflict) || errors.Is(err, branch.ErrOtherConversation) {
		return nil
	}
	return err
}
