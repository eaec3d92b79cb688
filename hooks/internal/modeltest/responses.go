package modeltest

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"hash"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// An input checks an OpenAI Responses or Chat Completions request as it reads it.
type input struct {
	Request
	// prefix covers all so far but reasoning.
	prefix  hash.Hash
	prompt  *prompt
	pending []string
}

// emptyInput starts a request that shares a cache only with others of the same scope.
func emptyInput(scope ...any) *input {
	return &input{Request: Request{Results: map[string]Result{}}, prefix: sha256.New(), prompt: newPrompt(scope...)}
}

func newInput(body gjson.Result) *input {
	in := emptyInput(body.Get("model").Str, body.Get("prompt_cache_key").Str)
	for _, tool := range body.Get("tools").Array() {
		in.Tools = append(in.Tools, cmp.Or(tool.Get("name").Str, tool.Get("function.name").Str))
		in.add("tool", encode(tool.Value()))
	}
	return in
}

func (in *input) add(kind, content string) {
	fmt.Fprintln(in.prefix, kind, content)
	in.prompt.add(kind, content, tokensIn(content))
}

func (in *input) answer(id, text string) error {
	if !slices.Contains(in.pending, id) {
		return fmt.Errorf("no tool call found for output with call_id %s", id)
	}
	in.pending = slices.DeleteFunc(in.pending, func(other string) bool { return other == id })
	in.Results[id] = Result{Text: text}
	return nil
}

func (in *input) allAnswered() error {
	if len(in.pending) > 0 {
		return fmt.Errorf("no tool output found for function call %s", in.pending[0])
	}
	return nil
}

func readResponses(body gjson.Result) (exchange, error) {
	in, model := newInput(body), body.Get("model").Str
	in.add("instructions", body.Get("instructions").Str)
	err := in.readItems(body.Get("input").Array(), bindsReasoning(model))
	turn := gjson.Parse(body.Get("client_metadata.x-codex-turn-metadata").Str)
	compacting := body.Get(`input.#(type=="compaction_trigger")`).Exists()
	in.Aside = compacting || turn.Get("request_kind").Str == "compaction" || turn.Get("thread_source").Str == "thread_title"
	e := exchange{Request: in.Request, prompt: in.prompt, write: func(r reply) (object, []object) { return writeResponse(model, r, compacting) }}
	if strings.Contains(body.Get("include").Raw, "reasoning.encrypted_content") {
		e.thinking = func(step Step, serial int) string {
			return signature{prefix: sumOf(in.prefix), serial: serial}.encode(step.Thought)
		}
	}
	return e, err
}

func bindsReasoning(model string) bool {
	var major, minor int
	_, _ = fmt.Sscanf(model, "gpt-%d.%d", &major, &minor)
	return major > 6 || major == 6 && minor >= 2
}

func (in *input) readItems(items []gjson.Result, binds bool) error {
	for i, item := range items {
		kind, id := cmp.Or(item.Get("type").Str, "message"), item.Get("call_id").Str
		in.Messages = append(in.Messages, encode(item.Value()))
		content := encode(item.Value())
		switch kind {
		case "reasoning":
			if i+1 == len(items) || items[i+1].Get("role").Str == "user" {
				return fmt.Errorf("input[%d]: reasoning was provided without its required following item", i)
			}
			if text := item.Get("encrypted_content").Str; binds && decodeSignature(text).prefix != sumOf(in.prefix) {
				in.DroppedReasoning++
			} else {
				in.Thinking++
				in.prompt.add(kind, text, thinkingTokens(text))
			}
			continue
		case "message":
			text := cmp.Or(item.Str, textOf(item.Get("content")))
			if text == "" {
				return fmt.Errorf("input[%d]: content must not be empty", i)
			}
			content = item.Get("role").Str + " " + text
		case "function_call", "custom_tool_call":
			in.pending = append(in.pending, id)
			content = id + item.Get("name").Str + item.Get("arguments").Str + item.Get("input").Str
		case "function_call_output", "custom_tool_call_output":
			if err := in.answer(id, textOf(item.Get("output"))); err != nil {
				return fmt.Errorf("input[%d]: %w", i, err)
			}
			content = id + in.Results[id].Text
		}
		in.add(kind, content)
	}
	return in.allAnswered()
}

func writeResponse(model string, r reply, compacting bool) (whole object, events []object) {
	output := []object{}
	whole = object{"id": fmt.Sprint("resp_", r.serial), "object": "response", "created_at": 1, "model": model, "status": "in_progress", "output": output}
	events = []object{{"type": "response.created", "response": maps.Clone(whole)}}
	// A streamed item starts with its empty fields, and the events between fill it.
	add := func(idPrefix string, item, empty object, between ...object) {
		index := len(output)
		item["id"] = fmt.Sprintf("%s_%d_%d", idPrefix, r.serial, index)
		started := maps.Clone(item)
		maps.Copy(started, empty)
		events = append(events, object{"type": "response.output_item.added", "output_index": index, "item": started})
		for _, event := range between {
			event["output_index"] = index
			event["item_id"] = item["id"]
		}
		events = append(append(events, between...), object{"type": "response.output_item.done", "output_index": index, "item": item})
		output = append(output, item)
	}
	if r.signature != "" {
		add("rs", object{"type": "reasoning", "summary": []any{}, "encrypted_content": r.signature}, nil)
	}
	part := func(text string) object { return object{"type": "output_text", "text": text, "annotations": []any{}} }
	if compacting {
		add("cmp", object{"type": "compaction", "encrypted_content": r.Text}, nil)
	} else if r.Text != "" || r.Tool == "" {
		add("msg", object{"type": "message", "role": "assistant", "status": "completed", "content": []object{part(r.Text)}},
			object{"status": "in_progress", "content": []any{}},
			object{"type": "response.content_part.added", "content_index": 0, "part": part("")},
			object{"type": "response.output_text.delta", "content_index": 0, "delta": r.Text})
	}
	for _, call := range r.calls() {
		if script, custom := call.Input.(string); custom {
			add("ctc", object{"type": "custom_tool_call", "status": "completed", "call_id": call.CallID, "name": call.Tool, "input": script},
				object{"status": "in_progress", "input": ""}, object{"type": "response.custom_tool_call_input.delta", "delta": script})
			continue
		}
		add("fc", object{"type": "function_call", "status": "completed", "call_id": call.CallID, "name": call.Tool, "arguments": encode(call.Input)},
			object{"status": "in_progress", "arguments": ""}, object{"type": "response.function_call_arguments.delta", "delta": encode(call.Input)})
	}
	whole["status"] = "completed"
	whole["output"] = output
	whole["usage"] = openAIUsage(r, "input", "output")
	events = append(events, object{"type": "response.completed", "response": whole})
	for i, event := range events {
		event["sequence_number"] = i
	}
	return whole, events
}

// openAIUsage takes the words that an API has for the request and for the reply.
func openAIUsage(r reply, in, out string) object {
	u := r.usage
	return object{
		in + "_tokens": u.Input(), in + "_tokens_details": object{"cached_tokens": u.CacheRead, "cache_write_tokens": u.CacheWrite},
		out + "_tokens": u.Output, out + "_tokens_details": object{"reasoning_tokens": thinkingTokens(r.signature)},
		"total_tokens": u.Input() + u.Output,
	}
}
