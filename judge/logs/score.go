package logs

import (
	"math"
	"math/bits"
)

// Scores run from 0 to about 1, but for lines that must stay.
const (
	// leastScore is the least score at which noise is shown.
	leastScore = 0.15
	// uncommonScore is the score of a line that is merely uncommon.
	uncommonScore = 0.18
	// sureScore is the least score of a line that surely matters.
	sureScore = 0.4
	// verdictScore is that of a line which overrules an earlier one.
	verdictScore = 0.9
	// These two outrank any error: the lines that say how the command ended, and those that the caller wants kept.
	endingScore = 2
	keepScore   = 3
)

const (
	// commonCount is how often a shape must occur to be ordinary.
	commonCount = 6
	// So many lines at either end of a log score high, whatever they say.
	headLines = 3
	tailLines = 3
)

// A piece is a line, or a part of one, in the window being scored.
type piece struct {
	traits
	Line
	// weight is the piece's weight as an error, which spreads to the block around it.
	weight float32
	// variantWeight is what a repeat with other numbers weighs, should there turn out to be few such.
	variantWeight float32
	// repeat marks an error that was reported before.
	repeat bool
	// noise marks a piece that is hidden even where there is room for it.
	noise bool
	// sameShape and samePrefix count the pieces of the window that are like this one.
	sameShape, samePrefix int32
	score                 float32
}

func (p *piece) raise(score float32) { p.score = max(p.score, score) }

// ordinary reports whether the piece is one of many alike.
func (p *piece) ordinary() bool {
	if p.noise || p.has(looksPassed|redrawn) || p.sameShape >= commonCount {
		return true
	}
	// A common prefix is not enough where it is only a logger's level.
	isActivity := p.has(routine) && !p.has(logLevel)
	return p.samePrefix >= 3*commonCount && (p.sameShape > 1 || isActivity)
}

// scoreWindow scores every piece of the window.
func (s *Selector) scoreWindow(endsLog bool) {
	s.readTraits()
	window := s.window
	if s.newlines <= 1 {
		// Here carriage returns end the lines, and redraw nothing.
		for i := range window {
			window[i].signs &^= redrawn
		}
	}
	countAlike(window)
	markNoise(window)
	// A file that is shown beside a log may well repeat itself.
	if !s.options.Mixed {
		markRepeats(window, endsLog)
	}

	sameTerms := countTerms(window)
	for i := range window {
		p := &window[i]
		s.restoreVariant(p)
		p.score = max(p.weight, p.baseScore())
		if p.terms != 0 && !p.has(blank|redrawn) {
			p.raise(s.relevance(p.terms, sameTerms[p.terms]))
		}
	}
	s.spreadDown()
	spreadUp(window)
	scoreEndings(window, endsLog)
	scoreOddValues(window)
	scoreOddNoise(window)
	scoreSlowTests(window)
	scoreTheRest(window)
	scoreHeadings(window)
	keepVerdicts(window)
	keepSpans(window, s.options.Keep)
	if endsLog {
		keepEnding(window)
	}
}

// countAlike tells each piece how many others share its shape and its prefix.
func countAlike(window []piece) {
	shapes := map[uint64]int32{}
	prefixes := map[uint64]int32{}
	for i := range window {
		shapes[window[i].shape]++
		prefixes[window[i].prefix]++
	}
	for i := range window {
		p := &window[i]
		p.sameShape = shapes[p.shape]
		p.samePrefix = prefixes[p.prefix]
	}
}

// countTerms counts the pieces that hold each combination of the task's terms.
func countTerms(window []piece) map[uint64]int {
	counts := map[uint64]int{}
	for i := range window {
		if terms := window[i].terms; terms != 0 {
			counts[terms]++
		}
	}
	return counts
}

// baseScore is what a piece is worth for its place and its rarity, apart from any error.
func (p *piece) baseScore() float32 {
	switch {
	case p.has(blank | redrawn):
		return 0
	case p.Number <= headLines && !p.Continues:
		return 0.7
	case p.has(totals) && p.sameShape < commonCount:
		return 0.6
	case p.repeat, p.has(overflow), p.ordinary():
		return 0
	}
	rarity := 0.3 / float32(p.sameShape)
	if p.samePrefix >= commonCount || p.has(indented) {
		rarity *= 0.6
	}
	return max(rarity, uncommonScore)
}

// relevance is high for a combination of the task's terms that few pieces hold. The window has it so many times.
func (s *Selector) relevance(terms uint64, inWindow int) float32 {
	// If the terms occurred independently, this many pieces of the log would hold them all.
	total := float64(s.pieces)
	expected := total
	for ; terms != 0; terms &= terms - 1 {
		expected *= float64(s.termCounts[bits.TrailingZeros64(terms)]) / total
	}
	matches := max(expected, float64(inWindow))
	if matches > 60 || matches > total/5 {
		return 0
	}
	return float32(0.7 / math.Sqrt(max(1, matches/8)))
}

// scoreEndings favours what comes just before an exit status or the log's end, whatever it looks like.
func scoreEndings(window []piece, endsLog bool) {
	var carried float32
	tail := 0
	if endsLog {
		carried = 0.6
		tail = tailLines
	}
	for i := len(window) - 1; i >= 0; i-- {
		switch p := &window[i]; {
		case p.has(failedExit):
			carried = max(carried, p.weight)
		case p.has(blank):
		case tail > 0:
			p.raise(0.9)
			tail--
		case carried >= leastScore:
			carried *= p.shareOfEnding()
			p.raise(carried)
		}
	}
}

// shareOfEnding is the share of an ending's score that reaches this piece from the one below it.
func (p *piece) shareOfEnding() float32 {
	switch {
	case p.has(looksPassed | redrawn), p.repeat && p.variantWeight > 0:
		return 0.3
	case p.repeat, p.ordinary() && p.has(routine|overflow):
		return 0.7
	case p.ordinary():
		return 0.85
	}
	return 0.96
}

// scoreTheRest orders the lines that nothing has raised, so that spare room gets a little of each kind.
func scoreTheRest(window []piece) {
	seen := map[uint64]int{}
	for i := range window {
		if p := &window[i]; !p.noise && p.score < leastScore {
			seen[p.prefix]++
			p.score = max(p.score/2, leastScore/4/float32(seen[p.prefix]))
		}
	}
}
