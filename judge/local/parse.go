package local

import (
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/zeebo/xxh3"
)

const (
	// A line longer than longLine is judged in parts. What is kept of it takes at least leastPart bytes, so that it still reads as text.
	longLine, leastPart = 400, 100
)

// A parsed text is all that can be known of a text without its context. It holds only places and hashes.
type parsed struct {
	once  sync.Once
	lines []line
	uses  []use
	words []word
}

// A line is a line of a text with its newline, or a part of a long one.
type line struct {
	start, end int32
	// uses and words are where the line's own end in the parsed text's lists.
	uses, words int32
	// parent is the line that this one stands under, or -1. Those that stand under this one end before next.
	parent, next  int32
	prefix        prefix
	role          role
	indent, depth uint8
	// part marks a part of a long line, and wraps a line that cannot stay without the next.
	part, wraps bool
}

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
		from = p.lines[line-1].uses
	}
	return from, p.lines[line].uses
}

func (p *parsed) wordsOf(line int) []word {
	if line == 0 {
		return p.words[:p.lines[0].words]
	}
	return p.words[p.lines[line-1].words:p.lines[line].words]
}

// A parser's lists are used again, so that each text allocates only what it needs.
type parser struct {
	text    string
	lines   []line
	uses    []use
	words   []word
	outline outline
}

var parsers = sync.Pool{New: func() any { return new(parser) }}

func (p *parsed) fill(text string) {
	r := parsers.Get().(*parser)
	defer parsers.Put(r)
	*r = parser{text: text, lines: r.lines[:0], uses: r.uses[:0], words: r.words[:0], outline: outline{open: r.outline.open[:0]}}
	start, output := 0, preamble(text)
	for whole := range strings.Lines(text) {
		switch {
		case start < output:
			r.finish(line{start: int32(start), end: int32(start + len(whole)), parent: -1}, "")
		// A cut could fall inside a terminal escape.
		case len(whole) > longLine && !strings.Contains(whole, "\x1b"):
			r.addLong(start, start+len(whole))
		default:
			r.add(start, start+len(whole), withoutNewline(whole), false)
		}
		start += len(whole)
	}
	for i := range slices.Backward(r.lines) {
		l := &r.lines[i]
		if l.next = max(l.next, int32(i+1)); l.parent >= 0 {
			r.lines[l.parent].next = max(r.lines[l.parent].next, l.next)
		}
	}
	p.lines, p.uses, p.words = slices.Clone(r.lines), slices.Clone(r.uses), slices.Clone(r.words)
}

// preamble returns the length of the timings and counts that Codex puts before a command's output.
func preamble(text string) int {
	const end = "\nOutput:\n"
	if before, _, found := strings.Cut(text[:min(len(text), longLine)], end); found && strings.Contains(before, "Wall time") {
		return len(before) + len(end)
	}
	return 0
}

func withoutNewline(text string) string {
	return strings.TrimSuffix(strings.TrimSuffix(text, "\n"), "\r")
}

// addLong divides a long line. In a file that a script printed as a JSON string, the escaped newlines end the real lines.
func (r *parser) addLong(start, end int) {
	const leastEscapes = 3
	if strings.Count(r.text[start:end], `\n`) < leastEscapes {
		r.addParts(start, end, end)
		return
	}
	for at := start; at < end-1; at++ {
		if r.text[at] != '\\' {
			continue
		}
		if at++; r.text[at] == 'n' && end-at > 2 {
			r.addParts(start, at-1, at+1)
			start = at + 1
		}
	}
	r.addParts(start, end, end)
}

// addParts adds a line, whose content stops before its end, in parts that stand under the first.
func (r *parser) addParts(start, stop, end int) {
	for first := len(r.lines); start < end; {
		cut, next := stop, end
		if stop-start > longLine {
			cut = start + partLength(r.text[start:start+longLine-leastPart])
			next = cut
		}
		if content := withoutNewline(r.text[start:cut]); len(r.lines) == first {
			r.add(start, next, content, true)
		} else {
			head := r.lines[first]
			r.addNames(start, content)
			r.finish(line{start: int32(start), end: int32(next), parent: int32(first), prefix: head.prefix, role: continuation, indent: head.indent, depth: head.depth, part: true}, content)
		}
		start = next
	}
}

// partLength finds a place to cut a text: after a record or a sentence if it can, and never within a character.
func partLength(text string) int {
	for _, separator := range []string{"},", ". ", `",`, ",", " "} {
		if at := strings.Index(text[leastPart:], separator); at >= 0 {
			return leastPart + at + len(separator)
		}
	}
	cut := len(text) - 1
	for cut > len(text)-utf8.UTFMax && !utf8.RuneStart(text[cut]) {
		cut--
	}
	return cut
}

func (r *parser) add(start, end int, content string, part bool) {
	indented, prefix := cutPrefix(content)
	body, _ := cutIndent(indented, part)
	lead := len(content) - len(body)
	if body = trimEnd(body); len(body) >= leastQuote && len(body) <= longLine {
		r.uses = append(r.uses, use{hash: ^xxh3.HashString(body), start: int32(start + lead), length: uint16(len(body))})
	}
	if prefix == located {
		r.addNames(start, content[:len(content)-len(indented)])
	}
	l := line{start: int32(start), end: int32(end), prefix: prefix, part: part}
	r.addNames(start+lead, body)
	r.outline.place(r.lines, &l, content, indented)
	r.finish(l, body)
}

func (r *parser) finish(l line, body string) {
	r.words = appendWords(r.words, body)
	l.uses, l.words = int32(len(r.uses)), int32(len(r.words))
	r.lines = append(r.lines, l)
}

// trimEnd is quicker than [strings.TrimRight], which builds a set of its characters for every line.
func trimEnd(text string) string {
	for text != "" && text[len(text)-1] <= ' ' {
		text = text[:len(text)-1]
	}
	return text
}

// cutIndent removes leading spaces and tabs, which may be escaped, and returns their width.
func cutIndent(text string, escaped bool) (string, int) {
	const tab = 4
	width := 0
	for {
		switch {
		case text != "" && text[0] == ' ':
			text, width = text[1:], width+1
		case text != "" && text[0] == '\t':
			text, width = text[1:], width+tab
		case escaped && strings.HasPrefix(text, `\t`):
			text, width = text[2:], width+tab
		default:
			return text, width
		}
	}
}

// addNames adds the uses of names in a stretch of the text that begins at start.
func (r *parser) addNames(start int, body string) {
	EachName(body, func(span Span) {
		name, how := body[span.Start:span.End], usageOf(body, span)
		if len(name) > longLine {
			return
		}
		add := func(part Span, form form, how usage) {
			r.uses = append(r.uses, use{xxh3.HashString(name[part.Start:part.End]), int32(start + span.Start + part.Start), uint16(part.End - part.Start), form, how})
		}
		add(Span{Start: 0, End: len(name)}, asName, how)
		eachPart(name, func(part Span, form form) { add(part, form, how&(called|quoted)) })
	})
}

func usageOf(body string, name Span) usage {
	var how usage
	before := strings.TrimRight(body[max(0, name.Start-longLine):name.Start], " ")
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
