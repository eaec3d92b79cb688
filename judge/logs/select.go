package logs

import (
	"math/bits"
	"slices"

	"github.com/jevctx/jevctx/branch/parallel"
	"github.com/jevctx/jevctx/judge/call"
)

// DefaultBudget is the size in bytes to which a log is cut unless another is asked for.
const DefaultBudget = 13000

const (
	// A window is scored and emptied when it holds this many pieces or bytes.
	windowPieces = 1 << 16
	windowBytes  = 8 << 20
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
	// Keep lists parts of the log, in order, whose lines stay whatever they say. They do not count against the budget.
	Keep []call.Span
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
	options Options
	lexicon *lexicon

	// pending is input that is too short to cut a piece from.
	pending []byte
	// These count what has been cut so far.
	offset           int64
	newlines, pieces int

	window []piece
	// text backs the window's pieces.
	text []byte
	// traitsRead is how many of the window's pieces have their traits.
	traitsRead int
	// pool holds the best of the windows that have passed.
	pool pool

	// inherited is the weight of the error block that reaches into the window from the one before.
	inherited  float32
	seenErrors boundedCounts
	// termCounts says how many pieces of the log hold each term of the task.
	termCounts [maxTerms]int
}

// NewSelector returns a selector to write a log to.
func NewSelector(o Options) *Selector {
	if o.Budget <= 0 {
		o.Budget = DefaultBudget
	}
	for _, span := range o.Keep {
		o.Budget += span.End - span.Start + 2*markerBytes
	}
	return &Selector{
		options:    o,
		lexicon:    newLexicon(o.Task),
		pool:       pool{capacity: max(poolBytes, o.Budget)},
		seenErrors: boundedCounts{},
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
		if isLong := s.pieces > 0; isLong {
			s.makeRoom(windowPieces, windowBytes)
		}
		rest := s.consume(s.pending, lookahead)
		s.pending = append(s.pending[:0], rest...)
	}
	return len(p), nil
}

// Finish ends the log and picks its lines.
func (s *Selector) Finish() Selection {
	s.consume(s.pending, 0)
	s.scoreWindow(true)
	selection := Selection{
		Bytes:      s.offset,
		budget:     s.options.Budget,
		dropped:    s.pool.leastScore > 0,
		complete:   s.pieces == len(s.window),
		candidates: slices.Grow(s.pool.candidates, len(s.window)),
	}
	for i := range s.window {
		selection.candidates = append(selection.candidates, s.window[i].candidate())
		selection.Lines = s.window[i].Number
	}
	for i := range selection.candidates {
		// What stopped a run is more often late in its log than early.
		c := &selection.candidates[i]
		c.score *= 0.85 + 0.15*float32(c.Number)/float32(selection.Lines)
	}
	selection.choose()
	return selection
}

// consume cuts pieces from raw until no more than reserve bytes are left, and returns those.
func (s *Selector) consume(raw []byte, reserve int) []byte {
	if s.pieces == 0 {
		s.makeRoom(count(raw, "\n")+1, len(raw))
	}
	for len(raw) > reserve {
		if len(s.window) >= windowPieces || len(s.text) >= windowBytes {
			s.slide()
		}
		start := len(s.text)
		var size int
		s.text, size = appendPiece(s.text, raw)
		s.add(slices.Clip(s.text[start:]), size)
		raw = raw[size:]
	}
	return raw
}

// makeRoom lets the window take so many pieces and bytes in all, within its limits, without growing.
// Growing piece by piece would copy it many times.
func (s *Selector) makeRoom(pieces, bytes int) {
	s.window = slices.Grow(s.window, max(0, min(pieces, windowPieces)-len(s.window)))
	s.text = slices.Grow(s.text, max(0, min(bytes, windowBytes)+lookahead-len(s.text)))
}

// add appends a piece to the window. With its terminal escapes, it took size bytes of the log.
func (s *Selector) add(text []byte, size int) {
	s.window = append(s.window, piece{})
	p := &s.window[len(s.window)-1]
	p.Line = Line{Number: s.newlines + 1, Start: s.offset, End: s.offset + int64(size), Text: text}
	if n := len(s.window); n > 1 && s.window[n-2].Number == p.Number {
		p.Continues = true
		p.set(overflow, !s.window[n-2].has(redrawn))
	}
	switch lastByte(text) {
	case '\n':
		s.newlines++
	case '\r':
		p.signs |= redrawn
	}
	s.offset = p.End
	s.pieces++
}

// readTraits reads and weighs the pieces that are new in the window.
func (s *Selector) readTraits() {
	unread := s.window[s.traitsRead:]
	s.traitsRead = len(s.window)

	// Reading is most of the work, and each piece is read by itself, so the cores share it.
	const batchSize = 32
	batches := slices.Collect(slices.Chunk(unread, batchSize))
	parallel.For(len(batches), func(n int) {
		for i := range batches[n] {
			p := &batches[n][i]
			fromCutting := p.signs
			p.traits = s.lexicon.read(p.Text)
			p.signs |= fromCutting
		}
	})
	for i := range unread {
		for terms := unread[i].terms; terms != 0; terms &= terms - 1 {
			s.termCounts[bits.TrailingZeros64(terms)]++
		}
		s.weigh(&unread[i])
	}
}

// slide moves the window's best pieces to the pool, and starts the next window with the overlap.
func (s *Selector) slide() {
	s.scoreWindow(false)
	done := len(s.window) - overlap
	for i := range s.window[:done] {
		s.pool.offer(&s.window[i])
	}
	s.window = append(s.window[:0], s.window[done:]...)
	s.traitsRead = overlap
	s.text = s.text[:0]
	for i := range s.window {
		start := len(s.text)
		s.text = append(s.text, s.window[i].Text...)
		s.window[i].Text = slices.Clip(s.text[start:])
	}
}
