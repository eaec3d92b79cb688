package plan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/judge/call"
	"github.com/jevctx/jevctx/render/internal/marker"
)

// A notice is a short result which says that the model has a text already: a read that only answers "unchanged",
// or the confirmation of an edit that adds "no need to read it back". The text that it refers to must not be hidden
// behind the model's back.

func (p *planner) mayBeNotice(index int) bool {
	const mostTokens, mostLines = 150, 3
	item := &p.items[index]
	isShort := item.Tokens <= mostTokens && item.Lines <= mostLines
	return isShort && item.Kind == transcript.Result && call.MayReferBack(item.Tool)
}

// isNotice needs the result to have been read.
func (p *planner) isNotice(index int) bool {
	return p.mayBeNotice(index) && p.Session.CallOf(index) >= 0 && p.call(index).RefersBack(p.texts[index])
}

// readCalls reads the calls from an index on, and finds the result behind each notice:
// the last with the same arguments, or else the last read of a file by that name.
func (p *planner) readCalls(first int) error {
	if p.readBehind != nil && p.callsFrom <= first {
		return nil
	}
	var calls, notices []int
	for index := first; index < len(p.items); index++ {
		if p.items[index].Kind == transcript.Call {
			calls = append(calls, index)
		} else if p.mayBeNotice(index) {
			notices = append(notices, index)
		}
	}
	if err := p.read(slices.Concat(calls, notices)...); err != nil {
		return fmt.Errorf("read the calls: %w", err)
	}
	p.parseCalls(calls)
	p.readBehind = map[int]int{}
	p.callsFrom = first
	byCall := map[string]int{}
	byFile := map[string]int{}
	for index := first; index < len(p.items); index++ {
		if p.Session.CallOf(index) < 0 {
			continue
		}
		made := p.call(index)
		file := ""
		if len(made.Files) > 0 {
			file = call.BaseName(made.Files[0])
		}
		switch {
		case p.isNotice(index):
			if read := cmp.Or(byCall[made.Identity], byFile[file]); read > 0 {
				p.readBehind[index] = read
			}
		case made.Action == call.Edit:
		case call.ToolAction(p.items[index].Tool) == call.Read && file != "":
			byFile[file] = index
			byCall[made.Identity] = index
		default:
			byCall[made.Identity] = index
		}
	}
	return nil
}

// honourNotice makes sure that the read which a new notice refers to is in view, or else adds how to get it.
func (p *planner) honourNotice(index int) error {
	if err := p.readCalls(0); err != nil {
		return err
	}
	read, found := p.readBehind[index]
	if !found || !p.decision(read).Hides() {
		return nil
	}
	// Bringing it back costs the cache, which is worth it only if the model has just asked for the text.
	wasAskedFor := p.call(index).Action != call.Edit
	costsThinking := p.thinkingBound() || p.keepsBoundThinking()
	if wasAskedFor && !costsThinking && p.decision(read).Cause != branch.ByUser {
		p.decide(read, reliedOn)
		return nil
	}
	p.decide(index, p.corrected(index, read))
	return nil
}

// corrected returns the decision to show all of a notice, under a marker which says that its read is hidden.
func (p *planner) corrected(notice, read int) branch.Decision {
	shown := marker.Hid("lines of the earlier read", p.advice(p.items[read].ID)) + "\n" + p.texts[notice]
	return branch.Decision{
		Action: branch.Shorten,
		Cause:  branch.Admission,
		Reason: "the read that it refers to is shortened",
		Shown:  shown,
		Tokens: branch.EstimateTokens(shown),
		Kept:   []branch.LineRange{{First: 1, Last: p.items[notice].Lines}},
	}
}

// keepsItsRead reports whether a sweep must leave the read behind a notice whole, and may not correct the notice instead.
// Most edits come with one, so they are corrected. That cannot be done where the host keeps new results as they are,
// since it draws the user's diffs from them.
func (p *planner) keepsItsRead(notice int) bool {
	return p.call(notice).Action != call.Edit || p.NoAdmission
}

// correctNotices makes each notice from an index on agree with what a cut does to its read.
func (p *planner) correctNotices(c *cut, first int) {
	for notice, read := range p.readBehind {
		standing := p.standing(notice)
		isChosenByUser := standing.Action != "" && standing.Cause != branch.Admission
		if notice < first || isChosenByUser {
			continue
		}
		decision, isCut := c.decisions[read]
		if !isCut {
			decision = p.standing(read)
		}
		switch {
		case !decision.Hides():
			c.decisions[notice] = branch.Decision{Action: branch.Clear, Cause: p.cause(), Reason: "its read is in view"}
		case !p.keepsItsRead(notice):
			c.decisions[notice] = p.corrected(notice, read)
		}
	}
}
