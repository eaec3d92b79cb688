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

// A Request is what a client wants to send to a provider.
type Request struct {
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
	// FullOutput, if set, finds what the host has cut from a new result.
	FullOutput plan.FullOutput
	// Recall says that the client has the recall tool, whether or not the request shows it.
	Recall bool
	// Side marks a request beside the conversation, such as one to count tokens or to summarize.
	// It is sent under the last view, and nothing is planned for it.
	Side bool
}

// A Prepared is a request that is ready to go.
type Prepared struct {
	// Start and then Rest are the body to send, which is in two parts to spare a copy. Neither may be changed.
	// If nothing is edited, Start is empty and Rest is the request's own body.
	Start, Rest []byte
	// Changed says that the body has edits, and not those of the last one that this manager sent on the branch.
	Changed bool
	// Settings are those of the branch. They are zero for a side request, and after a failure.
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
	// conversation is nil if the request has nothing to prune, and so is not stored.
	conversation *conversation
	// replyNoted is closed by [Prepared.Note].
	replyNoted chan struct{}
	// endedTurn is the [Reply.EndsTurn] that Note was given.
	endedTurn bool
}

// Prepare prunes a request, and writes to the store only if the view changes. The caller sends it, and then calls
// [Prepared.Note] and [Prepared.Save]. Prepare fails only if the body is no request, or cannot go to the named branch.
func (m *Manager) Prepare(ctx context.Context, r Request) (*Prepared, error) {
	p, likely, err := m.readRequest(r)
	if err != nil {
		return nil, err
	}
	// These are the agent's own requests, so they may take the place of a transcript imported from the same session.
	p.input.ReplacesTranscript = true
	return p, p.prepare(ctx, r, likely)
}

// readRequest reads a request's body. It also returns the branch whose last body was most like it.
func (m *Manager) readRequest(r Request) (_ *Prepared, likely string, _ error) {
	names, earlier := m.recent.outlines(r.Branch)
	body, closest, err := branch.ReadBody(r.Body, earlier...)
	if err != nil {
		return nil, "", err
	}
	if closest >= 0 {
		likely = names[closest]
	}
	now := time.Now()
	input := &branch.BodyInput{Body: body, Time: now, Source: sourceOf(r, body), Parent: r.Parent, Guessed: r.Branch == ""}
	return &Prepared{
		Rest:       r.Body,
		manager:    m,
		input:      input,
		side:       r.Side,
		trigger:    beforeRequest(Upcoming{Conditions: plan.Conditions{Now: now}, FullOutput: r.FullOutput}),
		replyNoted: make(chan struct{}),
	}, likely, nil
}

// sourceOf completes a request's source with what its body shows.
func sourceOf(r Request, body *branch.Body) branch.Source {
	source := r.Source
	source.Model = cmp.Or(body.Meta.Model, r.Model)
	if transcript.IsOnlyFamily(body.Meta.Model) {
		// The URL may name the very model.
		source.Model = cmp.Or(r.Model, body.Meta.Model)
	}
	isRecall := func(tool string) bool { return call.ToolAction(tool) == call.Recall }
	source.NoRecall = !r.Recall && !slices.ContainsFunc(body.Tools, isRecall)
	return source
}

// prepare finds the request's branch, and makes the body that its view gives.
// Where it, or a step of it, returns nil without calling prepareOn, the body goes as it came and is not stored.
func (p *Prepared) prepare(ctx context.Context, r Request, likely string) error {
	if r.Branch == "" {
		if !p.input.Body.UsesTools() {
			return nil
		}
		return p.prepareByContent(ctx, r.Prefix, likely)
	}
	if err := branch.CheckName(r.Branch); err != nil {
		return err
	}
	if r.FindParent && r.Parent == "" {
		p.input.Parent = p.findParent(r.Branch)
	}
	err := p.prepareOn(ctx, r.Branch)
	if errors.Is(err, branch.ErrOtherConversation) {
		return nil
	}
	return err
}

// findParent returns the branch that shares most with the body, if this is the named branch's first request.
// A failure gives no name, which only costs the new branch its parent's decisions.
func (p *Prepared) findParent(name string) string {
	repo := p.manager.newRepo()
	defer repo.Close()
	own, err := repo.Open(name)
	if err != nil || len(own.Records) > 0 {
		return ""
	}
	match, _ := repo.Match(p.input, name, "")
	return match.Parent
}

// prepareByContent uses the branch that the request carries on, or else a new one.
func (p *Prepared) prepareByContent(ctx context.Context, prefix, likely string) error {
	if p.manager.pool.IsNextRequest(p.input, prefix, likely) {
		if err := p.prepareOn(ctx, likely); !errors.Is(err, branch.ErrOtherConversation) {
			return err
		}
	}
	// Another request may move or take the branch before this one has its lock. Then the search is made again.
	const mostSearches = 16
	for range mostSearches {
		name, err := p.chooseBranch(prefix, likely)
		if err != nil {
			p.prepareAfterFailure(ctx, likely, err)
			return nil
		}
		if name == "" {
			return nil
		}
		err = p.prepareOn(ctx, name)
		if !errors.Is(err, branch.ErrOtherConversation) {
			return err
		}
	}
	p.Failure = fmt.Errorf("find the request's branch: %w", branch.ErrOtherConversation)
	return nil
}

// prepareAfterFailure gives a request whose branch cannot be looked up the last view of the likely one, if that fits.
// Otherwise the body goes as it came.
func (p *Prepared) prepareAfterFailure(ctx context.Context, likely string, failure error) {
	if likely == "" {
		p.Failure = failure
		return
	}
	if err := p.prepareOn(ctx, likely); err != nil {
		p.Failure = failure
	}
}

// chooseBranch returns the branch that the body carries on, or else a new name.
// A side request starts no branch, so it may get no name.
func (p *Prepared) chooseBranch(prefix, likely string) (string, error) {
	repo := p.manager.newRepo()
	defer repo.Close()
	match, err := repo.Match(p.input, prefix, likely)
	if err != nil || match.Branch != "" {
		return match.Branch, err
	}
	if p.side {
		return "", nil
	}
	p.input.Parent = match.Parent
	return repo.NewName(cmp.Or(prefix, p.input.Body.Family()))
}

// prepareOn makes the body that a branch's view gives.
func (p *Prepared) prepareOn(ctx context.Context, name string) error {
	c := p.manager.recent.get(name)
	c.awaitLastReply(p.input.Body)
	c.mu.Lock()
	defer c.mu.Unlock()

	edits, err := p.editsFor(ctx, c)
	if err != nil {
		return err
	}
	edited, err := p.input.Body.Edit(edits, c.lastSent)
	if err != nil {
		return err
	}
	p.Changed = len(edits) > 0 && !maps.Equal(edits, c.lastSent.Edits)
	p.Start = edited.Start
	p.Rest = p.Rest[edited.RestOffset:]
	p.conversation = c
	c.lastSent = edited
	c.replyNoted = p.replyNoted
	c.latestWillSave = true
	p.manager.recent.setOutline(c, p.input.Body.Outline)
	return nil
}

// editsFor plans, unless the request is a side one. After a failure it falls back on the last view, which keeps the cache.
func (p *Prepared) editsFor(ctx context.Context, c *conversation) (branch.Edits, error) {
	if p.side {
		return p.lastView(c)
	}
	edits, err := p.takeInAndPlan(ctx, c)
	if errors.Is(err, branch.ErrOtherConversation) || errors.Is(err, branch.ErrImported) {
		return nil, err
	}
	p.Failure = err
	c.fellBack = err != nil
	if err != nil {
		return p.lastView(c)
	}
	return edits, nil
}

// takeInAndPlan adds the body to its branch, and returns the edits of the view that follows.
func (p *Prepared) takeInAndPlan(ctx context.Context, c *conversation) (_ branch.Edits, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error: %v", cause)
		}
	}()
	u := Update{Branch: c.name, Input: &branch.Input{Body: p.input}, Host: Host{FellBack: c.oldView()}}
	outcome, err := p.manager.advance(ctx, u, p.trigger)
	if err != nil {
		return nil, err
	}
	defer outcome.Close()
	edits, err := outcome.View().Edits()
	if err != nil {
		return nil, fmt.Errorf("apply the view of %s: %w", c.name, err)
	}
	c.version = outcome.Session.Views.Version
	p.fresh = outcome.Imported.Fresh
	p.Settings = outcome.Settings
	p.Warnings = outcome.Warnings
	return outcome.Session.EditsByKey(edits), nil
}

// lastView returns the edits that were last sent or, in a new process, those that are stored. It needs no settings.
func (p *Prepared) lastView(c *conversation) (branch.Edits, error) {
	repo := p.manager.newRepo()
	defer repo.Close()
	session, err := repo.Open(c.name)
	if err != nil {
		p.Failure = err
		return c.lastSent.Edits, nil //nolint:nilerr // The last view needs no store.
	}
	repo.Pool.Put(session)
	isGuess := p.input.Guessed && len(session.Records) > 0
	mayBeOtherConversation := p.side || isGuess
	if mayBeOtherConversation && !p.input.SharesReply(session) {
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

// Branch names the request's conversation, or is empty if the request is not stored.
func (p *Prepared) Branch() string {
	if p.conversation == nil {
		return ""
	}
	return p.conversation.name
}
