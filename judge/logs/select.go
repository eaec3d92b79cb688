// Package logs picks the lines of a log that matter, and tells logs from other text.
//
// Only passing tests, progress and exact repeats are hidden while the rest fits the budget.
// Where it does not, errors and the blocks around them come first, then odd values and rare lines, then the rest.
// The result depends only on the bytes and the options, not on how the bytes arrive.
package logs

import (
	"bytes"
	"math/bits"
	"slices"
)

// DefaultBudget is the size in bytes to which a log is cut unless another is asked for.
const DefaultBudget = 13000

const (
	// A window is scored and emptied when it holds this many pieces or bytes.
	windowPieces = 1 << 16
	windowBytes  = 8 << 20
	smallPieces  = windowPieces / 16
	smallBytes   = windowBytes / 16
	// overlap is how many pieces are scored again with the next window, so that no error block is split.
	overlap = 512
)

// Options say what a log is read for.
type Options struct {
	// Task is what the reader is trying to do. It may be empty.
	Task string
	// Budget is the most bytes to keep, markers included. Zero means [DefaultBudget].
	Budget int
	// Mixed says that the text also holds something that its reader chose to see, such as a file. Repeats then stay.
	Mixed bool
}

// A Line is a line of a log. A very long line, or one redrawn with carriage returns, comes as several.
type Line struct {
	// Number counts newlines, from 1.
	Number int
	// Continues is set for every part of a line but the first.
	Continues bool
	// Start and End are byte offsets in the log.
	Start, End int64
	// Text is those bytes, line ending included, without terminal escapes.
	Text []byte
}

// A Selector reads a log as a stream, in memory that does not grow with the log.
type Selector struct {
	budget  int
	mixed   bool
	lexicon *lexicon

	pending []byte // input too short to cut a piece from
	offset  int64
	lines   int // newlines so far
	pieces  int

	window []piece
	text   []byte  // backs the window's pieces
	carry  float32 // the weight of the error block that reaches into the window
	crowd  float32 // about how many errors the last hundred pieces held
	pool   pool

	errors           memory
	counts, termSets map[uint64]int32
	termCounts       [maxTerms]int
}

// NewSelector returns a selector to write a log to.
func NewSelector(o Options) *Selector {
	if o.Budget <= 0 {
		o.Budget = DefaultBudget
	}
	return &Selector{
		budget: o.Budget, mixed: o.Mixed, lexicon: newLexicon(o.Task), pool: pool{capacity: max(poolBytes, o.Budget)},
		errors: memory{}, counts: map[uint64]int32{}, termSets: map[uint64]int32{},
	}
}

// Select picks the lines to keep from a log in memory.
func Select(text string, o Options) Selection {
	s := NewSelector(o)
	s.consume([]byte(text), 0)
	return s.Finish()
}

// Write reads more of the log. It never fails.
func (s *Selector) Write(p []byte) (int, error) {
	s.pending = append(s.pending, p...)
	if len(s.pending) >= 2*lookahead {
		s.pending = append(s.pending[:0], s.consume(s.pending, lookahead)...)
	}
	return len(p), nil
}

// Finish ends the log and picks its lines.
func (s *Selector) Finish() Selection {
	s.consume(s.pending, 0)
	s.scoreWindow(true)
	lines := s.lines
	if n := len(s.window); n > 0 {
		lines = s.window[n-1].Number
	}
	selection := Selection{Lines: lines, Bytes: s.offset, budget: s.budget, dropped: s.pool.bar > 0, complete: s.pieces == len(s.window)}
	selection.candidates = slices.Grow(s.pool.candidates, len(s.window))
	for i := range s.window {
		selection.candidates = append(selection.candidates, s.window[i].candidate())
	}
	for i := range selection.candidates {
		// What stopped a run is more often late in its log than early.
		c := &selection.candidates[i]
		c.score *= 0.85 + 0.15*float32(c.Number)/float32(lines)
	}
	selection.choose()
	return selection
}

// consume cuts pieces from raw until no more than reserve bytes are left, and returns those.
func (s *Selector) consume(raw []byte, reserve int) []byte {
	for len(raw) > reserve {
		if len(s.window) >= windowPieces || len(s.text) >= windowBytes {
			s.slide()
		} else if len(s.window) == smallPieces || len(s.text) > smallBytes && cap(s.text) < windowBytes {
			// A log that is not small gets a whole window at once, which leaves no outgrown ones to collect.
			s.window = slices.Grow(s.window, windowPieces-len(s.window))
			s.text = slices.Grow(s.text, windowBytes+lookahead-len(s.text))
		}
		start := len(s.text)
		var n int
		var red bool
		s.text, n, red = nextPiece(s.text, raw)
		s.add(s.text[start:len(s.text):len(s.text)], n, red)
		raw = raw[n:]
	}
	return raw
}

func (s *Selector) add(text []byte, size int, red bool) {
	s.window = append(s.window, piece{
		traits: s.lexicon.read(text, red),
		Line:   Line{Number: s.lines + 1, Start: s.offset, End: s.offset + int64(size), Text: text},
	})
	p := &s.window[len(s.window)-1]
	if n := len(s.window); n > 1 && s.window[n-2].Number == p.Number {
		if p.Continues = true; !s.window[n-2].has(redrawn) {
			p.signs |= overflow
		}
	}
	switch {
	case bytes.HasSuffix(text, []byte{'\n'}):
		s.lines++
	case bytes.HasSuffix(text, []byte{'\r'}):
		p.signs |= redrawn
	}
	for terms := p.terms; terms != 0; terms &= terms - 1 {
		s.termCounts[bits.TrailingZeros64(terms)]++
	}
	s.offset = p.End
	s.pieces++
	s.weigh(p)
}

// slide moves the window's best pieces to the pool, and starts the next window with the overlap.
func (s *Selector) slide() {
	s.scoreWindow(false)
	done := len(s.window) - overlap
	for i := range s.window[:done] {
		s.pool.offer(&s.window[i])
	}
	s.window, s.text = append(s.window[:0], s.window[done:]...), s.text[:0]
	for i := range s.window {
		start := len(s.text)
		s.text = append(s.text, s.window[i].Text...)
		s.window[i].Text = s.text[start:len(s.text):len(s.text)]
	}
}
