package train

import (
	"fmt"
	"strings"
	"testing"

	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/branch/transcript/transcripttest"
	"github.com/jevctx/jevctx/judge/local/hindsight"
)

func TestOnlyWhatWasUsedLaterIsLabelledNeeded(t *testing.T) {
	// The start and the end of a result always stay, and so have no labels.
	filler := strings.Repeat("one more line of no interest\n", 60)
	result := filler + "load_settings\nsave_settings\n" + filler
	for answer, want := range map[string]bool{"It is in load_settings.": true, "It is done.": false} {
		made := transcripttest.New(transcripttest.Options{Dialect: transcripttest.Pi})
		made.Prompt("find it")
		made.Reply("", transcripttest.Call{Tool: "read", Arguments: map[string]any{"path": "a"}, Result: result})
		for step := range 4 * stride {
			made.Reply("", transcripttest.Call{Tool: "bash", Arguments: map[string]any{"command": fmt.Sprint("step ", step)}, Result: "ok"})
		}
		made.Reply(answer)
		document, err := transcript.Split(made.Bytes())
		if err != nil {
			t.Fatal(err)
		}
		var needed float32
		for _, example := range Label(hindsight.Read(document)).Names {
			needed += example.Needed
		}
		if needed > 0 != want {
			t.Errorf("%q: the labels add up to %v", answer, needed)
		}
	}
}
