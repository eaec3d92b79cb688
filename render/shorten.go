package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/objects"
)

// GapMarker returns the line that stands for a run of hidden lines.
func GapMarker(gap branch.LineRange) string {
	if gap.First == gap.Last {
		return fmt.Sprintf("[jevctx: line %d hidden]", gap.First)
	}
	return fmt.Sprintf("[jevctx: lines %d-%d hidden]", gap.First, gap.Last)
}

// RecallAdvice says how to get the rest of a shortened text.
func RecallAdvice(id objects.ID) string { return "jevctx show " + id.Short() }

// Shorten returns the kept lines of a text, with a marker for each gap and one that says how to get the rest.
func Shorten(id objects.ID, text string, kept []branch.LineRange) string {
	lines := slices.Collect(strings.Lines(text))
	var out strings.Builder
	next := 1
	for _, run := range kept {
		if run.First > next {
			out.WriteString(GapMarker(branch.LineRange{First: next, Last: run.First - 1}) + "\n")
		}
		out.WriteString(strings.TrimSuffix(strings.Join(lines[run.First-1:run.Last], ""), "\n") + "\n")
		next = run.Last + 1
	}
	hidden := ""
	if next <= len(lines) {
		hidden = fmt.Sprintf(" lines %d-%d hidden;", next, len(lines))
	}
	fmt.Fprintf(&out, "[jevctx:%s %s]", hidden, RecallAdvice(id))
	return out.String()
}

// Shortened returns the decision to show only some lines of an item.
func Shortened(item *branch.Item, text string, kept []branch.LineRange, cause branch.Cause, reason string) branch.Decision {
	shown := Shorten(item.ID, text, kept)
	return branch.Decision{
		Key: item.Key(), Action: branch.Shorten, Cause: cause, Reason: reason,
		Shown: shown, Tokens: branch.EstimateTokens(shown), Kept: kept,
	}
}
