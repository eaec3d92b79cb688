package output

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/judge/logs"
	"github.com/jevctx/jevctx/objects"
	"github.com/jevctx/jevctx/render/internal/marker"
)

// footerBytes is the part of a budget that is set aside for the footer.
const footerBytes = 260

// An excerpt is the lines to show of some output, with all that their markers must say.
type excerpt struct {
	// task and command say what the lines are chosen for.
	task, command string
	selection     logs.Selection
	// savesEnough reports whether so many bytes are worth the risk that the agent needs them.
	savesEnough func(saved int64) bool

	// id names the whole output, and host the agent that would recall it, if any.
	id   objects.ID
	host string
	// status is a phrase such as "exit status 1", or empty.
	status string
	// numbered says that the lines carry numbers of their own.
	numbered bool
	// trailer follows the footer.
	trailer string
}

// options says how to select the lines, if they and their markers may take so many bytes.
func (e *excerpt) options(budget int) logs.Options {
	return logs.Options{Task: e.task + "\n" + e.command, Budget: max(1, budget-footerBytes)}
}

func (e *excerpt) worthShowing(text string) bool {
	return e.savesEnough(e.selection.Bytes - int64(len(text)))
}

// text returns the kept lines and a footer, which says what is hidden, who judged that, and how to get the rest.
func (e *excerpt) text(judge string) string {
	hidden := "only passing tests, progress and exact repeats are hidden"
	if !e.selection.OnlyNoise {
		hidden = "the output was too long, so more than noise is hidden"
	}
	facts := []string{keptCount(e.selection), e.status, judge, marker.Advice(e.host, e.id)}
	facts = slices.DeleteFunc(facts, func(fact string) bool { return fact == "" })
	footer := marker.Note(hidden) + "\n" + marker.Note(strings.Join(facts, "; ")) + "\n"
	return keptLines(e.selection, e.numbered) + footer + e.trailer
}

func (e *excerpt) reason() string { return "a long log: " + keptCount(e.selection) }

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
	var out strings.Builder
	// The text so far reaches this offset of the log. It stops in the middle of line number next, or just before it.
	var offset int64
	next := 1
	inLine := false
	markGap := func(last int, endsInLine bool) {
		if inLine {
			out.WriteByte('\n')
		}
		gap := marker.Gap
		if !numbered {
			gap = marker.LogLines(next, last, inLine || endsInLine)
		}
		out.WriteString(gap + "\n")
	}
	for _, line := range selection.Kept {
		if line.Start > offset && line.Continues {
			markGap(line.Number, true)
		} else if line.Start > offset {
			markGap(line.Number-1, false)
		}
		out.Write(line.Text)
		offset = line.End
		next = line.Number
		inLine = !endsLine(line)
		if !inLine {
			next++
		}
	}
	if offset < selection.Bytes {
		markGap(selection.Lines, false)
	} else if inLine {
		out.WriteByte('\n')
	}
	return out.String()
}

func endsLine(line logs.Line) bool { return bytes.HasSuffix(line.Text, []byte{'\n'}) }

// wholeLines returns the runs of lines that are kept from start to end.
func wholeLines(selection logs.Selection) []branch.LineRange {
	var runs []branch.LineRange
	var offset int64
	keptFromStart := false
	for _, line := range selection.Kept {
		keptFromStart = !line.Continues || keptFromStart && line.Start == offset
		offset = line.End
		keptToEnd := endsLine(line) || line.End == selection.Bytes
		if !keptFromStart || !keptToEnd {
			continue
		}
		if last := len(runs) - 1; last >= 0 && runs[last].Last == line.Number-1 {
			runs[last].Last++
		} else {
			runs = append(runs, branch.LineRange{First: line.Number, Last: line.Number})
		}
	}
	return runs
}
