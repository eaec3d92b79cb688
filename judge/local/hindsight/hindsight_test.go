package hindsight

import (
	"slices"
	"testing"

	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/branch/transcript/transcripttest"
)

func TestNeedsAreWhatAReplyTookFromItsHistory(t *testing.T) {
	const line = "return total / len(prices)"
	for _, dialect := range transcripttest.Dialects {
		made := transcripttest.New(transcripttest.Options{Dialect: dialect})
		made.Prompt("fix the average")
		made.Reply("", transcripttest.Call{Tool: "look", Arguments: map[string]any{}, Result: "def mean_price():\n    " + line + "\n"})
		made.Reply("mean_price needs a brand_new_name.", transcripttest.Call{Tool: "change", Arguments: map[string]any{"old_string": "  " + line + "\nshort"}, Result: "done"})
		made.Reply("Done, and brand_new_name works.")
		document, err := transcript.Split(made.Bytes())
		if err != nil {
			t.Fatal(err)
		}
		session := Read(document)
		var got [][]string
		for _, request := range session.Requests {
			var needs []string
			for _, need := range request.Needs {
				needs = append(needs, need.Text)
			}
			got = append(got, needs)
		}
		if want := [][]string{nil, {"mean_price", line}, {"brand_new_name"}}; !slices.EqualFunc(got, want, slices.Equal) {
			t.Errorf("%s: got %q, want %q", dialect, got, want)
		}
	}
}
