package transcript_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/branch/transcript/transcripttest"
)

var lineDialects = []transcripttest.Dialect{
	transcripttest.Pi, transcripttest.Claude, transcripttest.Codex, transcripttest.OpenAI,
}

func TestRecordsThatShareALineAreRead(t *testing.T) {
	for _, dialect := range lineDialects {
		clean := string(shortSession(dialect))
		want := describe(read(t, clean))
		for _, glue := range []string{"", " ", "\r", "\x00\x00", "\n\x00", "\x00\n", "\ufeff"} {
			glued := strings.ReplaceAll(clean, "\n", glue) + "\n"
			view := read(t, glued)
			if string(joined(view.Pieces, view.Tail)) != glued {
				t.Errorf("%s, %q: the pieces are not the file", dialect, glue)
			}
			wantLines(t, describe(view), want)
			checkView(t, view)
		}
	}
}

func TestARecordIsReadAfterAFragmentOfAnyLength(t *testing.T) {
	for _, dialect := range lineDialects {
		session := transcripttest.New(transcripttest.Options{Dialect: dialect})
		session.Prompt("first")
		session.Reply("func f() { return `a\\b` }", transcripttest.Call{Tool: "read", Result: "r"})
		clean := session.Bytes()
		format := split(t, clean).Format
		records := bytes.Split(bytes.TrimSpace(clean), []byte("\n"))
		whole := records[len(records)-1]
		for _, record := range records {
			for length := 1; length < len(record); length++ {
				fragment := record[:length]
				pieces, _, err := transcript.SplitLines(format, slices.Concat(fragment, whole, []byte("\n")))
				if err != nil || len(pieces) != 2 || !bytes.Equal(pieces[1].Record, whole) {
					t.Fatalf("after %s: got %q, %v", fragment, pieces, err)
				}
				// A value within a fragment is no record.
				pieces, _, err = transcript.SplitLines(format, slices.Concat(fragment, []byte("\n")))
				if err != nil || len(pieces) != 1 {
					t.Fatalf("%s: got %q, %v", fragment, pieces, err)
				}
			}
		}
	}
}
