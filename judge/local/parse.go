package local

import (
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/zeebo/xxh3"

	"github.com/jevctx/jevctx/judge"
	"github.com/jevctx/jevctx/judge/call"
	"github.com/jevctx/jevctx/judge/excerpt"
	"github.com/jevctx/jevctx/judge/outline"
)

// A parsed text is all that can be known of a text without its context. It holds only places and hashes.
type parsed struct {
	once  sync.Once
	lines []outline.Line
	uses  []use
	words []word
	// ends is parallel to the lines.
	ends []lineEnds
	// division is the latest, which the next sweep is likely to need again.
	division atomic.Pointer[division]
}

// A division is what package excerpt made of a text, given what kind of result it was.
type division struct {
	of      call.Result
	parts   excerpt.Parts
	tallies []judge.Tally
}

// divide is [excerpt.Divide] for a result that has this text. Its lines may be nil.
func (p *parsed) divide(result call.Result, lines []outline.Line) (excerpt.Parts, []judge.Tally) {
	withoutText := result
	withoutText.Text = ""
	d := p.division.Load()
	if d == nil || !reflect.DeepEqual(d.of, withoutText) {
		d = &division{of: withoutText}
		d.parts, d.tallies = excerpt.Divide(result, lines)
		p.division.Store(d)
	}
	return d.parts, d.tallies
}

// lineEnds say where a line's uses and words end in those of its text.
type lineEnds struct{ uses, words int32 }

// A use is an occurrence of a term.
type use struct {
	hash   uint64
	start  int32
	length uint16
	form   form
	usage  usage
}

// A form is how a term occurs.
type form uint8

const (
	asLine form = iota
	asName
	// inName is what stands between the dots and slashes of a longer name, and endOfPath a relative path within a longer one.
	inName
	endOfPath
)

// usage is the ways in which a name was written.
type usage uint8

const (
	defined usage = 1 << iota
	called
	labelled
	quoted
	leading
)

func (p *parsed) usesOf(line int) (from, to int32) {
	if line > 0 {
		from = p.ends[line-1].uses
	}
	return from, p.ends[line].uses
}

func (p *parsed) wordsOf(line int) []word {
	if line == 0 {
		return p.words[:p.ends[0].words]
	}
	return p.words[p.ends[line-1].words:p.ends[line].words]
}

// A collector gathers the terms and words of a text. Its lists are used again, so that each text allocates only what it needs.
type collector struct {
	uses  []use
	words []word
}

var collectors = sync.Pool{New: func() any { return new(collector) }}

func (p *parsed) fill(text string) {
	c := collectors.Get().(*collector)
	defer collectors.Put(c)
	c.uses = c.uses[:0]
	c.words = c.words[:0]

	p.lines = outline.Parse(text, call.CodexHeader(text))
	p.ends = make([]lineEnds, len(p.lines))
	for i := range p.lines {
		c.addLine(text, &p.lines[i])
		p.ends[i] = lineEnds{int32(len(c.uses)), int32(len(c.words))}
	}
	p.uses = slices.Clone(c.uses)
	p.words = slices.Clone(c.words)
}

func (c *collector) addLine(text string, l *outline.Line) {
	body := l.Body(text)
	if l.Role != outline.Continuation {
		if len(body) >= leastQuote && len(body) <= outline.LongLine {
			c.uses = append(c.uses, use{hash: ^xxh3.HashString(body), start: l.BodyStart, length: uint16(len(body))})
		}
		if l.Prefix == outline.Located {
			c.addNames(int(l.Start), text[l.Start:l.BodyStart])
		}
	}
	c.addNames(int(l.BodyStart), body)
	c.words = appendWords(c.words, body)
}

// addNames adds the uses of names in a stretch of the text that begins at start.
func (c *collector) addNames(start int, body string) {
	EachName(body, func(span judge.Span) {
		name := body[span.Start:span.End]
		if len(name) > outline.LongLine {
			return
		}
		add := func(part judge.Span, form form, how usage) {
			c.uses = append(c.uses, use{
				hash:   xxh3.HashString(name[part.Start:part.End]),
				start:  int32(start + span.Start + part.Start),
				length: uint16(part.End - part.Start),
				form:   form,
				usage:  how,
			})
		}
		how := usageOf(body, span)
		add(judge.Span{End: len(name)}, asName, how)
		eachPart(name, func(part judge.Span, form form) { add(part, form, how&(called|quoted)) })
	})
}

func usageOf(body string, name judge.Span) usage {
	var how usage
	before := strings.TrimRight(body[max(0, name.Start-outline.LongLine):name.Start], " ")
	switch last := before[strings.LastIndexByte(before, ' ')+1:]; {
	case last == "":
		how = leading
	case declares(last), strings.HasPrefix(before, "func (") && strings.IndexByte(before, ')') == len(before)-1:
		how = defined
	}
	if name.End < len(body) {
		switch body[name.End] {
		case '(':
			how |= called
		case ':', '=':
			how |= labelled
		case '"', '\'', '`':
			how |= quoted
		}
	}
	return how
}

func declares(keyword string) bool {
	switch keyword {
	case "func", "def", "fn", "function", "class", "type", "struct", "enum", "interface", "trait", "const", "var", "let", "void":
		return true
	}
	return false
}
