package sessions

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/objects"
)

// A Reply is what came of a request.
type Reply struct {
	// Answered says that the provider took the request. Usage is its usage object, if that is known.
	Answered bool
	Usage    []byte
	// EndsTurn says that the model called no tool. Jev, if it is the judge, is then asked about the turn.
	EndsTurn bool
}

// Note commits what came of the request, in memory, and lets go of its body.
func (p *Prepared) Note(ctx context.Context, reply Reply) error {
	input := p.input
	p.input = nil
	p.Start = nil
	p.Rest = nil
	p.endedTurn = reply.EndsTurn
	c := p.conversation
	if c == nil {
		return nil
	}
	defer close(p.replyNoted)
	c.mu.Lock()
	defer c.mu.Unlock()
	repo := p.manager.newRepo()
	defer repo.Close()

	c.unsaved++
	session, err := p.sessionAsSent(ctx, repo, input)
	if err != nil {
		return unlessOvertaken(err)
	}
	// A reply with usage was billed. One without counts only the first time that its messages are sent,
	// since the same messages again may be a rerun that reached no provider.
	isFirstSending := !p.side && !session.Answered()
	isBilled := reply.Usage != nil || isFirstSending
	if reply.Answered && isBilled {
		session, err = branch.NoteRequest(session, input.Time, reply.Usage, p.fresh)
		if err != nil {
			return err
		}
	}
	repo.Pool.Put(session)
	return nil
}

// sessionAsSent returns the request's branch with its messages, or as it stands if a later request has begun.
func (p *Prepared) sessionAsSent(ctx context.Context, repo *branch.Repo, input *branch.BodyInput) (*branch.Session, error) {
	c := p.conversation
	if p.side || !p.isLatest() {
		return repo.Open(c.name)
	}
	// Prepare may have kept the messages only in memory, where they are lost if another process has moved the branch.
	// Importing them again restores them then, and otherwise changes nothing.
	session, _, err := repo.Import(ctx, c.name, branch.Input{Body: input}, branch.Setup{FellBack: c.oldView()})
	return session, err
}

// isLatest reports whether no later request has begun on the conversation, whose lock the caller holds.
func (p *Prepared) isLatest() bool { return p.conversation.replyNoted == p.replyNoted }

// Save stores the request's new messages and what [Prepared.Note] was told, or leaves that to a later request that is under way.
// If the store is busy, the manager tries again by itself.
func (p *Prepared) Save(ctx context.Context) error {
	c := p.conversation
	if c == nil {
		return nil
	}
	laterOneSaves := p.beginSave()
	if errors.Is(p.Failure, objects.ErrBusy) {
		p.manager.saveLater(c)
		return nil
	}
	asksJev := p.endedTurn && p.Settings.AsksJev()
	if asksJev || !laterOneSaves {
		if err := p.manager.save(ctx, c); err != nil {
			return err
		}
	}
	if !asksJev {
		return p.manager.store.Tidy()
	}
	outcome, err := p.manager.AfterTurn(ctx, Update{Branch: c.name})
	if err != nil {
		return err
	}
	defer outcome.Close()
	return errors.Join(outcome.Warnings...)
}

// beginSave records that the request has reached Save, and reports whether a later request will save its commits.
// Replies end in any order, so the latest request may have saved already.
func (p *Prepared) beginSave() (laterOneSaves bool) {
	// A loop that never pauses still has its requests stored this often.
	const mostUnsaved = 32
	c := p.conversation
	c.mu.Lock()
	defer c.mu.Unlock()
	if p.isLatest() {
		c.latestWillSave = false
	}
	return c.latestWillSave && c.unsaved < mostUnsaved
}

// NoteRenewal stores the fact that the request was sent again at some time, only to keep the provider's cache.
func (p *Prepared) NoteRenewal(ctx context.Context, sent time.Time, usage []byte) error {
	c := p.conversation
	if c == nil {
		return nil
	}
	if err := p.commitRenewal(sent, usage); err != nil {
		return fmt.Errorf("note a renewal on %s: %w", c.name, err)
	}
	return p.manager.save(ctx, c)
}

func (p *Prepared) commitRenewal(sent time.Time, usage []byte) error {
	c := p.conversation
	c.mu.Lock()
	defer c.mu.Unlock()
	repo := p.manager.newRepo()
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
