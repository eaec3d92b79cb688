package train

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/branch/transcript/transcripttest"
	"github.com/jevctx/jevctx/judge/local"
	"github.com/jevctx/jevctx/judge/local/hindsight"
)

func TestFitRecoversAPlantedRule(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	examples := make([]Example, 2000)
	for i := range examples {
		e := &examples[i]
		e.Features[3], e.Features[40], e.Weight = uint8(random.IntN(local.Levels)), uint8(random.IntN(local.Levels)), 10
		if e.Features[3] > 40 && e.Features[40] < 20 {
			e.Needed = 0.5
		}
	}
	model := Fit([]Examples{{Names: examples}})
	likely, unlikely := local.Features{3: 50, 40: 10}, local.Features{3: 50, 40: 50}
	if a, b := model.Names.Chance(&likely), model.Names.Chance(&unlikely); math.Abs(a-0.5) > 0.05 || b > 0.02 {
		t.Errorf("chances are %.3f and %.3f, want 0.5 and 0", a, b)
	}
	if !reflect.DeepEqual(model, Fit([]Examples{{Names: examples}})) {
		t.Error("the same examples gave another model")
	}
}

func TestOnlyWhatWasUsedLaterIsLabelledNeeded(t *testing.T) {
	for answer, want := range map[string]bool{"It is in load_settings.": true, "It is done.": false} {
		made := transcripttest.New(transcripttest.Options{Dialect: transcripttest.Pi})
		made.Prompt("find it")
		made.Reply("", transcripttest.Call{Tool: "read", Arguments: map[string]any{"path": "a"}, Result: "load_settings\nsave_settings\n"})
		for step := range 2 * stride {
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
		if needed == 1 != want || needed == 0 == want {
			t.Errorf("%q: the labels add up to %v", answer, needed)
		}
	}
}
