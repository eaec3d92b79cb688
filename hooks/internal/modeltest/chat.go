package modeltest

import (
	"errors"
	"fmt"

	"github.com/tidwall/gjson"
)

func readChat(body gjson.Result) (exchange, error) {
	in := newInput(body)
	write := func(r reply) (object, []object) { return writeCompletion(body, r) }
	for i, message := range body.Get("messages").Array() {
		if err := in.readChatMessage(message); err != nil {
			return exchange{Request: in.Request}, fmt.Errorf("messages[%d]: %w", i, err)
		}
	}
	return exchange{Request: in.Request, prompt: in.prompt, write: write}, in.allAnswered()
}

func (in *input) readChatMessage(message gjson.Result) error {
	role, content := message.Get("role").Str, textOf(message.Get("content"))
	if role == "tool" {
		if err := in.answer(message.Get("tool_call_id").Str, content); err != nil {
			return err
		}
	} else if err := in.allAnswered(); err != nil {
		return err
	}
	for _, call := range message.Get("tool_calls").Array() {
		in.pending = append(in.pending, call.Get("id").Str)
		content += call.Get("id").Str + call.Get("function.name").Str + call.Get("function.arguments").Str
	}
	if content == "" && role != "tool" {
		return errors.New("content must not be empty")
	}
	in.Messages = append(in.Messages, role+" "+content)
	in.add(role, content)
	return nil
}

func writeCompletion(body gjson.Result, r reply) (whole object, events []object) {
	wrap := func(kind string, choices ...object) object {
		return object{"id": fmt.Sprint("chatcmpl-", r.serial), "object": kind, "created": 1, "model": body.Get("model").Str, "choices": append([]object{}, choices...)}
	}
	stream := func(delta object, finish any) {
		events = append(events, wrap("chat.completion.chunk", object{"index": 0, "delta": delta, "finish_reason": finish}))
	}
	message, finish := object{"role": "assistant", "content": r.Text}, "stop"
	stream(object{"role": "assistant", "content": r.Text}, nil)
	var calls []object
	for i, call := range r.calls() {
		function := object{"name": call.Tool, "arguments": encode(call.Input)}
		calls = append(calls, object{"id": call.CallID, "type": "function", "function": function})
		message["tool_calls"] = calls
		finish = "tool_calls"
		stream(object{"tool_calls": []object{{"index": i, "id": call.CallID, "type": "function", "function": function}}}, nil)
	}
	stream(object{}, finish)
	whole = wrap("chat.completion", object{"index": 0, "message": message, "finish_reason": finish})
	whole["usage"] = openAIUsage(r, "prompt", "completion")
	if body.Get("stream_options.include_usage").Bool() {
		last := wrap("chat.completion.chunk")
		last["usage"] = whole["usage"]
		events = append(events, last)
	}
	return whole, events
}
