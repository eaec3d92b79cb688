package excerpt

import (
	"slices"
	"strings"

	"github.com/jevctx/jevctx/judge/call"
	"github.com/jevctx/jevctx/judge/logs"
	"github.com/jevctx/jevctx/judge/outline"
)

// keepEachState keeps the first row in each state, in tables with a column for that.
// Five pods that run would otherwise speak for a sixth that has crashed.
func (d *draft) keepEachState() {
	const mostStates = 8
	if !strings.Contains(d.Text, "STAT") {
		return
	}
	column := -1
	var states []string
	for n := range d.lines {
		body := d.body(n)
		switch {
		case !d.isFree(n):
			column = -1
		case strings.Contains(body, "  STAT"):
			column = slices.IndexFunc(cells(body), func(name string) bool { return name == "STATUS" || name == "STATE" })
			states = nil
		case column >= 0 && len(states) < mostStates:
			if state := stateOf(body, column); !slices.Contains(states, state) {
				states = append(states, state)
				d.marks[n].required = true
			}
		}
	}
}

// keepEachChange keeps the first file in each state that git lists. A few modified files would speak for one that is deleted.
func (d *draft) keepEachChange() {
	var states []string
	for n := range d.lines {
		if d.isClaimed(n) {
			states = nil
			continue
		}
		state := changeOf(d.Text[d.lines[n].Start:d.lines[n].End])
		isNew := state != "" && !slices.Contains(states, state)
		if isNew && d.isFree(n) && d.startsLine(n) {
			states = append(states, state)
			d.keepVerdict(n)
		}
	}
}

// changeOf returns the state that opens a row of "git status", short or long, or of "git diff --name-status". It is "" for other rows.
func changeOf(row string) string {
	const letters = "MADRCU?"
	switch {
	case len(row) < len("?? a"):
		return ""
	case row[0] == '\t':
		word, _, _ := strings.Cut(row[1:], ":")
		if slices.Contains([]string{"modified", "deleted", "new file", "renamed"}, word) {
			return word
		}
	case row[1] == '\t' && strings.Contains(letters, row[:1]):
		return row[:1]
	case row[2] == ' ' && row[3] != ' ':
		code := strings.TrimSpace(row[:2])
		if code != "" && strings.Trim(code, letters) == "" {
			return row[:2]
		}
	}
	return ""
}

// keepFirstFailure keeps the first row that lists a failed job, an unmerged file or an error, for the same reason.
func (d *draft) keepFirstFailure() {
	var failures []int
	for n := range d.lines {
		body := d.body(n)
		isUnmerged := strings.HasPrefix(body, "UU ") || strings.HasPrefix(body, "both modified:")
		isError := d.lines[n].Prefix == outline.Bare && strings.HasPrefix(body, "error: ")
		isFailure := isUnmerged || isError || logs.ListsFailure(body)
		if isFailure && d.isFree(n) {
			failures = append(failures, n)
		}
	}
	if failures != nil {
		d.marks[failures[0]].required = true
		d.tally("lines about failures", failures)
	}
}

// stateOf returns the first word of a row's cell, as "Exited" of "Exited (1) 2 hours ago".
func stateOf(row string, column int) string {
	all := cells(row)
	if column >= len(all) {
		return ""
	}
	word, _, _ := strings.Cut(all[column], " ")
	return word
}

// cells splits a row whose columns are aligned with spaces.
func cells(row string) []string {
	var all []string
	for cell := range strings.SplitSeq(row, "  ") {
		if cell != "" {
			all = append(all, strings.TrimSpace(cell))
		}
	}
	return all
}

// tieToMatches makes the lines that a search shows after a match depend on it, or they would seem to follow an earlier one.
func (d *draft) tieToMatches() {
	var match int32 = outline.NoParent
	for n, line := range d.lines {
		location := strings.TrimRight(d.Text[line.Start:line.BodyStart], " \t")
		switch {
		case line.Role == outline.Continuation:
		case line.Prefix != outline.Located || d.isClaimed(n):
			match = outline.NoParent
		case strings.HasSuffix(location, ":"):
			match = int32(n)
		default:
			d.marks[n].parent = max(d.marks[n].parent, match)
		}
	}
}

// countGroups counts the groups of a search that shows lines around its matches. The first would otherwise read as the only one.
func (d *draft) countGroups() {
	if d.Kinds != call.Rows || !d.OnlySearchesFiles || len(d.Labels) > 0 {
		return
	}
	groups := []int{d.firstFree()}
	var starred []int
	for n := range d.lines {
		if n > groups[0] && d.isFree(n) && d.unnumbered(n-1) == "--\n" {
			groups = append(groups, n)
		}
		if isStarred(d.Text[d.lines[n].Start:d.lines[n].End]) {
			starred = append(starred, n)
		}
	}
	d.tally("matches", starred)
	d.tally("groups of matches", groups)
}

// isStarred reports whether a row is marked as a match, as "*12|" marks it among the lines around it.
func isStarred(row string) bool {
	rest, hasStar := strings.CutPrefix(row, "*")
	text := strings.TrimLeft(rest, "0123456789")
	return hasStar && text != rest && strings.HasPrefix(text, "|")
}

// tieToNewest makes each commit of a history depend on its first. After other output, an old one would seem to be the newest.
func (d *draft) tieToNewest() {
	var newest int32 = outline.NoParent
	for n := range d.lines {
		switch {
		case !d.startsLine(n):
		case !d.isFree(n) || !startsWithHash(d.body(n)):
			newest = outline.NoParent
		case newest == outline.NoParent:
			newest = int32(n)
		default:
			d.marks[n].parent = max(d.marks[n].parent, newest)
		}
	}
}

// startsWithHash also looks past the lines of a graph.
func startsWithHash(row string) bool {
	const shortest = 7
	start := 0
	for start < len(row) && strings.IndexByte("*| ", row[start]) >= 0 {
		start++
	}
	end := start
	for end < len(row) && strings.IndexByte("0123456789abcdef", row[end]) >= 0 {
		end++
	}
	return end-start >= shortest && (end == len(row) || row[end] == ' ')
}

// entryFields open each entry of a web search, a history and the like.
var entryFields = []string{"Title:", "Name:", "URL:", "ID:", "author:", "commit "}

// tieToEntries finds a list whose entries each open with one field.
// It makes each line depend on its entry's first, or it would seem to be of the last entry in view.
func (d *draft) tieToEntries() {
	first := d.firstFree()
	if first < 0 {
		return
	}
	field := d.entryField(first)
	if field == "" {
		return
	}
	var heads []int
	for n := range d.lines {
		if d.isFree(n) && d.lines[n].Indent == 0 && strings.HasPrefix(d.body(n), field) {
			heads = append(heads, n)
			d.marks[n].parent = outline.NoParent
		} else if len(heads) > 0 && !d.isClaimed(n) {
			d.marks[n].parent = max(d.marks[n].parent, int32(heads[len(heads)-1]))
		}
	}
	// A label may be a log's level, and a count of those says nothing.
	if slices.Contains(entryFields, field) {
		d.tally("entries", heads)
	}
}

// entryField returns the words that open each entry, or "" if the text is no such list.
// A script's own label, such as "THREAD ", counts if it is in capitals and comes again, each time with lines under it.
func (d *draft) entryField(first int) string {
	opening := d.body(first)
	if known := slices.IndexFunc(entryFields, func(field string) bool { return strings.HasPrefix(opening, field) }); known >= 0 {
		return entryFields[known]
	}
	const shortest = 3
	capitals := len(opening) - len(strings.TrimLeft(opening, "ABCDEFGHIJKLMNOPQRSTUVWXYZ"))
	if capitals < shortest || !startsWithAny(opening[capitals:], []string{" ", ":", "="}) {
		return ""
	}
	label, last := opening[:capitals+1], first
	for n := first + 1; n < len(d.lines); n++ {
		if d.lines[n].Indent == 0 && strings.HasPrefix(d.body(n), label) {
			if n == last+1 {
				return ""
			}
			last = n
		}
	}
	if last == first {
		return ""
	}
	return label
}

// keepStatusSections keeps the headings of "git status". With only the first in view, every change would seem to be staged.
func (d *draft) keepStatusSections() {
	for n := range d.lines {
		switch d.body(n) {
		case "Changes to be committed:", "Changes not staged for commit:", "Untracked files:", "Unmerged paths:":
			if d.isFree(n) {
				d.keepAlone(n)
			}
		}
	}
}

// tieToDividers makes what follows "---" in an escaped string depend on it, or it would seem to be of the section before.
func (d *draft) tieToDividers() {
	if d.Kinds.Has(call.Source | call.Document | call.Patch) {
		return
	}
	var divider int32 = outline.NoParent
	for n := range d.lines {
		if !d.lines[n].Piece || !d.isFree(n) {
			divider = outline.NoParent
			continue
		}
		d.marks[n].parent = max(d.marks[n].parent, divider)
		if d.Text[d.lines[n].Start:d.lines[n].End] == `---\n` {
			divider = int32(n)
		}
	}
}
