package local

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/jevctx/jevctx/judge/call"
)

func result(tool, arguments, text string, age int) []Item {
	made := call.Parse(tool, arguments)
	return []Item{{Kind: Invocation, Call: &made, Text: made.Text, Age: age}, {Kind: Result, Call: &made, Text: text, Age: age, Open: true}}
}

func keptText(items []Item, threshold float64) (kept string) {
	for i, spans := range NewSurvey(items).Choose(threshold) {
		for _, span := range spans {
			if span.Score > threshold {
				kept += items[i].Text[span.Start:span.End]
			}
		}
	}
	return kept
}

const tiny = 1e-4

func TestOneCopyOfAClueIsEnough(t *testing.T) {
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

func TestStalenessNamesItsCause(t *testing.T) {
	for want, later := range map[string][]Item{
		"its file was edited since": result("edit", `{"path":"/w/a.go"}`, "", 2),
		"its file was read again":   result("bash", `{"command":"cat a.go"}`, "", 2),
		"9 requests old":            result("edit", `{"path":"b.go"}`, "", 2),
	} {
		if got := NewSurvey(append(result("read", `{"path":"a.go"}`, "text", 9), later...)).Staleness(1); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func randomText(random *rand.Rand) string {
	parts := []string{"\n", "\n", "\r\n", " ", "\t", "12→", "a.go:3:", "+", "-", "func (", "世界", "é", "fooBar_baz", "x/y/z.go", "\x1b[1m", strings.Repeat("語", 200), strings.Repeat("long ", 99)}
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
		for i, spans := range NewSurvey(items).Choose(random.Float64() / 4) {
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
	model := embedded()
	again, err := model.MarshalBinary()
	if err != nil || len(model.Names) == 0 || len(model.Quotes) == 0 || !bytes.Equal(again, weights) {
		t.Errorf("%d and %d trees, error %v", len(model.Names), len(model.Quotes), err)
	}
}
