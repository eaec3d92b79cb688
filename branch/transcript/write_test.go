package transcript_test

import (
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/jevctx/jevctx/branch/transcript"
)

func wantParts(t *testing.T, output transcript.Output, view transcript.View, parts ...string) {
	t.Helper()
	rest := string(render(t, output, view))
	for _, part := range parts {
		var found bool
		if _, rest, found = strings.Cut(rest, part); !found {
			t.Fatalf("%s is missing or out of order in:\n%s", part, render(t, output, view))
		}
	}
}

func TestAnEditKeepsAllElse(t *testing.T) {
	const image = `{"type":"image","source":{"type":"base64","media_type":"image/png","data":"AA"}}`
	document := func(text, more string) string {
		return `{ "messages": [ {"role":"user","content":"caf\u00e9"},
  {"role":"assistant","content":[{"type":"tool_use","id":"1","name":"f","input":{"a": 1.50}}]},
  {"role":"user","content":[{"type":"tool_result", "x":[1], "is_error":true, "tool_use_id":"1", "content":[ {"type":"text","text":"` + text + `","y":2}, ` + image + more + ` ]}]} ], "z": null }`
	}
	view := read(t, document("one", `, {"type":"text","text":"two"}`))
	view.Edits[2] = transcript.Edit{Text: "<short>\n"}
	if got, want := string(render(t, transcript.AsNative, view)), document(`<short>\n`, ""); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
	wantParts(t, transcript.AsAnthropic, view, `"input":{"a":1.50}`, `"is_error":true`, `"text":"<short>\n"`, image)
	wantParts(t, transcript.AsOpenAI, view, `"arguments":"{\"a\":1.50}"`, `{"role":"tool","tool_call_id":"1","content":"<short>\n"}`)
}

func TestOnlyInterruptedCallsGetAPlaceholder(t *testing.T) {
	const prompt = `{"role":"user","content":"go on"}`
	for answer, records := range map[string][]string{
		`{"role":"tool","tool_call_id":"2"`: {
			`{"role":"assistant","tool_calls":[{"id":"1","function":{"name":"f"}},{"id":"2","function":{"name":"f"}}]}`, `{"role":"tool","tool_call_id":"1","content":"x"}`,
		},
		`"content":"x"},{"type":"tool_result","tool_use_id":"2"`: {
			`{"role":"assistant","content":[{"type":"tool_use","id":"1","name":"f"},{"type":"tool_use","id":"2","name":"f"}]}`,
			`{"role":"user","content":[{"type":"tool_result","tool_use_id":"1","content":"x"}]}`,
		},
		`{"role":"user","content":[{"type":"tool_result","tool_use_id":"2"`: {`{"role":"assistant","content":[{"type":"tool_use","id":"2","name":"f"}]}`},
		`{"type":"custom_tool_call_output","call_id":"2"`:                   {`{"type":"custom_tool_call","call_id":"2","name":"f","input":"x"}`},
	} {
		pending := lines(prompt) + lines(records...)
		for _, output := range []transcript.Output{transcript.AsNative, transcript.AsOpenAI, transcript.AsAnthropic, transcript.AsText} {
			if got := render(t, output, read(t, pending)); strings.Contains(string(got), "[jevctx") {
				t.Errorf("a pending call was answered in:\n%s", got)
			}
			wantParts(t, output, read(t, pending+prompt), "go on", "[jevctx: the call was interrupted", "go on")
		}
		wantParts(t, transcript.AsNative, read(t, pending+prompt), answer)
	}
}

func TestALateResultMovesUpInAMessageList(t *testing.T) {
	view := read(t, `[{"role":"assistant","tool_calls":[{"id":"1","function":{"name":"f"}}]},{"role":"user","content":"stop"},{"role":"tool","tool_call_id":"1","content":"late"}]`)
	wantParts(t, transcript.AsNative, view, "tool_calls", "late", "stop")
}

func TestSignedThinkingPassesThrough(t *testing.T) {
	const signed, redacted = `{"type":"thinking","thinking":"caf\u00e9","signature":"c2ln"}`, `{"type":"redacted_thinking","data":"ZGF0YQ"}`
	for _, input := range []string{
		`{"role":"assistant","content":[` + signed + "," + redacted + `,{"type":"thinking","thinking":"unsigned"}]}`,
		`{"type":"message","message":{"role":"assistant","api":"anthropic-messages","content":[{"type":"thinking","thinking":"caf\u00e9","thinkingSignature":"c2ln"},{"type":"thinking","thinking":"","thinkingSignature":"ZGF0YQ","redacted":true}]}}`,
		`[{"info":{"role":"assistant"},"parts":[{"type":"reasoning","text":"caf\u00e9","metadata":{"anthropic":{"signature":"c2ln"}}},{"type":"reasoning","text":"","metadata":{"anthropic":{"redactedData":"ZGF0YQ"}}}]}]`,
	} {
		view := read(t, input)
		wantParts(t, transcript.AsAnthropic, view, "["+signed+","+redacted+"]")
		if items := view.Context.Items; items[0].Signature != "c2ln" || items[1].Signature != "ZGF0YQ" {
			t.Errorf("got %+v", items)
		}
	}
	foreign := read(t, `{"type":"message","message":{"role":"assistant","api":"openai-responses","content":[{"type":"thinking","thinking":"hm","thinkingSignature":"{}"}]}}`)
	if got := render(t, transcript.AsAnthropic, foreign); strings.Contains(string(got), "thinking") {
		t.Errorf("another provider's reasoning was sent as thinking:\n%s", got)
	}
}

func TestCallIDsAndArgumentsSuitTheProvider(t *testing.T) {
	view := read(t, lines(
		`{"type":"custom_tool_call","call_id":"a|b","name":"exec","input":"text(1)"}`,
		`{"type":"function_call","call_id":"a|b","namespace":"mcp__jevctx","name":"recall","arguments":""}`,
	))
	wantParts(t, transcript.AsOpenAI, view, `"id":"a|b"`, `"{\"input\":\"text(1)\"}"`, `"id":"a|b_2"`, `"name":"mcp__jevctx__recall","arguments":"{}"`)
	wantParts(t, transcript.AsAnthropic, view, `"id":"a_b"`, `"input":{"input":"text(1)"}`, `"id":"a_b_2"`)
}

func TestImagesAreTranslated(t *testing.T) {
	for _, part := range []string{
		`{"type":"image","data":"AA","mimeType":"image/png"}`,
		`{"type":"image","source":{"type":"base64","media_type":"image/png","data":"AA"}}`,
		`{"type":"image_url","image_url":{"url":"data:image/png;base64,AA"}}`,
		`{"type":"input_image","image_url":"data:image\/png;base64,AA"}`,
		`{"type":"file","mime":"image/png","url":"data:image/png;base64,AA"}`,
	} {
		view := read(t, `{"role":"user","content":[`+part+`]}`)
		wantParts(t, transcript.AsOpenAI, view, `{"url":"data:image`, `/png;base64,AA"}`)
		wantParts(t, transcript.AsAnthropic, view, `"media_type":"image`, `/png","data":"AA"`)
	}
}

func TestDamagedTextIsRepairedForProvidersAndTerminals(t *testing.T) {
	view := read(t, "{\"role\":\"user\",\"content\":\"cut \\ud83d, bad \xff, \\u001b[2J\\u009b\"}")
	wantParts(t, transcript.AsOpenAI, view, "cut \ufffd, bad \\ufffd")
	wantParts(t, transcript.AsText, view, "␛[2J\ufffd")
}

func TestWriteReportsAFailedWrite(t *testing.T) {
	reader, closed := io.Pipe()
	reader.Close()
	if err := transcript.Write(closed, transcript.AsNative, read(t, `{"role":"user","content":"a"}`)); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %v", err)
	}
}
