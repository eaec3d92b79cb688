package excerpt

import (
	"slices"
	"strings"

	"github.com/jevctx/jevctx/judge/outline"
)

// keepEachState keeps the first row in each state, in tables with a column for that.
// Five pods that run would otherwise speak for a sixth that has crashed.
func (d *draft) keepEachState() {
	const mostStates = 8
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

// tieToEntries finds a list whose entries each open with a field such as "Title:", as a web search's do.
// It makes each line depend on its entry's first, or it would seem to be of the last entry in view.
func (d *draft) tieToEntries() {
	first := d.firstFree()
	if first < 0 {
		return
	}
	field, _, _ := strings.Cut(d.body(first), ":")
	if !slices.Contains([]string{"Title", "Name", "URL", "author"}, field) {
		return
	}
	field += ":"
	var heads []int
	for n := range d.lines {
		if d.isFree(n) && d.lines[n].Indent == 0 && strings.HasPrefix(d.body(n), field) {
			heads = append(heads, n)
			d.marks[n].parent = outline.NoParent
		} else if len(heads) > 0 && !d.isClaimed(n) {
			d.marks[n].parent = max(d.marks[n].parent, int32(heads[len(heads)-1]))
		}
	}
	d.tally("entries", heads)
}
