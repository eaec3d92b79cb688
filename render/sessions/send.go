package sessions

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/judge/call"
	"github.com/jevctx/jevctx/render"
	"github.com/jevctx/jevctx/render/plan"
)

// Pruned is a request as it should be sent.
type Pruned struct {
	Body []byte
	// Edited says that the body differs from the call's.
	Edited bool
	// Failure is why nothing new could be decided. The body then has the last view.
	Failure error
	// Warnings are failures that did not affect the body.
	Warnings []error
}

// Prune is [Manager.Send] for a caller that will not see the reply. It takes the request as answered, and saves it.
func (m *Manager) Prune(ctx context.Context, c Call) (Pruned, error) {
	c.AsksFirst = true
	sending, err := m.Send(ctx, c)
	if err != nil {
		return Pruned{}, err
	}
	pruned := Pruned{
		Body:     slices.Concat(sending.Start, sending.Rest),
		Edited:   len(sending.Start) > 0,
		Failure:  sending.Failure,
		Warnings: sending.Warnings,
	}
	// A failure here loses nothing: the next call only knows less about the provider's cache.
	noteErr := sending.Note(ctx, Reply{Answered: true})
	saveErr := sending.Save(ctx)
	if err := errors.Join(noteErr, saveErr); err != nil && pruned.Failure == nil {
		pruned.Warnings = append(pruned.Warnings, err)
	}
	return pruned, nil
}

// A Call is a request on its way to a provider.
type Call struct {
	// Body must not change until its reply is noted.
	Body []byte
	// Branch names the conversation. If it is empty the content does, among the branches whose names start with Prefix, if that is set.
	Branch, Prefix string
	// Parent is the branch that a new one may be a fork of.
	Parent string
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
	// AsksFirst waits for Jev, if it is the judge, since the caller will not see the turn end.
	AsksFirst bool
}

// A Sending is a call that is ready to go.
type Sending struct {
	// Start and then Rest are the body to send, which is in two parts to spare a copy. Neither may be changed.
	// If nothing is edited, Rest is the call's own body.
	Start, Rest []byte
	// Changed says that the view hides something, and differs in size from the last one that this engine sent.
	Changed bool
	// Failure is why nothing new could be decided. The body then has the last view.
	Failure error
	// Warnings say what went wrong with Jev, for which the local judge stood in.
	Warnings []error

	manager *Manager
	// conversation is nil if the call has nothing to prune, and so is not stored.
	conversation             *conversation
	request                  *branch.BodyInput
	side, asksFirst, asksJev bool
	fullOutputs              map[string][]byte
	// finished is closed once the reply is noted.
	finished chan struct{}
}

// Send prunes a call. The caller must then call [Sending.Note] and [Sending.Save].
// It writes to the store only if the view changes. It fails only if the body is no request, or the branch's name is invalid.
func (m *Manager) Send(ctx context.Context, c Call) (*Sending, error) {
	recent, earlier := m.recent.closest(c.Branch, c.Body)
	body, err := branch.ReadBody(c.Body, earlier)
	if err != nil {
		return nil, err
	}
	c.Source.Model = cmp.Or(body.Meta.Model, c.Model)
	if body.Meta.Model == transcript.UnnamedClaude {
		c.Source.Model = cmp.Or(c.Model, body.Meta.Model)
	}
	c.Source.NoRecall = !c.Recall && !slices.ContainsFunc(body.Tools, func(tool string) bool { return call.ToolAction(tool) == call.Recall })
	request := &branch.BodyInput{Body: body, Time: time.Now(), Source: c.Source, Guessed: c.Branch == "" || c.Side}
	s := &Sending{Rest: c.Body, manager: m, request: request, side: c.Side, asksFirst: c.AsksFirst, finished: make(chan struct{})}
	s.fullOutputs = c.FullOutputs
	if c.Parent != "" {
		request.Parents = []string{c.Parent}
	}
	switch {
	case c.Branch != "":
		if err = branch.CheckName(c.Branch); err == nil {
			err = s.sendOn(ctx, c.Branch)
		}
	case body.UsesTools():
		err = s.guess(ctx, c.Prefix, recent)
	}
	if errors.Is(err, branch.ErrOtherConversation) {
		return s, nil
	}
	return s, err
}

// Branch names the call's conversation, or is empty if the call is not stored.
func (s *Sending) Branch() string {
	if s.conversation == nil {
		return ""
	}
	return s.conversation.name
}

// guess tries the branch whose last body was most like this one, then those that the store suggests, and then a new one.
func (s *Sending) guess(ctx context.Context, prefix, recent string) error {
	if prefix == "" {
		prefix = s.request.Body.Prefix()
	}
	tried := map[string]bool{}
	var names []string
	if recent == prefix || strings.HasPrefix(recent, prefix+"-") {
		names = append(names, recent)
	}
	for {
		for _, name := range names {
			if tried[name] {
				continue
			}
			if err := s.sendOn(ctx, name); !errors.Is(err, branch.ErrOtherConversation) {
				return err
			}
			tried[name] = true
		}
		// Another conversation may take the unused name first, and then there is a new one.
		repo := s.manager.newRepo()
		likely, latest, unused, err := repo.Kin(prefix, s.request.Body)
		repo.Close()
		if s.Failure = err; err != nil || tried[unused] && !slices.Contains(latest, unused) {
			return nil //nolint:nilerr // The body goes as it came, and Failure says why.
		}
		names, s.request.Parents = slices.Concat(likely, []string{unused}), latest
	}
}

// sendOn makes the body that a branch's view gives.
func (s *Sending) sendOn(ctx context.Context, name string) error {
	c := s.manager.recent.get(name)
	c.enter(s.request.Body)
	defer c.Unlock()
	var edits branch.Edits
	var err error
	if !s.side {
		edits, err = s.advance(ctx, c)
	}
	if errors.Is(err, branch.ErrOtherConversation) {
		return err
	}
	if s.Failure = err; s.side || err != nil {
		c.behind = c.behind || err != nil
		if edits, err = s.lastView(c); err != nil {
			return err
		}
	}
	edited, err := s.request.Body.Edit(edits, c.last)
	if err != nil {
		return err
	}
	s.Changed = len(edits) > 0 && len(edits) != len(c.last.Edits)
	c.last, c.finished = edited, s.finished
	s.manager.recent.keep(c, s.request.Body.Outline)
	s.Start, s.Rest, s.conversation = edited.Start, s.Rest[edited.Rest:], c
	return nil
}

// advance takes in the request and plans.
func (s *Sending) advance(ctx context.Context, c *conversation) (_ branch.Edits, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error: %v", cause)
		}
	}()
	u := Update{Branch: c.name, Input: &branch.Input{Body: s.request}}
	if c.behind {
		u.Host.FellBack = &c.version
	}
	t := beforeRequest(Upcoming{Conditions: plan.Conditions{Now: s.request.Time}, FullOutputs: s.fullOutputs})
	t.asksJev = s.asksFirst
	outcome, err := s.manager.advance(ctx, u, t)
	if err != nil {
		return nil, err
	}
	defer outcome.Close()
	edits, err := outcome.View().Edits()
	if err != nil {
		return nil, err
	}
	c.version, c.behind, s.Warnings = outcome.Session.Views.Version, false, outcome.Warnings
	s.asksJev = usesJev(outcome.Settings)
	return outcome.Session.EditsByKey(edits), nil
}

// lastView returns the edits that were last sent or, in a new process, those that are stored. It needs no settings.
func (s *Sending) lastView(c *conversation) (branch.Edits, error) {
	repo := s.manager.newRepo()
	defer repo.Close()
	session, err := repo.Open(c.name)
	if err != nil {
		s.Failure = err
		return c.last.Edits, nil //nolint:nilerr // The last view needs no store.
	}
	defer repo.Pool.Put(session)
	if s.request.Guessed && (!session.ContinuedBy(s.request.Body) || s.side && session.Head.IsZero()) {
		return nil, branch.ErrOtherConversation
	}
	if c.finished != nil {
		return c.last.Edits, nil
	}
	edits, err := (&render.View{Session: session, Decisions: session.Applied()}).Edits()
	c.version = session.Views.Version
	return session.EditsByKey(edits), err
}
