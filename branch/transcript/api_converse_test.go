package transcript_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/jevctx/jevctx/branch/transcript"
)

const converseBody = `{"modelId":"us.anthropic.claude-sonnet-4-6","system":[{"text":"rules"},{"cachePoint":{"type":"default"}}],
"toolConfig":{"tools":[{"toolSpec":{"name":"recall"}},{"cachePoint":{"type":"default"}}]},"messages":[
{"role":"user","content":[{"text":"go"},{"image":{"format":"png","source":{"bytes":"AA"}}}]},
{"role":"assistant","content":[{"reasoningContent":{"reasoningText":{"text":"hm","signature":"c2ln"}}},
 {"toolUse":{"toolUseId":"1","name":"f","input":{"a":1}}},{"toolUse":{"toolUseId":"2","name":"f","input":{}}},
 {"toolUse":{"toolUseId":"3","name":"f","input":{}}}]},
{"role":"user","content":[{"toolResult":{"toolUseId":"1","content":[{"json":{"n": 1}},{"text":"one"}]}},
 {"toolResult":{"toolUseId":"2","status":"error","content":[{"text":"two"}]}},{"cachePoint":{"type":"default"}}]},
{"role":"assistant","content":[{"text":"done"}]}]}`

func TestConverseRequestsAreRead(t *testing.T) {
	view := read(t, converseBody)
	wantLines(t, describe(view), []string{
		"system:rules", "user:go", "image:", "thinking:hm", "call:1", "call:2", "call:3",
		"result:{\"n\":1}\none", "result!:two", "assistant:done",
	})
	if view.Context.Model != "us.anthropic.claude-sonnet-4-6" || view.Context.Items[3].Signature != "c2ln" {
		t.Errorf("got %+v", view.Context)
	}
	if spliced(t, view) != converseBody {
		t.Error("the body changed without an edit")
	}
	wantParts(t, transcript.AsAnthropic, view, `"media_type":"image/png","data":"AA"`, `"input":{"a":1}`)
	view.Edits[7] = transcript.Edit{Text: "short"}
	checkView(t, view)
	wantParts(t, transcript.AsNative, view,
		`{"toolUseId":"1","content":[{"text":"short"}]}`, `{"toolResult":{"toolUseId":"3","status":"error"`)
}

func TestConverseCachePointsAreNoPartOfAMessage(t *testing.T) {
	body, err := transcript.SplitBody([]byte(converseBody), nil)
	if err != nil || !slices.Equal(body.Tools, []string{"recall"}) {
		t.Fatalf("got %v, %v", body.Tools, err)
	}
	for _, piece := range body.Pieces {
		if message := string(transcript.CanonicalMessage(piece.Record)); strings.Contains(message, "cachePoint") {
			t.Errorf("got %s", message)
		}
	}
}

func TestMessagesOfUnknownPartsAreRefused(t *testing.T) {
	const unknown = `{"role":"assistant","content":[{"invocation":{"name":"f"}}]}`
	wantUnknownFormat(t, "untyped parts", []byte(`[{"role":"user","content":[{"text":"go"}]},`+unknown+","+unknown+"]"))
}
