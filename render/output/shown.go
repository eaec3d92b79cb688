package output

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/judge/logs"
	"github.com/jevctx/jevctx/render/internal/marker"
)

// footerBytes is the part of a budget that is set aside for the footer.
const footerBytes = 260

// footer says what kind of lines are hidden, and gives the counts and any notes.
func footer(selection logs.Selection, notes ...string) string {
	hidden := "only passing tests, progress and exact repeats are hidden"
	if !selection.OnlyNoise {
		hidden = "the output was too long, so more than noise is hidden"
	}
	parts := slices.DeleteFunc(append([]string{keptCount(selection)}, notes...), func(part string) bool { return part == "" })
	return marker.Note(hidden) + "\n" + marker.Note(strings.Join(parts, "; ")) + "\n"
}

func logReason(selection logs.Selection) string { return "a long log: " + keptCount(selection) }

func keptCount(selection logs.Selection) string {
	numbers := map[int]bool{}
	for _, line := range selection.Kept {
		numbers[line.Number] = true
	}
	if len(numbers) == selection.Lines {
		return fmt.Sprintf("kept a part of %d bytes", selection.Bytes)
	}
	return fmt.Sprintf("kept %d of %d lines", len(numbers), selection.Lines)
}

// keptLines returns the kept text with a marker for each gap. It ends in a newline.
// Where the lines carry numbers of their own, by which they are recalled, markers show none.
func keptLines(selection logs.Selection, numbered bool) string {
	var out bytes.Buffer
	var offset int64
	next, inLine := 1, false
	endLine := func() {
		if inLine {
			out.WriteByte('\n')
		}
	}
	mark := func(last int, endsInLine bool) {
		endLine()
		gap := marker.Gap
		if !numbered {
			gap = marker.LogLines(next, last, inLine || endsInLine)
		}
		out.WriteString(gap + "\n")
	}
	for _, line := range selection.Kept {
		if line.Start > offset && line.Continues {
			mark(line.Number, true)
		} else if line.Start > offset {
			mark(line.Number-1, false)
		}
		out.Write(line.Text)
		if offset, next, inLine = line.End, line.Number, !endsLine(line); !inLine {
			next++
		}
	}
	if offset < selection.Bytes {
		mark(selection.Lines, false)
	} else {
		endLine()
	}
	return out.String()
}

func endsLine(line logs.Line) bool { return bytes.HasSuffix(line.Text, []byte{'\n'}) }

// wholeLines returns the runs of lines that are kept from start to end.
func wholeLines(selection logs.Selection) []branch.LineRange {
	var runs []branch.LineRange
	var offset int64
	intact := false
	for _, line := range selection.Kept {
		intact, offset = !line.Continues || intact && line.Start == offset, line.End
		switch last := len(runs) - 1; {
		case !intact || !endsLine(line) && line.End < selection.Bytes:
		case last >= 0 && runs[last].Last == line.Number-1:
			runs[last].Last++
		default:
			runs = append(runs, branch.LineRange{First: line.Number, Last: line.Number})
		}
	}
	return runs
}
