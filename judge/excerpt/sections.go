package excerpt

import (
	"strings"

	"github.com/jevctx/jevctx/judge/outline"
)

// keepSections keeps the names of a file's sections of settings, or counts them if there are many.
// A manifest that shows only its first and last would seem to have no dependencies.
func (d *draft) keepSections() {
	const most = 12
	var sections []int
	for n := range d.lines {
		if d.isFree(n) && d.opensSection(n) {
			sections = append(sections, n)
		}
	}
	if len(sections) > most {
		d.tally("sections", sections)
		return
	}
	for _, n := range sections {
		d.marks[n].required = true
	}
}

// tieBoldHeadings makes a heading in bold depend on the one before it in its section.
// A review that shows only "**Verification**" would seem to have no "**Findings**".
func (d *draft) tieBoldHeadings() {
	var last int32 = outline.NoParent
	for n := range d.lines {
		switch {
		case !d.isFree(n), d.lines[n].Role != outline.Heading:
		case strings.HasPrefix(d.body(n), "**"):
			d.marks[n].parent = max(d.marks[n].parent, last)
			last = int32(n)
		default:
			last = outline.NoParent
		}
	}
}

// tieToSuites makes the totals of each of Cargo's test programs depend on its name, or they would seem to be of an earlier one.
func (d *draft) tieToSuites() {
	var suite int32 = outline.NoParent
	for n := range d.lines {
		body := d.body(n)
		switch {
		case !d.isFree(n):
		case d.lines[n].Indent > 0 && startsWithAny(body, []string{"Running ", "Doc-tests "}):
			// Cargo sets the name in, which does not put it under the totals before it.
			d.marks[n].parent = outline.NoParent
			suite = int32(n)
		case strings.HasPrefix(body, "test result: "):
			d.marks[n].parent = max(d.marks[n].parent, suite)
		}
	}
}

// opensSection knows the tables of TOML and INI, and the outermost keys that open a block in YAML, JSON and go.mod.
func (d *draft) opensSection(n int) bool {
	line, body := &d.lines[n], d.body(n)
	switch {
	case line.Piece:
		return false
	case line.Indent > 0:
		isOutermost := line.Parent != outline.NoParent && d.lines[line.Parent].Indent == 0 && d.body(int(line.Parent)) == "{"
		return isOutermost && opensBlock(body)
	case strings.Contains(strings.TrimSuffix(body, " ("), " "):
		return false
	}
	isTable := body[0] == '[' && strings.HasSuffix(body, "]") && !strings.Contains(body, ",")
	return isTable || strings.HasSuffix(body, ":") || strings.HasSuffix(body, " (")
}
