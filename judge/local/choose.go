package local

import (
	"container/heap"
	"math"
	"runtime"
	"slices"
	"strings"
	"sync"
)

// DefaultThreshold is the score at which the judge is tuned to give the lowest bill for few misses.
const DefaultThreshold = 0.15

const (
	// par is the chance of a need, for each byte, at which a line scores one half.
	par = 3.7e-4
	// gapBytes is the size of the marker that a gap between kept lines needs.
	gapBytes = 14
	// quoteWorth discounts a line that an edit might quote, since it helps only if the rest of the quotation stays too.
	quoteWorth = 0.7
)

// A Scored is a span with the score of its best line, from 0 to 1.
type Scored struct {
	Span
	Score float64
}

// judge gives each clue that is at risk its chance of being needed, weighted by what a miss would cost.
func (s *Survey) judge() {
	model := embedded()
	s.chances = make([]float64, len(s.clues))
	var workers sync.WaitGroup
	for worker, all := 0, min(runtime.GOMAXPROCS(0), 4); worker < all; worker++ {
		workers.Go(func() {
			for index := len(s.clues) * worker / all; index < len(s.clues)*(worker+1)/all; index++ {
				if c := &s.clues[index]; !c.inView {
					s.chances[index] = model.chance(c.quote, s.Describe(index))
				}
			}
		})
	}
	workers.Wait()
	expected := make([]float64, len(s.items))
	for index, chance := range s.chances {
		expected[s.newestHolder(index)] += chance
	}
	for clue := range s.AtRisk {
		// A miss costs a request, counted here as missBytes, and the whole result that is recalled.
		// That recall meets the result's other needs too, so many chances in one result are worth less than their sum.
		const missBytes, usualResult = 40_000, 12_000
		holder := s.newestHolder(clue.Index)
		recalled := float64(min(len(s.items[holder].Text), 4*usualResult))
		s.chances[clue.Index] *= (missBytes + recalled) / (missBytes + usualResult) / (1 + expected[holder])
	}
	s.joinQuotes()
	s.guardFailures()
}

func (s *Survey) newestHolder(clue int) int32 { return s.pieces[s.clues[clue].last].item }

// guardFailures marks the first few error lines of each failure that has not been tried again. The agent may act on them without quoting them.
func (s *Survey) guardFailures() {
	const mostLines, oldest = 3, 40
	for index, item := range s.items {
		if !item.Open || !item.Failed || item.Age > oldest || s.facts[index].repeats > 0 {
			continue
		}
		marked := 0
		for i := s.piecesOf[index].Start; i < s.piecesOf[index].End && marked < mostLines; i++ {
			p := &s.pieces[i]
			line := strings.ToLower(item.Text[p.Start:p.End])
			p.alarming = slices.ContainsFunc([]string{"error", "fail", "panic", "fatal", "exception"}, func(word string) bool { return strings.Contains(line, word) })
			marked += count(p.alarming)
		}
	}
}

// joinQuotes averages the chances of neighbouring lines, since an edit quotes a run of them, the long with the short.
func (s *Survey) joinQuotes() {
	const reach, usualLine = 3, 45
	quoteOf := func(p *piece) (int32, bool) {
		clues := s.cluesOf(p)
		if len(clues) == 0 {
			return 0, false
		}
		return clues[0], s.clues[clues[0]].quote && !s.clues[clues[0]].inView
	}
	own := slices.Clone(s.chances)
	for index := range s.pieces {
		id, atRisk := quoteOf(&s.pieces[index])
		if !atRisk || int(s.clues[id].last) != index {
			continue
		}
		sum, lines, item := 0.0, 0.0, s.piecesOf[s.pieces[index].item]
		for near := max(item.Start, index-reach); near < min(item.End, index+reach+1); near++ {
			if other, atRisk := quoteOf(&s.pieces[near]); atRisk {
				sum, lines = sum+own[other], lines+1
			}
		}
		s.chances[id] = quoteWorth * sum / lines * math.Sqrt(float64(len(s.clues[id].text))/usualLine)
	}
}

// Choose divides each open item into spans, of which those that score above the threshold should stay.
//
// It is the greedy solution of a weighted set cover: a line's worth is the
// chance of the clues that no line chosen before it holds, for each byte that
// it and its marker add.
func (s *Survey) Choose(threshold float64) [][]Scored {
	if s.chances == nil {
		s.judge()
	}
	c := chooser{Survey: s, chance: slices.Clone(s.chances), scores: make([]float64, len(s.pieces))}
	offer := func(index int) {
		if score := c.score(index); score > threshold {
			heap.Push(&c.queue, candidate{index, score})
		}
	}
	for index := range s.pieces {
		offer(index)
	}
	for len(c.queue) > 0 {
		best := heap.Pop(&c.queue).(candidate)
		if c.score(best.piece) < best.score {
			offer(best.piece)
			continue
		}
		c.scores[best.piece] = best.score
		for _, id := range s.cluesOf(&s.pieces[best.piece]) {
			c.chance[id] = 0
		}
		// Its neighbours now need no marker of their own.
		offer(max(best.piece-1, 0))
		offer(min(best.piece+1, len(s.pieces)-1))
	}
	return c.spans(threshold)
}

type chooser struct {
	*Survey
	// chance is zero for a clue that is in view, and scores for a piece that is not chosen.
	chance, scores []float64
	queue          queue
}

func (c *chooser) score(index int) float64 {
	if c.scores[index] > 0 {
		return 0
	}
	p := &c.pieces[index]
	// Every line is worth a little, so that a threshold of zero keeps it.
	worth, size := 1e-12, p.End-p.Start
	for _, id := range c.cluesOf(p) {
		worth += c.chance[id]
	}
	if p.alarming {
		worth += par * float64(size)
	}
	if p.prefix != numbered && p.prefix != located || p.fragment {
		size += gapBytes * (1 - count(c.chosen(index-1, p.item)) - count(c.chosen(index+1, p.item)))
	}
	return worth / (worth + par*float64(max(size, 1)))
}

func (c *chooser) chosen(index int, item int32) bool {
	return index >= 0 && index < len(c.pieces) && c.pieces[index].item == item && c.scores[index] > 0
}

// spans divides each item into runs of chosen pieces and the gaps between them. A gap that is no longer than its marker is closed.
func (c *chooser) spans(threshold float64) [][]Scored {
	all := make([][]Scored, len(c.items))
	for index := range c.pieces {
		p, score := &c.pieces[index], max(c.scores[index], c.score(index))
		spans := all[p.item]
		if last := len(spans) - 1; score > threshold && last > 0 && spans[last].Score <= threshold && p.Start-spans[last].Start <= gapBytes {
			spans = spans[:last]
		}
		if last := len(spans) - 1; last >= 0 && spans[last].Score > threshold == (score > threshold) {
			spans[last].End, spans[last].Score = p.End, max(spans[last].Score, score)
		} else {
			spans = append(spans, Scored{p.Span, score})
		}
		all[p.item] = spans
	}
	return all
}

type candidate struct {
	piece int
	score float64
}

// A queue yields the best candidate first and, among equals, the newest.
type queue []candidate

func (q queue) Len() int      { return len(q) }
func (q queue) Swap(i, j int) { q[i], q[j] = q[j], q[i] }
func (q *queue) Push(x any)   { *q = append(*q, x.(candidate)) }

func (q queue) Less(i, j int) bool {
	return q[i].score > q[j].score || q[i].score == q[j].score && q[i].piece > q[j].piece
}

func (q *queue) Pop() any {
	last := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return last
}
