package transcript_test

import (
	"bytes"
	"regexp"
	"strings"
	"testing"

	"github.com/jevctx/jevctx/branch/transcript"
)

func spliced(t testing.TB, view transcript.View) string {
	t.Helper()
	var out bytes.Buffer
	if err := transcript.Write(&out, transcript.AsSpliced, view); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

// In each body, «old¦new» is what shortening every result and dropping all reasoning must change.
func TestARequestComesBackWithOnlyTheEdits(t *testing.T) {
	change := regexp.MustCompile(`«([^¦]*)¦([^»]*)»`)
	for _, body := range []string{
		`{"model":"m", "messages":[{"role":"user","content":[{"type":"tool_result","tool_use_id":"gone","content":"orphan"}]}, {"role":"system","content":[],"output_config":{}},
		 «{"role":"assistant","content":[{"type":"redacted_thinking","data":"d"}]},¦»{"role":"user","content":"go"},
		 {"role":"assistant","content":[«{"type":"thinking","thinking":"","signature":"s"},¦»{"type":"tool_use","id":"1","name":"f","input":{}},{"type":"tool_use","id":"open","name":"f","input":{}}]},
		 {"role":"user","content":[{"type":"tool_result","tool_use_id":"1","content":[{"type":"text","text":«"a"},{"type":"text","text":"b"¦"short"»,"cache_control":{"type":"ephemeral"}}]}]},
		 {"role":"user","content":"on"}], "system":[{"type":"text","text":"s"}], "stream":true}`,
		`{"instructions":"i","model":"m","input":[{"type":"additional_tools","role":"developer","tools":[]},{"role":"user","content":"go"},«{"type":"reasoning","id":"rs","summary":[],"encrypted_content":"e"},¦»` +
			`{"type":"custom_tool_call",«"id":"ctc",¦»"call_id":"1","name":"exec","input":"x"},{"type":"custom_tool_call_output","id":"o","call_id":"1","output":[{"type":"input_text","text":"«a¦short»"}]},` +
			`{"type":"function_call","id":"fc","call_id":"2","name":"f","arguments":"{}"},{"type":"function_call_output","call_id":"2","output":"«a¦short»"},{"type":"compaction_trigger"}]}` + "\n",
		`{"messages":[{"role":"user","content":"go"},{"role":"assistant",«"reasoning":"hm","reasoning_details":[{"data":"e"}],¦»"tool_calls":[{"id":"1","function":{"name":"f"}}]},` +
			`{"role":"tool","tool_call_id":"1","content":"«a¦short»","cache_control":{}}],"model":"m"}`,
		` [ {"role":"assistant",«"thinking_blocks":[{"type":"thinking","thinking":"","signature":"s"}],¦»"content":"a","model":"m"} ] `,
	} {
		before, after := change.ReplaceAllString(body, "$1"), change.ReplaceAllString(body, "$2")
		view := read(t, before)
		if got := spliced(t, view); got != before || view.Context.Model != "m" {
			t.Errorf("without edits, got model %q and:\n%s", view.Context.Model, got)
		}
		for i, item := range view.Context.Items {
			if item.Kind == transcript.Result || item.Kind == transcript.Thinking {
				view.Edits[i] = transcript.Edit{Text: "short", Drop: item.Kind == transcript.Thinking}
			}
		}
		// A message that is removed takes the white space before it along.
		if got := spliced(t, view); strings.Join(strings.Fields(got), "") != strings.Join(strings.Fields(after), "") {
			t.Errorf("got:\n%s\nwant:\n%s", got, after)
		}
	}
}
