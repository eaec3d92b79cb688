package logs

import (
	"bytes"
	"slices"
	"sync"
)

// lineCounts counts the lines of a text by what they look like.
type lineCounts struct {
	lines int // that are not blank
	// Lines of a log.
	logged, results, closing int
	lastClosing              int
	// Lines of other things.
	code, prose, headings, keys, nested, hunks, patches, changes, data, records, events, matches, rows int
	// opening is the kind that the first lines declare, if any.
	opening Kind

	columns [4]int // the commas, semicolons, tabs and bars of the last line
	inHunk  bool
	// redraws is false in a text with no newlines, where a carriage return may simply end a line.
	redraws bool
}

var plainLexicon = sync.OnceValue(func() *lexicon { return newLexicon("") })

func countLines(raw []byte) *lineCounts {
	c := &lineCounts{redraws: bytes.Contains(bytes.TrimSpace(raw), []byte{'\n'})}
	var text []byte
	for midLine := false; len(raw) > 0; {
		var n int
		text, n, _ = nextPiece(text[:0], raw)
		if t := plainLexicon().read(text, false); !t.has(blank) && !midLine {
			c.count(text, t)
		}
		raw, midLine = raw[n:], raw[n-1] != '\n' && raw[n-1] != '\r'
	}
	return c
}

func (c *lineCounts) kind() Kind {
	share := func(n int) float64 { return float64(n) / float64(max(1, c.lines)) }
	// Source and documents speak of errors and totals too, but seldom, and do not end with them.
	ran := c.closing > 0 && c.lines-c.lastClosing < 30 || share(c.results) >= 0.02
	isLog := share(c.logged) >= 0.3 || c.closing > 0 && c.results >= 3 && share(c.logged+c.results) >= 0.1
	switch {
	case c.opening != "" && (c.closing == 0 || !isLog):
		return c.opening
	case share(c.events) >= 0.8:
		return Unknown // a structured log: JSON that is read line by line
	case share(c.records) >= 0.8, share(c.data) >= 0.6:
		return JSON
	case c.hunks > 0 && (share(c.changes) >= 0.5 || c.patches > 0 && !isLog) && c.closing == 0:
		return Diff
	case share(c.rows) >= 0.7, share(c.matches) >= 0.6:
		return Listing
	case share(c.code) >= 0.3 && c.code > c.logged && !ran:
		return Source
	case c.closing == 0 && c.headings >= 3 && share(c.logged) < 0.5 && share(c.prose) >= 0.1:
		return Document
	case share(c.matches) >= 0.03 && c.matches > c.logged:
		return Listing // a linter's findings, each of which is work to do
	case isLog && c.patches == 0:
		return Log
	case ran:
		return Unknown
	case share(c.code) >= 0.12 && c.code > 2*c.logged:
		return Source
	case share(c.prose) >= 0.4, share(c.keys) >= 0.7 && c.nested > 0, c.headings >= 3 && share(c.logged) < 0.1:
		return Document
	}
	return Unknown
}

func (c *lineCounts) count(line []byte, t traits) {
	c.lines++
	line = bytes.TrimPrefix(line, []byte("\ufeff"))
	text := bytes.TrimSpace(line)
	if len(text) == 0 {
		return
	}
	if c.lines == 1 {
		c.opening = declared(text)
	}
	if c.countData(line, text, t); c.inHunk {
		return
	}
	if !t.has(stamped) && isCode(withoutLineNumber(text)) {
		c.code++
		return
	}
	prose := isProse(text)
	result := t.has(passed|passing|alarm) && !t.has(quoted)
	tally(&c.results, result)
	if t.has(totals|exited) && !t.has(quoted) && !prose {
		c.closing, c.lastClosing = c.closing+1, c.lines
	}
	redrawn := line[len(line)-1] == '\r' && (c.redraws || containsAny(text, "%"))
	tally(&c.logged, t.has(passed|passing|progress|stamped|levelled|totals|exited) || t.has(routine) && !prose || redrawn || isProgress(text))
	tally(&c.matches, t.has(located) && !t.has(stamped|indented) && startsWithLocation(text))
	tally(&c.keys, isKey(text))
	tally(&c.nested, t.has(indented))
	tally(&c.headings, startsWithAny(line, "# ", "## ", "### ", "```"))
	tally(&c.prose, prose && !result && !t.has(stamped|levelled))
}

func (c *lineCounts) countData(line, text []byte, t traits) {
	header := startsWithAny(line, "@@ -", "diff --git ")
	c.inHunk = header || c.inHunk && startsWithAny(line, "+", "-", " ", "\\", "index ")
	tally(&c.hunks, header)
	tally(&c.patches, startsWithAny(line, "diff --git "))
	tally(&c.changes, c.inHunk)

	record := startsWithAny(text, `{"`, `[{`, `["`, `[[`)
	tally(&c.records, record)
	tally(&c.events, record && containsAny(text, `"level":`, `"severity":`, `"Action":`) && text[0] == '{' && text[len(text)-1] == '}')
	tally(&c.data, text[0] == '"' || len(bytes.Trim(text, "{}[],.-0123456789")) == 0 && containsAny(text, ",", "{", "}", "[", "]"))

	// A CI service's own columns, before its timestamp, do not make a table.
	body, _ := afterStamp(line)
	row := len(body) < len(line) && startsWithAny(body, ",", ";", "\t")
	// Dated rows of names and numbers, and columns that are aligned with spaces, are tables too.
	if cells := bytes.TrimSpace(body); len(cells) > 0 && !t.has(passed|passing|progress|levelled|alarm) {
		row = row || t.hasAll(stamped|wordless) && isDigit(cells[0]) || alignedColumns(cells) >= 2
	}
	for i, separator := range []byte(",;\t|") {
		n := bytes.Count(body, []byte{separator})
		row = row || n >= 2 && n == c.columns[i]
		c.columns[i] = n
	}
	tally(&c.rows, row)
}

// alignedColumns counts the gaps of several spaces inside a line.
func alignedColumns(line []byte) int {
	gaps := 0
	for ; ; gaps++ {
		_, rest, found := bytes.Cut(line, []byte("  "))
		if !found {
			return gaps
		}
		line = bytes.TrimLeft(rest, " ")
	}
}

func tally(n *int, when bool) {
	if when {
		*n++
	}
}

// declared returns the kind that a text's first line gives away, if any.
func declared(first []byte) Kind {
	switch {
	case startsWithAny(first, "diff --git ", "--- a/", "diff -", "Index: "):
		return Diff
	case startsWithAny(first, "#!/", "//", "/*", `"""`, "# Copyright", "<?php"), startsWithAny(first, "package ") && len(bytes.Fields(first)) == 2:
		return Source
	case startsWithAny(first, "<?xml", "<!DOCTYPE", "<!doctype", "<html", "<svg", "Usage:", "usage:", "%PDF", "apiVersion:"):
		return Document
	}
	return ""
}

func withoutLineNumber(text []byte) []byte {
	if rest := bytes.TrimLeft(text, "0123456789"); len(rest) < len(text) && startsWithAny(rest, "\t", "→") {
		return bytes.TrimLeft(rest, "\t→ ")
	}
	return text
}

func isCode(text []byte) bool {
	if len(text) == 0 {
		return false
	}
	switch text[len(text)-1] {
	case '{', '}', ';', '(', ',', '[':
		return true
	case '>':
		return text[0] == '<'
	}
	return startsWithAny(text, "//", "/*", "* @", "#include", "#define", `"""`, ")", "}", "def ", "class ", "import ", "from ", "return ", "if ", "elif ",
		"else", "for ", "while ", "try:", "except ", "raise ", "with ", "self.", "assert ", "func ", "fn ", "let ", "const ", "var ", "export ", "echo ") ||
		isAssignment(text) || string(text) == "end" || string(text) == "fi"
}

func isAssignment(text []byte) bool {
	_, rest, _ := bytes.Cut(text, []byte(" "))
	return startsWithAny(bytes.TrimLeft(rest, " "), "= ", ":= ", "+= ")
}

// isKey recognises a line of YAML.
func isKey(text []byte) bool {
	word, _, _ := bytes.Cut(text, []byte(" "))
	return string(word) == "-" || isLower(word[0]) && word[len(word)-1] == ':' && bytes.Count(word, []byte(":")) == 1
}

// isProse reports whether a line is mostly small words, as sentences are.
func isProse(text []byte) bool {
	letters := 0
	for _, c := range text {
		tally(&letters, isLower(c) || c == ' ' || c >= 0x80)
	}
	return len(text) >= 50 && letters*100 >= len(text)*88
}

// isProgress recognises a counter such as "[12/80]" or "[ 45%]" at either end of a line, a build step such as "#7",
// and the echo of a command with many flags.
func isProgress(text []byte) bool {
	if len(text) > 2 && text[0] == '#' && isDigit(text[1]) || bytes.Count(text, []byte(" -")) >= 6 {
		return true
	}
	counter, _, closed := bytes.Cut(text, []byte("]"))
	return bytes.HasSuffix(text, []byte("%]")) ||
		closed && text[0] == '[' && containsAny(counter, "/", "%") && len(bytes.Trim(counter, "[ 0123456789/%")) == 0
}

// startsWithLocation recognises a search hit or a linter's finding: "path:line:".
func startsWithLocation(text []byte) bool {
	name, rest, _ := bytes.Cut(text, []byte(":"))
	return len(rest) > 0 && isDigit(rest[0]) && !bytes.Contains(name, []byte(" "))
}

func startsWithAny(text []byte, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(p string) bool {
		return len(text) >= len(p) && text[0] == p[0] && string(text[:len(p)]) == p
	})
}

func containsAny(text []byte, parts ...string) bool {
	return slices.ContainsFunc(parts, func(p string) bool { return bytes.Contains(text, []byte(p)) })
}
