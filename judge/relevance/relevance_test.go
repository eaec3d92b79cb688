package relevance

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/jevctx/jevctx/judge/jev/jevtest"
)

func TestChunksCoverTheTextOnCharacterBoundaries(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	parts := []string{"word ", "line\n", "\n\n", "测试", "😀", "x", `\n`, "\r\n"}
	for range 300 {
		var built strings.Builder
		for range random.IntN(8) {
			built.WriteString(strings.Repeat(parts[random.IntN(len(parts))], random.IntN(1500)))
		}
		text, end := built.String(), 0
		for _, chunk := range cut(text) {
			size := chunk.End - chunk.Start
			if chunk.Start != end || size > chunkBytes || size < min(len(text), chunkBytes/4) || !utf8.ValidString(text[chunk.Start:chunk.End]) {
				t.Fatalf("chunk %v follows %d in %d bytes", chunk, end, len(text))
			}
			end = chunk.End
		}
		if end != len(text) {
			t.Fatalf("chunks end at %d of %d", end, len(text))
		}
	}
}

func TestNoCutExposesASecret(t *testing.T) {
	server := jevtest.New(t)
	client := server.Client()
	var subjects []Subject
	for pad := range 60 {
		secrets := " password: open sesame seed\n" + jevtest.Key
		subjects = append(subjects, Subject{
			Call: strings.Repeat(".", callLength/2-pad) + secrets + strings.Repeat(".", callLength),
			Text: strings.Repeat(".", 2340+pad) + secrets + strings.Repeat(".", 2340-pad),
		})
	}
	state := NewState(client, []string{subjects[9].Call + subjects[9].Text}, []string{subjects[9].Call})
	if _, _, err := Prepare(client, subjects).Ask(t.Context(), client, state); err != nil {
		t.Fatal(err)
	}
	for _, part := range []string{"open", "seed", jevtest.Key[:6], jevtest.Key[len(jevtest.Key)-6:]} {
		if strings.Contains(server.Sent(), part) {
			t.Errorf("%q was sent", part)
		}
	}
}

func TestASubjectIsScoredWhollyOrNotAtAll(t *testing.T) {
	server := jevtest.New(t)
	server.Answer(func(q jevtest.Question) jevtest.Answer {
		return jevtest.Answer{Noul: map[bool]float64{true: 0.9, false: 0.1}[q.Mentions("needle")]}
	})
	server.FailWhen(func(r jevtest.Request) jevtest.Fault {
		return map[bool]jevtest.Fault{true: jevtest.Firewall}[strings.Contains(r.Body, "blocked")]
	})
	hay := strings.Repeat("hay\n", 1000)
	questions := Prepare(server.Client(), []Subject{{"cat a", hay + "blocked"}, {"cat b", hay + "needle"}})
	got, _, err := questions.Ask(t.Context(), server.Client(), State{})
	if err == nil || got[0].Scores != nil || !got[0].Refused || got[1].Refused || len(got[1].Scores) != 2 || got[1].Scores[0].Score != 0.1 || got[1].Scores[1].Score != 0.9 {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestTheTaskOutlastsShortPrompts(t *testing.T) {
	long := func(n int) string { return fmt.Sprintf("Task %d: make the parser accept trailing commas", n) }
	prompts := slices.Concat([]string{long(1), long(2), long(3), long(4), "fix CI", long(5)}, slices.Repeat([]string{"go on", " "}, 12))
	got := NewState(jevtest.New(t).Client(), prompts, nil).Task
	if want := []string{long(1), long(3), long(4), "fix CI", long(5), "go on"}; !slices.Equal(got, want) {
		t.Errorf("the task is %q", got)
	}
}

func TestOnlyAConfidentAnswerDecidesAFate(t *testing.T) {
	server := jevtest.New(t)
	server.Answer(func(q jevtest.Question) jevtest.Answer {
		return jevtest.Answer{Choice: q.Field("output"), Confidence: map[string]float64{"sure": 0.7, "unsure": 0.69}[q.Field("call")]}
	})
	turns := []Subject{{"sure", "drop"}, {"unsure", "drop"}, {"sure", "keep"}}
	if got, _, err := Triage(t.Context(), server.Client(), State{}, turns); err != nil || !slices.Equal(got, []Fate{Drop, Summarize, Keep}) {
		t.Errorf("got %v, %v", got, err)
	}
	server.Fail(jevtest.Invalid)
	if got, _, err := Triage(t.Context(), server.Client(), State{}, turns); err == nil || slices.Contains(got, Drop) {
		t.Errorf("after a failure got %v, %v", got, err)
	}
}
