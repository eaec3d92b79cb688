package plan

import (
	"fmt"
	"slices"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/parallel"
	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/judge/call"
	"github.com/jevctx/jevctx/judge/excerpt"
	"github.com/jevctx/jevctx/render/settings"
)

const (
	// markerTokens is about what the marker of a shortened result takes.
	markerTokens = 16
	// SmallestCandidate is the fewest tokens that are worth a marker. A shorter result stays whole.
	SmallestCandidate = call.BriefBytes / 4
)

// protected reports whether the outline alone shows that an item must be left as it is.
func (p *planner) protected(index int) bool {
	item := &p.items[index]
	if item.Kind != transcript.Result || item.Media || p.Session.CallOf(index) < 0 {
		return true
	}
	decision := p.before[index]
	if decision != nil && (decision.Action != branch.Shorten || decision.Cause == branch.ByUser) {
		return true
	}
	tool := p.toolOf(item.Tool)
	// A page is fetched in order to be read.
	isNewPage := tool.fetches && index >= p.turnStart
	return isNewPage || tool.staysWhole
}

// toolTraits are what a tool's name says of its results.
type toolTraits struct{ fetches, staysWhole bool }

// toolOf works out each tool's traits once, since a session has thousands of results from a few tools.
func (p *planner) toolOf(name string) toolTraits {
	traits, known := p.tools[name]
	if !known {
		traits.fetches = call.ToolAction(name) == call.Fetch
		traits.staysWhole = call.StaysWhole(name) || p.Settings.Protects(name)
		p.tools[name] = traits
	}
	return traits
}

// mayHide reports whether a result's call lets any of it be hidden. The call must have been read.
func (p *planner) mayHide(index int) bool {
	made := p.call(index)
	if made.Does(call.Recall) || made.OnlyEdits() || slices.ContainsFunc(made.Files, p.Settings.ProtectsFile) {
		return false
	}
	// Without a recall tool, the model's only way back to the text is to make the call again.
	return !p.Session.Source.NoRecall || made.SafeToRepeat()
}

// A candidate is a result that has left the buffer, or a finished turn's thinking.
type candidate struct {
	index int
	// since is the first request before which a sweep could have cut it.
	since int
}

// candidates returns the results from an index on that the outline lets a sweep touch, oldest first.
func (p *planner) candidates(first int) []candidate {
	var found []candidate
	// results holds the later ones, newest first. A marker that names dropped calls must stay as it is.
	var results []int
	markers := map[branch.Key]bool{}
	keepsThinking := p.keepsBoundThinking()
	for index := len(p.items) - 1; index >= first; index-- {
		if keepsThinking && p.items[index].Signature != "" {
			break
		}
		if decision := p.before[index]; decision != nil && decision.Action == branch.Drop && len(decision.Needs) > 0 {
			markers[decision.Needs[0]] = true
		}
		if p.items[index].Kind != transcript.Result {
			continue
		}
		results = append(results, index)
		pushedOutBy := len(results) - 1 - p.Settings.Buffer
		hasLeftBuffer := pushedOutBy >= 0 && index < p.unseen
		if hasLeftBuffer && !p.protected(index) && !markers[p.items[index].Key()] {
			found = append(found, candidate{index, max(p.SentBy(index)+1, p.SentBy(results[pushedOutBy]))})
		}
	}
	slices.Reverse(found)
	return found
}

// sweepable applies the guards that need text to the results from an index on.
// It also returns those that must be in view, although they are hidden or could be.
func (p *planner) sweepable(first int) (open, relied []int, err error) {
	if err := p.readCalls(p.window); err != nil {
		return nil, nil, err
	}
	referredTo := map[int]bool{}
	for notice, read := range p.readBehind {
		referredTo[read] = referredTo[read] || p.keepsItsRead(notice)
	}
	var candidates []int
	for _, candidate := range p.candidates(first) {
		candidates = append(candidates, candidate.index)
	}
	if err := p.read(candidates...); err != nil {
		return nil, nil, fmt.Errorf("read old results: %w", err)
	}
	instructions, err := p.findInstructions()
	if err != nil {
		return nil, nil, err
	}
	mayCut := parallel.Map(candidates, func(index int) bool {
		return p.mayHide(index) && !p.isNotice(index) && !instructions.holds(index, p.call(index), p.texts[index])
	})
	var unguarded []int
	for n, index := range candidates {
		if mayCut[n] && !referredTo[index] {
			unguarded = append(unguarded, index)
		}
	}
	holdsLastCopy, err := p.lastCopiesOfReports(unguarded)
	if err != nil {
		return nil, nil, err
	}
	for n, index := range candidates {
		switch {
		case referredTo[index]:
			relied = append(relied, index)
		case mayCut[n] && !holdsLastCopy[index]:
			open = append(open, index)
		case p.wasSwept(index):
			relied = append(relied, index)
		}
	}
	return open, relied, nil
}

// Floor returns the tokens that no sweep can remove under the settings: all that is protected, and the least of each other result.
func Floor(s *branch.Session, config settings.Settings) (int, error) {
	p := newPlanner(Input{Session: s, Settings: config}, nil)
	open, _, err := p.sweepable(0)
	floor := s.Size(s.Decisions)
	for _, saving := range parallel.Map(open, p.deepestSaving) {
		floor -= saving
	}
	for _, block := range p.finishedThinking(0) {
		floor -= p.items[block.index].Tokens
	}
	return floor, err
}

// deepestSaving returns the tokens that go if an open result is cut to what every excerpt of it keeps.
func (p *planner) deepestSaving(index int) int {
	item := &p.items[index]
	result := p.call(index).Classify(p.texts[index], item.Failed)
	deepest := p.cutTo(index, excerpt.Least(result))
	return max(0, item.TokensUnder(p.standing(index))-item.TokensUnder(deepest))
}

// removable returns the most tokens that a sweep could still take from an open result.
func (p *planner) removable(index int) int {
	if p.items[index].Tokens < SmallestCandidate {
		return 0
	}
	return max(0, p.items[index].TokensUnder(p.standing(index))-markerTokens)
}
