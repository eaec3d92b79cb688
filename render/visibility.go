package render

import (
	"slices"
	"strings"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/judge/logs"
)

// A visibility says what the model sees of a text. Its lines are counted from 0.
type visibility struct {
	// whole says of each line whether all of it is in view.
	whole []bool
	// parts says the same of each byte, for the few lines of which a part is.
	parts map[int][]bool
}

// at reports whether a byte of a line is in view.
func (v visibility) at(line, offset int) bool {
	if bytes := v.parts[line]; bytes != nil {
		return bytes[offset]
	}
	return v.whole[line]
}

// nextChange returns the offset of the first byte in a line that differs from the one at offset, or the line's length.
func (v visibility) nextChange(line, offset, length int) int {
	bytes := v.parts[line]
	if bytes == nil {
		return length
	}
	if n := slices.Index(bytes[offset:], !bytes[offset]); n >= 0 {
		return offset + n
	}
	return length
}

// linesKept reports, for each line of an item's text, whether a decision leaves all of it in view.
func linesKept(decision branch.Decision, lines int) []bool {
	if !decision.Hides() {
		return slices.Repeat([]bool{true}, lines)
	}
	visible := make([]bool, lines)
	for _, run := range decision.Kept {
		for line := run.First; line <= min(run.Last, lines); line++ {
			visible[line-1] = true
		}
	}
	return visible
}

// visibleIn returns what a decision leaves in view of an item's text.
func visibleIn(text string, decision branch.Decision) visibility {
	return withParts(text, decision.Shown, linesKept(decision, branch.CountLines(text)))
}

// visibleInOutput does the same for a stored output. No decision lists its lines: a hook chose them, and the transcript
// holds only those.
func visibleInOutput(output string, decision branch.Decision, inTranscript string) visibility {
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
	return withParts(output, shown, whole)
}

// plainLine is a line without what a hook or a host may have taken from it.
func plainLine(line string) string { return strings.TrimSpace(logs.WithoutEscapes(line)) }

// withParts finds what else is shown of a text, in the lines that are not kept whole.
func withParts(text, shown string, whole []bool) visibility {
	v := visibility{whole: whole}
	if shown == "" {
		return v
	}
	parts := partsOfLines(text, shown, whole)
	if len(parts) == 0 {
		return v
	}
	v.parts = map[int][]bool{}
	hidden := hiddenLines(text, whole)
	// The parts come in order, so each search starts where the last one ended.
	from := 0
	for _, part := range parts {
		found, start := findPart(hidden, from, part)
		if found < 0 {
			continue
		}
		hidden = hidden[found:]
		from = start + len(part)
		v.show(hidden[0], start, from)
	}
	return v
}

// partsOfLines returns the shown lines that border on a marker and are not among the lines kept whole.
func partsOfLines(text, shown string, whole []bool) (parts []string) {
	kept := map[string]int{}
	index := 0
	for line := range strings.Lines(text) {
		if whole[index] {
			kept[plainLine(line)]++
		}
		index++
	}
	lines := strings.Split(shown, "\n")
	isMarker := func(i int) bool { return 0 <= i && i < len(lines) && strings.HasPrefix(lines[i], "[jevctx") }
	for i, line := range lines {
		plain := plainLine(line)
		kept[plain]--
		isExtra := kept[plain] < 0 && plain != "" && !isMarker(i)
		if isExtra && (isMarker(i-1) || isMarker(i+1)) {
			parts = append(parts, strings.TrimSuffix(logs.WithoutEscapes(line), "\r"))
		}
	}
	return parts
}

type hiddenLine struct {
	index int
	// plain is the text without terminal escapes, as a part of it would be shown.
	text, plain string
}

func hiddenLines(text string, whole []bool) (hidden []hiddenLine) {
	index := 0
	for line := range strings.Lines(text) {
		if !whole[index] {
			hidden = append(hidden, hiddenLine{index, line, logs.WithoutEscapes(line)})
		}
		index++
	}
	return hidden
}

// findPart returns which line first holds a part, or -1, and where. It searches the first line only from an offset.
func findPart(lines []hiddenLine, from int, part string) (found, start int) {
	for i, line := range lines {
		if at := strings.Index(line.plain[from:], part); at >= 0 {
			return i, from + at
		}
		from = 0
	}
	return -1, 0
}

// show puts in view the bytes of a line that spell a stretch of its plain text.
func (v visibility) show(line hiddenLine, plainStart, plainEnd int) {
	start := offsetIn(line.text, line.plain[:plainStart])
	end := offsetIn(line.text, line.plain[:plainEnd])
	// Blanks at a line's ends go with the part beside them.
	if strings.TrimSpace(line.plain[:plainStart]) == "" {
		start = 0
	}
	if strings.TrimSpace(line.plain[plainEnd:]) == "" {
		end = len(line.text)
	}
	if v.parts[line.index] == nil {
		v.parts[line.index] = make([]bool, len(line.text))
	}
	for i := start; i < end; i++ {
		v.parts[line.index][i] = true
	}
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
