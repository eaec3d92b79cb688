package transcripttest

import (
	"strings"
	"testing"

	"github.com/jevctx/jevctx/branch/transcript"
)

func request(messages ...string) []byte {
	for i, message := range messages {
		messages[i] = `{"role":"` + []string{"user", "assistant"}[i%2] + `","content":[` + message + `]}`
	}
	return []byte(`{"messages":[` + strings.Join(messages, ",") + `]}`)
}

func TestValidateRefuses(t *testing.T) {
	const (
		prompt, use, result = `{"type":"text","text":"a"}`, `{"type":"tool_use","id":"1","name":"f","input":{}}`, `{"type":"tool_result","tool_use_id":"1"}`
		user, tool          = `{"role":"user","content":"a"}`, `{"role":"tool","tool_call_id":"1","content":""}`
		call                = `{"role":"assistant","tool_calls":[{"id":"1","function":{"name":"f","arguments":"{}"}}]}`
	)
	list := func(messages ...string) []byte { return []byte("[" + strings.Join(messages, ",") + "]") }
	for output, faults := range map[transcript.Output][][]byte{
		transcript.AsAnthropic: {
			request(""), request(`{"type":"text","text":" "}`), request(result), request(prompt, use, prompt), request(prompt, use, prompt+","+result),
			request(prompt, use, result, use), request(prompt, `{"type":"thinking","thinking":"unsigned"}`), request(use),
		},
		transcript.AsOpenAI: {
			list(tool), list(call, user), list(call, tool, tool), list(call, tool, call), list(`{"role":"assistant","content":""}`),
			list(`{"role":"assistant","content":"a","tool_calls":[]}`),
		},
		transcript.AsNative: {list(user, tool), []byte(`{"id":"b","parentId":"a"}`), []byte(`{"id":`)},
		transcript.AsText:   {[]byte("\x1b[2J"), []byte("\xff")},
	} {
		for _, fault := range faults {
			if Validate(output, fault) == nil {
				t.Errorf("%s accepts %s", output, fault)
			}
		}
	}
}

func TestBindings(t *testing.T) {
	say := func(text string) string { return `{"type":"text","text":"` + text + `"}` }
	think := func(signature string) string {
		return `{"type":"thinking","signature":"` + signature + `"},` + say("x")
	}
	var bindings Bindings
	if err := bindings.BindAll(request(say("a"), think("1"), say("b"), think("2"), say("c"), think("3"))); err != nil {
		t.Fatal(err)
	}
	for _, test := range []struct {
		name    string
		request []byte
		valid   bool
	}{
		{"removed from the start", request(say("a"), say("x"), say("b"), think("2"), say("c"), think("3")), true},
		{"removed from the end, after an edit", request(say("a"), think("1"), say("B"), say("x"), say("c"), say("x")), true},
		{"a gap", request(say("a"), think("1"), say("b"), say("x"), say("c"), think("3")), false},
		{"an edit", request(say("a"), think("1"), say("B"), think("2")), false},
		{"an unknown signature", request(say("a"), think("4")), false},
	} {
		if err := bindings.Check(test.request); (err == nil) != test.valid {
			t.Errorf("%s: got %v", test.name, err)
		}
	}
}

func TestFieldsThatDifferInCaseAreUnknown(t *testing.T) {
	const body = `{"messages":[{"role":"user","content":[{"type":"text","text":"a"}],"ROLE":7}],"syStem":"b"}`
	if err := Validate(transcript.AsAnthropic, []byte(body)); err != nil {
		t.Error(err)
	}
	if Validate(transcript.AsAnthropic, []byte(`{"Messages":[]}`)) == nil {
		t.Error("a request without messages passed")
	}
}

func TestValidateGemini(t *testing.T) {
	const valid = `{"contents":[{"role":"model","parts":[{"functionCall":{"id":"1","name":"f"},"thoughtSignature":"s"}]},
		{"role":"user","parts":[{"functionResponse":{"name":"f","id":"1","response":{}}}]}]}`
	if err := ValidateGemini([]byte(valid), []byte(valid)); err != nil {
		t.Error(err)
	}
	for old, fault := range map[string]string{
		`"s"`: `""`, `"response":{}`: `"response":"text"`, `"f","id":"1"`: `"f","id":"2"`, `"f","id"`: `"g","id"`,
		"functionResponse": "other", `"user","parts"`: `"user","none"`,
	} {
		if ValidateGemini([]byte(valid), []byte(strings.Replace(valid, old, fault, 1))) == nil {
			t.Errorf("%s in place of %s passed", fault, old)
		}
	}
}
