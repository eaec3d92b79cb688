package render

import (
	"cmp"
	"fmt"

	"github.com/tidwall/gjson"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/parallel"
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
	changes := Compare(earlier, later)
	return changes, NameSubjects(later.Session, changes)
}

// Compare is [Diff] without the subjects, and so reads no text.
func Compare(earlier, later *View) []Change {
	earlier = earlier.WithDroppedThinking()
	later = later.WithDroppedThinking()
	var differing []int
	items := later.Session.Items()
	for index := range items {
		if looksDifferent(earlier, later, &items[index]) {
			differing = append(differing, index)
		}
	}
	if differing == nil {
		return nil
	}
	return parallel.Map(differing, func(index int) Change { return changeOf(earlier, later, index) })
}

// looksDifferent compares two views of one of the later view's items.
func looksDifferent(earlier, later *View, item *branch.Item) bool {
	if item.ID.IsZero() {
		return false
	}
	// Of a result that a hook replaced, a view shows either the stored output or what the hook left.
	_, replaced := later.Session.Replaced(item)
	if replaced && (earlier.whole(item) || later.whole(item)) {
		return earlier.whole(item) != later.whole(item)
	}
	return earlier.Decision(item).ViewHash() != later.Decision(item).ViewHash()
}

func changeOf(earlier, later *View, index int) Change {
	item := &later.Session.Items()[index]
	before := earlier.Decision(item)
	after := later.Decision(item)
	output, replaced := later.Session.Replaced(item)
	switchesText := replaced && earlier.whole(item) != later.whole(item)
	change := Change{
		ID: item.ID, CallID: item.CallID, Tool: item.Tool, Index: index, Before: before, After: after,
		TokensBefore: earlier.tokensOf(item), TokensAfter: later.tokensOf(item),
		Reason: after.Reason, Cause: after.Cause, Verdict: after.Verdict,
	}
	if switchesText {
		change.ID = output.ID
		change.StoredOutput = true
	}
	if switchesText && after.Action == "" {
		change.Reason = output.Reason
		change.Cause = branch.Admission
	}
	if item.Kind == transcript.Thinking {
		change.Thinking = true
		change.Tool = "thinking"
	}
	change.Reason = cmp.Or(change.Reason, "back in view")
	return change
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

// NameSubjects gives each change to a session's results its subject.
func NameSubjects(s *branch.Session, changes []Change) error {
	var calls, named []int
	for i := range changes {
		index := changes[i].Index
		if s.Items()[index].Kind != transcript.Result {
			continue
		}
		if made := s.CallOf(index); made >= 0 {
			calls = append(calls, made)
			named = append(named, i)
		}
	}
	arguments, err := s.Texts(calls...)
	if err != nil {
		return fmt.Errorf("read the calls of the changed results: %w", err)
	}
	parallel.For(len(calls), func(i int) {
		changes[named[i]].Subject = call.Display(s.Items()[calls[i]].Tool, arguments[i], s.Source.Folder)
	})
	return nil
}

// DescribeVerdict gives the judge and scores of one verdict, whose id may be zero.
func (v *View) DescribeVerdict(id objects.ID) (string, error) {
	if id.IsZero() {
		return "", nil
	}
	verdict, err := v.Session.Repo().Snapshot().Get(id)
	if err != nil {
		return "", fmt.Errorf("read a verdict: %w", err)
	}
	// A diff describes hundreds of verdicts, and decoding each whole would be much of its work.
	judge := gjson.GetBytes(verdict.Data, "judge").Str
	model := gjson.GetBytes(verdict.Data, "model").Str
	text := fmt.Appendf(nil, "verdict %s: judge %s (%s)", id.Short(), judge, model)
	const most = 12
	count := 0
	scores := gjson.GetBytes(verdict.Data, "scores")
	for _, chunk := range scores.ForEach {
		if !chunk.IsObject() {
			break // There are none.
		}
		if count == 0 {
			text = append(text, ", scores"...)
		}
		if count < most {
			text = fmt.Appendf(text, " %.2f", chunk.Get("score").Num)
		}
		count++
	}
	if count > most {
		text = fmt.Appendf(text, " and %d more", count-most)
	}
	return string(text), nil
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
