package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/judge"
	"github.com/jevctx/jevctx/judge/call"
	"github.com/jevctx/jevctx/render/settings"
)

const (
	// markerTokens is about what the marker of a shortened result takes.
	markerTokens = 12
	// SmallestCandidate is the fewest tokens that are worth a marker. A shorter result is little more than the outcome of its call.
	SmallestCandidate = judge.ShortText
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
	// A page is fetched in order to be read.
	isNewPage := call.ToolAction(item.Tool) == call.Fetch && index >= p.turnStart
	return isNewPage || call.StaysWhole(item.Tool) || p.Settings.Protects(item.Tool)
}

// mayHide reports whether a result's call lets any of it be hidden. The call must have been read.
func (p *planner) mayHide(index int) bool {
	made := p.call(index)
	if made.Does(call.Recall) || made.OnlyEdits() {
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
	markers, keepsThinking := map[branch.Key]bool{}, p.keepsBoundThinking()
	for index := len(p.items) - 1; index >= first && (!keepsThinking || p.items[index].Signature == ""); index-- {
		if decision := p.before[index]; decision != nil && decision.Action == branch.Drop && len(decision.Needs) > 0 {
			markers[decision.Needs[0]] = true
		}
		if p.items[index].Kind != transcript.Result {
			continue
		}
		results = append(results, index)
		if pushedOutBy := len(results) - 1 - p.Settings.Buffer; pushedOutBy >= 0 && index < p.unseen && !p.protected(index) && !markers[p.items[index].Key()] {
			found = append(found, candidate{index, max(p.SentBy(index)+1, p.SentBy(results[pushedOutBy]))})
		}
	}
	slices.Reverse(found)
	return found
}

// sweepable applies the guards that need text to the results from an index on. It also returns those that a notice depends on.
func (p *planner) sweepable(first int) (open, relied []int, err error) {
	if err := p.readCalls(p.window); err != nil {
		return nil, nil, err
	}
	needed := map[int]bool{}
	for _, read := range p.readBehind {
		needed[read] = true
	}
	for _, candidate := range p.candidates(first) {
		if needed[candidate.index] {
			relied = append(relied, candidate.index)
		} else if p.mayHide(candidate.index) && !p.isNotice(candidate.index) {
			open = append(open, candidate.index)
		}
	}
	instructions, err := p.findInstructions()
	if err = cmp.Or(err, p.read(open...)); err != nil {
		return nil, nil, err
	}
	return slices.DeleteFunc(open, func(index int) bool { return instructions.holds(index, p.call(index), p.texts[index]) }), relied, nil
}

func (p *planner) mayBeNotice(index int) bool {
	const longestNotice = 100
	item := &p.items[index]
	return item.Kind == transcript.Result && item.Tokens <= longestNotice && item.Lines <= 3 && call.ToolAction(item.Tool) == call.Read
}

// isNotice reports whether a result that has been read only says that its file is unchanged since an earlier read.
func (p *planner) isNotice(index int) bool {
	if !p.mayBeNotice(index) {
		return false
	}
	text := strings.ToLower(p.texts[index])
	return strings.Contains(text, "unchanged") || strings.Contains(text, "not changed")
}

// readCalls reads the calls from an index on, and finds the read behind each notice: the last with the same arguments, or else the last of a file by that name.
func (p *planner) readCalls(first int) error {
	if p.readBehind != nil && p.callsFrom <= first {
		return nil
	}
	var wanted []int
	for index := first; index < len(p.items); index++ {
		if p.items[index].Kind == transcript.Call || p.mayBeNotice(index) {
			wanted = append(wanted, index)
		}
	}
	if err := p.read(wanted...); err != nil {
		return err
	}
	p.readBehind, p.callsFrom = map[int]int{}, first
	byCall, byFile := map[string]int{}, map[string]int{}
	for index := first; index < len(p.items); index++ {
		if p.Session.CallOf(index) < 0 || call.ToolAction(p.items[index].Tool) != call.Read || len(p.call(index).Files) == 0 {
			continue
		}
		identity, file := p.call(index).Identity, call.BaseName(p.call(index).Files[0])
		if !p.isNotice(index) {
			byCall[identity], byFile[file] = index, index
		} else if read := cmp.Or(byCall[identity], byFile[file]); read > 0 {
			p.readBehind[index] = read
		}
	}
	return nil
}

// isPointer reports whether a decision replaced lines by a pointer to their copy in another result. Only stores of format 1 hold such decisions.
func isPointer(decision branch.Decision) bool {
	return decision.Action == branch.Shorten && len(decision.Needs) > 0
}

// Floor returns the tokens that no sweep can remove under the settings: all that is protected, and a marker for each other result.
func Floor(s *branch.Session, config settings.Settings) (int, error) {
	p := newPlanner(Input{Session: s, Settings: config}, nil)
	open, _, err := p.sweepable(0)
	floor := s.Size(s.Decisions)
	for _, index := range open {
		floor -= p.removable(index)
	}
	for _, block := range p.finishedThinking(0) {
		floor -= p.items[block.index].Tokens
	}
	return floor, err
}

// removable returns the most tokens that a sweep could still take from an open result.
func (p *planner) removable(index int) int {
	if p.items[index].Tokens < SmallestCandidate {
		return 0
	}
	return max(0, p.size(index, p.standing(index))-markerTokens)
}
