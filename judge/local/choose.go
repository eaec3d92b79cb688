package local

import (
	"slices"
	"sort"

	"github.com/jevctx/jevctx/judge/outline"
)

// DefaultThreshold is the score at which the judge is tuned to give the lowest bill for few misses.
const DefaultThreshold = 0.15

const (
	// par is the worth, for each byte, at which a line scores one half.
	par = 1.15e-4
	// gapBytes is what a gap between kept lines costs: its marker, and more because scattered lines are hard to read.
	gapBytes = 48
	// passes is how often the terms are given out. The second time, lines that stay anyway take them for free.
	passes = 2
	// mostly is the share of a block that makes all of it stay.
	mostly = 0.75
	// A result that is full of names has a little worth in every line. If the agent has used none of them,
	// the price rises a few times by the factor dearer, until no more than mostOfUnused of the result stays.
	mostOfUnused, dearer, dearerSteps = 0.3, 1.45, 4
)

// A Scored is a span with the score of its best line, from 0 to 1.
type Scored struct {
	Span
	Score float64
}

// Choose divides each open item into spans, of which those that score above the threshold should stay.
//
// Each term's worth goes to one of the lines that hold it. A line stays if its
// worth pays for its bytes, for those of the lines that it stands under, and for
// the gap that it opens. The threshold sets the price of a byte.
func (s *Scores) Choose(threshold float64) [][]Scored {
	c := chooser{Scores: s, price: par * float32(threshold/(1-threshold)), value: make([]float32, s.lines), kept: make([]bool, s.lines)}
	for range passes {
		c.assign()
		for i := range s.entries {
			if e := &s.entries[i]; e.Open && threshold > 0 && threshold < 1 {
				c.choose(e, c.price)
				unused := e.history.used == 0 && e.history.editsBefore+e.history.editsAfter == 0
				for step, price := 0, c.price; step < dearerSteps && unused && c.keptShare(e) > mostOfUnused; step++ {
					price *= dearer
					c.choose(e, price)
				}
			}
		}
	}
	all := make([][]Scored, len(s.entries))
	for i := range s.entries {
		if e := &s.entries[i]; e.Open {
			e.complete(c.kept[e.firstLine:][:len(e.lines)])
			all[i] = c.spans(e, threshold)
		}
	}
	return all
}

type chooser struct {
	*Scores
	price float32
	// value and kept are parallel to the lines of all open items.
	value []float32
	kept  []bool
	best  []outcomes
}

// assign gives each term's worth to one line: for a quote the newest, and for a name the one that holds most worth for the bytes that it would add.
func (c *chooser) assign() {
	type offer struct {
		line    int32
		density float32
	}
	offers := make([]offer, len(c.terms))
	var added []float32
	for i := range c.entries {
		e := &c.entries[i]
		added = added[:0]
		for n := range e.around {
			l, at := &e.lines[n], e.firstLine+int32(n)
			var worth, size float32
			if !c.kept[at] {
				if size = float32(l.End-l.Start) + gapBytes; l.Parent >= 0 {
					size += added[l.Parent] / 2
				}
			}
			added = append(added, size)
			ids := e.termsOf(n)
			for _, id := range ids {
				worth += c.worth[id]
			}
			// An outline of declarations tells a reader more than the same names where they are used.
			if l.Role == outline.Declaration {
				worth *= 2
			}
			for _, id := range ids {
				if density := worth / (size + 1); density >= offers[id].density || c.terms[id].quote && (c.kept[at] || !c.kept[offers[id].line]) {
					offers[id] = offer{at, density}
				}
			}
		}
	}
	clear(c.value)
	for id, worth := range c.worth {
		if worth > 0 {
			c.value[offers[id].line] += worth
		}
	}
	for i := range c.entries {
		if e := &c.entries[i]; e.Open {
			for _, n := range e.unsolved() {
				c.value[e.firstLine+n] += 8 * par * (float32(e.lines[n].End-e.lines[n].Start) + gapBytes)
			}
		}
	}
}

// outcomes are the most that the lines from some point on can gain, if the line before is hidden and if it is kept.
type outcomes struct{ afterGap, afterKept float32 }

// choose finds the best lines of an item exactly. Hiding a line hides all that stand under it, and those directly follow it, so one pass from the end will do.
func (c *chooser) choose(e *entry, price float32) {
	value, kept := c.value[e.firstLine:], c.kept[e.firstLine:]
	c.best = slices.Grow(c.best[:0], len(e.lines)+1)[:len(e.lines)+1]
	c.best[len(e.lines)] = outcomes{}
	options := func(n int) (keep, hide, hideAfterKept float32) {
		l := &e.lines[n]
		keep, hide = value[n]-price*float32(l.End-l.Start)+c.best[n+1].afterKept, c.best[l.Next].afterGap
		if n > 0 && e.lines[n-1].Wraps {
			return keep, hide, keep
		}
		return keep, hide, hide - price*gapBytes
	}
	for n := range slices.Backward(e.lines) {
		keep, hide, hideAfterKept := options(n)
		c.best[n] = outcomes{max(keep, hide), max(keep, hideAfterKept)}
	}
	for n := 0; n < len(e.lines); {
		keep, hide, hideAfterKept := options(n)
		if n > 0 && kept[n-1] {
			hide = hideAfterKept
		}
		if keep >= hide {
			kept[n], n = true, n+1
		} else {
			clear(kept[n:e.lines[n].Next])
			n = int(e.lines[n].Next)
		}
	}
}

// keptShare returns the share of an item's bytes that stay.
func (c *chooser) keptShare(e *entry) float32 {
	var kept int32
	for n, l := range e.lines {
		kept += (l.End - l.Start) * int32(count(c.kept[int(e.firstLine)+n]))
	}
	return float32(kept) / float32(len(e.Text))
}

// keep marks a line and those that it stands under.
func (e *entry) keep(n int32, kept []bool) {
	for ; n >= 0 && !kept[n]; n = e.lines[n].Parent {
		kept[n] = true
	}
}

// complete keeps the rest of a block that is mostly kept, and lengthens parts of a long line that are too short to read. No blank line stays before a gap.
func (e *entry) complete(kept []bool) {
	e.keepFailure(kept)
	keptBefore := make([]int32, len(e.lines)+1)
	for n, l := range e.lines {
		keptBefore[n+1] = keptBefore[n] + (l.End-l.Start)*int32(count(kept[n]))
	}
	whole, runStart := int32(0), int32(0)
	for n := range e.lines {
		l := &e.lines[n]
		if kept[n] && float32(keptBefore[l.Next]-keptBefore[n]) >= mostly*float32(e.lines[l.Next-1].End-l.Start) {
			whole = max(whole, l.Next)
		}
		if n == 0 || !kept[n-1] || e.Text[l.Start-1] == '\n' {
			runStart = l.Start
		}
		kept[n] = kept[n] || int32(n) < whole || runStart < l.Start && l.Start-runStart < outline.LeastPiece || n > 0 && kept[n-1] && e.lines[n-1].Wraps
	}
	for n := len(e.lines) - 2; n >= 0; n-- {
		kept[n] = kept[n] && (kept[n+1] || e.lines[n].Role != outline.Blank || e.lines[n].Piece)
	}
}

// Complete returns the lines of an open item that some spans touch, with those that they stand under, so that what another judge keeps reads as well.
func (s *Scores) Complete(item int, spans []Span) (complete []Span) {
	e := &entry{Item: s.entries[item].Item, parsed: s.judge.parse(s.entries[item].Text)}
	kept := make([]bool, len(e.lines))
	for _, span := range spans {
		for n := sort.Search(len(e.lines), func(n int) bool { return int(e.lines[n].End) > span.Start }); n < len(e.lines) && int(e.lines[n].Start) < span.End; n++ {
			e.keep(int32(n), kept)
		}
	}
	e.complete(kept)
	for n, l := range e.lines {
		switch {
		case kept[n] && n > 0 && kept[n-1]:
			complete[len(complete)-1].End = int(l.End)
		case kept[n]:
			complete = append(complete, Span{Start: int(l.Start), End: int(l.End)})
		}
	}
	return complete
}

// spans divides an item into runs of kept lines and the gaps between them.
func (c *chooser) spans(e *entry, threshold float64) (spans []Scored) {
	for n, l := range e.lines {
		at, score := e.firstLine+int32(n), 0.0
		if value := c.value[at]; value > 0 {
			score = float64(value / (value + par*float32(l.End-l.Start)))
		}
		kept := c.kept[at] || threshold == 0
		// The lines around a line decide with it, so its own score can lie on the wrong side of the threshold.
		if kept {
			score = max(score, min(1, threshold+0.001))
		} else {
			score = min(score, threshold)
		}
		if last := len(spans) - 1; last >= 0 && spans[last].Score > threshold == kept {
			spans[last].End, spans[last].Score = int(l.End), max(spans[last].Score, score)
		} else {
			spans = append(spans, Scored{Span{Start: int(l.Start), End: int(l.End)}, score})
		}
	}
	return spans
}
