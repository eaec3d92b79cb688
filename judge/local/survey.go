// Package local judges which lines of old tool results will be needed again, with no key and no network.
//
// An agent needs old output for its clues: names that it must spell and lines
// that an edit must quote. Any one copy of a clue will do, so a [Survey] lists
// the clues that only the results under judgement hold, a [Model] trained on
// real sessions gives each its chance of being needed, and [Survey.Choose]
// keeps the lines that cover the most chance for their size.
package local

import (
	"strings"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/judge/call"
)

// A Kind is what an item of the context is.
type Kind uint8

// The kinds.
const (
	Prompt Kind = iota
	Prose
	Invocation
	Result
)

// KindOf returns the kind of a transcript's block. Thinking, images and blocks of unknown type have none.
func KindOf(block transcript.Block) (Kind, bool) {
	switch {
	case block.Kind == transcript.Call:
		return Invocation, true
	case block.Kind == transcript.Result:
		return Result, true
	case block.Role == transcript.User && !block.Injected:
		return Prompt, block.Kind == transcript.Text || block.Kind == transcript.Summary
	}
	return Prose, block.Kind == transcript.Text || block.Kind == transcript.Summary
}

// An Item is one block of a context.
type Item struct {
	Kind Kind
	// Call is an invocation's own call, or the one that a result answers.
	Call *call.Call
	// Text is the original text if the item is open, and otherwise what stays in view.
	Text string
	// Age counts the requests made since the item arrived.
	Age    int
	Failed bool
	// Open marks an item that may be cut.
	Open bool
}

// A clue is a name or a line that a later reply might use.
type clue struct {
	text string
	// quote marks a whole line.
	quote bool
	// inView says that text which is not open holds the clue.
	inView bool
	// mentions counts the prompts, prose and calls that hold it, and mentionAge is the age of the newest.
	mentions, mentionAge int32
	// wholes and parts count its occurrences in open items, alone and within longer names.
	wholes, parts int32
	// items counts the open items that hold it. first and last are the pieces that hold it first and last.
	items, first, last int32
	usage              usage
	// heat and nearHeat are the highest of any piece that holds it.
	heat, nearHeat uint8
	// inner are the clues within a name, as a range of Survey.inner.
	inner stretch
}

// A stretch is a range of a slice. It is small, since there is one for each clue and each line.
type stretch struct{ start, end int32 }

// usage is the ways in which a name was written.
type usage uint8

const (
	defined usage = 1 << iota
	called
	labelled
	quoted
	leading
)

// A piece is a line of an open item, or a fragment of a long line.
type piece struct {
	Span
	item int32
	// clues is a range of Survey.held.
	clues             stretch
	prefix            prefix
	fragment          bool
	indent            uint8
	comment, alarming bool
	heat, nearHeat    uint8
	blockHeat         uint8
	written, novelty  uint8
	topical           uint8
}

// A Survey is the clues of one context and where they occur.
type Survey struct {
	items  []Item
	clues  []clue
	byHash map[uint64]int32
	pieces []piece
	// piecesOf is each item's range of pieces.
	piecesOf    []Span
	held, inner []int32
	topics      *topics
	facts       []facts
	pace        pace
	// chances is parallel to the clues, once they have been judged.
	chances []float64
}

// NewSurvey indexes a context, whose items are in the order in which they are sent. Calls and results must have their Call.
func NewSurvey(items []Item) *Survey {
	lines := 0
	for i := range items {
		if items[i].Open {
			lines += strings.Count(items[i].Text, "\n") + 1
		}
	}
	s := &Survey{
		items: items, piecesOf: make([]Span, len(items)), byHash: make(map[uint64]int32, lines/2),
		clues: make([]clue, 0, lines), pieces: make([]piece, 0, lines+lines/8), held: make([]int32, 0, 2*lines),
	}
	var background sync.WaitGroup
	background.Go(func() { s.topics = newTopics(items) })
	for i := range items {
		if items[i].Open {
			s.index(i)
		}
	}
	background.Wait()
	background.Go(func() {
		for i := range s.pieces {
			p := &s.pieces[i]
			p.topical = s.topics.of(items[p.item].Text[p.Start:p.End]).mean
		}
	})
	for i := range items {
		if !items[i].Open {
			s.cover(&items[i])
		}
	}
	background.Wait()
	s.gatherFacts()
	return s
}

func (s *Survey) index(item int) {
	text := s.items[item].Text
	s.piecesOf[item].Start = len(s.pieces)
	eachPiece(text, func(span Span, fragment bool) {
		line := text[span.Start:span.End]
		indented, prefix := cutPrefix(line)
		body := strings.TrimSpace(indented)
		s.pieces = append(s.pieces, piece{
			Span: span, item: int32(item), prefix: prefix, fragment: fragment, clues: stretch{start: int32(len(s.held))},
			indent:  level(len(indented) - len(strings.TrimLeft(indented, " \t"))),
			comment: body != "" && (body[0] == '#' || body[0] == '*' || strings.HasPrefix(body, "//")),
		})
		if len(body) >= leastQuote && !fragment {
			s.clues[s.hold(s.intern(body, true))].wholes++
		}
		EachName(line, func(name Span) {
			id := s.hold(s.intern(line[name.Start:name.End], false))
			used := usageOf(line, name, len(line)-len(indented))
			s.clues[id].wholes++
			s.clues[id].usage |= used
			for _, part := range s.partsOf(id) {
				s.clues[s.hold(part)].parts++
				s.clues[part].usage |= used & (called | quoted)
			}
		})
		s.pieces[len(s.pieces)-1].clues.end = int32(len(s.held))
	})
	s.piecesOf[item].End = len(s.pieces)
}

func hashClue(text string, quote bool) uint64 {
	if quote {
		return ^xxh3.HashString(text)
	}
	return xxh3.HashString(text)
}

func (s *Survey) intern(text string, quote bool) int32 {
	hash := hashClue(text, quote)
	if id, known := s.byHash[hash]; known {
		return id
	}
	var inner stretch
	if !quote {
		var buffer [16]int32
		parts := buffer[:0]
		eachPart(text, func(part string) { parts = append(parts, s.intern(part, false)) })
		inner = stretch{int32(len(s.inner)), int32(len(s.inner) + len(parts))}
		s.inner = append(s.inner, parts...)
	}
	id := int32(len(s.clues))
	s.byHash[hash] = id
	s.clues = append(s.clues, clue{text: text, quote: quote, inner: inner, first: int32(len(s.pieces) - 1), last: -1})
	return id
}

// hold records that the newest piece holds a clue.
func (s *Survey) hold(id int32) int32 {
	c, here := &s.clues[id], int32(len(s.pieces)-1)
	if c.last == here {
		return id
	}
	if c.last < 0 || s.pieces[c.last].item != s.pieces[here].item {
		c.items++
	}
	c.last = here
	s.held = append(s.held, id)
	return id
}

func (s *Survey) partsOf(id int32) []int32 {
	return s.inner[s.clues[id].inner.start:s.clues[id].inner.end]
}

func (s *Survey) cluesOf(p *piece) []int32 { return s.held[p.clues.start:p.clues.end] }

func usageOf(line string, name Span, bodyStart int) usage {
	var used usage
	before := strings.TrimSpace(line[max(min(bodyStart, name.Start), name.Start-longLine):name.Start])
	switch before[strings.LastIndexByte(before, ' ')+1:] {
	case "func", "def", "fn", "function", "class", "type", "struct", "enum", "interface", "trait", "const", "var", "let", "void":
		used |= defined
	case "":
		used |= leading
	}
	if strings.HasPrefix(before, "func (") && strings.Index(before, ")") == len(before)-1 {
		used |= defined
	}
	if name.End < len(line) {
		switch line[name.End] {
		case '(':
			used |= called
		case ':', '=':
			used |= labelled
		case '"', '\'', '`':
			used |= quoted
		}
	}
	return used
}

// cover marks the clues that an item keeps in view whatever is cut.
func (s *Survey) cover(item *Item) {
	mark := func(text string, quote bool) {
		id, known := s.byHash[hashClue(text, quote)]
		if !known {
			return
		}
		c := &s.clues[id]
		c.inView = true
		if item.Kind != Result {
			c.mentions++
			c.mentionAge = int32(item.Age)
		}
	}
	for line := range strings.Lines(item.Text) {
		if body, _ := cutPrefix(line); len(body) >= leastQuote {
			mark(strings.TrimSpace(body), true)
		}
	}
	EachName(item.Text, func(span Span) {
		name := item.Text[span.Start:span.End]
		mark(name, false)
		eachPart(name, func(part string) { mark(part, false) })
		if len(name) > longLine {
			return
		}
		// An absolute path also shows the relative ones that it ends with.
		for _, rest, found := strings.Cut(name, "/"); found && strings.Contains(rest, "/"); _, rest, found = strings.Cut(rest, "/") {
			mark(rest, false)
		}
	})
}
