package plan

import (
	"fmt"
	"slices"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/judge"
	"github.com/jevctx/jevctx/objects"
)

// An agent that repeats a call whose result was hidden wants that text. This file recognises such calls.

// repeatsHiddenCall reports whether an earlier result of the same command is hidden, whatever it said.
func (p *planner) repeatsHiddenCall(index int) (bool, error) {
	var calls []int
	for earlier := range index {
		if p.isResultOfSameTool(earlier, index) && p.isHidden(earlier) {
			calls = append(calls, p.Session.CallOf(earlier))
		}
	}
	if err := p.read(calls...); err != nil {
		return false, fmt.Errorf("read the calls of hidden results: %w", err)
	}
	command := p.call(index).Command
	return slices.ContainsFunc(calls, func(made int) bool { return p.call(made).Command == command }), nil
}

// FetchedAgain reports whether a call brings the very text that was shortened as an earlier call's output arrived.
// It goes by the stored outputs, so a hook can ask before the host's transcript has either call.
func FetchedAgain(s *branch.Session, callID string, text objects.ID) bool {
	for _, earlier := range s.Outputs {
		if earlier.ID == text && earlier.CallID != callID {
			return true
		}
	}
	return false
}

// bringsHiddenText reports whether a new result is a text that was hidden, on arrival or by a sweep.
// It also reports whether a pinned copy is in view already.
func (p *planner) bringsHiddenText(index int) (brings, inView bool, err error) {
	item := &p.items[index]
	if !FetchedAgain(p.Session, item.CallID, item.ID) {
		return p.repeatsHiddenResult(index)
	}
	for earlier := range index {
		inView = inView || p.items[earlier].ID == item.ID && p.standing(earlier).Action == branch.Pin
	}
	return true, inView, nil
}

// repeatsHiddenResult is [planner.bringsHiddenText] for a result that the transcript holds whole: the call must be the
// same, and the text nearly so.
func (p *planner) repeatsHiddenResult(index int) (fetched, inView bool, err error) {
	similar := p.similarResults(index)
	identity := p.call(index).Identity
	if identity == "" || !slices.ContainsFunc(similar, p.isHidden) {
		return false, false, nil
	}
	// Calls are short, so they are read first, and only the results of the same call after them.
	calls := make([]int, len(similar))
	for i, earlier := range similar {
		calls[i] = p.Session.CallOf(earlier)
	}
	if err := p.read(calls...); err != nil {
		return false, false, fmt.Errorf("read earlier calls: %w", err)
	}
	repeats := slices.DeleteFunc(similar, func(earlier int) bool { return p.call(earlier).Identity != identity })
	if err := p.read(repeats...); err != nil {
		return false, false, fmt.Errorf("read earlier results of the same call: %w", err)
	}
	for _, earlier := range repeats {
		if judge.SameOutput(p.texts[index], p.texts[earlier]) {
			fetched = p.isHidden(earlier)
			inView = inView || p.standing(earlier).Action == branch.Pin
		}
	}
	return fetched, inView, nil
}

// similarResults returns the last few results of the same tool that are of about the same size, oldest first.
func (p *planner) similarResults(index int) []int {
	const (
		mostResults    = 12
		mostItemsBack  = 1500
		mostLinesApart = 3
	)
	distance := func(a, b int) int { return max(a-b, b-a) }
	result := &p.items[index]
	var found []int
	for earlier := index - 1; earlier >= max(0, index-mostItemsBack) && len(found) < mostResults; earlier-- {
		other := &p.items[earlier]
		sameLines := distance(other.Lines, result.Lines) <= mostLinesApart
		sameSize := distance(other.Tokens, result.Tokens) <= result.Tokens/10
		if sameLines && sameSize && p.isResultOfSameTool(earlier, index) {
			found = append(found, earlier)
		}
	}
	slices.Reverse(found)
	return found
}

func (p *planner) isResultOfSameTool(earlier, index int) bool {
	return p.items[earlier].Tool == p.items[index].Tool && p.Session.CallOf(earlier) >= 0
}

func (p *planner) isHidden(index int) bool { return p.standing(index).Hides() }
