package logs

import (
	"cmp"
	"math"
	"slices"
)

const (
	// markerBytes is about what a gap costs to mark.
	markerBytes = 40
	// longLine is the length past which a line must be worth more to be kept.
	longLine = 240
)

// A Selection is what to keep of a log.
type Selection struct {
	// Kept is in the log's order.
	Kept []Line
	// Lines and Bytes measure the whole log.
	Lines int
	Bytes int64

	// OnlyNoise says that nothing is hidden but passing tests, progress and exact repeats.
	OnlyNoise bool

	candidates []candidate
	budget     int
	// dropped says that a line other than noise is not among the candidates.
	dropped bool
	// complete says that every line of the log is a candidate.
	complete bool
}

// A candidate is a scored piece, which may be kept.
type candidate struct {
	Line
	score              float32
	blank, noise, kept bool
}

func (p *piece) candidate() candidate {
	score := p.score
	if excess := float32(len(p.Text) - longLine); excess > 0 && p.weight < sureScore && score < endingScore {
		score /= 1 + excess/pieceText
	}
	return candidate{Line: p.Line, score: score, blank: p.has(blank), noise: p.noise}
}

// wanted reports whether a candidate is shown if there is room.
func (c *candidate) wanted() bool { return !c.noise || c.score >= leastScore }

// ranked returns the indexes of the candidates that are worth room, best first.
func ranked(candidates []candidate) []int {
	var order []int
	for i := range candidates {
		if candidates[i].wanted() {
			order = append(order, i)
		}
	}
	slices.SortFunc(order, func(a, b int) int {
		return cmp.Or(cmp.Compare(candidates[b].score, candidates[a].score), a-b)
	})
	return order
}

// choose keeps all but noise if that fits the budget, and otherwise fills the budget with the best.
func (s *Selection) choose() {
	fits := s.keepAllWanted()
	if !fits {
		s.keepBest()
	}
	s.Kept = nil
	s.OnlyNoise = !s.dropped
	for i := range s.candidates {
		if c := &s.candidates[i]; c.kept {
			s.Kept = append(s.Kept, c.Line)
		} else if !c.noise && !c.blank {
			s.OnlyNoise = false
		}
	}
}

// keepNone hides everything, and returns what that takes.
func (s *Selection) keepNone() int {
	for i := range s.candidates {
		s.candidates[i].kept = false
	}
	return markerBytes
}

// keepAllWanted keeps all that is wanted, and reports whether it fits.
func (s *Selection) keepAllWanted() bool {
	used := s.keepNone()
	// Until the last line is kept, one marker more is counted than will be needed.
	for i := 0; i < len(s.candidates) && used-markerBytes <= s.budget; i++ {
		if c := &s.candidates[i]; c.wanted() && !c.blank {
			used += s.keep(i, math.MaxInt)
		}
	}
	return used <= s.budget
}

func (s *Selection) keepBest() {
	used := s.keepNone()
	for _, i := range ranked(s.candidates) {
		if !s.candidates[i].blank {
			used += s.keep(i, s.budget-used)
		}
	}
}

// keep keeps candidate i if that takes no more than room bytes, and returns what it took.
func (s *Selection) keep(i, room int) int {
	first, costAbove := s.closeGap(i, -1)
	last, costBelow := s.closeGap(i, +1)
	// The gap that the candidate was in had a marker already.
	cost := len(s.candidates[i].Text) + costAbove + costBelow - markerBytes
	if s.candidates[i].kept || cost > room {
		return 0
	}
	for j := first; j <= last; j++ {
		s.candidates[j].kept = true
	}
	return cost
}

// closeGap looks to one side of candidate i for a gap that is cheaper to show than to mark, or is only blank lines.
// It returns the farthest candidate to keep along with i, and the cost of that side.
func (s *Selection) closeGap(i, step int) (farthest, cost int) {
	visible := 0
	for j := i; visible <= markerBytes && cost <= 3*markerBytes; j += step {
		c := &s.candidates[j]
		reachesStart := step < 0 && c.Start == 0
		reachesEnd := step > 0 && c.End == s.Bytes
		if reachesStart || reachesEnd {
			return j, cost
		}
		if j+step < 0 || j+step >= len(s.candidates) {
			break
		}
		next := &s.candidates[j+step]
		if next.Start != c.End && next.End != c.Start {
			break // The pool dropped what stood between them.
		}
		if next.kept {
			return j, cost
		}
		cost += len(next.Text)
		if !next.blank {
			visible += len(next.Text)
		}
	}
	return i, markerBytes
}
