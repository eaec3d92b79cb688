package modeltest

import (
	"fmt"
	"slices"

	"github.com/tidwall/gjson"
)

func readResponses(body gjson.Result) (Request, replier, error) {
	request := Request{Results: map[string]Result{}}
	var pending []string
	for i, item := range body.Get("input").Array() {
		id := item.Get("call_id").Str
		switch item.Get("type").Str {
		case "message":
			if textOf(item.Get("content")) == "" {
				return request, nil, fmt.Errorf("input[%d]: content must not be empty", i)
			}
		case "function_call", "custom_tool_call":
			pending = append(pending, id)
		case "function_call_output", "custom_tool_call_output":
			if !slices.Contains(pending, id) {
				return request, nil, fmt.Errorf("input[%d]: no tool call found for output with call_id %s", i, id)
			}
			pending = slices.DeleteFunc(pending, func(other string) bool { return other == id })
			request.Results[id] = Result{Text: textOf(item.Get("output"))}
		}
		request.Messages = append(request.Messages, encode(item.Value()))
	}
	if len(pending) > 0 {
		return request, nil, fmt.Errorf("no tool output found for function call %s", pending[0])
	}
	request.Aside = gjson.Get(body.Get("client_metadata.x-codex-turn-metadata").Str, "request_kind").Str == "compaction"
	return request, replyToResponses, nil
}

func replyToResponses(step Step, serial int) (whole object, events []object) {
	item := object{"type": "message", "id": fmt.Sprint("msg_", serial), "role": "assistant", "content": []object{{"type": "output_text", "text": step.Text}}}
	if script, custom := step.Input.(string); custom {
		item = object{"type": "custom_tool_call", "id": fmt.Sprint("ctc_", serial), "call_id": step.CallID, "name": step.Tool, "input": script}
	} else if step.Tool != "" {
		item = object{"type": "function_call", "id": fmt.Sprint("fc_", serial), "call_id": step.CallID, "name": step.Tool, "arguments": encode(step.Input)}
	}
	id := fmt.Sprint("resp_", serial)
	usage := object{"input_tokens": step.Tokens, "output_tokens": 20, "total_tokens": step.Tokens + 20}
	return object{"id": id, "output": []object{item}, "usage": usage}, []object{
		{"type": "response.created", "response": object{"id": id}},
		{"type": "response.output_item.done", "item": item},
		{"type": "response.completed", "response": object{"id": id, "usage": usage}},
	}
}
