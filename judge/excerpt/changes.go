package excerpt

import (
	"strings"

	"github.com/jevctx/jevctx/judge/call"
	"github.com/jevctx/jevctx/judge/logs"
	"github.com/jevctx/jevctx/judge/outline"
)

// groupChanges makes one part of each hunk that a formatter, a test runner or a planner prints in a form of its own.
func (d *draft) groupChanges() {
	hasGutters := strings.Contains(d.Text, "│ - ") || strings.Contains(d.Text, "│ + ")
	var hunks []int
	file := ""
	for n := 0; n < len(d.lines); {
		end := n + 1
		switch body := d.body(n); {
		case !d.isFree(n), d.lines[n].Piece:
		case strings.HasPrefix(body, "Diff in "):
			// rustfmt names the file above each hunk.
			name := strings.TrimRight(body, ":0123456789")
			d.marks[n].required = d.marks[n].required || name != file
			file = name
			hunks = append(hunks, min(n+1, len(d.lines)-1))
			end = d.changesEnd(n+1, 0, true)
			d.group(n+1, end, int32(n))
			d.claim(n, end)
		case strings.HasPrefix(body, "@@ -"):
			end = d.changesEnd(n+1, int(d.lines[n].Indent), true)
			d.group(n, end, d.marks[n].parent)
			d.claim(n, end)
		case hasGutters && strings.Contains(body, "│"):
			end = d.groupGutter(n)
		default:
			end = d.groupReplacement(n)
		}
		n = end
	}
	d.tally("hunks", hunks)
}

// groupGutter groups the lines that have numbers and a bar before their signs, as Biome's do. It returns their end.
func (d *draft) groupGutter(first int) int {
	end := first
	hasChange := false
	for end < len(d.lines) && !d.isClaimed(end) {
		_, rest, hasBar := strings.Cut(d.body(end), "│")
		if !hasBar && d.lines[end].Role != outline.Continuation {
			break
		}
		hasChange = hasChange || strings.HasPrefix(rest, " -") || strings.HasPrefix(rest, " +")
		end++
	}
	if hasChange {
		d.group(first, end, d.marks[first].parent)
		d.claim(first, end)
	}
	return end
}

// groupReplacement groups a run of lines with both signs, such as the expected and the actual value of a test. It returns its end.
func (d *draft) groupReplacement(first int) int {
	sign, column := d.signOf(first)
	if sign != '+' && sign != '-' {
		return first + 1
	}
	end := d.changesEnd(first+1, column, false)
	for n := first + 1; n < end; n++ {
		if other, at := d.signOf(n); other != sign && at == column {
			d.group(first, end, d.marks[first].parent)
			break
		}
	}
	return end
}

// changesEnd returns the end of the lines, from first on, that have a sign in a column or are set in beyond it.
// Only a hunk with a header is known to go on after an empty line.
func (d *draft) changesEnd(first, column int, hasHeader bool) int {
	for n := first; n < len(d.lines); n++ {
		sign, at := d.signOf(n)
		isChange := at == column && (sign == '+' || sign == '-')
		isUnchanged := at > column || sign == 0 && hasHeader
		goesOn := isChange || isUnchanged || d.lines[n].Role == outline.Continuation
		if !goesOn || d.isClaimed(n) {
			return n
		}
	}
	return len(d.lines)
}

// signOf returns the first character of a line and its column. An empty line has the sign 0.
func (d *draft) signOf(n int) (sign byte, column int) {
	line := d.unnumbered(n)
	if strings.HasPrefix(line, "\x1b") {
		// Some terminals end a colour with the control character "shift in".
		line = strings.TrimLeft(logs.WithoutEscapes(line), "\x0f")
	}
	for column < len(line) && line[column] == ' ' {
		column++
	}
	if column == len(line) || line[column] == '\r' || line[column] == '\n' {
		return 0, column
	}
	return line[column], column
}

// keepConflicts keeps the marks of a merge conflict. Without them, a file with both sides in it would read as sound.
// A diff shows them in its hunks.
func (d *draft) keepConflicts() {
	if d.Kinds.Has(call.Patch) || !strings.Contains(d.Text, "<<<<<<< ") {
		return
	}
	for n := range d.lines {
		body := d.body(n)
		isMark := body == "=======" || startsWithAny(body, []string{"<<<<<<< ", ">>>>>>> "})
		if isMark && d.lines[n].Indent == 0 {
			d.marks[n].required = true
		}
	}
}
