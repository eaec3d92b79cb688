package sessions

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/judge/call"
	"github.com/jevctx/jevctx/render"
	"github.com/jevctx/jevctx/render/plan"
	"github.com/jevctx/jevctx/render/settings"
)

// A Call is a request on its way to a provider.
type Call struct {
	// Body must not change until its reply is noted.
	Body []byte
	// Branch names the conversation.
	// If it is empty the content does, among the branches named after Prefix, if that is set.
	Branch, Prefix string
	// Parent is the branch that a new one may be a fork of. FindParent says to look for one by the content.
	Parent     string
	FindParent bool
	// Source says who sends the request.
	Source branch.Source
	// Model is the model that the URL names. It counts if the body names none.
	Model string
	// FullOutputs are the full outputs, by call id, of new results that the host has cut.
	FullOutputs map[string][]byte
	// Recall says that the client has the recall tool, whether or not the request shows it.
	Recall bool
	// Side marks a request that gets the standing view and decides nothing, such as one to count tokens or to summarize.
	Side bool
}

// A Sending is a call that is ready to go.
type Sending struct {
	// Start and then Rest are the body to send, which is in two parts to spare a copy. Neither may be changed.
	// If nothing is edited, Start is empty and Rest is the call's own body.
	Start, Rest []byte
	// Changed says that the view hides something, and differs in size from the last one that this manager sent.
	Changed bool
	// Settings are those of the branch. They are zero for a side call, and after a failure.
	Settings settings.Settings
	// Failure is why nothing new could be decided. The body then has the last view.
	Failure error
	// Warnings say what went wrong with Jev, for which the local judge stood in.
	Warnings []error

	manager *Manager
	input   *branch.BodyInput
	side    bool
	trigger trigger
	// fresh is the estimated tokens that the body does not share with the request before.
	fresh int
	// conversation is nil if the call has nothing to prune, and so is not stored.
	conversation *conversation
	// replyNoted is closed by [Sending.Note], which also sets endedTurn.
	replyNoted chan struct{}
	endedTurn  bool
}

// Send prunes a call, and writes to the store only if the view changes. The caller sends it, and then calls
// [Sending.Note] and [Sending.Save]. Send fails only if the body is no request, or cannot go to the named branch.
func (m *Manager) Send(ctx context.Context, c Call) (*Sending, error) {
	s, likely, err := m.newSending(c)
	if err != nil {
		return nil, err
	}
	// A caller that sees the agent's own requests has named the branch for that agent's session.
	s.input.ReplacesTranscript = true
	return s, s.send(ctx, c, likely)
}

// newSending reads a call's body. It also returns the branch whose last body was most like it.
func (m *Manager) newSending(c Call) (_ *Sending, likely string, _ error) {
	likely, earlier := m.recent.closest(c.Branch, c.Body)
	body, err := branch.ReadBody(c.Body, earlier)
	if err != nil {
		return nil, "", err
	}
	isRecall := func(tool string) bool { return call.ToolAction(tool) == call.Recall }
	source := c.Source
	source.Model = cmp.Or(body.Meta.Model, c.Model)
	if transcript.IsOnlyFamily(body.Meta.Model) {
		source.Model = cmp.Or(c.Model, body.Meta.Model)
	}
	source.NoRecall = !c.Recall && !slices.ContainsFunc(body.Tools, isRecall)
	now := time.Now()
	return &Sending{
		Rest:       c.Body,
		manager:    m,
		input:      &branch.BodyInput{Body: body, Time: now, Source: source, Parent: c.Parent, Guessed: c.Branch == ""},
		side:       c.Side,
		trigger:    beforeRequest(Upcoming{Conditions: plan.Conditions{Now: now}, FullOutputs: c.FullOutputs}),
		replyNoted: make(chan struct{}),
	}, likely, nil
}

// send finds the call's branch, and makes the body that its view gives.
func (s *Sending) send(ctx context.Context, c Call, likely string) error {
	if c.Branch == "" {
		if !s.input.Body.UsesTools() {
			return nil
		}
		return s.sendByContent(ctx, c.Prefix, likely)
	}
	if err := branch.CheckName(c.Branch); err != nil {
		return err
	}
	if c.FindParent && c.Parent == "" {
		s.input.Parent = s.findParent(c.Branch)
	}
	err := s.sendOn(ctx, c.Branch)
	if errors.Is(err, branch.ErrOtherConversation) {
		return nil
	}
	return err
}

// findParent returns the branch that shares most with the first body of another. Without one, that merely starts afresh.
func (s *Sending) findParent(name string) string {
	repo := s.manager.newRepo()
	defer repo.Close()
	if own, err := repo.Open(name); err != nil || len(own.Records) > 0 {
		return ""
	}
	match, _ := repo.Match(s.input, name, "")
	return match.Parent
}

// sendByContent sends the call on the branch that it carries on, or else on a new one.
func (s *Sending) sendByContent(ctx context.Context, prefix, likely string) error {
	// Another request may move or take the branch before this one has its lock. Then the search is made again.
	const mostSearches = 16
	for range mostSearches {
		name, err := s.chooseBranch(prefix, likely)
		if err != nil {
			s.sendAfterFailure(ctx, likely, err)
			return nil
		}
		if name == "" {
			return nil
		}
		err = s.sendOn(ctx, name)
		if !errors.Is(err, branch.ErrOtherConversation) {
			return err
		}
	}
	s.Failure = fmt.Errorf("find the request's branch: %w", branch.ErrOtherConversation)
	return nil
}

// sendAfterFailure gives a call whose branch cannot be looked up the last view of the likely one, if that fits.
// Otherwise the body goes as it came.
func (s *Sending) sendAfterFailure(ctx context.Context, likely string, failure error) {
	if likely == "" || s.sendOn(ctx, likely) != nil {
		s.Failure = failure
	}
}

// chooseBranch returns no name for a side call of an unknown conversation.
func (s *Sending) chooseBranch(prefix, likely string) (string, error) {
	repo := s.manager.newRepo()
	defer repo.Close()
	match, err := repo.Match(s.input, prefix, likely)
	if err != nil || match.Branch != "" {
		return match.Branch, err
	}
	if s.side {
		return "", nil
	}
	s.input.Parent = match.Parent
	return repo.NewName(cmp.Or(prefix, s.input.Body.Family()))
}

// sendOn makes the body that a branch's view gives.
func (s *Sending) sendOn(ctx context.Context, name string) error {
	c := s.manager.recent.get(name)
	c.awaitLastReply(s.input.Body)
	c.mu.Lock()
	defer c.mu.Unlock()

	edits, err := s.editsFor(ctx, c)
	if err != nil {
		return err
	}
	edited, err := s.input.Body.Edit(edits, c.lastSent)
	if err != nil {
		return err
	}
	s.Changed = len(edits) > 0 && len(edits) != len(c.lastSent.Edits)
	s.Start = edited.Start
	s.Rest = s.Rest[edited.Rest:]
	s.conversation = c
	c.lastSent = edited
	c.replyNoted = s.replyNoted
	s.manager.recent.setOutline(c, s.input.Body.Outline)
	return nil
}

// editsFor plans, unless the call is a side one. After a failure it falls back on the last view, which keeps the cache.
func (s *Sending) editsFor(ctx context.Context, c *conversation) (branch.Edits, error) {
	if s.side {
		return s.lastView(c)
	}
	edits, err := s.advance(ctx, c)
	if errors.Is(err, branch.ErrOtherConversation) || errors.Is(err, branch.ErrImported) {
		return nil, err
	}
	s.Failure = err
	c.fellBack = err != nil
	if err != nil {
		return s.lastView(c)
	}
	return edits, nil
}

// advance takes in the body and plans.
func (s *Sending) advance(ctx context.Context, c *conversation) (_ branch.Edits, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error: %v", cause)
		}
	}()
	u := Update{Branch: c.name, Input: &branch.Input{Body: s.input}, Host: Host{FellBack: c.oldView()}}
	outcome, err := s.manager.advance(ctx, u, s.trigger)
	if err != nil {
		return nil, err
	}
	defer outcome.Close()
	edits, err := outcome.View().Edits()
	if err != nil {
		return nil, fmt.Errorf("apply the view of %s: %w", c.name, err)
	}
	c.version = outcome.Session.Views.Version
	s.fresh = outcome.Imported.Fresh
	s.Settings = outcome.Settings
	s.Warnings = outcome.Warnings
	return outcome.Session.EditsByKey(edits), nil
}

// lastView returns the edits that were last sent or, in a new process, those that are stored. It needs no settings.
func (s *Sending) lastView(c *conversation) (branch.Edits, error) {
	repo := s.manager.newRepo()
	defer repo.Close()
	session, err := repo.Open(c.name)
	if err != nil {
		s.Failure = err
		return c.lastSent.Edits, nil //nolint:nilerr // The last view needs no store.
	}
	repo.Pool.Put(session)
	mayBeAnothers := s.side || s.input.Guessed && len(session.Records) > 0
	if mayBeAnothers && !s.input.SharesReply(session) {
		return nil, branch.ErrOtherConversation
	}
	if c.replyNoted != nil {
		return c.lastSent.Edits, nil
	}
	stored := render.View{Session: session, Decisions: session.Applied()}
	edits, err := stored.Edits()
	if err != nil {
		return nil, fmt.Errorf("apply the view of %s: %w", c.name, err)
	}
	c.version = session.Views.Version
	return session.EditsByKey(edits), nil
}

// Branch names the call's conversation, or is empty if the call is not stored.
func (s *Sending) Branch() string {
	if s.conversation == nil {
		return ""
	}
	return s.conversation.name
}
