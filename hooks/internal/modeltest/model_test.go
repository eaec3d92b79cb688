package modeltest

import (
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func post(t *testing.T, model *Model, path string, body object) (status int, reply string) {
	t.Helper()
	response, err := http.Post(model.URL+path, "application/json", strings.NewReader(encode(body)))
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	data, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(data)
}

func message(role string, blocks ...object) object {
	return object{"role": role, "content": append([]object{}, blocks...)}
}

func result(id, text string) object {
	return message("user", object{"type": "tool_result", "tool_use_id": id, "content": text})
}

func call(id string) object { return object{"type": "tool_use", "id": id, "input": object{}} }

func TestMessagesRejectsWhatAProviderWould(t *testing.T) {
	model := Start()
	defer model.Close()
	send := func(system string, messages []object) (int, string) {
		return post(t, model, "/v1/messages", object{"system": system, "tools": []object{{"name": "bash"}}, "messages": messages})
	}
	history := []object{{"role": "user", "content": "go"}}
	for _, id := range []string{"a", "b", "c"} {
		_, reply := send("rules", history)
		signature := regexp.MustCompile(`"signature":"([^"]+)"`).FindStringSubmatch(reply)[1]
		history = append(history, message("assistant", object{"type": "thinking", "signature": signature}, call(id)), result(id, "long"))
	}
	thoughtless := func(id string) object { return message("assistant", call(id)) }

	for name, test := range map[string]struct {
		system  string
		changes map[int]object
		want    string
	}{
		"unchanged":                         {},
		"newest result shortened":           {changes: map[int]object{6: result("c", "short")}},
		"first thinking removed":            {changes: map[int]object{1: thoughtless("a")}},
		"last thinking removed":             {changes: map[int]object{5: thoughtless("c")}},
		"shortened, later thinking removed": {changes: map[int]object{2: result("a", "short"), 3: thoughtless("b"), 5: thoughtless("c")}},
		"shortened, later thinking kept":    {changes: map[int]object{2: result("a", "short")}, want: "different prefix"},
		"system prompt changed":             {system: " and more", want: "different prefix"},
		"gap in the thinking":               {changes: map[int]object{3: thoughtless("b")}, want: "before it has changed"},
		"call without result":               {changes: map[int]object{6: {"role": "user", "content": "next"}}, want: "without tool_result"},
		"result without call":               {changes: map[int]object{5: {"role": "assistant", "content": "hm"}}, want: "unexpected tool_use_id"},
		"no content":                        {changes: map[int]object{0: message("user")}, want: "non-empty"},
		"blank text":                        {changes: map[int]object{0: {"role": "user", "content": " "}}, want: "non-empty"},
	} {
		messages := slices.Clone(history)
		for index, changed := range test.changes {
			messages[index] = changed
		}
		status, reply := send("rules"+test.system, messages)
		if (status == http.StatusOK) != (test.want == "") || !strings.Contains(reply, test.want) {
			t.Errorf("%s: status %d, want %q in %s", name, status, test.want, reply)
		}
	}
}

func TestResponsesRejectsWhatAProviderWould(t *testing.T) {
	model := Start()
	defer model.Close()
	called, answered := object{"type": "function_call", "call_id": "a"}, object{"type": "function_call_output", "call_id": "a", "output": "ok"}
	for want, input := range map[string][]object{
		"output_text":       {called, answered},
		"no tool output":    {called},
		"no tool call":      {answered},
		"must not be empty": {{"type": "message", "role": "user", "content": []object{}}},
	} {
		if _, reply := post(t, model, "/v1/responses", object{"input": input}); !strings.Contains(reply, want) {
			t.Errorf("want %q in %s", want, reply)
		}
	}
}
