package logs

import (
	"bytes"
	"slices"
)

// poolBytes is how much text from earlier windows stays in the running.
const poolBytes = 512 << 10

// A pool holds the best candidates of the windows that have passed, in the log's order.
type pool struct {
	candidates     []candidate
	size, capacity int
	// leastScore is the score that a candidate must beat, once the pool has filled.
	leastScore float32
}

func (p *pool) offer(from *piece) {
	isUnwanted := from.noise && from.score < leastScore
	if isUnwanted || from.score <= p.leastScore {
		return
	}
	c := from.candidate()
	c.Text = bytes.Clone(c.Text)
	p.candidates = append(p.candidates, c)
	p.size += len(c.Text) + markerBytes
	if p.size/2 >= p.capacity {
		p.shrink()
	}
}

// shrink drops the worst candidates, until the pool is within its capacity.
func (p *pool) shrink() {
	p.size = 0
	for _, i := range ranked(p.candidates) {
		c := &p.candidates[i]
		if p.size >= p.capacity {
			c.Text = nil
			continue
		}
		p.size += len(c.Text) + markerBytes
		p.leastScore = c.score
	}
	p.candidates = slices.DeleteFunc(p.candidates, func(c candidate) bool { return c.Text == nil })
}
