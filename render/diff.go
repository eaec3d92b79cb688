package render

import (
	"fmt"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/judge/call"
	"github.com/jevctx/jevctx/objects"
	"github.com/jevctx/jevctx/render/display"
)

// A Change is how one item differs between two views.
type Change struct {
	ID     objects.ID `json:"id"`
	CallID string     `json:"call_id"`
	Tool   string     `json:"tool,omitempty"`
	// Subject is the command, path or pattern of the call.
	Subject      string       `json:"subject,omitempty"`
	TokensBefore int          `json:"tokens_before"`
	TokensAfter  int          `json:"tokens_after"`
	Reason       string       `json:"reason"`
	Cause        branch.Cause `json:"cause,omitempty"`
	Verdict      objects.ID   `json:"verdict,omitzero"`
	// Thinking marks a block of thinking, which is left out whole and has no marker.
	Thinking bool `json:"thinking,omitempty"`
	// Possible marks a change that is only a preview, and has saved nothing.
	Possible bool `json:"possible,omitempty"`

	// Index is the item's place in the later view's session.
	Index         int             `json:"-"`
	Before, After branch.Decision `json:"-"`
	// StoredOutput says that ID names a stored output, not the transcript's text.
	StoredOutput bool `json:"-"`
}

// Diff lists the items of the later view that look otherwise in the earlier one, in order.
func Diff(earlier, later *View) ([]Change, error) {
	s := later.Session
	items := s.Items()
	var changes []Change
	was, is := earlier.WithDroppedThinking(), later.WithDroppedThinking()
	for i := range items {
		item := &items[i]
		if item.ID.IsZero() {
			continue
		}
		change := Change{ID: item.ID, CallID: item.CallID, Tool: item.Tool, Index: i, Before: was.Decision(item), After: is.Decision(item)}
		change.TokensBefore, change.TokensAfter = was.tokensOf(item), is.tokensOf(item)
		change.Reason, change.Cause, change.Verdict = change.After.Reason, change.After.Cause, change.After.Verdict
		if output, replaced := s.Replaced(item); replaced && earlier.whole(item) != later.whole(item) {
			change.ID, change.StoredOutput = output.ID, true
			if change.After.Action == "" {
				change.Reason, change.Cause = output.Reason, branch.Admission
			}
		} else if replaced && later.whole(item) || change.Before.ViewHash() == change.After.ViewHash() {
			continue
		}
		if item.Kind == transcript.Thinking {
			change.Thinking, change.Tool = true, "thinking"
		}
		if change.Reason == "" {
			change.Reason = "back in view"
		}
		changes = append(changes, change)
	}
	return changes, nameSubjects(s, changes)
}

// whole reports whether the view shows the stored output in place of the text that a hook left in the transcript.
func (v *View) whole(item *branch.Item) bool {
	_, saved := v.Session.Replaced(item)
	return v.raw || !saved || v.Decision(item).Action == branch.Expand
}

func (v *View) tokensOf(item *branch.Item) int {
	if output, replaced := v.Session.Replaced(item); replaced && v.raw {
		return output.Tokens
	}
	return item.TokensUnder(v.Decision(item))
}

func nameSubjects(s *branch.Session, changes []Change) error {
	var calls, named []int
	for i, change := range changes {
		if s.Items()[change.Index].Kind != transcript.Result {
			continue
		}
		if made := s.CallOf(change.Index); made >= 0 {
			calls, named = append(calls, made), append(named, i)
		}
	}
	arguments, err := s.Texts(calls...)
	for i, text := range arguments {
		changes[named[i]].Subject = call.Display(s.Items()[calls[i]].Tool, text, s.Source.Folder)
	}
	return err
}

// DescribeVerdict gives the judge and scores of one verdict, whose id may be zero.
func (v *View) DescribeVerdict(id objects.ID) (string, error) {
	if id.IsZero() {
		return "", nil
	}
	verdict, err := v.Session.Repo().ReadVerdict(id)
	if err != nil {
		return "", err
	}
	const most = 12
	scores := ""
	for _, chunk := range verdict.Scores[:min(len(verdict.Scores), most)] {
		scores += fmt.Sprintf(" %.2f", chunk.Score)
	}
	if len(verdict.Scores) > most {
		scores += fmt.Sprintf(" and %d more", len(verdict.Scores)-most)
	}
	if scores != "" {
		scores = ", scores" + scores
	}
	return fmt.Sprintf("verdict %s: judge %s (%s)%s", id.Short(), verdict.Judge, verdict.Model, scores), nil
}

// CountChanges says in words how many results and thinking blocks there are among the changes.
func CountChanges(changes []Change) string {
	thinking := 0
	for _, change := range changes {
		if change.Thinking {
			thinking++
		}
	}
	counted := display.Counted(len(changes)-thinking, "result")
	if thinking > 0 {
		counted += " and " + display.Counted(thinking, "thinking block")
	}
	return counted
}
