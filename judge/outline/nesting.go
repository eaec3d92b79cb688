package outline

import (
	"math"
	"strings"
)

// A rank says how far a line reaches: the lines that follow stand under it, up to the next of its own rank or a lower one.
type rank int32

const (
	commitRank rank = iota
	// fileRank starts one of several files or commands in a result.
	fileRank
	hunkRank
	// titleRank is that of a Markdown title. Each further "#" adds one, and a line in bold comes after them all.
	titleRank
	boldRank = titleRank + 6
	// textRank is the lowest for a line with no indent. Each column adds ranksPerColumn, and a fenced block adds fencedRank.
	textRank   = boldRank + 1
	fencedRank = 1 << 16
)

// Among lines with one indent, text stands under a lead-in, a list or a table under the text before it,
// and a table's rows under its first.
const (
	leadInRank rank = iota
	paragraphRank
	listRank
	rowRank
	ranksPerColumn
)

// nesting is what must be remembered of the lines so far in order to place the next.
type nesting struct {
	// open are the lines that the next could stand under, outermost first.
	open []opened
	// previous is the body of the last line, and number its line number, if it had one.
	previous string
	number   int
	// inHunk says that lines start with a diff's sign, and fileNamed that the header of the diff's next file has been seen.
	inHunk, fileNamed bool
	// inConflict says that the first side of a merge conflict has begun.
	inConflict bool
	// inProse says that a Markdown heading has been seen.
	inProse, inFence bool
	// wrapped counts the lines of the current sentence, and changes the added and removed lines in a row.
	wrapped, changes int
}

type opened struct {
	line int32
	rank rank
}

// place sets the parent, role, indent and depth of the line that comes after those before.
// The content is the line with its prefix.
func (n *nesting) place(before []Line, l *Line, content, unprefixed string) {
	if l.Prefix == Numbered || l.Prefix == Located {
		n.follow(before, leadingNumber(content))
		l.Number = int32(min(n.number, math.MaxInt32))
		content = unprefixed
	} else {
		n.number = 0
	}
	at, isHeader := n.header(content)
	body, width := cutIndent(n.cutSign(content, isHeader), l.Piece)
	body = trimEnd(body)
	l.Role = roleOf(body)
	l.Indent = uint16(min(width, math.MaxUint16))
	switch {
	case isHeader:
		l.Role = Heading
		n.leaveMarkdown()
	case saysNothing(body):
		n.placeBlank(before, l)
		return
	case l.Prefix == Located:
		at = textRank + paragraphRank
	default:
		at = n.rankOf(before, l, body, width)
	}
	switch {
	case n.continuesSentence(before, l, body), n.continuesChange():
		before[len(before)-1].Wraps = true
		at = max(at, n.top().rank)
	case l.Role == Closer:
		n.close(at + 1)
	default:
		n.close(at)
	}
	// Without its declaration, a comment would seem to be about the next one in view.
	if l.Role == Declaration && n.previous != "" && before[len(before)-1].Role == Comment {
		before[len(before)-1].Wraps = true
	}
	n.previous = body
	n.push(l, len(before), at)
}

// cutSign removes the first column of a line in a hunk, and counts the changed lines in a row.
func (n *nesting) cutSign(content string, isHeader bool) string {
	if !n.inHunk || isHeader || content == "" {
		n.changes = 0
		return content
	}
	if content[0] == '+' || content[0] == '-' {
		n.changes++
	} else {
		n.changes = 0
	}
	return content[1:]
}

// continuesChange reports whether a line is part of a small change, half of which would read as a deletion or an addition.
func (n *nesting) continuesChange() bool {
	const smallChange = 8
	return n.changes > 1 && n.changes <= smallChange && n.previous != ""
}

// placeBlank places an empty line. One that follows a lone "# Text" shows that to be a title, and no comment.
func (n *nesting) placeBlank(before []Line, l *Line) {
	if strings.HasPrefix(n.previous, "# ") && !n.inFence && standsAlone(before) {
		n.promote(before, titleRank)
		n.inProse = true
	}
	l.Parent = n.top().line
	l.Role = Blank
	n.previous = ""
}

// push puts a line under the innermost open one, and opens it in turn.
func (n *nesting) push(l *Line, index int, at rank) {
	l.Parent = n.top().line
	l.Depth = uint16(min(len(n.open), math.MaxUint16))
	n.open = append(n.open, opened{int32(index), at})
}

func (n *nesting) top() opened {
	if len(n.open) == 0 {
		return opened{NoParent, commitRank}
	}
	return n.open[len(n.open)-1]
}

// close ends the reach of the open lines from a rank up.
func (n *nesting) close(from rank) {
	for len(n.open) > 0 && n.top().rank >= from {
		n.open = n.open[:len(n.open)-1]
	}
}

func (n *nesting) leaveMarkdown() {
	n.inProse = false
	n.inFence = false
}

// promote makes a heading of the last line, which only the line after it shows to be one.
func (n *nesting) promote(before []Line, to rank) {
	last := len(before) - 1
	if int(n.top().line) != last || n.top().rank < textRank {
		return
	}
	n.close(to)
	before[last].Role = Heading
	n.push(&before[last], last, to)
}

// follow notes a line's number. Where the numbers jump, the indent no longer shows which block a line is in.
func (n *nesting) follow(before []Line, number int) {
	switch {
	case n.number == 0 && looksLikePath(n.previous) && before[len(before)-1].Prefix == Bare:
		n.promote(before, fileRank)
	case number > 0 && number < n.number:
		n.close(titleRank)
		n.leaveMarkdown()
	case number > n.number+1:
		n.close(textRank)
	}
	n.number = number
}

// header returns the rank of a line that starts a commit, a file, a hunk or a side of a conflict, and keeps track of diffs.
func (n *nesting) header(text string) (rank, bool) {
	const hashDigits = 40
	switch {
	case text == "":
	case strings.HasPrefix(text, "@@"):
		n.inHunk = true
		n.fileNamed = false
		return hunkRank, true
	case strings.HasPrefix(text, "<<<<<<< "), text == "=======" && n.inConflict, strings.HasPrefix(text, ">>>>>>> "):
		n.inConflict = text[0] == '<'
		return hunkRank, true
	case strings.HasPrefix(text, "diff -"):
		n.inHunk = false
		n.fileNamed = true
		return fileRank, true
	case strings.HasPrefix(text, "+++ ") && (strings.HasPrefix(n.previous, "--- ") || strings.HasPrefix(n.previous, "-- ")):
		n.inHunk = false
		return fileRank, !n.fileNamed
	case n.inHunk && strings.ContainsRune(` +-\`, rune(text[0])):
	case n.inHunk:
		n.inHunk = false
		n.close(fileRank)
		return n.header(text)
	case strings.HasPrefix(text, "commit ") && len(text) >= len("commit ")+hashDigits:
		return commitRank, true
	case !n.fileNamed && isBanner(text):
		return fileRank, true
	}
	return 0, false
}

// rankOf ranks a line that is neither blank nor a header.
func (n *nesting) rankOf(before []Line, l *Line, body string, width int) rank {
	column := textRank + ranksPerColumn*rank(min(width, LongLine))
	if strings.HasPrefix(body, "```") {
		namesLanguage := strings.Trim(body, "`") != ""
		n.inFence = !n.inFence || namesLanguage
		if !n.inFence {
			l.Role = Closer
		}
		return column + listRank
	}
	at, isHeading := n.headingRank(body)
	if isHeading && width == 0 {
		l.Role = Heading
		return at
	}
	if n.inFence {
		column += fencedRank
	}
	// A line that ends in a colon and has an indented block leads into that alone.
	if top := n.top().rank; top >= textRank && top < column && (top-textRank)%ranksPerColumn == leadInRank {
		n.open[len(n.open)-1].rank++
	}
	follows := func(role Role) bool { return n.previous != "" && before[len(before)-1].Role == role }
	switch {
	case isRule(body) && l.Role != TableRow && follows(Plain):
		n.promote(before, titleRank+1)
	case l.Role == TableRow && follows(TableRow):
		return column + rowRank
	case l.Role == TableRow, l.Role == ListItem:
		return column + listRank
	case l.Role != Closer && leadsIn(body):
		return column + leadInRank
	case n.previous == "" && l.Role != Closer && n.top().rank != column+leadInRank:
		n.close(column + leadInRank)
	}
	return column + paragraphRank
}

// standsAlone reports whether the last line has no indent and is not the end of a longer comment.
func standsAlone(before []Line) bool {
	last := len(before) - 1
	return before[last].Indent == 0 && (last == 0 || before[last-1].Role != Comment)
}

func (n *nesting) headingRank(body string) (rank, bool) {
	const mostMarks = 6
	marks := len(body) - len(strings.TrimLeft(body, "#"))
	hasMarks := marks > 0 && marks <= mostMarks && strings.HasPrefix(body[marks:], " ")
	switch {
	// With a single "#" it could be a comment, unless the text is known to be Markdown.
	case hasMarks && (marks > 1 || n.inParagraphs()):
		n.inProse = true
		n.inFence = false
		return titleRank + rank(marks-1), true
	case n.inFence:
		return 0, false
	}
	return boldRank, isBold(body) || isSection(body)
}

func (n *nesting) inParagraphs() bool { return n.inProse && !n.inFence }

// continuesSentence reports whether a line of prose or of a comment goes on with the sentence of the line before.
func (n *nesting) continuesSentence(before []Line, l *Line, body string) bool {
	const leastWrapped, mostLines = 40, 6
	mayWrap := len(n.previous) >= leastWrapped && n.wrapped < mostLines && !endsSentence(n.previous)
	last := len(before) - 1
	if mayWrap && int(n.top().line) == last && n.sharesParagraph(&before[last], l, body) {
		n.wrapped++
		return true
	}
	n.wrapped = 0
	return false
}

func (n *nesting) sharesParagraph(last, l *Line, body string) bool {
	isText := func(role Role) bool { return role >= Plain && role != Heading }
	switch {
	case l.Prefix == Located:
		return false
	case l.Role == Comment:
		return last.Role == Comment && len(body) > len("///")
	}
	followsProse := isText(last.Role) || last.Role == ListItem
	return n.inParagraphs() && isText(l.Role) && followsProse
}
