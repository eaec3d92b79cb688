package local

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"unicode/utf8"

	"github.com/jevctx/jevctx/judge"
	"github.com/jevctx/jevctx/judge/call"
	"github.com/jevctx/jevctx/judge/outline"
)

func result(tool, arguments, text string, age int) []judge.Item {
	made := call.Parse(tool, arguments)
	return []judge.Item{{Kind: judge.Invocation, Call: &made, Text: made.Text, Age: age}, {Kind: judge.Result, Call: &made, Text: text, Age: age, Open: true}}
}

// added returns the text that the judge keeps beyond what every excerpt must.
func added(items []judge.Item, threshold float64) string {
	var text strings.Builder
	scores := new(Judge).Score(items)
	for place, selection := range scores.Select(threshold, 0) {
		i := scores.open[place]
		parts := scores.entries[i].parts
		least := parts.Touching(parts.Complete(make([]bool, len(parts))))
		for n, stays := range parts.Touching(selection.Kept) {
			if stays && !least[n] {
				text.WriteString(items[i].Text[parts[n].Start:parts[n].End])
			}
		}
	}
	return text.String()
}

// padding keeps a line away from the start and the end of a result, which stay anyway.
var padding = strings.Repeat("and so on\n", 40)

const tiny = 1e-4

func TestOneCopyOfATermIsEnough(t *testing.T) {
	text := padding + "see parse_header\n" + padding
	items := append(result("read", `{"path":"a"}`, text, 9), result("read", `{"path":"b"}`, text, 8)...)
	if kept := added(items, tiny); kept != "see parse_header\n" {
		t.Errorf("kept %q", kept)
	}
	for _, mention := range []string{"I will call parse_header", "in pkg.parse_header.", "/src/parse_header/x"} {
		if kept := added(append(items, judge.Item{Kind: judge.Prose, Text: mention}), tiny); kept != "" {
			t.Errorf("kept %q although %q is in view", kept, mention)
		}
	}
}

func TestAReasonNamesItsCause(t *testing.T) {
	for want, later := range map[string][]judge.Item{
		"its file was edited since": result("edit", `{"path":"/w/a.go"}`, "", 2),
		"its file was read again":   result("bash", `{"command":"cat a.go"}`, "", 2),
		"9 requests old":            result("edit", `{"path":"b.go"}`, "", 2),
	} {
		if got := new(Judge).Score(append(result("read", `{"path":"a.go"}`, "text", 9), later...)).Reason(1); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func randomText(random *rand.Rand) string {
	parts := []string{"\n", "\n", "\r\n", " ", "\t", "12→", "a.go:3:", "+", "-", "func (", "世界", "é", "fooBar_baz", "x/y/z.go", "\n# ", "\n## ", "\n- ", "\n| ", ":\n", "\n}", "\n```", "\n@@ ", "\n----\n", "\n// ", "\n3\t", `\n`, `\t`, "\x1b[1m", strings.Repeat("語", 200), strings.Repeat("long ", 99)}
	var text strings.Builder
	for range random.IntN(200) {
		text.WriteString(parts[random.IntN(len(parts))])
		if random.IntN(4) == 0 {
			fmt.Fprintf(&text, "name_%d", random.IntN(5000))
		}
	}
	return text.String()
}

func TestAVerdictCoversItsTextAndAgreesWithWhatStays(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		var items []judge.Item
		for age, file := range []string{"a.go", "a.md", "a"} {
			items = append(items, result("read", `{"path":"`+file+`"}`, randomText(random), 9-age)...)
		}
		scores := new(Judge).Score(items)
		threshold := random.Float64() / 4
		for n, selection := range scores.Select(threshold, 0) {
			i := scores.open[n]
			at := 0
			var above []judge.Span
			for _, run := range selection.Verdict.Scores {
				if run.Start != at || !utf8.ValidString(items[i].Text[run.Start:run.End]) {
					t.Fatalf("%v of %q does not follow %d, or splits a character", run, items[i].Text, at)
				}
				if run.Score > threshold {
					above = append(above, judge.Span{Start: run.Start, End: run.End})
				}
				at = run.End
			}
			if at != len(items[i].Text) || !slices.Equal(above, selection.Kept) {
				t.Fatalf("the scores of %q end at %d, and keep %v for %v", items[i].Text, at, above, selection.Kept)
			}
		}
		for n, selection := range scores.Select(0, 0) {
			if text := items[scores.open[n]].Text; text != "" && selection.Kept[0] != (judge.Span{End: len(text)}) {
				t.Fatalf("threshold 0 keeps %v of %q", selection.Kept, text)
			}
		}
		if text := added(items, 1); text != "" {
			t.Fatalf("threshold 1 adds %q", text)
		}
	}
}

func TestEmbeddedWeightsDecodeWhole(t *testing.T) {
	if model := embedded(); len(model.Names) == 0 || len(model.Quotes) == 0 || !bytes.Equal(model.Encode(), weights) {
		t.Errorf("%d and %d trees", len(model.Names), len(model.Quotes))
	}
}

func TestAKeptPartHasAllThatItDependsOn(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for n := range 300 {
		file := []string{"a.go", "a.md", "a"}[n%3]
		items := result("read", `{"path":"`+file+`"}`, randomText(random), 9)
		scores := new(Judge).Score(items)
		parts := scores.entries[1].parts
		stays := parts.Touching(scores.Select(random.Float64()/4, 0)[0].Kept)
		for i, part := range parts {
			if part.Required && !stays[i] || stays[i] && part.Parent >= 0 && !stays[part.Parent] {
				t.Fatalf("part %d of %q is hidden although required, or stays without its parent", i, items[1].Text)
			}
		}
	}
}

func TestWhatAJudgeRemembersChangesNoScore(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	var shared Judge
	var items []judge.Item
	var sweeps sync.WaitGroup
	for age := range 30 {
		items = append(slices.Clone(items), result("read", `{"path":"a.go"}`, randomText(random), 40-age)...)
		own := items
		sweeps.Go(func() {
			if !reflect.DeepEqual(shared.Score(own).Select(DefaultThreshold, 0), new(Judge).Score(own).Select(DefaultThreshold, 0)) {
				t.Errorf("the scores of %d items differ", len(own))
			}
		})
	}
	sweeps.Wait()
}

func TestARememberedTextIsDividedForEachKindOfCall(t *testing.T) {
	text := padding + "def fee(total):\n    return total\n# Fees\n" + padding + "1 failed, 3 passed\n" + padding
	var shared Judge
	for _, arguments := range []string{`{"command":"cat a.py"}`, `{"command":"pytest"}`, `{"command":"cat a.md"}`, `{"command":"ls"}`} {
		items := result("bash", arguments, text, 9)
		if !reflect.DeepEqual(shared.Score(items).Select(1, 0), new(Judge).Score(items).Select(1, 0)) {
			t.Errorf("the result of %s was cut as the one before", arguments)
		}
	}
}

func TestFetchingTextAgainMakesTheJudgeKeepMore(t *testing.T) {
	caution := func(tool, arguments string) float32 {
		items := result("read", `{"path":"a.go"}`, "text", 30)
		for _, age := range []int{20, 10} {
			items = append(items, result(tool, arguments, "text", age)...)
		}
		return new(Judge).Score(items).caution()
	}
	usual, reread, recalled := caution("bash", `{"command":"make"}`), caution("read", `{"path":"a.go"}`), caution("bash", `{"command":"jevctx show 0123456789ab"}`)
	if usual != 1 || reread <= usual || recalled <= reread {
		t.Errorf("caution is %v as a rule, %v after reads and %v after recalls", usual, reread, recalled)
	}
	if patched := caution("apply_patch", "*** Begin Patch\n*** Update File: b.go\n"); patched <= usual {
		t.Errorf("caution is %v after patches", patched)
	}
}

func TestTheJudgeKeepsLessWhereItSeldomMisses(t *testing.T) {
	items := result("read", `{"path":"a.yml"}`, padding+"parse_header\n"+padding, 9)
	patching := slices.Concat(items, result("apply_patch", "*** Begin Patch\n*** Update File: b.go\n", "Done.", 1))
	worth := func(context judge.Context) float32 {
		assessment, _ := new(Judge).Assess(context)
		return slices.Max(assessment.(*Scores).worth)
	}
	if worth(judge.Context{Items: items, InClaudeCode: true}) >= worth(judge.Context{Items: items}) {
		t.Error("a term is worth as much in Claude Code")
	}
	if worth(judge.Context{Items: patching, SweptBetweenTurns: true}) >= worth(judge.Context{Items: patching}) {
		t.Error("a term is worth as much to a patch where no turn is swept")
	}
}

func TestOutputFarBackStaysOnlyWhileItsFileIsInUse(t *testing.T) {
	items := append(result("read", `{"path":"a.yml"}`, padding+"parse_header\n"+padding, 90), result("read", `{"path":"b.yml"}`, padding+"parse_footer\n"+padding, 90)...)
	items = append(items, result("bash", `{"command":"make"}`, strings.Repeat("and so on\n", 60_000), 50)...)
	if kept := added(append(items, result("edit", `{"path":"b.yml"}`, "", 2)...), tiny); kept != "parse_footer\n" {
		t.Errorf("kept %.80q", kept)
	}
}

func TestAnotherJudgesSpansAreCompleted(t *testing.T) {
	filler := strings.Repeat("- something else\n", 9)
	text := padding + "\nGone for good:\n" + filler + "- drop it\n" + filler + padding
	at := strings.Index(text, "drop")
	got := ""
	for _, span := range new(Judge).Score(result("read", "{}", text, 9)).Complete(1, []judge.Span{{Start: at, End: at + 4}}) {
		got += text[span.Start:span.End]
	}
	if got = strings.ReplaceAll(got, "and so on\n", ""); got != "Gone for good:\n- drop it\n" {
		t.Errorf("kept %q", got)
	}
}

func TestAFileInAJSONStringIsJudgedByItsOwnLines(t *testing.T) {
	filler := strings.Repeat(`a {\n\tb()\n}\n`, 90)
	items := result("exec", "{}", `{"o":"`+filler+`c {\n\tparse_header()\n}\n`+filler+`"}`, 9)
	kept := added(items, tiny)
	if !strings.Contains(kept, `\tparse_header()\n`) || len(kept) > 3*outline.LeastPiece {
		t.Errorf("kept %q", kept)
	}
}
