package plan

import (
	"cmp"
	"strings"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/judge/call"
	"github.com/jevctx/jevctx/render/settings"
)

const (
	// markerTokens is about what the marker of a shortened result takes.
	markerTokens = 12
	// SmallestCandidate is the fewest tokens that are worth a marker. A shorter result is little more than the outcome of its call.
	SmallestCandidate = 3 * markerTokens
)

// protected reports whether the outline alone shows that an item must be left as it is.
func (p *planner) protected(index int) bool {
	item := &p.items[index]
	if item.Kind != transcript.Result || item.Media || p.Session.CallOf(index) < 0 {
		return true
	}
	decision := p.standing(index)
	return decision.Action != "" && (decision.Action != branch.Shorten || decision.Cause == branch.ByUser) ||
		call.ToolAction(item.Tool).Instructs() || call.ToolAction(item.Tool) == call.Recall ||
		p.Settings.Protects(item.Tool)
}

// A candidate is a result that has left the buffer.
type candidate struct {
	index int
	// since is the first request before which a sweep could have cut it.
	since int
}

// candidates returns the results that the outline lets a sweep touch, oldest first.
func (p *planner) candidates() []candidate {
	var results []int
	// A marker that names dropped calls must stay as it is.
	markers := map[branch.Key]bool{}
	for index := range p.items {
		if p.items[index].Kind == transcript.Result {
			results = append(results, index)
		}
		if decision := p.standing(index); decision.Action == branch.Drop && len(decision.Needs) > 0 {
			markers[decision.Needs[0]] = true
		}
	}
	var found []candidate
	for n, index := range results[:max(0, len(results)-p.Settings.Buffer)] {
		if index < p.unseen && !p.protected(index) && !markers[p.items[index].Key()] {
			found = append(found, candidate{index, max(p.SentBy(index)+1, p.SentBy(results[n+p.Settings.Buffer]))})
		}
	}
	return found
}

// sweepable applies the guards that need text. It also returns the candidates that a notice depends on.
func (p *planner) sweepable() (open, relied []int, err error) {
	if err := p.readCalls(); err != nil {
		return nil, nil, err
	}
	var edited []string
	for index := range p.items {
		if p.items[index].Kind == transcript.Call && p.call(index).Action == call.Edit {
			edited = append(edited, p.call(index).Files...)
		}
	}
	needed := map[int]bool{}
	for _, read := range p.readBehind {
		needed[read] = true
	}
	for _, candidate := range p.candidates() {
		switch made := p.call(candidate.index); {
		case needed[candidate.index]:
			relied = append(relied, candidate.index)
		case made.Action != call.Recall && !p.isNotice(candidate.index) && !made.ReadsInstructions(edited):
			open = append(open, candidate.index)
		}
	}
	return open, relied, nil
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

// readCalls reads every call, once, and finds the read behind each notice: the last with the same arguments, or else the last of a file by that name.
func (p *planner) readCalls() error {
	if p.readBehind != nil {
		return nil
	}
	var wanted []int
	for index := range p.items {
		if p.items[index].Kind == transcript.Call || p.mayBeNotice(index) {
			wanted = append(wanted, index)
		}
	}
	if err := p.read(wanted...); err != nil {
		return err
	}
	p.readBehind = map[int]int{}
	byCall, byFile := map[string]int{}, map[string]int{}
	for index := range p.items {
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
	p := newPlanner(Input{Session: s, Settings: config}, s.Decisions)
	open, _, err := p.sweepable()
	floor := s.Size(s.Decisions)
	for _, index := range open {
		floor -= p.removable(index)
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
