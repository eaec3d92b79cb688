package sessions

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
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
	// Branch names the conversation. If it is empty, the branch is found by the body's content.
	Branch string
	// Prefix, if set, limits that search to the branches that are named after it, and names a new one.
	Prefix string
	// Parent is the branch that a new one may be a fork of.
	Parent string
	// FindParent says to look for a parent by the body's content, if none is named.
	FindParent bool
	// Source says who sends the request.
	Source branch.Source
	// Model is the model that the URL names. It counts if the body names none.
	Model string
	// FullOutputs are the full outputs, by call id, of new results that the host has cut.
	FullOutputs map[string][]byte
	// Recall says that the client has the recall tool, whether or not the request shows it.
	Recall bool
	// Side marks a request beside the conversation, such as one to count tokens or to summarize.
	// It is sent under the last view, and nothing is planned for it.
	Side bool
}

// A Sending is a call that is ready to go.
type Sending struct {
	// Start and then Rest are the body to send, which is in two parts to spare a copy. Neither may be changed.
	// If nothing is edited, Start is empty and Rest is the call's own body.
	Start, Rest []byte
	// Changed says that the body has edits, and not those of the last one that this manager sent on the branch.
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
	// replyNoted is closed by [Sending.Note].
	replyNoted chan struct{}
	// endedTurn is the [Reply.EndsTurn] that Note was given.
	endedTurn bool
}

// Send prunes a call, and writes to the store only if the view changes. The caller sends it, and then calls
// [Sending.Note] and [Sending.Save]. Send fails only if the body is no request, or cannot go to the named branch.
func (m *Manager) Send(ctx context.Context, c Call) (*Sending, error) {
	s, likely, err := m.newSending(c)
	if err != nil {
		return nil, err
	}
	// These are the agent's own requests, so they may take the place of a transcript imported from the same session.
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
	now := time.Now()
	input := &branch.BodyInput{Body: body, Time: now, Source: sourceOf(c, body), Parent: c.Parent, Guessed: c.Branch == ""}
	return &Sending{
		Rest:       c.Body,
		manager:    m,
		input:      input,
		side:       c.Side,
		trigger:    beforeRequest(Upcoming{Conditions: plan.Conditions{Now: now}, FullOutputs: c.FullOutputs}),
		replyNoted: make(chan struct{}),
	}, likely, nil
}

// sourceOf completes a call's source with what its body shows.
func sourceOf(c Call, body *branch.Body) branch.Source {
	source := c.Source
	source.Model = cmp.Or(body.Meta.Model, c.Model)
	if transcript.IsOnlyFamily(body.Meta.Model) {
		// The URL may name the very model.
		source.Model = cmp.Or(c.Model, body.Meta.Model)
	}
	isRecall := func(tool string) bool { return call.ToolAction(tool) == call.Recall }
	source.NoRecall = !c.Recall && !slices.ContainsFunc(body.Tools, isRecall)
	return source
}

// send finds the call's branch, and makes the body that its view gives.
// Where it, or a step of it, returns nil without calling sendOn, the body goes as it came and is not stored.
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

// findParent returns the branch that shares most with the body, if this is the named branch's first request.
// A failure gives no name, which only costs the new branch its parent's decisions.
func (s *Sending) findParent(name string) string {
	repo := s.manager.newRepo()
	defer repo.Close()
	own, err := repo.Open(name)
	if err != nil || len(own.Records) > 0 {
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
	if likely == "" {
		s.Failure = failure
		return
	}
	if err := s.sendOn(ctx, likely); err != nil {
		s.Failure = failure
	}
}

// chooseBranch returns the branch that the body carries on, or else a new name.
// A side call starts no branch, so it may get no name.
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
	s.Changed = len(edits) > 0 && !maps.Equal(edits, c.lastSent.Edits)
	s.Start = edited.Start
	s.Rest = s.Rest[edited.RestOffset:]
	s.conversation = c
	c.lastSent = edited
	c.replyNoted = s.replyNoted
	c.latestWillSave = true
	s.manager.recent.setOutline(c, s.input.Body.Outline)
	return nil
}

// editsFor plans, unless the call is a side one. After a failure it falls back on the last view, which keeps the cache.
func (s *Sending) editsFor(ctx context.Context, c *conversation) (branch.Edits, error) {
	if s.side {
		return s.lastView(c)
	}
	edits, err := s.takeInAndPlan(ctx, c)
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

// takeInAndPlan adds the body to its branch, and returns the edits of the view that follows.
func (s *Sending) takeInAndPlan(ctx context.Context, c *conversation) (_ branch.Edits, err error) {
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
	isGuess := s.input.Guessed && len(session.Records) > 0
	mayBeOtherConversation := s.side || isGuess
	if mayBeOtherConversation && !s.input.SharesReply(session) {
		return nil, branch.ErrOtherConversation
	}
	hasSentBefore := c.replyNoted != nil
	if hasSentBefore {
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
