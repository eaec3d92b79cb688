package excerpt

import (
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/jevctx/jevctx/judge"
	"github.com/jevctx/jevctx/judge/call"
)

func TestEndingsStayAndHunksAreWhole(t *testing.T) {
	archive, err := txtar.ParseFile("testdata/endings.txtar")
	if err != nil {
		t.Fatal(err)
	}
	around := strings.Repeat(filler, 12) + "\n"
	for _, file := range archive.Files {
		for _, after := range []string{"", "\n" + around} {
			text, staying, hunks := readSample(around + string(file.Data) + after)
			made := call.Shell(file.Name)
			result := made.Classify(text, false)
			parts := divide(result)
			least := Least(result).Kept
			for _, line := range staying {
				if !covers(least, line) {
					t.Errorf("%s: lost %q", file.Name, text[line.Start:line.End])
				}
			}
			for _, hunk := range hunks {
				for _, at := range []int{hunk.Start, hunk.End - 1} {
					if !covers(parts.Complete(parts.Touching([]judge.Span{{Start: at, End: at + 1}})), hunk) {
						t.Errorf("%s: split %q", file.Name, text[hunk.Start:hunk.End])
					}
				}
			}
		}
	}
}

// readSample removes the marks from a sample, and returns the lines that must stay and the hunks.
func readSample(marked string) (text string, staying, hunks []judge.Span) {
	for line := range strings.Lines(marked) {
		span := judge.Span{Start: len(text), End: len(text) + len(line) - 1}
		switch last := len(hunks) - 1; {
		case line[0] == '!':
			staying = append(staying, span)
		case line[0] != '?':
			text += line
			continue
		case last >= 0 && hunks[last].End == span.Start:
			hunks[last].End = span.End
		default:
			hunks = append(hunks, span)
		}
		text += line[1:]
	}
	return text, staying, hunks
}

func covers(kept []judge.Span, span judge.Span) bool {
	for _, run := range kept {
		if run.Start <= span.Start && span.End <= run.End {
			return true
		}
	}
	return false
}
