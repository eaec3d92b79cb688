package render

import (
	"strings"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/judge/logs"
)

// A Run is a stretch of an original text that a change treats alike: whole lines, or a part of one line.
type Run struct {
	branch.LineRange
	Text                string
	Part                bool
	WasVisible, Visible bool
}

// Patches cuts the original text of each change into runs.
func (v *View) Patches(changes []Change) ([][]Run, error) {
	indexes := make([]int, len(changes))
	for i, change := range changes {
		indexes[i] = change.Index
	}
	texts, err := v.Session.Texts(indexes...)
	if err != nil {
		return nil, err
	}
	patches := make([][]Run, len(changes))
	for i, change := range changes {
		if !change.StoredOutput {
			patches[i] = runsOf(texts[i], bytesKept(texts[i], change.Before), bytesKept(texts[i], change.After))
			continue
		}
		output, err := v.Session.Repo().ReadText(change.ID)
		if err != nil {
			return nil, err
		}
		before, after := bytesKept(output, branch.Decision{}), outputKept(output, change.After, texts[i])
		if change.After.Action == branch.Expand {
			before, after = outputKept(output, change.Before, texts[i]), before
		}
		patches[i] = runsOf(output, before, after)
	}
	return patches, nil
}

// linesKept reports, for each line of an item's text, whether a decision leaves all of it in view.
func linesKept(decision branch.Decision, lines int) []bool {
	visible := make([]bool, lines)
	kept := decision.Kept
	if !decision.Hides() {
		kept = []branch.LineRange{{First: 1, Last: lines}}
	}
	for _, run := range kept {
		for line := run.First; line <= min(run.Last, lines); line++ {
			visible[line-1] = true
		}
	}
	return visible
}

// bytesKept reports, for each byte of an item's text, whether a decision leaves it in view.
func bytesKept(text string, decision branch.Decision) []bool {
	return bytesShown(text, decision.Shown, linesKept(decision, branch.CountLines(text)))
}

// outputKept does the same for a stored output. No decision lists its lines: a hook chose them, and the transcript holds only those.
func outputKept(output string, decision branch.Decision, inTranscript string) []bool {
	shown := inTranscript
	if decision.Hides() {
		shown = decision.Shown
	}
	remaining := map[string]int{}
	for line := range strings.Lines(shown) {
		remaining[plainLine(line)]++
	}
	var whole []bool
	for line := range strings.Lines(output) {
		line = plainLine(line)
		whole = append(whole, remaining[line] > 0)
		remaining[line]--
	}
	return bytesShown(output, shown, whole)
}

// plainLine is a line without what a hook or a host may have taken from it.
func plainLine(line string) string { return strings.TrimSpace(logs.WithoutEscapes(line)) }

// bytesShown marks the lines of a text that are kept whole, and finds the rest of what is shown in the other lines.
func bytesShown(text, shown string, whole []bool) []bool {
	type hiddenLine struct {
		text, plain string
		visible     []bool
	}
	var hidden []hiddenLine
	visible, kept := make([]bool, len(text)), map[string]int{}
	rest, number := visible, 0
	for line := range strings.Lines(text) {
		if whole[number] {
			fill(rest[:len(line)])
			kept[plainLine(line)]++
		} else {
			hidden = append(hidden, hiddenLine{line, logs.WithoutEscapes(line), rest[:len(line)]})
		}
		rest, number = rest[len(line):], number+1
	}
	// The parts come in order, so each search starts where the last one ended.
	from := 0
	for _, part := range partsOfLines(shown, kept) {
		for i, start := 0, from; i < len(hidden); i, start = i+1, 0 {
			line := hidden[i]
			if at := strings.Index(line.plain[start:], part); at >= 0 {
				hidden, from = hidden[i:], start+at+len(part)
				first, end := offsetIn(line.text, line.plain[:start+at]), offsetIn(line.text, line.plain[:from])
				// Blanks at a line's ends go with the part beside them.
				if strings.TrimSpace(line.plain[:start+at]) == "" {
					first = 0
				}
				if strings.TrimSpace(line.plain[from:]) == "" {
					end = len(line.text)
				}
				fill(line.visible[first:end])
				break
			}
		}
	}
	return visible
}

// partsOfLines returns the shown lines that border on a marker and are not among the lines kept whole.
func partsOfLines(shown string, kept map[string]int) (parts []string) {
	lines := strings.Split(shown, "\n")
	isMarker := func(i int) bool { return 0 <= i && i < len(lines) && strings.HasPrefix(lines[i], "[jevctx") }
	for i, line := range lines {
		plain := plainLine(line)
		if kept[plain]--; kept[plain] < 0 && plain != "" && !isMarker(i) && (isMarker(i-1) || isMarker(i+1)) {
			parts = append(parts, strings.TrimSuffix(logs.WithoutEscapes(line), "\r"))
		}
	}
	return parts
}

// offsetIn returns how many bytes of a line it takes to spell the start of its text without escapes.
func offsetIn(line, start string) int {
	if strings.HasPrefix(line, start) {
		return len(start)
	}
	offset := 0
	for ; offset < len(line) && start != ""; offset++ {
		if line[offset] == start[0] {
			start = start[1:]
		}
	}
	return offset
}

func fill(visible []bool) {
	for i := range visible {
		visible[i] = true
	}
}

func runsOf(text string, before, after []bool) []Run {
	var runs []Run
	number, at := 0, 0
	for line := range strings.Lines(text) {
		number++
		for end := at + len(line); at < end; {
			start := at
			for at < end && before[at] == before[start] && after[at] == after[start] {
				at++
			}
			run := Run{branch.LineRange{First: number, Last: number}, text[start:at], at-start < len(line), before[start], after[start]}
			if last := len(runs) - 1; last >= 0 && !run.Part && !runs[last].Part && runs[last].WasVisible == run.WasVisible && runs[last].Visible == run.Visible {
				runs[last].Last, runs[last].Text = number, text[start-len(runs[last].Text):at]
			} else {
				runs = append(runs, run)
			}
		}
	}
	return runs
}
