package transcript_test

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/jevctx/jevctx/branch/transcript"
)

func TestARequestKeepsAllItHeldInItsOwnFormat(t *testing.T) {
	const marker = `"cache_control":{"type":"ephemeral"}`
	for output, request := range map[transcript.Output]string{
		transcript.AsAnthropic: `{"model":"m","max_tokens":9,"tools":[{"name":"job"}],"new":1,"system":[{"type":"text","text":"a"},{"type":"text","text":"b",` + marker + `}],"messages":[
			{"role":"user","new":1,"content":[{"type":"text","text":"go",` + marker + `},{"type":"new"},{"type":"image","source":{"type":"file","file_id":"f"},"new":1}]},
			{"role":"system","output_config":{},"content":[{"type":"text","text":"s"}]},
			{"role":"assistant","content":[{"type":"compaction","content":"c"},{"type":"tool_use","id":"1","name":"job","input":{},"new":1}]},
			{"role":"user","content":[{"type":"tool_result","tool_use_id":"1","status":"running","content":"started"}]},
			{"role":"assistant","content":[{"type":"text","text":"waiting","citations":[]}]},
			{"role":"user","content":[{"type":"tool_result","tool_use_id":"1","status":"failed","content":[{"type":"text","text":"end","new":1},{"type":"new"}]}]}]}`,
		transcript.AsOpenAI: `[{"role":"system","content":[{"type":"text","text":"a",` + marker + `}]},
			{"role":"user","name":"n","content":[{"type":"input_audio","input_audio":{}},{"type":"image_url","image_url":{"url":"https://example.com","detail":"low"}}]},
			{"role":"assistant","content":null,"reasoning_content":"hm","new":1,"tool_calls":[
				{"id":"1","type":"function","function":{"name":"f","arguments":"{}"},"extra_content":{"google":{"thought_signature":"s"}}}]},
			{"role":"tool","tool_call_id":"1","name":"f","content":[{"type":"text","text":"r",` + marker + `}]},
			{"role":"assistant","content":"done","reasoning_content":"","reasoning_details":[{"data":"e"}]}]`,
	} {
		view := read(t, request)
		var want any
		if err := json.Unmarshal([]byte(request), &want); err != nil {
			t.Fatal(err)
		}
		for _, output := range []transcript.Output{output, transcript.AsNative} {
			var got any
			if written := render(t, output, view); json.Unmarshal(written, &got) != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("%s changed the request:\n%s", output, written)
			}
		}
	}
}

func TestOneAPIsFieldsDoNotReachAnother(t *testing.T) {
	for output, request := range map[transcript.Output]string{
		transcript.AsOpenAI: `[{"role":"user","content":"go","timestamp":1,"note":"FOREIGN"},
			{"role":"assistant","content":[{"type":"tool_use","id":"1","name":"f","caller":"FOREIGN"},{"type":"FOREIGN"}]},
			{"role":"user","content":[{"type":"tool_result","tool_use_id":"1","content":"r","cache_control":"FOREIGN"}]}]`,
		transcript.AsAnthropic: `{"model":"m","seed":"FOREIGN","messages":[{"role":"user","name":"FOREIGN","content":"go"},
			{"role":"assistant","reasoning_content":"FOREIGN","tool_calls":[{"id":"1","function":{"name":"f"},"index":"FOREIGN"}]}]}`,
	} {
		if got := render(t, output, read(t, request)); strings.Contains(string(got), "FOREIGN") {
			t.Errorf("got:\n%s", got)
		}
	}
}

func TestDroppedReasoningLeavesNoField(t *testing.T) {
	view := read(t, `{"role":"assistant","content":"a","reasoning":"hm","reasoning_details":[{"data":"e"}]}`)
	view.Edits[0] = transcript.Edit{Drop: true}
	if got := render(t, transcript.AsOpenAI, view); strings.Contains(string(got), "reasoning") {
		t.Errorf("got:\n%s", got)
	}
}

func TestARunningCallKeepsItsLaterResults(t *testing.T) {
	messages := []string{
		`{"role":"assistant","content":[{"type":"tool_use","id":"a|b","name":"job"}]}`,
		`{"role":"user","content":[{"type":"tool_result","tool_use_id":"a|b","status":"running","content":"started"}]}`,
		`{"role":"assistant","content":"waiting"}`,
		`{"role":"user","content":[{"type":"tool_result","tool_use_id":"a|b","content":"ended"}]}`,
	}
	var rows []string
	for i, message := range messages {
		rows = append(rows, `{"type":"`+[]string{"assistant", "user"}[i%2]+`","uuid":"`+"abcd"[i:i+1]+`","sessionId":"s","message":`+message+`}`)
	}
	for _, input := range []string{lines(messages...), lines(rows...)} {
		view := read(t, input)
		view.Edits[0], view.Edits[1] = transcript.Edit{Drop: true}, transcript.Edit{Drop: true}
		for _, output := range []transcript.Output{transcript.AsNative, transcript.AsAnthropic, transcript.AsOpenAI, transcript.AsText} {
			wantParts(t, output, view, "job", "started", "waiting", "ended")
		}
	}
}

func TestLongCallIDsAreShortenedApart(t *testing.T) {
	var records []string
	for _, id := range []string{strings.Repeat("é", 50) + "1", strings.Repeat("é", 50) + "2", strings.Repeat("é", 50) + "2", strings.Repeat("a", 40), strings.Repeat("a", 40)} {
		records = append(records, `{"type":"function_call","call_id":"`+id+`","name":"f"}`, `{"type":"function_call_output","call_id":"`+id+`","output":"r"}`)
	}
	view := read(t, lines(records...))
	checkView(t, view)
	for _, item := range read(t, render(t, transcript.AsOpenAI, view)).Context.Items {
		if len(item.CallID) > 40 {
			t.Errorf("OpenAI refuses the id %q", item.CallID)
		}
	}
	long := strings.Repeat("a", 70)
	own := `{"role":"assistant","tool_calls":[{"id":"` + long + `","function":{"name":"f"}}]}`
	wantParts(t, transcript.AsOpenAI, read(t, own), long)
}
