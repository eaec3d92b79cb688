package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/judge/local"
	"github.com/jevctx/jevctx/objects"
	"github.com/jevctx/jevctx/render/output"
	"github.com/jevctx/jevctx/render/settings"
)

// admit decides about the results that the model has yet to see, which costs neither cache nor thinking.
func (p *planner) admit() error {
	for index := p.unseen; index < len(p.items); index++ {
		if p.session.CallOf(index) < 0 || p.decision(index).Action != "" {
			continue
		}
		if err := p.read(index); err != nil {
			return err
		}
		var err error
		switch {
		case p.call(index).Action == local.Recall:
			p.decide(index, branch.Decision{Action: branch.Pin, Cause: branch.Admission, Reason: "recalled"})
		case p.isNotice(index):
			err = p.honourNotice(index)
		case !p.protected(index) && p.items[index].Tokens >= smallestCandidate:
			err = p.admitResult(index)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *planner) admitResult(index int) error {
	similar := p.similar(index)
	if err := p.read(similar...); err != nil {
		return err
	}
	if fetched, inView := p.fetchedAgain(index, similar); fetched {
		// One pinned copy is enough, however often the agent insists.
		if !inView {
			p.decide(index, branch.Decision{Action: branch.Pin, Cause: branch.Admission, Reason: "fetched again after it was hidden"})
		}
		return nil
	}
	decision, shortens := p.pointers(index, similar)
	if log, isLog := p.log(index); isLog && (!shortens || log.Tokens < decision.Tokens || p.Wholes[log.CallID] != nil) {
		decision, shortens = log, true
	}
	if shortens {
		p.decide(index, decision)
	}
	return nil
}

// similar returns the few earlier results and calls whose sketches share most lines with a result, oldest first.
func (p *planner) similar(index int) []int {
	const mostInView, mostHidden, reach = 12, 3, 1500
	endings := map[uint32]bool{}
	for _, hash := range branch.LineEndings(p.texts[index]) {
		endings[hash] = true
	}
	type match struct{ index, shared int }
	var inView, hidden []match
	for earlier := index - 1; earlier >= max(0, index-reach); earlier-- {
		shared := 0
		for _, hash := range p.items[earlier].Sketch {
			if endings[hash] {
				shared++
			}
		}
		if p.items[earlier].ID == p.items[index].ID {
			shared = len(endings) + 1
		}
		switch {
		case shared == 0:
		case !showsAll(p.decision(earlier)):
			hidden = append(hidden, match{earlier, shared})
		default:
			inView = append(inView, match{earlier, shared})
		}
	}
	var best []int
	for most, matches := range map[int][]match{mostInView: inView, mostHidden: hidden} {
		slices.SortStableFunc(matches, func(a, b match) int { return cmp.Compare(b.shared, a.shared) })
		for _, m := range matches[:min(len(matches), most)] {
			best = append(best, m.index)
		}
	}
	slices.Sort(best)
	return best
}

// fetchedAgain reports whether a result repeats a call whose last result was hidden, and brings that same text.
// It also reports whether a pinned copy is in view already.
func (p *planner) fetchedAgain(index int, similar []int) (fetched, inView bool) {
	identity := p.call(index).Identity
	for _, earlier := range similar {
		if p.session.CallOf(earlier) >= 0 && identity != "" && p.call(earlier).Identity == identity && local.SameOutput(p.texts[index], p.texts[earlier]) {
			fetched = p.standing(earlier).Hides()
			inView = inView || p.standing(earlier).Action == branch.Pin
		}
	}
	return fetched, inView
}

// leastRepeat is the fewest bytes that are worth a pointer.
const leastRepeat = 200

// pointers replaces the runs of a result's lines that are in view already. Each run keeps its first and last line, so that it can be placed.
func (p *planner) pointers(index int, similar []int) (branch.Decision, bool) {
	var sources []string
	var holders []int
	for _, earlier := range similar {
		holder, text := earlier, p.texts[earlier]
		if p.items[earlier].Kind == transcript.Call {
			// A call has no key of its own, but it stays in view for as long as its result does.
			holder, text = p.resultOf(earlier), p.call(earlier).Text
		}
		if decision := p.decision(earlier); points(decision) {
			text = decision.Shown
		}
		if holder >= 0 && holder < index && showsAll(p.decision(holder)) && (holder == earlier || p.config.Scope == settings.ScopeResults) {
			sources, holders = append(sources, text), append(holders, holder)
		}
	}
	item, cutter := &p.items[index], newCutter(p.texts[index])
	var needs []branch.Key
	for _, repeat := range local.FindRepeats(cutter.text, sources, leastRepeat) {
		holder := holders[repeat.Source]
		cutter.keep(repeat.Start)
		lines := cutter.skip(repeat.End)
		cutter.mark(fmt.Sprintf("[jevctx: %d lines as in %s above]", lines.Last-lines.First+1, p.describe(holder)))
		if key := p.items[holder].Key(); !slices.Contains(needs, key) {
			needs = append(needs, key)
		}
	}
	if len(needs) == 0 {
		return branch.Decision{}, false
	}
	cutter.keep(len(cutter.text))
	decision := cutter.decision(item, "[jevctx hid lines already in view: "+p.advice(item.ID)+"]")
	decision.Cause, decision.Needs = branch.Admission, needs
	decision.Reason = fmt.Sprintf("%d of %d lines are already in view", item.Lines-countKept(decision.Kept), item.Lines)
	return decision, item.Tokens-decision.Tokens >= max(smallestCandidate, item.Tokens/10)
}

// resultOf returns the index of a call's result, or -1.
func (p *planner) resultOf(call int) int {
	for index := call + 1; index < len(p.items); index++ {
		if p.session.CallOf(index) == call {
			return index
		}
	}
	return -1
}

// describe names a result's call in a few words, for the model.
func (p *planner) describe(index int) string {
	const longest = 40
	call := p.call(index)
	subject := Subject(p.texts[p.session.CallOf(index)], p.session.Source.Folder)
	if len(call.Files) == 1 {
		subject = strings.Join(strings.Fields(local.BaseName(call.Files[0])), " ")
	}
	if len(subject) > longest {
		subject = strings.ToValidUTF8(subject[:longest], "") + "..."
	}
	return fmt.Sprintf("%s(%s)", strings.Join(strings.Fields(p.items[index].Tool), " "), subject)
}

// log cuts a shell's long log to the lines that matter. Where the host kept only part of it, they are chosen from the whole.
func (p *planner) log(index int) (branch.Decision, bool) {
	item, call, text := p.items[index], p.call(index), p.texts[index]
	// A script that also reads or searches has more than a log in its output.
	if _, replaced := p.session.Replaced(&item); replaced || local.ToolAction(item.Tool) != local.Run || call.Action > local.List {
		return branch.Decision{}, false
	}
	whole, cutByHost := p.Wholes[item.CallID]
	if cutByHost = cutByHost && !p.Preview; cutByHost {
		text, item.ID = string(whole), objects.Sum(objects.Text, whole)
	}
	decision, shortens := output.Admit(&item, text, call.Command, output.SessionTask(p.session), p.advice(item.ID))
	if shortens && cutByHost {
		p.session.Batch().Put(objects.Text, whole)
		p.session.Link(branch.Linked{CallID: item.CallID, ID: item.ID, Tokens: branch.EstimateTokens(text), Reason: decision.Reason})
		// The host reports a failure in a last line of its own.
		own := strings.TrimSpace(p.texts[index])
		if last := own[strings.LastIndexByte(own, '\n')+1:]; strings.Contains(strings.ToLower(last), "exited with code") && !strings.Contains(decision.Shown, last) {
			decision.Shown = strings.TrimSuffix(decision.Shown, "\n") + "\n" + last
		}
		decision.Kept, decision.Tokens = nil, branch.EstimateTokens(decision.Shown)
	}
	return decision, shortens
}

// honourNotice makes sure that the read which a new "unchanged" notice refers to is in view.
// Where that would cost signed thinking, the notice says how to get it instead.
func (p *planner) honourNotice(index int) error {
	if err := p.readCalls(); err != nil {
		return err
	}
	read, found := p.readBehind[index]
	if !found || showsAll(p.decision(read)) {
		return nil
	}
	if !p.thinkingBound && p.decision(read).Cause != branch.ByUser {
		p.decide(read, reliedOn)
		return nil
	}
	cutter := newCutter(p.texts[index])
	cutter.keep(len(cutter.text))
	decision := cutter.decision(&p.items[index], "[jevctx hid lines of that earlier read: "+p.advice(p.items[read].ID)+"]")
	decision.Cause, decision.Reason = branch.Admission, "the read that it refers to is shortened"
	p.decide(index, decision)
	return nil
}
