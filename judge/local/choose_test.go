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

	"github.com/jevctx/jevctx/judge/call"
	"github.com/jevctx/jevctx/judge/outline"
)

func result(tool, arguments, text string, age int) []Item {
	made := call.Parse(tool, arguments)
	return []Item{{Kind: Invocation, Call: &made, Text: made.Text, Age: age}, {Kind: Result, Call: &made, Text: text, Age: age, Open: true}}
}

func keptText(items []Item, threshold float64) (kept string) {
	for i, spans := range new(Judge).Score(items).Choose(threshold) {
		for _, span := range spans {
			if span.Score > threshold {
				kept += items[i].Text[span.Start:span.End]
			}
		}
	}
	return kept
}

const tiny = 1e-4

func TestOneCopyOfATermIsEnough(t *testing.T) {
	text := "see parse_header\n" + strings.Repeat("and so on\n", 9)
	items := append(result("read", `{"path":"a"}`, text, 9), result("read", `{"path":"b"}`, text, 8)...)
	if kept := keptText(items, tiny); kept != "see parse_header\n" {
		t.Errorf("kept %q", kept)
	}
	for _, mention := range []string{"I will call parse_header", "in pkg.parse_header.", "/src/parse_header/x"} {
		if kept := keptText(append(items, Item{Kind: Prose, Text: mention}), tiny); kept != "" {
			t.Errorf("kept %q although %q is in view", kept, mention)
		}
	}
}

func TestAFailureKeepsItsErrorUntilItIsTriedAgain(t *testing.T) {
	items := result("bash", `{"command":"make"}`, strings.Repeat("ok\n", 50)+"Error: no room\n"+strings.Repeat("ok\n", 50), 9)
	items[1].Failed = true
	if kept := keptText(items, DefaultThreshold); kept != "Error: no room\n" {
		t.Errorf("kept %q", kept)
	}
	if kept := keptText(append(items, result("bash", `{"command":"make"}`, "ok", 3)...), DefaultThreshold); kept != "" {
		t.Errorf("kept %q after a second run", kept)
	}
}

func TestAReasonNamesItsCause(t *testing.T) {
	for want, later := range map[string][]Item{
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

func TestSpansCoverEachTextOnCharacterBoundaries(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		var items []Item
		var all string
		for age := range 3 {
			items = append(items, result("read", `{"path":"a.go"}`, randomText(random), 9-age)...)
			all += items[len(items)-1].Text
		}
		for i, spans := range new(Judge).Score(items).Choose(random.Float64() / 4) {
			at := 0
			for _, span := range spans {
				if span.Start != at || !utf8.ValidString(items[i].Text[span.Start:span.End]) {
					t.Fatalf("span %v of %q does not follow %d, or splits a character", span, items[i].Text, at)
				}
				at = span.End
			}
			if items[i].Open && at != len(items[i].Text) {
				t.Fatalf("spans end at %d in %q", at, items[i].Text)
			}
		}
		if keptText(items, 0) != all || keptText(items, 1) != "" {
			t.Fatalf("threshold 0 must keep all of %q, and 1 nothing", all)
		}
	}
}

func TestEmbeddedWeightsDecodeWhole(t *testing.T) {
	if model := embedded(); len(model.Names) == 0 || len(model.Quotes) == 0 || !bytes.Equal(model.Encode(), weights) {
		t.Errorf("%d and %d trees", len(model.Names), len(model.Quotes))
	}
}

func TestAKeptLineHasAllThatItStandsUnder(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for range 300 {
		items := result("read", `{"path":"a.go"}`, randomText(random), 9)
		scores, threshold := new(Judge).Score(items), random.Float64()/4
		lines, kept := scores.entries[1].lines, map[int32]bool{-1: true}
		for _, span := range scores.Choose(threshold)[1] {
			for n, l := range lines {
				if span.Score > threshold && int(l.Start) >= span.Start && int(l.End) <= span.End {
					if kept[int32(n)] = true; !kept[l.Parent] {
						t.Fatalf("line %d of %q stays without line %d", n, items[1].Text, l.Parent)
					}
				}
			}
		}
	}
}

func TestWhatAJudgeRemembersChangesNoScore(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	var judge Judge
	var items []Item
	var sweeps sync.WaitGroup
	for age := range 30 {
		items = append(slices.Clone(items), result("read", `{"path":"a.go"}`, randomText(random), 40-age)...)
		own := items
		sweeps.Go(func() {
			if !reflect.DeepEqual(judge.Score(own).Choose(DefaultThreshold), new(Judge).Score(own).Choose(DefaultThreshold)) {
				t.Errorf("the scores of %d items differ", len(own))
			}
		})
	}
	sweeps.Wait()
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

func TestOutputFarBackStaysOnlyWhileItsFileIsInUse(t *testing.T) {
	items := append(result("read", `{"path":"a.go"}`, "parse_header\n", 90), result("read", `{"path":"b.go"}`, "parse_footer\n", 90)...)
	items = append(items, result("bash", `{"command":"make"}`, strings.Repeat("and so on\n", 60_000), 50)...)
	if kept := keptText(append(items, result("edit", `{"path":"b.go"}`, "", 2)...), tiny); kept != "parse_footer\n" {
		t.Errorf("kept %.80q", kept)
	}
}

func TestAnExcerptOfARunShowsThatSomethingFailed(t *testing.T) {
	filler := strings.Repeat("and so on\n", 20)
	for line, fails := range map[string]bool{
		"FAIL\tb\n": true, "--- FAIL: B\n": true, "error[E5]: no\n": true, "a.c:1: error: no\n": true, "KeyError: 1\n": true, "2 failed, 1 passed\n": true, "not ok 3\n": true,
		"3 passed; 0 failed\n": false, "ok ./error\n": false, "Found 0 errors.\n": false,
	} {
		kept := keptText(result("bash", `{"command":"make test | tail -50"}`, "ok  shop/parse_header\n"+filler+line+filler, 90), tiny)
		if !strings.Contains(kept, "parse_header") || strings.Contains(kept, line) != fails {
			t.Errorf("with %q, kept %q", line, kept)
		}
	}
}

func TestAnotherJudgesSpansAreCompleted(t *testing.T) {
	filler := strings.Repeat("- something else\n", 9)
	text := "Intro.\n\nDo not:\n" + filler + "- drop it\n" + filler
	at, got := strings.Index(text, "drop"), ""
	for _, span := range new(Judge).Score(result("read", "{}", text, 9)).Complete(1, []Span{{Start: at, End: at + 4}}) {
		got += text[span.Start:span.End]
	}
	if got != "Do not:\n- drop it\n" {
		t.Errorf("kept %q", got)
	}
}

func TestAFileInAJSONStringIsJudgedByItsOwnLines(t *testing.T) {
	filler := strings.Repeat(`func a() {\n\tb()\n}\n`, 40)
	items := result("exec", "{}", `{"o":"`+filler+`func c() {\n\tparse_header()\n}\n`+filler+`"}`, 9)
	if kept := keptText(items, tiny); !strings.HasPrefix(kept, `func c() {\n\tparse_header()\n}\n`) || len(kept) < outline.LeastPiece || len(kept) > 2*outline.LeastPiece {
		t.Errorf("kept %q", kept)
	}
}
