package logs

import (
	"math"
	"math/bits"
)

// Scores run from 0 to about 1.
const (
	// floor is the least score at which noise is shown.
	floor = 0.15
	// faint is the score of a line that is merely uncommon.
	faint = 0.18
	// firm is the least score of a line that surely matters.
	firm = 0.4
	// common is how often a shape must occur to be ordinary.
	common = 6

	// headingLines is how far an error may stand below the line that names its test.
	headingLines = 4

	headLines = 3
	tailLines = 3
)

// A piece is a line, or a part of one, in the window being scored.
type piece struct {
	traits
	Line
	// own is the piece's weight as an error, which spreads to the block around it.
	own float32
	// noise marks a piece that is hidden even where there is room for it.
	noise bool
	// repeat marks an error that was reported before.
	repeat bool
	// variant is the weight of a repeat with other numbers, should there turn out to be few such.
	variant float32
	// example marks the first piece of the window with its lead, which stands for the rest.
	example bool
	// shapes counts the pieces of the window that have this one's shape, and leads those with its lead.
	shapes, leads int32
	score         float32
}

// scoreWindow scores every piece of the window. The log ends with it if last is set.
func (s *Selector) scoreWindow(last bool) {
	s.countShapes()
	w := s.window
	// In a log with no newlines, carriage returns end the lines and redraw nothing.
	for i := 0; s.lines <= 1 && i < len(w); i++ {
		w[i].signs &^= redrawn
	}
	markNoise(w, !s.mixed)
	for i := range w {
		if w[i].variant > 0 && s.errors[w[i].wording] <= fewVariants {
			w[i].own, w[i].repeat = w[i].variant, false
		}
		w[i].score = max(w[i].own, s.standing(i))
	}
	s.spreadDown()
	var carry float32
	for i := len(w) - 1; i >= 0; i-- {
		carry = w[i].inherit(carry * s.hold(i, false))
	}
	s.scoreEndings(last)
	scoreValues(w)
	scoreOddNoise(w)
	scoreSlowTests(w)
	// What is left fills the room that remains, a little of each shape at a time.
	clear(s.counts)
	for i := range w {
		if p := &w[i]; !p.noise && p.score < floor {
			s.counts[p.lead]++
			p.score = max(p.score/2, floor/4/float32(s.counts[p.lead]))
		}
	}
	s.scoreHeadings()
}

// spreadDown passes each error's weight to the lines below it.
func (s *Selector) spreadDown() {
	carry, opener, lastError := s.carry, 0, 0
	for i := range s.window {
		if i == len(s.window)-overlap {
			s.carry = carry
		}
		p := &s.window[i]
		switch {
		case p.own >= firm:
			if lastError = i; carry < floor {
				opener = i
			}
		case p.repeat && p.has(alarm) && (i-lastError > headingLines || p.wording == s.window[opener].wording):
			carry *= 0.12 // the same error over again, and under no new heading
		}
		carry = p.inherit(carry * s.hold(i, true))
		if p.has(exited) {
			carry = min(carry, 0.7) // what follows is as likely to be cleanup as detail
		}
	}
}

// scoreEndings favours what comes just before an exit status or the log's end, whatever it looks like.
func (s *Selector) scoreEndings(last bool) {
	var carry float32
	tail := 0
	if last {
		carry, tail = 0.6, tailLines
	}
	for i := len(s.window) - 1; i >= 0; i-- {
		switch p := &s.window[i]; {
		case p.has(exited):
			carry = max(carry, p.own)
		case p.has(blank):
		case tail > 0:
			p.score = max(p.score, 0.9)
			tail--
		case carry >= floor:
			carry *= p.endingHold()
			p.score = max(p.score, carry)
		}
	}
}

func (p *piece) endingHold() float32 {
	switch {
	case p.has(passed | redrawn), p.variant > 0 && p.repeat:
		return 0.3
	case p.ordinary() && p.has(routine|overflow), p.repeat:
		return 0.7
	case p.ordinary():
		return 0.85
	}
	return 0.96
}

// inherit gives a piece the weight of the error block that it is in, and returns the weight to pass on.
func (p *piece) inherit(carry float32) float32 {
	if carry < floor/2 {
		return p.own
	}
	p.score = max(p.score, carry)
	return max(carry, min(p.own, 1))
}

func (s *Selector) countShapes() {
	clear(s.counts)
	clear(s.termSets)
	for i := range s.window {
		p := &s.window[i]
		s.counts[p.shape]++
		s.counts[^p.lead]++
		p.example = s.counts[^p.lead] == 1
		if p.terms != 0 {
			s.termSets[p.terms]++
		}
	}
	for i := range s.window {
		p := &s.window[i]
		p.shapes, p.leads = s.counts[p.shape], s.counts[^p.lead]
	}
}

// ordinary reports whether the piece is one of many alike.
func (p *piece) ordinary() bool {
	return p.noise || p.has(passed|redrawn) || p.shapes >= common ||
		p.leads >= 3*common && (p.shapes > 1 || p.has(routine) && !p.has(levelled))
}

// hold is the share of an error's weight that reaches piece i from its neighbour.
// Details follow an error more often than they precede it, and are indented more often than not.
func (s *Selector) hold(i int, forward bool) float32 {
	p := &s.window[i]
	frame := i+1 < len(s.window) && s.window[i+1].has(located) && s.window[i+1].has(indented)
	detail := p.has(indented|located) || frame
	var share float32
	switch {
	case p.has(passed|redrawn) && p.leads+p.shapes > common, p.noise && p.has(passing):
		return 0.12
	case p.repeat && i > 0 && s.window[i-1].wording == p.wording:
		return 0.12
	case p.has(blank):
		share = 0.97
	case p.has(overflow) && !forward:
		return 0.3
	case p.has(overflow), p.repeat:
		share = 0.8
	case p.ordinary() && (!detail || p.has(routine)):
		share = 0.55
	case p.own > 0 && p.ordinary():
		share = 0.85
	case p.ordinary():
		share = 0.96
	case detail:
		share = 0.98
	default:
		share = 0.93
	}
	if !forward {
		share *= 0.97
	}
	return share
}

// standing is what a piece is worth apart from any error: for its place, its rarity and the task.
func (s *Selector) standing(i int) float32 {
	p := &s.window[i]
	if p.has(blank | redrawn) {
		return 0
	}
	score := s.relevance(p)
	switch {
	case p.Number <= headLines && !p.Continues:
		return max(score, 0.7)
	case p.has(totals) && p.shapes < common:
		return max(score, 0.6)
	case p.has(passed) && !p.noise && !p.has(passing) && p.leads+p.shapes <= common:
		return max(score, faint)
	case p.repeat || p.has(overflow|passed), p.ordinary() && !p.example:
		return score
	}
	rarity := 0.3 / float32(p.shapes)
	if p.leads >= common || p.has(indented) {
		rarity *= 0.6
	}
	return max(score, rarity*(1+s.contrast(i)), faint)
}

// contrast is near 1 for a piece that interrupts noise, and 0 for one among other rare pieces.
func (s *Selector) contrast(i int) float32 {
	const reach = 4
	var ordinary float32
	for j := max(0, i-reach); j < min(len(s.window), i+reach+1); j++ {
		if s.window[j].ordinary() && !s.window[j].has(blank) {
			ordinary++
		}
	}
	ordinary /= 2 * reach
	return ordinary * ordinary
}

// relevance is high for a piece that matches the task in a way that few others do.
func (s *Selector) relevance(p *piece) float32 {
	if p.terms == 0 {
		return 0
	}
	total := float64(s.pieces)
	expected := total
	for terms := p.terms; terms != 0; terms &= terms - 1 {
		expected *= float64(s.termCounts[bits.TrailingZeros64(terms)]) / total
	}
	matches := max(expected, float64(s.termSets[p.terms]))
	if matches > 60 || matches > total/5 {
		return 0
	}
	return float32(0.7 / math.Sqrt(max(1, matches/8)))
}
