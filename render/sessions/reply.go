package sessions

import (
	"context"
	"errors"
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

// Note stages what came of the call, and lets go of its body. A retry is not noted twice.
func (s *Sending) Note(ctx context.Context, reply Reply) error {
	request := s.request
	s.Start, s.Rest, s.request, s.asksJev = nil, nil, nil, s.asksJev && reply.EndsTurn
	if s.conversation == nil {
		return nil
	}
	c, repo := s.conversation, s.manager.newRepo()
	defer close(s.finished)
	defer repo.Close()
	c.Lock()
	defer c.Unlock()
	c.unsaved++
	var session *branch.Session
	var err error
	if s.side || c.finished != s.finished {
		session, err = repo.Open(c.name)
	} else {
		// The messages are still unsaved, and gone if another process has moved the branch since.
		var setup branch.Setup
		if c.behind {
			setup.FellBack = &c.version
		}
		session, _, err = repo.Import(ctx, c.name, branch.Input{Body: request}, setup)
	}
	if err != nil {
		return unlessOvertaken(err)
	}
	if reply.Answered && (s.side && reply.Usage != nil || !s.side && !session.Answered()) {
		session, err = branch.NoteRequest(session, request.Time, reply.Usage)
		if err != nil {
			return err
		}
	}
	repo.Pool.Put(session)
	return nil
}

// Save stores the call's new messages and what [Sending.Note] was told, or leaves that to a later call if one has begun.
func (s *Sending) Save(ctx context.Context) error {
	if s.conversation == nil || errors.Is(s.Failure, objects.ErrBusy) {
		return nil
	}
	if err := s.write(ctx); err != nil {
		return err
	}
	if !s.asksJev {
		return s.manager.store.Tidy()
	}
	outcome, err := s.manager.AfterTurn(ctx, Update{Branch: s.conversation.name})
	if err != nil {
		return err
	}
	defer outcome.Close()
	return errors.Join(outcome.Warnings...)
}

func (s *Sending) write(ctx context.Context) error {
	// A loop that never pauses still has its requests stored this often.
	const mostUnsaved = 32
	c, repo := s.conversation, s.manager.newRepo()
	defer repo.Close()
	c.Lock()
	defer c.Unlock()
	if !s.asksJev && c.finished != s.finished && c.unsaved < mostUnsaved {
		return nil
	}
	c.unsaved = 0
	session, err := repo.Open(c.name)
	if err != nil {
		return err
	}
	ctx, cancel := s.manager.withLockTimeout(ctx)
	defer cancel()
	saved, err := repo.Save(ctx, session)
	if err == nil {
		repo.Pool.Put(saved)
	}
	return unlessOvertaken(err)
}

// NoteRenewal stores the fact that the call was sent again at some time, only to keep the provider's cache.
func (s *Sending) NoteRenewal(ctx context.Context, sent time.Time, usage []byte) error {
	c := s.conversation
	if c == nil {
		return nil
	}
	repo := s.manager.newRepo()
	defer repo.Close()
	c.Lock()
	defer c.Unlock()
	ctx, cancel := s.manager.withLockTimeout(ctx)
	defer cancel()
	return repo.Retry(func() error {
		session, err := repo.OpenExisting(c.name)
		if err != nil {
			return err
		}
		session, err = branch.NoteRenewal(session, sent, usage)
		if err != nil {
			return err
		}
		repo.Pool.Put(session)
		session, err = repo.Save(ctx, session)
		if err == nil {
			repo.Pool.Put(session)
		}
		return err
	})
}

// unlessOvertaken ignores the conflict with another process that has moved the branch. The next request brings its messages again.
func unlessOvertaken(err error) error {
	if errors.Is(err, objects.ErrConflict) || errors.Is(err, branch.ErrOtherConversation) {
		return nil
	}
	return err
}
