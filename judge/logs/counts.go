package logs

import (
	"bytes"
	"sync"

	"github.com/jevctx/jevctx/objects/bom"
)

// lineCounts counts the lines of a text by what they look like, which says what the text is.
type lineCounts struct {
	// lines counts those that are not blank.
	lines int
	// declared is the kind that the first line gives away, if any.
	declared Kind

	// Lines of a log.
	logged      int // such as only programs print
	results     int // passes and errors
	closing     int // totals and exit statuses
	lastClosing int // the place of the last of those

	// Lines of source and documents.
	code, prose, headings, yamlKeys, indented int

	// Lines of diffs.
	fileHeaders, hunkHeaders, inHunks int

	// Lines of data.
	jsonParts   int // of a value that spans lines
	jsonRecords int // whole values
	jsonEvents  int // records with a log level
	searchHits  int
	tableRows   int

	// separators counts the commas, semicolons, tabs and bars of the last line.
	separators [4]int
	inHunk     bool
	// redraws is false in a text with no newlines, where a carriage return may simply end a line.
	redraws bool
}

var plainLexicon = sync.OnceValue(func() *lexicon { return newLexicon("") })

func countLines(raw []byte) *lineCounts {
	c := &lineCounts{redraws: containsAny(bytes.TrimSpace(raw), "\n")}
	var text []byte
	startsLine := true
	for len(raw) > 0 {
		var taken int
		text, taken = appendPiece(text[:0], raw)
		if startsLine {
			c.add(text)
		}
		startsLine = isOneOf(raw[taken-1], "\r\n")
		raw = raw[taken:]
	}
	return c
}

func (c *lineCounts) share(n int) float64 { return float64(n) / float64(max(1, c.lines)) }

// kind tries the surest tests first.
func (c *lineCounts) kind() Kind {
	switch {
	case c.declared != "" && (c.closing == 0 || !c.mostlyLogged()):
		return c.declared
	case c.share(c.jsonEvents) >= 0.8:
		return Unknown // a structured log: JSON that is read line by line
	case c.share(c.jsonRecords) >= 0.8, c.share(c.jsonParts) >= 0.6:
		return JSON
	case c.isDiff():
		return Diff
	case c.share(c.tableRows) >= 0.7, c.share(c.searchHits) >= 0.6:
		return Listing
	case c.share(c.code) >= 0.3 && c.code > c.logged && !c.showsRun():
		return Source
	case c.isMarkdown():
		return Document
	case c.share(c.searchHits) >= 0.03 && c.searchHits > c.logged:
		return Listing // a linter's findings, each of which is work to do
	case c.mostlyLogged() && c.fileHeaders == 0:
		return Log
	case c.showsRun():
		return Unknown
	case c.share(c.code) >= 0.12 && c.code > 2*c.logged:
		return Source
	case c.share(c.prose) >= 0.4,
		c.share(c.yamlKeys) >= 0.7 && c.indented > 0,
		c.headings >= 3 && c.share(c.logged) < 0.1:
		return Document
	}
	return Unknown
}

func (c *lineCounts) mostlyLogged() bool {
	isTestRun := c.closing > 0 && c.results >= 3
	return c.share(c.logged) >= 0.3 || isTestRun && c.share(c.logged+c.results) >= 0.1
}

// showsRun reports whether something ran.
// Source and documents speak of errors and totals too, but seldom, and do not end with them.
func (c *lineCounts) showsRun() bool {
	endsWithTotals := c.closing > 0 && c.lines-c.lastClosing < 30
	return endsWithTotals || c.share(c.results) >= 0.02
}

func (c *lineCounts) isDiff() bool {
	if c.hunkHeaders == 0 || c.closing > 0 {
		return false
	}
	return c.share(c.inHunks) >= 0.5 || c.fileHeaders > 0 && !c.mostlyLogged()
}

func (c *lineCounts) isMarkdown() bool {
	mayBeLog := c.closing > 0 || c.share(c.logged) >= 0.5
	return !mayBeLog && c.headings >= 3 && c.share(c.prose) >= 0.1
}

func (c *lineCounts) add(line []byte) {
	t := plainLexicon().read(line)
	if t.has(blank) {
		return
	}
	c.lines++
	line = bytes.TrimPrefix(line, []byte(bom.Mark))
	text := bytes.TrimSpace(line)
	if len(text) == 0 {
		return
	}
	if c.lines == 1 {
		c.declared = declaredKind(text)
	}
	c.addDiffLine(line)
	c.addJSONLine(text)
	c.addTableLine(line, t)
	switch {
	case c.inHunk:
	case !t.has(timestamped) && isCode(withoutLineNumber(text)):
		c.code++
	default:
		c.addTextLine(line, text, t)
	}
}

// addTextLine counts a line that is neither code nor part of a diff. text is the line without the space around it.
func (c *lineCounts) addTextLine(line, text []byte, t traits) {
	prose := isProse(text)
	result := t.has(looksPassed|passingTest|errorLine) && !t.has(scriptLine)
	if t.has(totals|failedExit) && !t.has(scriptLine) && !prose {
		c.closing++
		c.lastClosing = c.lines
	}
	isReport := t.has(looksPassed | passingTest | progress | timestamped | logLevel | totals | failedExit)
	isStep := t.has(routine) && !prose || isBuildStep(text)
	isRedrawn := lastByte(line) == '\r' && (c.redraws || containsAny(text, "%"))

	countIf(&c.results, result)
	countIf(&c.logged, isReport || isStep || isRedrawn)
	countIf(&c.searchHits, t.has(hasLocation) && !t.has(timestamped|indented) && startsWithLocation(text))
	countIf(&c.yamlKeys, isYAML(text))
	countIf(&c.indented, t.has(indented))
	countIf(&c.headings, startsWithAny(line, "# ", "## ", "### ", "```"))
	countIf(&c.prose, prose && !result && !t.has(timestamped|logLevel))
}

func (c *lineCounts) addDiffLine(line []byte) {
	isHeader := startsWithAny(line, "@@ -", "diff --git ")
	c.inHunk = isHeader || c.inHunk && startsWithAny(line, "+", "-", " ", "\\", "index ")
	countIf(&c.hunkHeaders, isHeader)
	countIf(&c.fileHeaders, startsWithAny(line, "diff --git "))
	countIf(&c.inHunks, c.inHunk)
}

func (c *lineCounts) addJSONLine(text []byte) {
	isObject := startsWithAny(text, `{"`) && lastByte(text) == '}'
	isPunctuation := madeOf(text, "{}[],.-"+digits) && bytes.ContainsAny(text, "{}[],")
	countIf(&c.jsonRecords, startsWithAny(text, `{"`, `[{`, `["`, `[[`))
	countIf(&c.jsonEvents, isObject && containsAny(text, `"level":`, `"severity":`, `"Action":`))
	countIf(&c.jsonParts, text[0] == '"' || isPunctuation)
}

func (c *lineCounts) addTableLine(line []byte, t traits) {
	// A CI service's own columns, before its timestamp, do not make a table.
	body := withoutTimestamp(line)
	isRow := len(body) < len(line) && startsWithAny(body, ",", ";", "\t")
	cells := bytes.TrimSpace(body)
	if len(cells) > 0 && !t.has(looksPassed|passingTest|progress|logLevel|errorLine) {
		isDatedFigures := t.hasAll(timestamped|noPlainWords) && isDigit(cells[0])
		isRow = isRow || isDatedFigures || wideGaps(cells) >= 2
	}
	for i, separator := range [...]string{",", ";", "\t", "|"} {
		n := count(body, separator)
		isRow = isRow || n >= 2 && n == c.separators[i]
		c.separators[i] = n
	}
	countIf(&c.tableRows, isRow)
}
