package cost

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"
)

func TestWhichModelsBindReasoning(t *testing.T) {
	for binds, names := range map[bool][]string{
		true: {
			"claude-opus-5-6", "claude-sonnet-5-5", "claude-haiku-5-5", "claude-fable-5-1", "claude-mythos-5-2", "anthropic/claude-opus-5.6",
			"us.anthropic.claude-opus-6-20270101-v1:0", "claude-novel-1", "opus", "gpt-6.2-sol", "openai/gpt-6.3-astra", "gpt-7",
			"", "arn:aws:bedrock:eu-west-1:1:application-inference-profile/x9", "our-gateway-default",
		},
		false: {
			"claude-opus-4-8", "claude-sonnet-4-20250514", "claude-3-7-sonnet-latest", "claude-fable-5", "claude-opus-4-6[1m]",
			"gpt-4o", "gpt-5.6-sol", "gpt-6.1-sol", "gpt-6-astra", "openai.gpt-oss-120b", "deepseek-flash", "gemini-99-pro", "moonshotai/Kimi-K3",
		},
	} {
		for _, name := range names {
			if Lookup(name, "").BindsReasoning != binds {
				t.Errorf("%q: want %v", name, binds)
			}
		}
	}
}

func TestEveryNameOfAModelFindsItsPrices(t *testing.T) {
	want := Lookup("claude-opus-4-5", "")
	if want.Input == 0 || want.CacheTerms() != (Cache{300, 0.1, 1.25}) || want.Output != 5 {
		t.Fatalf("%+v", want)
	}
	for _, name := range []string{
		"claude-opus-4-5-20251101", "anthropic/claude-opus-4.5", "us.anthropic.claude-opus-4-5-20251101-v1:0",
		"claude-opus-4-5@20251101", "Claude-Opus-4-5[1m]", "claude-opus-4-5-thinking",
	} {
		if want.Name = name; Lookup(name, "some-gateway") != want {
			t.Errorf("%s: got %+v", name, Lookup(name, ""))
		}
	}
	if Lookup("claude-opus-4-5", "amazon-bedrock").Input <= want.Input {
		t.Error("a route's own price was not used")
	}
	for _, name := range []string{"claude-opus-5-99", "gpt-5.99", "", "\t", "\n#", "../.."} {
		if price := Lookup(name, "\t").Input; price != 0 {
			t.Errorf("%q took another model's price of %v", name, price)
		}
	}
}

func TestProvidersCacheDifferently(t *testing.T) {
	for name, want := range map[string]Cache{
		"claude-opus-5-6": {300, 0.05, 1.25}, "claude-fable-5-2": {300, 0.025, 1.25}, "claude-sonnet-9": {300, 0.05, 1.25},
		"gpt-5.5": {1800, 0.1, 1}, "gpt-5.5-pro": {1800, 1, 1}, "gpt-5.6-sol": {1800, 0.1, 1.25}, "gpt-6.2-sol": {1800, 0.05, 1.25},
		"models/gemini-2.5-pro": {86400, 0.1, 1}, "gemini-2.0-flash-001": {86400, 0.25, 1}, "gemini-9-pro": {86400, 0.05, 1},
		"deepseek-flash": {86400, 0.02, 1}, "grok-4.7": {86400, 0.25, 1},
	} {
		if m := Lookup(name, ""); m.CacheTerms() != want || m.KeepsPrefix == (name[0] == 'c') {
			t.Errorf("%s: got %+v, want %v", name, m, want)
		}
	}
	if m := Lookup("other", ""); m.ReadPrice > 0.02 || m.WritePrice < 1.25 || m.Expired(12*time.Hour) || m.KeepsPrefix {
		t.Errorf("an unknown model invites sweeps: %+v", m)
	}
}

// Translating one layout's request must give what the other would have been billed, in both directions.
func TestTranslatingAgreesWithSending(t *testing.T) {
	const prefix = 9000
	random := rand.New(rand.NewPCG(1, 2))
	for round := range 200 {
		m := Model{KeepsPrefix: round%2 == 0}
		sizes := make([]float64, 40)
		for i := range sizes {
			sizes[i] = float64(1 + random.IntN(3000))
		}
		whole, pruned := NewLayout(sizes), NewLayout(append([]float64{}, sizes...))
		for sent := 1; sent <= len(sizes); sent += 1 + random.IntN(3) {
			if item := random.IntN(3 * sent); item < sent {
				pruned.Set(item, 1+sizes[item]*random.Float64()/2)
			}
			whole.Send(sent)
			pruned.Send(sent)
			cold := sent == 1 || random.IntN(8) == 0
			raw, cut := m.Estimate(whole, prefix, cold), m.Estimate(pruned, prefix, cold)
			for _, pair := range [][2]Tokens{{m.Translate(raw, whole, pruned, prefix, cold), cut}, {m.Translate(cut, pruned, whole, prefix, cold), raw}} {
				if got, want := pair[0], pair[1]; math.Abs(got.Input-want.Input)+math.Abs(got.Cached-want.Cached) > 1e-3 {
					t.Fatalf("round %d, %d items: got %+v, want %+v", round, sent, got, want)
				}
			}
		}
	}
}
