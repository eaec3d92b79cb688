package plan

import (
	"fmt"
	"slices"

	"github.com/jevctx/jevctx/branch/parallel"
	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/judge/call"
)

// lastCopiesOfReports marks the open results that must stay, since no other item would show a subagent's report in them.
// An agent that polls its subagents gets each report many times, and one copy is enough.
func (p *planner) lastCopiesOfReports(open []int) (map[int]bool, error) {
	reports := parallel.Map(open, func(index int) []string { return p.call(index).Reports(p.texts[index]) })
	if !slices.ContainsFunc(reports, func(own []string) bool { return own != nil }) {
		return nil, nil
	}
	inView, err := p.reportsThatStay(open)
	if err != nil {
		return nil, fmt.Errorf("look for subagents' reports: %w", err)
	}
	lastCopies := map[int]bool{}
	for n, index := range slices.Backward(open) {
		for _, report := range reports[n] {
			lastCopies[index] = lastCopies[index] || !inView[report]
			inView[report] = true
		}
	}
	return lastCopies, nil
}

// reportsThatStay returns the reports in the window's messages and results that are whole and not open.
func (p *planner) reportsThatStay(open []int) (map[string]bool, error) {
	var staying []int
	for index := p.window; index < len(p.items); index++ {
		item := &p.items[index]
		mayHoldReport := item.Kind == transcript.Result || item.Kind == transcript.Text && item.Role == transcript.User
		_, isOpen := slices.BinarySearch(open, index)
		if mayHoldReport && !isOpen && !p.standing(index).Hides() {
			staying = append(staying, index)
		}
	}
	if err := p.read(staying...); err != nil {
		return nil, err
	}
	inView := map[string]bool{}
	for _, index := range staying {
		for _, report := range call.ReportsIn(p.texts[index]) {
			inView[report] = true
		}
	}
	return inView, nil
}
