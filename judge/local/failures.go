package local

import (
	"slices"
	"strings"

	"github.com/jevctx/jevctx/judge/call"
	"github.com/jevctx/jevctx/judge/outline"
)

// errorLines returns the first few lines of an item that report an error.
func (e *entry) errorLines(most int) (lines []int32) {
	for n := 0; n < len(e.lines) && len(lines) < most; n++ {
		if l := &e.lines[n]; l.Role != outline.Blank && reportsError(e.Text[l.Start:l.End]) {
			lines = append(lines, int32(n))
		}
	}
	return lines
}

func reportsError(line string) bool {
	// Most lines have none of these, which are quicker to look for than the words.
	if !slices.ContainsFunc([]string{"rror", "RROR", "AIL", "ail", "anic", "atal", "xception", "✗", "✘", "not ok"}, func(part string) bool { return strings.Contains(line, part) }) {
		return false
	}
	var none, zero bool
	for word := range strings.FieldsSeq(line) {
		// A summary counts the failures even where there are none.
		if none, zero = zero, word == "0"; none {
			continue
		}
		if strings.HasSuffix(word, "Error:") || strings.HasSuffix(word, "Exception:") {
			return true
		}
		word, _, _ = strings.Cut(strings.TrimLeft(word, "[("), "[")
		switch strings.ToLower(strings.TrimRight(word, ":,;.!])")) {
		case "error", "errors", "fail", "failed", "failure", "failures", "panic", "panicked", "fatal", "✗", "✘":
			return true
		}
	}
	return strings.HasPrefix(line, "not ok")
}

// unsolved returns the lines that say why a recent call failed, unless it has been tried again. The agent may act on them without quoting them.
func (e *entry) unsolved() []int32 {
	const most = 3
	if !e.Failed || e.Age > lately || e.history.repeats > 0 {
		return nil
	}
	lines := e.errorLines(most)
	if lines == nil && len(e.lines) <= most {
		for n := range e.lines {
			lines = append(lines, int32(n))
		}
	}
	return lines
}

// keepFailure adds the first error to the excerpt of a program's output, which could otherwise show only what went well.
// The exit status is no guide, since a pipe hides it.
func (e *entry) keepFailure(kept []bool) {
	if (e.Failed || !e.Call.Does(call.Read, call.Search, call.Diff, call.List)) && slices.Contains(kept, true) {
		for _, n := range e.errorLines(1) {
			e.keep(n, kept)
		}
	}
}
