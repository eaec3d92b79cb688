package transcript_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/branch/transcript/transcripttest"
)

const geminiBody = `{"contents":[
{"parts":[{"text":"go"},{"inlineData":{"mimeType":"image/png","data":"AA"}}]},
{"role":"model","parts":[{"text":"hm","thought":true},{"functionCall":{"name":"f","args":{"a":1}},"thoughtSignature":"c2ln"},
 {"functionCall":{"name":"g","args":{}}},{"functionCall":{"id":"3","name":"h"}},{"functionCall":{"name":"never"}}]},
{"role":"user","parts":[{"functionResponse":{"name":"g","response":{"rows": [1, 2],"error":"partial"}}},
 {"functionResponse":{"id":"made-up","name":"f","response":{"output":"one"},"parts":[{"inlineData":{"mimeType":"image/gif","data":"BB"}}]}},
 {"functionResponse":{"name":"h","response":{"result":"three"}}}]},
{"role":"model","parts":[{"text":"done"},{"text":"","thoughtSignature":"ZW5k"}]}],
"systemInstruction":{"role":"user","parts":[{"text":"rules"}]},
"tools":[{"functionDeclarations":[{"name":"f"},{"name":"recall"}]}],"generationConfig":{}}`

func TestGeminiBodiesAreRead(t *testing.T) {
	snakeCase := strings.NewReplacer("functionCall", "function_call", "functionResponse", "function_response",
		"inlineData", "inline_data", "mimeType", "mime_type", "systemInstruction", "system_instruction",
		"functionDeclarations", "function_declarations", "thoughtSignature", "thought_signature")
	wrapped := `{"model":"gemini-3-flash","project":"p","request":` + geminiBody + "}"
	for _, body := range []string{geminiBody, snakeCase.Replace(geminiBody), wrapped} {
		view := read(t, body)
		wantLines(t, describe(view), []string{
			"system:rules", "user:go", "image:", "thinking:hm", "call:made-up", "call:g", "call:h", "call:never",
			`result!:{"rows":[1,2],"error":"partial"}`, "result:one", "result:three", "assistant:done",
		})
		if items := view.Context.Items; items[4].SignatureSize != 4 || items[9].Images != 1 || items[10].Tool != "h" {
			t.Errorf("got %+v", items)
		}
		if spliced(t, view) != body {
			t.Error("the body changed without an edit")
		}
		wantParts(t, transcript.AsAnthropic, view, `"text":"rules"`, `"data":"AA"`, `"input":{"a":1}`, `"data":"BB"`)
		wantParts(t, transcript.AsOpenAI, view, "base64,AA", `"tool_call_id":"made-up","content":"one"`)
		wantParts(t, transcript.AsNative, view, `"three"}}},{"functionResponse":{"name":"never","response":{"error":`)

		cut, err := transcript.SplitBody([]byte(body), nil)
		if err != nil || !slices.Equal(cut.Tools, []string{"f", "recall"}) {
			t.Fatalf("got the tools %q, %v", cut.Tools, err)
		}
		var stored []string
		for _, piece := range slices.Concat(cut.Pieces[4:], cut.Pieces[:4]) {
			stored = append(stored, string(transcript.CanonicalMessage(piece.Record)))
		}
		wantLines(t, describe(read(t, lines(stored...))), describe(view))
	}
}

func TestAGeminiBodyWithoutAModelIsKnownAsGeminis(t *testing.T) {
	view := read(t, geminiBody)
	if view.Context.Model != "gemini" || strings.Contains(string(render(t, transcript.AsAnthropic, view)), "gemini") {
		t.Errorf("got the model %q, or wrote it", view.Context.Model)
	}
}

func TestAGeminiResponseStaysAnObject(t *testing.T) {
	view := read(t, geminiBody)
	for i := 8; i <= 10; i++ {
		view.Edits[i] = transcript.Edit{Text: "short"}
	}
	want := strings.NewReplacer(
		`{"rows": [1, 2],"error":"partial"}`, `{"error":"short"}`, `"one"`, `"short"`, `"three"`, `"short"`,
	).Replace(geminiBody)
	if got := spliced(t, view); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestNoEditCostsGeminiASignatureOrAResult(t *testing.T) {
	for seed := range uint64(30) {
		options := transcripttest.Options{Dialect: transcripttest.Gemini, Seed: seed, Thinking: true, ResultLines: 2}
		body := transcripttest.Generate(options, 40)
		view := read(t, body)
		editAtRandom(&view, rand.New(rand.NewPCG(seed, 1)))
		if err := transcripttest.ValidateGemini(body, []byte(spliced(t, view))); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
	}
}

func TestUsageOfGeminiAndConverse(t *testing.T) {
	for usage, want := range map[string]transcript.Usage{
		`{"promptTokenCount":100,"cachedContentTokenCount":70,"candidatesTokenCount":5,"thoughtsTokenCount":20}`: {
			Uncached: 30, CacheRead: 70, Output: 25, Reasoning: 20,
		},
		`{"prompt_token_count":100,"tool_use_prompt_token_count":900}`: {Uncached: 1000, Summed: true, FirstPass: 100},
		`{"inputTokens":3,"outputTokens":5,"cacheReadInputTokens":70,"cacheWriteInputTokens":9}`: {
			Uncached: 3, CacheRead: 70, CacheWrite: 9, Output: 5,
		},
	} {
		note, err := transcript.RequestNote("id", time.Time{}, "m", []byte(usage), transcript.Sizes{})
		if got := transcript.Parse(transcript.Chat, note).Usage; err != nil || got != want {
			t.Errorf("%s: got %+v, %v", usage, got, err)
		}
	}
}

func TestClaudeOnACloudHasNoModelInItsBody(t *testing.T) {
	for _, version := range []string{"vertex-2023-10-16", "bedrock-2023-05-31"} {
		view := read(t, `{"anthropic_version":"`+version+`","max_tokens":9,"messages":[{"role":"user","content":"go"}]}`)
		if view.Context.Model != "claude" {
			t.Errorf("got the model %q", view.Context.Model)
		}
		for _, view.Context.Model = range []string{"claude", "claude-opus-5-6"} {
			got := string(render(t, transcript.AsAnthropic, view))
			if strings.Contains(got, "model") || !strings.Contains(got, version) {
				t.Errorf("got %s", got)
			}
		}
	}
}
