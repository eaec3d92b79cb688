package excerpt

import (
	"slices"
	"sort"
	"strings"

	"github.com/jevctx/jevctx/judge"
	"github.com/jevctx/jevctx/judge/call"
	"github.com/jevctx/jevctx/judge/outline"
)

// divideJSON counts the records in a result's JSON, keeps the fields that speak of the whole,
// and makes each piece of a record depend on the piece that opens it.
// Otherwise the start of the first record and the end of the last would read as a list of one.
//
// A parser would not do, since the lines may be numbered, cut short, or stand among other output.
func (d *draft) divideJSON() {
	s := jsonScanner{draft: d, heading: outline.NoParent}
	for n := range d.lines {
		switch {
		case d.marks[n].ofHost:
			// A label ends a list, and a notice says that some of it is missing.
			s.breakOff()
			s.endValues(d.lines[n].Piece || call.SaysCut(d.body(n)))
		case d.body(n) == "":
		case len(s.open) > 0 && (!d.startsLine(n) || continuesJSON(d.body(n))):
			s.scan(n)
		case d.startsJSON(n):
			s.breakOff()
			if s.isFragment {
				s.endValues(false)
			}
			if s.values == nil {
				s.heading = d.marks[n].parent
			}
			s.scan(n)
		case d.lines[n].Role == outline.Continuation && strings.HasPrefix(d.body(n), `{"`):
			// It follows a cut, so its depth is not known and it cannot be counted.
			s.isFragment = true
			s.scan(n)
		case len(s.open) > 0 || len(s.values) > 0:
			s.breakOff()
			s.endValues(false)
		}
	}
	s.breakOff()
	s.endValues(false)
}

// startsJSON leaves out what may be a literal in a program or an example in a document.
func (d *draft) startsJSON(n int) bool {
	line, body := &d.lines[n], d.body(n)
	if body[0] != '{' && body[0] != '[' {
		return false
	}
	if line.Indent > 0 || line.Prefix > outline.Numbered || !d.startsLine(n) {
		return false
	}
	mayBeQuoted := d.Kinds.Has(call.Source|call.Patch) && !line.Piece
	// A lone brace may open a block of code.
	if len(body) == 1 && n+1 < len(d.lines) {
		body += d.body(n + 1)
	}
	return !mayBeQuoted && startsWithAny(body, []string{`{"`, `[{`, `["`, `{ "`})
}

func continuesJSON(body string) bool {
	return strings.IndexByte(`"{}[]-0123456789`, body[0]) >= 0 || startsWithAny(body, []string{"true", "false", "null"})
}

// A jsonScanner follows the brackets and strings of JSON, line by line.
type jsonScanner struct {
	*draft
	// open are the objects and arrays that the scanner is in, outermost first, and arrays counts the latter.
	open   []container
	arrays int
	// inString says that a string is open. It, or the last one, starts at the offset stringStart of the line stringLine.
	inString                bool
	stringStart, stringLine int
	// key is the name of the latest field.
	key string
	// values are the offsets of the whole values in a row, as in JSON Lines.
	values []int
	// heading is the line that they stand under.
	heading int32
	// isFragment says that they may be parts of a value whose start is cut off.
	isFragment bool
	// lists and summaries are the tallies and the lines that those values give if they turn out to be only one.
	lists     []judge.Tally
	summaries []int
}

type container struct {
	line    int
	isArray bool
	// key names an array, and items are the offsets of its objects, arrays and strings.
	key   string
	items []int
	// listsBefore is how many lists had been found when it opened.
	listsBefore int
}

// scan reads one line, or one piece of a long one.
func (s *jsonScanner) scan(n int) {
	line := &s.lines[n]
	if s.startsLine(n) {
		s.inString = false
	}
	parent := s.enclosing(n)
	// A hunk or a block that a string holds ends with the string.
	s.marks[n].joined = s.marks[n].joined && (s.inString || !line.Piece)
	for at := int(line.BodyStart); at < int(line.BodyEnd); at++ {
		switch c := s.Text[at]; {
		case s.inString && c == '\\':
			at++
		case c == '"':
			s.readQuote(n, at)
		case s.inString:
		case c == ':' && len(s.open) > 0:
			s.readKey(at)
		case c == '{', c == '[':
			s.push(n, at)
		case (c == '}' || c == ']') && len(s.open) > 0:
			s.pop(false)
		}
	}
	// A line that opens a record does not depend on the record before, which it may end.
	opened := sort.Search(len(s.open), func(i int) bool { return s.open[i].line == n })
	if opened > 0 && opened < len(s.open) {
		parent = int32(s.open[opened-1].line)
		s.marks[n].joined = false
	}
	s.marks[n].parent = parent
	// A lone brace does not say which record follows.
	isFirstField := n > 0 && s.body(n-1) == "{" && !s.marks[n-1].ofHost
	s.marks[n].joined = s.marks[n].joined || isFirstField
}

// enclosing returns the line without which one that starts at the scanner's place could be misread.
func (s *jsonScanner) enclosing(n int) int32 {
	switch {
	case s.inString:
		return max(s.marks[n].parent, int32(s.stringLine))
	case len(s.open) > 0:
		return int32(s.open[len(s.open)-1].line)
	}
	return s.heading
}

func (s *jsonScanner) readQuote(n, at int) {
	s.inString = !s.inString
	if s.inString {
		s.stringStart = at + 1
		s.stringLine = n
		s.addItem(at)
	}
}

// readKey notes the field whose colon is at an offset.
func (s *jsonScanner) readKey(colon int) {
	const longestKey = 40
	s.key = ""
	if s.Text[colon-1] == '"' && s.stringStart < colon && colon-s.stringStart <= longestKey {
		s.key = s.Text[s.stringStart : colon-1]
	}
	if s.arrays == 0 && speaksOfWhole(s.key) {
		s.summaries = append(s.summaries, s.stringLine)
	}
}

// speaksOfWhole reports whether a field's name suggests that it says how much there is, whether that is all, or how things went.
func speaksOfWhole(key string) bool {
	key = strings.ToLower(key)
	switch key {
	case "ok", "status", "state", "error", "errors", "success", "conclusion", "passed", "failed", "next", "more", "partial":
		return true
	}
	parts := []string{"total", "truncat", "incomplete", "hasmore", "has_more", "nextpage", "next_", "nexttoken", "nextcursor", "exit_code"}
	isCount := strings.HasSuffix(key, "count") && !strings.HasSuffix(key, "account")
	return isCount || slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(key, part) })
}

// addItem notes a value that starts at an offset, if it is an item of an array.
func (s *jsonScanner) addItem(at int) {
	if last := len(s.open) - 1; last >= 0 && s.open[last].isArray {
		s.open[last].items = append(s.open[last].items, at)
	}
}

func (s *jsonScanner) push(n, at int) {
	if len(s.open) == 0 {
		s.values = append(s.values, at)
		s.key = ""
	}
	s.addItem(at)
	opened := container{line: n, isArray: s.Text[at] == '[', key: s.key, listsBefore: len(s.lists)}
	if opened.isArray {
		s.arrays++
	}
	s.open = append(s.open, opened)
}

func (s *jsonScanner) pop(isCut bool) {
	closed := s.open[len(s.open)-1]
	s.open = s.open[:len(s.open)-1]
	if closed.isArray {
		s.arrays--
	}
	const leastStrings = 10
	if len(closed.items) < 2 || len(closed.items) < leastStrings && s.Text[closed.items[0]] == '"' {
		return
	}
	list := judge.Tally{Noun: "records", Starts: closed.items, Cut: isCut}
	if closed.key != "" {
		list.Noun = `"` + closed.key + `"`
	}
	// It takes the place of the lists in its items, since none of those would speak for the rest.
	s.lists = append(s.lists[:closed.listsBefore], list)
}

// breakOff ends a value that is cut short.
func (s *jsonScanner) breakOff() {
	s.inString = false
	for len(s.open) > 0 {
		s.pop(true)
	}
}

// endValues counts the values in a row as records, or a single value's longest lists.
func (s *jsonScanner) endValues(isCut bool) {
	const mostLists, mostSummaries = 2, 8
	switch {
	case s.isFragment:
	case len(s.values) > 1:
		s.tallies = append(s.tallies, judge.Tally{Noun: "records", Starts: s.values, Cut: isCut})
	default:
		slices.SortStableFunc(s.lists, func(a, b judge.Tally) int { return len(b.Starts) - len(a.Starts) })
		s.tallies = append(s.tallies, s.lists[:min(len(s.lists), mostLists)]...)
		for _, n := range s.summaries[:min(len(s.summaries), mostSummaries)] {
			s.marks[n].required = true
		}
	}
	s.heading = outline.NoParent
	s.isFragment = false
	s.values = nil
	s.lists = nil
	s.summaries = nil
}
