// Package outline splits a text into lines, and finds the line that each stands under.
//
// A line could be misread without its parent: a heading, the lead-in of a list, a table's header, the enclosing block,
// or a diff's file and hunk. The package goes by the look of the lines alone, since one result can hold several files
// and commands. A wrong guess only keeps a line more.
package outline

import (
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	// LongLine is the most bytes that a line may have before it is split into pieces.
	LongLine = 400
	// LeastPiece is the fewest bytes of a long line that still read as text.
	LeastPiece = 100
	// NoParent is the parent of a line that stands under none.
	NoParent = -1
)

// A Line is a line of a text, or a piece of a long one.
type Line struct {
	// Start and End are offsets in the text, and take in the newline.
	Start, End int32
	// BodyStart and BodyEnd leave out the prefix, the indent and trailing space.
	BodyStart, BodyEnd int32
	// Parent is the index of the line that this one stands under. Those that stand under this one end before Next.
	Parent, Next int32
	// Number is the line's number in its file, or 0 if it shows none.
	Number int32
	// Indent is in columns, and Depth counts the lines that this one stands under.
	Indent, Depth uint16
	Prefix        Prefix
	Role          Role
	// Piece marks a piece of a long line.
	Piece bool
	// Wraps says that the line would be misread without the next, as half a sentence would.
	Wraps bool
}

// Body returns what the line says, given the text that it belongs to.
func (l *Line) Body(text string) string { return text[l.BodyStart:l.BodyEnd] }

// Size returns the line's bytes.
func (l *Line) Size() int { return int(l.End - l.Start) }

// Parse returns the lines of a text. Those in its first header bytes are taken for blank, and stand apart from the rest.
func Parse(text string, header int) []Line { return ParseInto(nil, text, header) }

// ParseInto is [Parse], and writes over a list of lines that is no longer needed.
func ParseInto(old []Line, text string, header int) []Line {
	p := parser{text: text, lines: slices.Grow(old[:0], strings.Count(text, "\n")+1)}
	start := 0
	for whole := range strings.Lines(text) {
		end := start + len(whole)
		switch {
		case start < header:
			p.lines = append(p.lines, newLine(start, end))
		// A cut could fall inside a terminal escape.
		case len(whole) > LongLine && !strings.Contains(whole, "\x1b"):
			p.addLong(start, end)
		default:
			p.add(newLine(start, end), withoutNewline(whole))
		}
		start = end
	}
	for i := range slices.Backward(p.lines) {
		l := &p.lines[i]
		l.Next = max(l.Next, int32(i+1))
		if l.Parent != NoParent {
			parent := &p.lines[l.Parent]
			parent.Next = max(parent.Next, l.Next)
		}
	}
	return p.lines
}

type parser struct {
	text    string
	lines   []Line
	nesting nesting
}

func newLine(start, end int) Line {
	return Line{Start: int32(start), End: int32(end), BodyStart: int32(start), BodyEnd: int32(start), Parent: NoParent}
}

// add appends a line, whose content is its text without the newline.
func (p *parser) add(l Line, content string) {
	indented, prefix := cutPrefix(content)
	body, _ := cutIndent(indented, l.Piece)
	l.Prefix = prefix
	l.BodyStart = l.Start + int32(len(content)-len(body))
	l.BodyEnd = l.BodyStart + int32(len(trimEnd(body)))
	p.nesting.place(p.lines, &l, content, indented)
	p.lines = append(p.lines, l)
}

// addLong splits a long line. In a file that a script printed as a JSON string, the escaped newlines end the real lines.
func (p *parser) addLong(start, end int) {
	const leastEscapes = 3
	if strings.Count(p.text[start:end], `\n`) < leastEscapes {
		p.addPieces(start, end, end)
		return
	}
	for at := start; at < end-1; at++ {
		if p.text[at] != '\\' {
			continue
		}
		at++
		if p.text[at] == 'n' && end-at > 2 {
			p.addPieces(start, at-1, at+1)
			start = at + 1
		}
	}
	p.addPieces(start, end, end)
}

// addPieces adds a line, whose content stops before its end, in pieces that stand under the first.
func (p *parser) addPieces(start, stop, end int) {
	first := len(p.lines)
	for start < end {
		cut := stop
		piece := newLine(start, end)
		if stop-start > LongLine {
			cut = start + pieceLength(p.text[start:start+LongLine-LeastPiece])
			piece.End = int32(cut)
		}
		piece.Piece = true
		content := withoutNewline(p.text[start:cut])
		if len(p.lines) == first {
			p.add(piece, content)
		} else {
			p.addContinuation(piece, content, first)
		}
		start = int(piece.End)
	}
}

func (p *parser) addContinuation(piece Line, content string, first int) {
	piece.BodyEnd = piece.Start + int32(len(content))
	piece.Parent = int32(first)
	piece.Role = Continuation
	piece.Prefix = p.lines[first].Prefix
	piece.Indent = p.lines[first].Indent
	piece.Depth = p.lines[first].Depth
	p.lines = append(p.lines, piece)
}

// pieceLength finds a place to cut a text: after a record or a sentence if it can, and never within a character.
func pieceLength(text string) int {
	if at := strings.Index(text[LeastPiece:], "},{"); at >= 0 {
		return LeastPiece + at + len("},")
	}
	for _, separator := range []string{"},", ". ", `",`, ",", " "} {
		if at := strings.Index(text[LeastPiece:], separator); at >= 0 {
			return LeastPiece + at + len(separator)
		}
	}
	cut := len(text) - 1
	for cut > len(text)-utf8.UTFMax && !utf8.RuneStart(text[cut]) {
		cut--
	}
	return cut
}

func withoutNewline(text string) string {
	return strings.TrimSuffix(strings.TrimSuffix(text, "\n"), "\r")
}
