package output

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/judge/logs"
	"github.com/jevctx/jevctx/objects"
)

// footerBytes is the part of a budget that is set aside for the footer.
const footerBytes = 200

// Advice says how to get the rest of a shortened text. Every host has the recall tool, from its plugin or over MCP.
func Advice(host string, id objects.ID) string {
	if host != "" {
		return "recall tool or jevctx show " + id.Short()
	}
	return "jevctx show " + id.Short()
}

// shownLog returns a log's kept lines and a footer with the counts, any notes and the way to the rest.
func shownLog(selection logs.Selection, advice string, notes ...string) string {
	parts := slices.Concat([]string{keptCount(selection)}, notes, []string{advice})
	parts = slices.DeleteFunc(parts, func(part string) bool { return part == "" })
	return keptLines(selection) + "[jevctx: " + strings.Join(parts, "; ") + "]\n"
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
func keptLines(selection logs.Selection) string {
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
		gap := branch.LineRange{First: next, Last: last}
		if inLine || endsInLine {
			out.WriteString(partMarker(gap) + "\n")
		} else {
			out.WriteString(gapMarker(gap) + "\n")
		}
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

// gapMarker returns the line that stands for a run of hidden lines.
func gapMarker(gap branch.LineRange) string {
	if gap.First == gap.Last {
		return fmt.Sprintf("[jevctx: line %d hidden]", gap.First)
	}
	return fmt.Sprintf("[jevctx: lines %d-%d hidden]", gap.First, gap.Last)
}

// partMarker stands for a gap that starts or ends inside a line.
func partMarker(gap branch.LineRange) string {
	return strings.Replace(gapMarker(gap), "line", "part of line", 1)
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
