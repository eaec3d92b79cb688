package excerpt

import (
	"slices"
	"strconv"
	"strings"

	"github.com/jevctx/jevctx/judge/call"
	"github.com/jevctx/jevctx/judge/outline"
)

// fileFacts start the lines of a diff that say what became of a file.
var fileFacts = []string{
	"new file mode", "deleted file mode", "old mode", "new mode", "similarity index",
	"rename from", "rename to", "Binary files", "Only in ",
}

// fileDetails start the lines between those and the file's first hunk.
var fileDetails = []string{"index ", "--- ", "+++ "}

// keepFileHeaders keeps the name of each file of a diff, and makes one part of each hunk.
// Half a hunk would show lines that did not change as the change, or a replacement as a deletion.
func (d *draft) keepFileHeaders() {
	var file int32 = outline.NoParent
	afterHunk := -1
	for n := 0; n < len(d.lines); {
		line := d.unnumbered(n)
		end := n + 1
		switch {
		case d.marks[n].ofHost:
		case strings.HasPrefix(line, "diff -"):
			file = int32(n)
			d.keepInDiff(n, end)
		case startsWithAny(line, fileFacts):
			d.keepInDiff(n, end)
		case d.startsFilePair(n) && !d.followsFileHeader(n):
			file = int32(n)
			end = n + 2
			d.keepInDiff(n, end)
		case strings.HasPrefix(line, "commit "):
			// Its hash, and then its subject after the author, the date and a blank line.
			d.marks[n].required = true
			d.keepFrom(d.afterBlank(n), 1, outline.LongLine)
		case strings.HasPrefix(line, "@@"), d.followsFileHeader(n), d.resumesHunk(n):
			end = d.hunkEnd(n)
			d.group(n, end, file)
			d.claim(n, end)
			afterHunk = end
		case n == afterHunk && d.isFree(n):
			// Other output starts here. In one gap with the hunk, its first lines would pass for part of the diff.
			d.keepAlone(n)
		}
		n = end
	}
}

func (d *draft) keepInDiff(first, end int) {
	d.group(first, end, outline.NoParent)
	d.claim(first, end)
	d.marks[first].required = true
}

// followsFileHeader reports whether a line only repeats what the header before it said. Such lines go with the first hunk.
func (d *draft) followsFileHeader(n int) bool {
	if n == 0 || !startsWithAny(d.unnumbered(n), fileDetails) {
		return false
	}
	before := d.unnumbered(n - 1)
	return strings.HasPrefix(before, "diff -") || startsWithAny(before, fileFacts)
}

func startsWithAny(line string, prefixes []string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(line, prefix) })
}

func (d *draft) afterBlank(n int) int {
	for n < len(d.lines) && d.body(n) != "" {
		n++
	}
	return n
}

// startsFilePair reports whether a line and the next name the old and the new file.
func (d *draft) startsFilePair(n int) bool {
	return n+1 < len(d.lines) && isFilePair(d.unnumbered(n), d.unnumbered(n+1))
}

func isFilePair(line, next string) bool {
	return strings.HasPrefix(line, "--- ") && strings.HasPrefix(next, "+++ ")
}

// resumesHunk reports whether a line is the rest of a hunk whose start the host or a filter has cut off.
func (d *draft) resumesHunk(n int) bool {
	const contextLines = 4
	followsCut := n == 0 || d.marks[n-1].ofHost
	if !followsCut || !inHunk(d.unnumbered(n)) {
		return false
	}
	// Among other kinds, only a sign tells a hunk from indented text.
	hasSign := func(line outline.Line) bool { return line.Prefix == outline.Added || line.Prefix == outline.Removed }
	return d.Kinds == call.Patch || slices.ContainsFunc(d.lines[n:min(n+contextLines, len(d.lines))], hasSign)
}

// hunkEnd returns the end of the hunk that starts at a line, or after the file's details there.
func (d *draft) hunkEnd(first int) int {
	if d.followsFileHeader(first) {
		for first+1 < len(d.lines) && startsWithAny(d.unnumbered(first+1), fileDetails) {
			first++
		}
		if first+1 < len(d.lines) && strings.HasPrefix(d.unnumbered(first+1), "@@") {
			first++
		}
	}
	for n := first + 1; n < len(d.lines); n++ {
		goesOn := d.continuesLine(n, first) || inHunk(d.unnumbered(n))
		if !goesOn || d.marks[n].ofHost || d.startsFilePair(n) {
			return n
		}
	}
	return len(d.lines)
}

// inHunk also accepts an empty line, since some tools trim the space that starts an unchanged one.
func inHunk(line string) bool {
	return line == "" || strings.IndexByte(" +-\\\r\n", line[0]) >= 0
}

// Changes counts the added and removed lines in a stretch of a diff.
// It counts none if the stretch opens in the middle of a hunk, whose lines cannot be told from other text.
func Changes(text string) (added, removed int) {
	counting, sawHunk := false, false
	for text != "" {
		var line string
		line, text, _ = strings.Cut(text, "\n")
		line, _ = outline.CutNumber(line)
		next, _ := outline.CutNumber(text)
		switch {
		case strings.HasPrefix(line, "@@"):
			sawHunk = true
			// A merge's hunk has a column of signs for each parent, so no one count would be true.
			counting = !strings.HasPrefix(line, "@@@")
		case !sawHunk && isChange(line):
			return 0, 0
		case !counting || !inHunk(line) || isFilePair(line, next):
			counting = false
		case strings.HasPrefix(line, "+"):
			added++
		case strings.HasPrefix(line, "-"):
			removed++
		}
	}
	return added, removed
}

// EndsInsideHunk reports whether the last hunk in a stretch of a diff has fewer lines than its header says,
// as it does when head has cut it.
func EndsInsideHunk(text string) bool {
	start := strings.LastIndex(text, "@@ -")
	if start < 0 {
		return false
	}
	header, body, _ := strings.Cut(text[start+len("@@ -"):], "\n")
	oldRange, rest, _ := strings.Cut(header, " +")
	newRange, _, _ := strings.Cut(rest, " ")
	oldLines, newLines := 0, 0
	for line := range strings.Lines(body) {
		line, _ = outline.CutNumber(line)
		if !inHunk(line) {
			break
		}
		if !strings.HasPrefix(line, "+") {
			oldLines++
		}
		if !strings.HasPrefix(line, "-") {
			newLines++
		}
	}
	return oldLines < lengthOf(oldRange) || newLines < lengthOf(newRange)
}

// lengthOf returns the lines in a hunk's range, such as "12,7". A range of one line has no comma.
func lengthOf(lineRange string) int {
	_, length, _ := strings.Cut(lineRange, ",")
	lines, err := strconv.Atoi(length)
	if err != nil {
		return 1
	}
	return lines
}

// isChange is false for the names of a diff's files, and for an item of a list.
func isChange(line string) bool {
	return startsWithAny(line, []string{"+", "-"}) && !startsWithAny(line, []string{"+++ ", "---", "- "})
}
