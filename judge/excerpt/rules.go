package excerpt

import (
	"path"
	"slices"
	"strings"

	"github.com/jevctx/jevctx/judge/call"
	"github.com/jevctx/jevctx/judge/logs"
	"github.com/jevctx/jevctx/judge/outline"
)

func (d *draft) keepAll() {
	for n := range d.marks {
		d.marks[n].required = true
	}
}

// keepEnding keeps how a command ended. A reader who saw only its start would take it to have gone well.
func (d *draft) keepEnding() {
	// Code speaks of errors all the time, so among other kinds only lines that a program could have printed count.
	isMixed := d.Kinds.Has(call.Source | call.Patch | call.Document)
	lines := zeroed(&d.scratch.texts, len(d.lines))
	for n := range d.lines {
		line := &d.lines[n]
		isQuoted := line.Prefix == outline.Numbered || line.Indent > 1 && line.Parent != outline.NoParent
		mayBePrinted := !isMixed || !isQuoted
		isMatch := d.OnlySearchesFiles && line.Prefix == outline.Located
		if d.isFree(n) && mayBePrinted && !isMatch {
			lines[n] = d.unnumbered(n)
		}
	}
	ending := logs.FindEnding(lines, d.Failed)
	for _, n := range ending.Lines {
		d.keepVerdict(n)
		if !slices.Contains(ending.Errors, n) {
			d.freeFromLastTest(n)
		}
	}
	d.tally("lines about errors", ending.Errors)
	d.tally("lines about pending jobs", ending.Unfinished)
	d.tally("summary lines", ending.Totals)
	// A run that shows only its success would read as a clean one.
	if len(ending.Errors) == 0 && d.Kinds.Has(call.CommandOutput) {
		d.tally("lines about warnings", ending.Warnings)
	}
}

// keepOutcome keeps a command's ending, and its first line, which is where "git commit" and a status report give theirs.
func (d *draft) keepOutcome() {
	if d.Kinds == call.CommandOutput {
		d.keepFirstLine()
	}
	d.groupChanges()
	d.keepEachState()
	d.keepEnding()
	d.tieToSuites()
}

// keepFirstRows keeps the top of a list. A later row with nothing above it would read as the newest or the best.
func (d *draft) keepFirstRows() {
	const rows, bytes, shortList = 5, 200, 1000
	// The rows of a short list are few because each matters, as the two processes after the search's own do.
	if d.Kinds == call.Rows && len(d.Text) <= shortList && d.countFree() <= rows {
		d.keepAll()
		return
	}
	first := 0
	if d.Kinds.Has(call.Source | call.Document) {
		// Only a search's rows can be told from the files that are shown with them.
		for first < len(d.lines) && d.lines[first].Prefix != outline.Located {
			first++
		}
	}
	if strings.Contains(d.Text, " @@ -") {
		d.groupChanges()
	}
	d.keepFrom(first, rows, bytes)
	d.keepFirstMatches()
	d.tieToMatches()
	d.countGroups()
	d.keepStatusSections()
	d.keepEachChange()
	d.keepEachState()
	// A match may quote any state, and a command's ending has its failures already.
	if d.Kinds == call.Rows && !d.OnlySearchesFiles {
		d.keepFirstFailure()
	}

	// Of several totals, as in a history of commits, one would be taken for the whole list's.
	var totals []int
	for n := range d.lines {
		if d.isFree(n) && isTotal(d.body(n)) {
			totals = append(totals, n)
		}
	}
	if len(totals) == 1 {
		d.keepVerdict(totals[0])
	}
}

func (d *draft) countFree() int {
	count := 0
	for n := range d.lines {
		if d.isFree(n) {
			count++
		}
	}
	return count
}

// keepFirstMatches keeps a match in each file that a search names. A file with none shown would seem to have none.
func (d *draft) keepFirstMatches() {
	for _, file := range d.Searched {
		for n, line := range d.lines {
			if isMatchIn(d.Text[line.Start:line.End], file) && d.isFree(n) {
				d.marks[n].required = true
				break
			}
		}
	}
}

// isMatchIn reports whether a row of a search comes from a file, which may be given as a pattern.
func isMatchIn(row, file string) bool {
	if !strings.Contains(file, "*") {
		rest, found := strings.CutPrefix(row, file)
		return found && strings.HasPrefix(rest, ":")
	}
	name, _, found := strings.Cut(row, ":")
	matches, _ := path.Match(file, name)
	return found && matches
}

// keepVerdict keeps a line that sums up. Programs often set it in by one space, which does not put it under the line above.
func (d *draft) keepVerdict(n int) {
	d.marks[n].required = true
	parent := d.marks[n].parent
	hasHeading := parent != outline.NoParent && d.lines[parent].Role == outline.Heading
	if d.lines[n].Indent == 1 && !d.lines[n].Piece && !hasHeading {
		d.marks[n].parent = outline.NoParent
	}
}

// freeFromLastTest keeps a verdict from bringing the test runner's last heading, such as "--- PASS: TestFee".
func (d *draft) freeFromLastTest(n int) {
	parent := int(d.marks[n].parent)
	if parent == outline.NoParent || d.lines[n].Indent > 0 || d.lines[n].Piece {
		return
	}
	if heading := d.unnumbered(parent); startsWithAny(heading, []string{"--- ", "=== ", "PASS\n", "FAIL\n"}) {
		d.marks[n].parent = outline.NoParent
	}
}

// isTotal reports whether a line sums up a list, as "3 files changed" and "120 total" do.
func isTotal(line string) bool {
	if strings.HasPrefix(line, "Found ") && strings.Contains(line, " total ") {
		return true
	}
	rest := strings.TrimLeft(line, "0123456789")
	if rest == line || !strings.HasPrefix(rest, " ") {
		return false
	}
	word, _, _ := strings.Cut(rest[1:], " ")
	return slices.Contains([]string{"file", "files", "total", "directories,", "matches", "results"}, word)
}

// keepStartAndEnd is the rule for a result of which nothing is known. It may be a command's output, or a page.
func (d *draft) keepStartAndEnd() {
	const lines, bytes = 3, 120
	d.groupChanges()
	d.keepFrom(0, lines, bytes)
	d.keepSections()
	d.keepEnding()
	d.keepOrders()
}

func (d *draft) keepFirstLine() {
	if n := d.firstFree(); n >= 0 {
		d.marks[n].required = true
	}
}

// keepFrom keeps lines from the first on, until it has so many lines or has passed so many bytes.
func (d *draft) keepFrom(first, lines, bytes int) {
	for n := first; n < len(d.lines) && lines > 0 && bytes > 0; n++ {
		if d.isFree(n) && d.lines[n].Role != outline.Blank {
			d.marks[n].required = true
			lines--
			bytes -= d.lines[n].Size()
		}
	}
}

// keepHeadings keeps a document's title and headings, and any rule that it states.
func (d *draft) keepHeadings() {
	if !d.Kinds.Has(call.Source | call.Patch | call.Rows) {
		d.keepFirstLine()
	}
	for n := range d.lines {
		if d.isFree(n) && d.isHeading(n) {
			d.marks[n].required = true
		}
	}
	d.tieBoldHeadings()
	d.keepOrders()
}

// isHeading leaves out the lines in bold, which the outline counts as headings too.
func (d *draft) isHeading(n int) bool {
	return d.lines[n].Role == outline.Heading && !strings.HasPrefix(d.body(n), "**") && !strings.HasPrefix(d.body(n), "[")
}

// keepOrders keeps the rules and open tasks in a text that has too few of them to stay whole.
// A rule that ends in a colon brings the list that it leads into.
func (d *draft) keepOrders() {
	for n := range d.lines {
		if !d.isFree(n) || !call.IsOrder(d.body(n)) {
			continue
		}
		end := n + 1
		if strings.HasSuffix(strings.TrimRight(d.body(n), "*_"), ":") {
			end = int(d.lines[n].Next)
		}
		for item := n; item < end; item++ {
			if item == n || d.lines[item].Role == outline.ListItem {
				d.marks[item].required = true
			}
		}
	}
}
