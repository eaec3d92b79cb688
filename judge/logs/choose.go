package logs

import (
	"bytes"
	"cmp"
	"math"
	"slices"
)

const (
	// markerBytes is about what a gap costs to mark.
	markerBytes = 40
	// poolBytes is how much text from earlier windows stays in the running.
	poolBytes = 512 << 10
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

type candidate struct {
	Line
	score float32
	blank bool
	noise bool
	kept  bool
}

func (p *piece) candidate() candidate {
	score := p.score
	if excess := float32(len(p.Text) - longLine); excess > 0 && p.own < firm {
		score /= 1 + excess/pieceText
	}
	return candidate{Line: p.Line, score: score, blank: p.has(blank), noise: p.noise}
}

func (c *candidate) wanted() bool { return !c.noise || c.score >= floor }

// A pool holds the best candidates of the windows that have passed, in order.
type pool struct {
	candidates     []candidate
	size, capacity int
	// bar is the score that a candidate must beat, once the pool has filled.
	bar float32
}

func (p *pool) offer(from *piece) {
	if from.noise && from.score < floor || from.score <= p.bar {
		return
	}
	c := from.candidate()
	c.Text = bytes.Clone(c.Text)
	p.candidates = append(p.candidates, c)
	if p.size += len(c.Text) + markerBytes; p.size/2 < p.capacity {
		return
	}
	p.size = 0
	for _, i := range ranked(p.candidates) {
		if c := &p.candidates[i]; p.size < p.capacity {
			p.size, p.bar = p.size+len(c.Text)+markerBytes, c.score
		} else {
			c.Text = nil
		}
	}
	p.candidates = slices.DeleteFunc(p.candidates, func(c candidate) bool { return c.Text == nil })
}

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
	if !s.keepAll() {
		used := s.keepNone()
		for _, i := range ranked(s.candidates) {
			if !s.candidates[i].blank {
				used += s.keep(i, s.budget-used)
			}
		}
	}
	s.OnlyNoise = !s.dropped && !slices.ContainsFunc(s.candidates, func(c candidate) bool { return !c.kept && !c.noise && !c.blank })
	s.Kept = nil
	for i := range s.candidates {
		if s.candidates[i].kept {
			s.Kept = append(s.Kept, s.candidates[i].Line)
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

// keepAll keeps all that is wanted, and reports whether it fits.
func (s *Selection) keepAll() bool {
	used := s.keepNone()
	// Until the last line is kept, one marker more is counted than will be needed.
	for i := 0; i < len(s.candidates) && used-markerBytes <= s.budget; i++ {
		if c := &s.candidates[i]; c.wanted() && !c.blank {
			used += s.keep(i, math.MaxInt)
		}
	}
	return used <= s.budget
}

// keep keeps candidate i if that takes no more than room bytes, and returns what it took.
func (s *Selection) keep(i, room int) int {
	first, before := s.bridge(i, -1)
	last, after := s.bridge(i, +1)
	cost := len(s.candidates[i].Text) + before + after - markerBytes
	if s.candidates[i].kept || cost > room {
		return 0
	}
	for j := first; j <= last; j++ {
		s.candidates[j].kept = true
	}
	return cost
}

// bridge looks to one side of candidate i for a gap that is cheaper to show than to mark, or is only blank lines.
// It returns the farthest candidate to keep along with i, and the cost of that side.
func (s *Selection) bridge(i, step int) (farthest, cost int) {
	visible := 0
	for j := i; visible <= markerBytes && cost <= 3*markerBytes; j += step {
		c := &s.candidates[j]
		if step < 0 && c.Start == 0 || step > 0 && c.End == s.Bytes {
			return j, cost
		}
		if j+step < 0 || j+step >= len(s.candidates) {
			break
		}
		next := &s.candidates[j+step]
		if next.Start != c.End && next.End != c.Start {
			break
		}
		if next.kept {
			return j, cost
		}
		if cost += len(next.Text); !next.blank {
			visible += len(next.Text)
		}
	}
	return i, markerBytes
}
