package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/objects"
	"github.com/jevctx/jevctx/objects/hint"
	"github.com/jevctx/jevctx/render"
)

// A Choice is a user's wish, as the changes that it makes to a session and the reason to log.
type Choice func(*branch.Session) (changes []branch.Decision, reason string, err error)

// Make returns the plan that carries out the choice.
func (c Choice) Make(s *branch.Session) (Plan, error) {
	changes, reason, err := c(s)
	if err != nil {
		return Plan{}, err
	}
	changes, err = mendMarkers(s, changes)
	return Plan{Changes: changes, Reason: reason}, err
}

// Restore brings back and pins every occurrence of the texts whose ids start with the prefixes.
func Restore(prefixes []string) Choice {
	return func(s *branch.Session) ([]branch.Decision, string, error) {
		indexes, err := findTexts(s, prefixes)
		if err != nil {
			return nil, "", err
		}
		return pins(s, indexes), "restored " + strings.Join(prefixes, " "), nil
	}
}

// RestoreAll brings back and pins everything that is hidden.
func RestoreAll(s *branch.Session) ([]branch.Decision, string, error) {
	var hidden []int
	items := s.Items()
	for i := range items {
		if _, replaced := s.Replaced(&items[i]); replaced || s.Decisions[items[i].Key()].Hides() {
			hidden = append(hidden, i)
		}
	}
	return pins(s, hidden), "restored everything", nil
}

func pins(s *branch.Session, indexes []int) []branch.Decision {
	var changes []branch.Decision
	for _, index := range indexes {
		item := &s.Items()[index]
		pin := branch.Decision{Key: item.Key(), Action: branch.Pin, Cause: branch.ByUser, Reason: "restored"}
		if output, replaced := s.Replaced(item); replaced {
			pin.Action = branch.Expand
			pin.Tokens = output.Tokens
		}
		if s.Decisions[pin.Key].Action != pin.Action {
			changes = append(changes, pin)
		}
	}
	return changes
}

// RestoreTo returns to the decisions of another revision.
func RestoreTo(earlier *branch.Session) Choice {
	return func(s *branch.Session) ([]branch.Decision, string, error) {
		if !SharesTexts(s, earlier) {
			err := fmt.Errorf("commit %s belongs to another session than %s", earlier.Head.Short(), s.Name)
			return nil, "", hint.With(err, "name the branch with --branch")
		}
		var changes []branch.Decision
		for key := range s.Decisions {
			if _, kept := earlier.Decisions[key]; !kept {
				changes = append(changes, branch.Decision{Key: key, Action: branch.Clear, Cause: branch.ByUser})
			}
		}
		for key, wanted := range earlier.Decisions {
			if now := s.Decisions[key]; now.Action != wanted.Action || now.Shown != wanted.Shown {
				changes = append(changes, wanted)
			}
		}
		slices.SortFunc(changes, func(a, b branch.Decision) int {
			return cmp.Or(cmp.Compare(a.CallID, b.CallID), slices.Compare(a.ID[:], b.ID[:]), cmp.Compare(a.Nth, b.Nth))
		})
		return changes, "returned to the decisions of " + earlier.Head.Short(), nil
	}
}

// SharesTexts reports whether two sessions have a message or a decision in common.
func SharesTexts(a, b *branch.Session) bool {
	messages := map[objects.ID]bool{}
	for _, record := range a.Records {
		messages[record.ID] = true
	}
	return slices.ContainsFunc(b.Records, func(record branch.Record) bool { return messages[record.ID] }) ||
		slices.ContainsFunc(a.Items(), func(item branch.Item) bool { return b.Decisions[item.Key()].Action != "" })
}

// Hide replaces every occurrence of the results whose ids start with the prefixes by a marker.
func Hide(prefixes []string) Choice {
	return func(s *branch.Session) ([]branch.Decision, string, error) {
		indexes, err := findTexts(s, prefixes)
		if err != nil {
			return nil, "", err
		}
		texts, err := s.Texts(indexes...)
		if err != nil {
			return nil, "", fmt.Errorf("read the results to hide: %w", err)
		}
		var changes []branch.Decision
		hidden := map[branch.Key]bool{}
		for i, index := range indexes {
			item := &s.Items()[index]
			if item.Kind != transcript.Result {
				err := fmt.Errorf("%s is the assistant's own text or thinking", item.ID.Short())
				return nil, "", hint.With(err, "only tool results can be hidden by choice")
			}
			hidden[item.Key()] = true
			change := Shortened(s, item, texts[i], nil, branch.ByUser, "hidden by choice")
			if now := s.Decisions[change.Key]; now.Action != branch.Drop && now.Shown != change.Shown {
				changes = append(changes, change)
			}
		}
		return append(changes, withdrawPointers(s, hidden)...), "hid " + strings.Join(prefixes, " "), nil
	}
}

// withdrawPointers brings back the results that point at one of the hidden ones. See [planner.sweep].
func withdrawPointers(s *branch.Session, hidden map[branch.Key]bool) []branch.Decision {
	var changes []branch.Decision
	isHidden := func(key branch.Key) bool { return hidden[key] }
	for _, item := range s.Items() {
		key := item.Key()
		if !hidden[key] && slices.ContainsFunc(s.Decisions[key].Needs, isHidden) {
			changes = append(changes, branch.Decision{
				Key: key, Action: branch.Clear, Cause: branch.ByUser, Reason: "it pointed at text that is now hidden",
			})
		}
	}
	return changes
}

// mendMarkers returns the changes, and more if they take away a marker that names dropped items.
// Those get their calls back, with markers of their own.
func mendMarkers(s *branch.Session, changes []branch.Decision) ([]branch.Decision, error) {
	after := render.DecidedView(s).With(changes)
	for index, item := range s.Items() {
		dropped := after.Decision(&item)
		named := func(marker branch.Key) bool {
			return strings.Contains(after.Decisions[marker].Shown, item.ID.Short())
		}
		needsMarker := dropped.Action == branch.Drop && item.Kind != transcript.Thinking
		if !needsMarker || slices.ContainsFunc(dropped.Needs, named) {
			continue
		}
		mended := branch.Decision{
			Key: item.Key(), Action: branch.Clear, Cause: dropped.Cause, Reason: "the marker that named it is gone",
		}
		if item.Kind == transcript.Result && item.Tokens >= SmallestCandidate {
			text, err := s.Texts(index)
			if err != nil {
				return nil, fmt.Errorf("read the result %s: %w", item.ID.Short(), err)
			}
			mended = Shortened(s, &item, text[0], nil, dropped.Cause, mended.Reason)
		}
		changes = append(changes, mended)
	}
	return changes, nil
}
