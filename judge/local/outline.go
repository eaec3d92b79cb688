package local

import "strings"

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

// Among lines with one indent, text stands under a lead-in, a list or a table under the text before it, and a table's rows under its first.
const (
	leadInRank rank = iota
	paragraphRank
	listRank
	rowRank
	ranksPerColumn
)

// An outline finds the line that each line stands under, and without which it could be misread:
// a heading, the lead-in of a list, a table's header, the enclosing block, a diff's file and hunk, or the start of its sentence.
// It goes by the look of the lines alone, since one result can hold several files and commands. A wrong guess only keeps a line more.
type outline struct {
	// open are the lines that the next could stand under, outermost first.
	open []opened
	// previous is the last line without its prefix and indent, and number its line number, if it had one.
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

// place sets the parent, role, indent and depth of the line that comes after those before. The content is the line with its prefix.
func (o *outline) place(before []line, l *line, content, unprefixed string) {
	if l.prefix == numbered || l.prefix == located {
		o.follow(before, leadingNumber(content))
		content = unprefixed
	} else {
		o.number = 0
	}
	at, isHeader := o.header(content)
	changes := o.changes
	if o.changes = 0; o.inHunk && !isHeader && content != "" {
		if content[0] == '+' || content[0] == '-' {
			o.changes = changes + 1
		}
		content = content[1:]
	}
	body, width := cutIndent(content, l.part)
	body = trimEnd(body)
	l.role, l.indent = roleOf(body), level(width)
	switch {
	case isHeader:
		l.role, o.inFence, o.inProse = heading, false, false
	case body == "" || body == "…" || body == "...":
		if strings.HasPrefix(o.previous, "# ") && !o.inFence && standsAlone(before) {
			o.promote(before, titleRank)
			o.inProse = true
		}
		l.parent, l.role, o.previous = o.top().line, blank, ""
		return
	case l.prefix == located:
		at = textRank + paragraphRank
	default:
		at = o.rankOf(before, l, body, width)
	}
	// Half of a small change would read as a deletion or an addition.
	const smallChange = 8
	switch {
	case o.continues(before, l, body), o.changes > 1 && o.changes <= smallChange && o.previous != "":
		before[len(before)-1].wraps, at = true, max(at, o.top().rank)
	case l.role == closer:
		o.close(at + 1)
	default:
		o.close(at)
	}
	// Without its declaration, a comment would seem to be about the next one in view.
	if l.role == declaration && o.previous != "" && before[len(before)-1].role == comment {
		before[len(before)-1].wraps = true
	}
	l.parent, l.depth, o.previous = o.top().line, level(len(o.open)), body
	o.open = append(o.open, opened{int32(len(before)), at})
}

func (o *outline) top() opened {
	if len(o.open) == 0 {
		return opened{-1, commitRank}
	}
	return o.open[len(o.open)-1]
}

// close ends the reach of the open lines from a rank up.
func (o *outline) close(from rank) {
	for len(o.open) > 0 && o.top().rank >= from {
		o.open = o.open[:len(o.open)-1]
	}
}

// promote makes a heading of the last line, which only the line after it shows to be one.
func (o *outline) promote(before []line, to rank) {
	last := o.top().line
	if int(last) != len(before)-1 || o.top().rank < textRank {
		return
	}
	o.close(to)
	before[last].parent, before[last].role, before[last].depth = o.top().line, heading, level(len(o.open))
	o.open = append(o.open, opened{last, to})
}

// follow notes a line's number. Where the numbers jump, the indent no longer shows which block a line is in.
func (o *outline) follow(before []line, number int) {
	switch {
	case o.number == 0 && looksLikePath(o.previous) && before[len(before)-1].prefix == bare:
		o.promote(before, fileRank)
	case number > 0 && number < o.number:
		o.close(titleRank)
		o.inProse, o.inFence = false, false
	case number > o.number+1:
		o.close(textRank)
	}
	o.number = number
}

// header returns the rank of a line that starts a commit, a file, a hunk or a side of a conflict, and keeps track of diffs.
func (o *outline) header(text string) (rank, bool) {
	switch {
	case text == "":
	case strings.HasPrefix(text, "@@"):
		o.inHunk, o.fileNamed = true, false
		return hunkRank, true
	case strings.HasPrefix(text, "<<<<<<< "), text == "=======" && o.inConflict, strings.HasPrefix(text, ">>>>>>> "):
		o.inConflict = text[0] == '<'
		return hunkRank, true
	case strings.HasPrefix(text, "diff -"):
		o.inHunk, o.fileNamed = false, true
		return fileRank, true
	case strings.HasPrefix(text, "+++ ") && (strings.HasPrefix(o.previous, "--- ") || strings.HasPrefix(o.previous, "-- ")):
		o.inHunk = false
		return fileRank, !o.fileNamed
	case o.inHunk && strings.ContainsRune(` +-\`, rune(text[0])):
	case o.inHunk:
		o.inHunk = false
		o.close(fileRank)
		return o.header(text)
	case strings.HasPrefix(text, "commit ") && len(text) >= len("commit ")+40:
		return commitRank, true
	case !o.fileNamed && isBanner(text):
		return fileRank, true
	}
	return 0, false
}

// rankOf ranks a line that is neither blank nor a header.
func (o *outline) rankOf(before []line, l *line, body string, width int) rank {
	column := textRank + ranksPerColumn*rank(min(width, longLine))
	if strings.HasPrefix(body, "```") {
		if o.inFence = !o.inFence || strings.Trim(body, "`") != ""; !o.inFence {
			l.role = closer
		}
		return column + listRank
	}
	if at, isHeading := o.headingRank(body); isHeading && width == 0 {
		l.role = heading
		return at
	}
	if o.inFence {
		column += fencedRank
	}
	// A line that ends in a colon and has an indented block leads into that alone.
	if top := o.top().rank; top >= textRank && top < column && (top-textRank)%ranksPerColumn == leadInRank {
		o.open[len(o.open)-1].rank++
	}
	switch {
	case isRule(body) && o.previous != "" && l.role != tableRow && before[len(before)-1].role == plain:
		o.promote(before, titleRank+1)
	case l.role == tableRow && o.previous != "" && before[len(before)-1].role == tableRow:
		return column + rowRank
	case l.role == tableRow, l.role == listItem:
		return column + listRank
	case l.role != closer && leadsIn(body):
		return column + leadInRank
	case o.previous == "" && l.role != closer && o.top().rank != column+leadInRank:
		o.close(column + leadInRank)
	}
	return column + paragraphRank
}

// standsAlone reports whether the last line has no indent and is not the end of a longer comment.
func standsAlone(before []line) bool {
	last := len(before) - 1
	return before[last].indent == 0 && (last == 0 || before[last-1].role != comment)
}

func (o *outline) headingRank(body string) (rank, bool) {
	switch marks := len(body) - len(strings.TrimLeft(body, "#")); {
	// With a single "#" it could be a comment, unless the text is known to be Markdown.
	case marks > 0 && marks <= 6 && strings.HasPrefix(body[marks:], " ") && (marks > 1 || o.inProse && !o.inFence):
		o.inProse, o.inFence = true, false
		return titleRank + rank(marks-1), true
	case o.inFence:
		return 0, false
	}
	return boldRank, isBold(body) || isSection(body)
}

// continues reports whether a line of prose or of a comment goes on with the sentence of the line before.
func (o *outline) continues(before []line, l *line, body string) bool {
	const leastWrapped, mostLines = 40, 6
	goesOn := false
	if len(o.previous) >= leastWrapped && o.wrapped < mostLines && int(o.top().line) == len(before)-1 && !endsSentence(o.previous) {
		last := &before[len(before)-1]
		inProse := o.inProse && !o.inFence && l.role >= plain && l.role != heading && (last.role >= plain || last.role == listItem) && last.role != heading
		goesOn = l.prefix != located && (inProse || l.role == comment && last.role == comment && len(body) > len("///"))
	}
	if o.wrapped++; !goesOn {
		o.wrapped = 0
	}
	return goesOn
}
