package excerpt

import (
	"strings"

	"github.com/jevctx/jevctx/judge/call"
	"github.com/jevctx/jevctx/judge/outline"
)

// keepDefinitions keeps the first line of each function, type and class, and makes one part of each body.
// Half a body would read as all that a function does. Blocks are found by their indent, which serves every language.
func (d *draft) keepDefinitions() {
	const leastRoom, largestShare, sampleRoom = 1500, 8, 500
	d.scratch.unmarked = append(d.scratch.unmarked[:0], d.marks...)
	d.outlineRoom = max(leastRoom, len(d.Text)/largestShare)
	d.divideStatements(0, len(d.lines), outline.NoParent)
	if d.outlineRoom >= 0 {
		return
	}
	// Where bodies are tiny, the outline would be the file itself. Half of one is no index, so a few lines will do.
	copy(d.marks, d.scratch.unmarked)
	d.outlineRoom = sampleRoom
	d.definitions = nil
	d.divideStatements(0, len(d.lines), outline.NoParent)
	d.tally("definitions", d.definitions)
}

// divideStatements divides the lines from first up to end, which stand under a parent.
func (d *draft) divideStatements(first, end int, parent int32) {
	// A read can start inside a function. What it shows of that one is a single part, which starts at fragment.
	fragment := -1
	for first < end {
		head := first
		next := first + 1
		if d.isFree(first) && !d.isEllipsis(first) {
			for head+1 < end && d.introducesNext(head) {
				head++
			}
			next = d.statementEnd(head, end)
		}
		switch line := &d.lines[head]; {
		case d.isClaimed(head):
			fragment = -1
		case d.isFree(head) && d.isDefinition(head, next, parent != outline.NoParent):
			d.addDefinition(first, head, next, parent)
			d.claim(first, next)
			fragment = -1
		case parent != outline.NoParent:
			d.group(first, next, parent)
		case d.Kinds != call.Source:
			// Among other kinds, it may be no source at all.
		case line.Role == outline.Blank:
			d.group(first, next, parent)
		case line.Indent > 0 || line.Role == outline.Closer:
			if fragment < 0 || !d.follows(first) {
				fragment = first
			}
			d.extend(fragment, first, next)
		default:
			d.group(first, next, parent)
			fragment = -1
		}
		first = next
	}
}

// extend adds the lines from first up to end, and the blank ones before them, to the part that starts at a line.
func (d *draft) extend(start, first, end int) {
	for first > start && d.lines[first-1].Role == outline.Blank {
		first--
	}
	d.group(first, end, outline.NoParent)
	d.marks[first].joined = first > start
}

// addDefinition keeps a definition's head, which follows its comments from first on.
// Its body is one part, unless it holds functions as a class does.
func (d *draft) addDefinition(first, head, end int, parent int32) {
	d.definitions = append(d.definitions, head)
	d.outlineRoom -= d.lines[head].Size() + markerBytes
	fits := d.outlineRoom >= 0
	d.group(first, head, parent)
	d.group(head, head+1, parent)
	d.marks[head].required = fits
	if members := d.membersStart(head, end); members < end {
		d.group(head, members, parent)
		d.divideStatements(members, end, int32(head))
	} else {
		d.group(head+1, end, int32(head))
	}
	if !fits {
		d.group(first, end, parent)
	}
}

// membersStart returns the line after the header of a class or the like that holds functions, or else end.
func (d *draft) membersStart(head, end int) int {
	if !keywordsOf(d.body(head)).container {
		return end
	}
	members := d.lastOfHeader(head, end) + 1
	if !d.holdsFunction(members, end) {
		return end
	}
	return members
}

// lastOfHeader returns the line that opens a definition's body. A header that wraps ends in a bracket on a line of its own.
func (d *draft) lastOfHeader(head, end int) int {
	for n := head + 1; n < end-1; n++ {
		isCloser := d.lines[n].Role == outline.Closer && d.lines[n].Indent == d.lines[head].Indent
		if isCloser && (strings.HasSuffix(d.body(n), "{") || strings.HasSuffix(d.body(n), ":")) {
			return n
		}
	}
	return head
}

func (d *draft) holdsFunction(first, end int) bool {
	for n := first; n < end; n++ {
		body := d.body(n)
		isMethod := strings.Contains(body, "(") && strings.HasSuffix(body, "{") || body == "{"
		// A field of a Go struct may have a function's type.
		isFunction := keywordsOf(body).function && !strings.Contains(body, " func(")
		if !d.isComment(n) && (isMethod || isFunction) {
			return true
		}
	}
	return false
}

// introducesNext reports whether a line is a comment or an annotation that belongs to the line after it.
func (d *draft) introducesNext(n int) bool {
	body := d.body(n)
	isRemark := d.lines[n].Role == outline.Comment || strings.ContainsAny(body[:1], "@*")
	hasNext := d.isFree(n+1) && d.follows(n+1)
	return isRemark && hasNext && !opensBlock(body)
}

// isComment leaves out a style's selector and a private method, which start with "#" too.
func (d *draft) isComment(n int) bool {
	body := d.body(n)
	if d.lines[n].Role != outline.Comment {
		return false
	}
	return body[0] != '#' || strings.HasPrefix(body, "# ") || !strings.HasSuffix(body, "{")
}

// isEllipsis reports whether a line stands for those that a read tool left out. It has no indent, wherever it is.
func (d *draft) isEllipsis(n int) bool { return d.body(n) == "…" }

// follows reports whether a line comes next in its file, as far as the numbers show.
func (d *draft) follows(n int) bool {
	line, before := &d.lines[n], &d.lines[n-1]
	if line.Number == 0 || before.Number == 0 {
		return line.Prefix != outline.Located
	}
	return line.Number == before.Number+1
}

// statementEnd returns the end of the statement that starts at a line: all that is indented under it, and what closes it.
func (d *draft) statementEnd(head, limit int) int {
	indent := d.lines[head].Indent
	end := head + 1
	for n := end; n < limit && !d.isClaimed(n) && d.follows(n); n++ {
		switch line := &d.lines[n]; {
		case d.body(n) == "":
		case line.Indent > indent, d.continuesLine(n, head), line.Indent == indent && line.Role == outline.Closer:
			end = n + 1
		case d.isComment(n), d.isEllipsis(n):
			// It is inside only if more of the block follows.
		default:
			closing := d.stringEnd(end, n, limit)
			if closing < 0 {
				return end
			}
			n = closing
			end = n + 1
		}
	}
	return end
}

// stringEnd returns the line that closes a string which the line before end has opened, or -1.
// The lines of such a string, from first on, need have no indent.
func (d *draft) stringEnd(end, first, limit int) int {
	for _, quote := range []string{"`", `"""`} {
		opening := d.body(end - 1)
		// A quote that no call or assignment leads up to closes a string.
		before, _, _ := strings.Cut(opening, quote)
		if !strings.HasSuffix(before, " ") && !strings.HasSuffix(before, "(") || strings.Count(opening, quote)%2 == 0 {
			continue
		}
		for n := first; n < limit && !d.isClaimed(n); n++ {
			if strings.Count(d.body(n), quote)%2 == 1 {
				return n
			}
		}
	}
	return -1
}

// isDefinition reports whether the statement from head up to end is worth a line of the outline.
func (d *draft) isDefinition(head, end int, isMember bool) bool {
	body := d.body(head)
	line := &d.lines[head]
	if line.Role == outline.Closer || d.isComment(head) || line.Prefix == outline.Located {
		return false
	}
	// The exports in view would otherwise read as all that a module has.
	if line.Indent == 0 && strings.HasPrefix(body, "export ") {
		return !namesNothing(body)
	}
	if end == head+1 {
		isFunction := strings.Contains(body, "(") && keywordsOf(body).function
		isType := line.Indent == 0 && declaresType(body)
		return (isFunction || isType) && !namesNothing(body)
	}
	hasBlock := opensBlock(body) || d.body(head+1) == "{" || d.body(d.lastOfHeader(head, end)) == "{"
	switch {
	case namesNothing(body):
		return false
	case keywordsOf(body) != keywords{}:
		return true
	case line.Indent == 0 || isMember:
		return hasBlock
	}
	// A read that starts inside a class shows its methods, and one that starts inside a function shows calls.
	name, _, takesArguments := strings.Cut(body, "(")
	isMethod := takesArguments && strings.HasSuffix(body, "{") && !strings.ContainsAny(name, ".=")
	return isMethod || hasBlock && line.Role == outline.Declaration
}

// declaresType reports whether a line is all of a type, as "struct Empty {}" and "type ID string" are.
func declaresType(body string) bool {
	isNamedType := strings.HasPrefix(body, "type ") && !strings.HasPrefix(body, "type =")
	return isNamedType || keywordsOf(body).container && strings.HasSuffix(body, "}")
}

// namesNothing reports whether a line starts a statement, an import, or a group whose names come later.
func namesNothing(body string) bool {
	first, _, _ := strings.Cut(body, " ")
	first, _, _ = strings.Cut(first, "(")
	switch first {
	case "if", "for", "foreach", "while", "do", "switch", "match", "select", "case", "when", "try", "with", "using",
		"return", "throw", "await", "defer", "go", "loop", "import", "use", "from":
		return true
	}
	switch body {
	case "const (", "var (", "const {", "export {", "export type {":
		return true
	}
	return strings.HasPrefix(body, "pub use ")
}

// keywords say what the first words of a line, before any bracket, declare.
type keywords struct{ function, container bool }

func keywordsOf(body string) keywords {
	const mostWords = 5
	body = strings.TrimPrefix(body, "pub(crate) ")
	var found keywords
	for range mostWords {
		end := 0
		for end < len(body) && !endsKeyword(body[end]) {
			end++
		}
		switch body[:end] {
		case "func", "def", "defp", "fn", "fun", "function", "sub":
			found.function = true
		case "class", "impl", "trait", "mod", "module", "defmodule", "namespace", "object", "actor", "extension",
			"struct", "enum", "describe", "context":
			found.container = true
		}
		if end == len(body) || body[end] > ' ' {
			break
		}
		body = body[end+1:]
	}
	return found
}

func endsKeyword(c byte) bool {
	switch c {
	case ' ', '\t', '(', '<', '{', '"', '\'', '`':
		return true
	}
	return false
}

func opensBlock(body string) bool {
	return strings.ContainsAny(body[len(body)-1:], "{([") || strings.HasSuffix(body, "=>") || strings.HasSuffix(body, " do")
}
