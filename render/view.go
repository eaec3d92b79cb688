// Package render shows a session under a set of decisions: as a request, as a diff, or as the matches of a search.
// Everything here is a pure function of a commit.
package render

import (
	"fmt"
	"io"
	"maps"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/render/settings"
)

// A View is a session's context under a set of decisions.
type View struct {
	Session   *branch.Session
	Decisions map[branch.Key]branch.Decision
	// raw also restores the outputs that a hook shortened before the host stored them.
	raw bool
}

// NewView returns what the model is sent: the branch's decisions in mode on, and none otherwise.
func NewView(s *branch.Session, config settings.Settings) *View {
	if config.Mode != settings.ModeOn {
		return &View{Session: s}
	}
	return DecidedView(s)
}

// DecidedView returns the context under the branch's decisions, whatever the mode.
func DecidedView(s *branch.Session) *View { return &View{Session: s, Decisions: s.Decisions} }

// RawView returns the context as if jevctx had never been there.
func RawView(s *branch.Session) *View { return &View{Session: s, raw: true} }

// With returns the view after further changes, which are not committed.
func (v *View) With(changes []branch.Decision) *View {
	decisions := make(map[branch.Key]branch.Decision, max(len(v.Decisions), len(changes)))
	maps.Copy(decisions, v.Decisions)
	branch.Amend(decisions, changes)
	return &View{Session: v.Session, Decisions: decisions}
}

// Decision returns the decision about an item, or the zero decision.
func (v *View) Decision(item *branch.Item) branch.Decision {
	if item.ID.IsZero() {
		return branch.Decision{}
	}
	return v.Decisions[item.Key()]
}

// Tokens estimates the view's size.
func (v *View) Tokens() int { return v.Session.Size(v.Decisions) }

// Edits returns how the view differs from the transcript, keyed by index into the session's items.
func (v *View) Edits() (map[int]transcript.Edit, error) {
	s := v.Session
	edits := map[int]transcript.Edit{}
	items := s.Items()
	for i := range items {
		decision := v.Decision(&items[i])
		output, replaced := s.Replaced(&items[i])
		switch {
		case decision.Action == branch.Shorten:
			edits[i] = transcript.Edit{Text: decision.Shown}
		case decision.Action == branch.Drop && items[i].Kind != transcript.Thinking:
			// Thinking is left to DroppedThinking, since one block can take others with it.
			edits[i] = transcript.Edit{Drop: true}
		case replaced && (v.raw || decision.Action == branch.Expand):
			whole, err := s.Repo().ReadText(output.ID)
			if err != nil {
				return nil, fmt.Errorf("read the whole output of call %s: %w", output.CallID, err)
			}
			edits[i] = transcript.Edit{Text: whole}
		}
	}
	for _, index := range v.DroppedThinking() {
		edits[index] = transcript.Edit{Drop: true}
	}
	return edits, nil
}

// Write writes the view as a request in the given format.
func (v *View) Write(w io.Writer, output transcript.Output) error {
	edits, err := v.Edits()
	if err != nil {
		return err
	}
	return v.Session.Write(w, output, edits)
}
