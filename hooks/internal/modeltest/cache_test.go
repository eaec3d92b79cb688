package modeltest

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"
)

// text returns a block of a thousand tokens.
func text(letter string, ttl ...string) object {
	block := object{"type": "text", "text": strings.Repeat(letter, 4000)}
	for _, ttl := range ttl {
		block["cache_control"] = object{"type": "ephemeral", "ttl": ttl}
	}
	return block
}

func TestAnthropicCachesAtBreakpoints(t *testing.T) {
	model := Start()
	defer model.Close()
	var total float64
	for _, test := range []struct {
		name   string
		idle   time.Duration
		blocks []object
		// want is uncached, read, written and written for an hour, in thousands.
		want [4]int64
	}{
		{"no breakpoint", 0, []object{text("a"), text("b")}, [4]int64{2, 0, 0, 0}},
		{"first write", 0, []object{text("a"), text("b", "5m"), text("c")}, [4]int64{1, 0, 2, 0}},
		{"moved breakpoint", 4 * time.Minute, []object{text("a"), text("b"), text("c", "5m")}, [4]int64{0, 2, 1, 0}},
		{"renewed by the read", 4 * time.Minute, []object{text("a"), text("b"), text("x", "5m")}, [4]int64{0, 2, 1, 0}},
		{"edit before any entry", 0, []object{text("a"), text("y", "5m")}, [4]int64{0, 0, 2, 0}},
		{"beyond the lookback", 0, slices.Concat([]object{text("a"), text("b")}, slices.Repeat([]object{text("z")}, 19), []object{text("z", "5m")}), [4]int64{0, 0, 22, 0}},
		{"expired", 6 * time.Minute, []object{text("a", "1h"), text("b", "5m")}, [4]int64{0, 0, 1, 1}},
		{"the hour outlasts", 30 * time.Minute, []object{text("a", "1h"), text("b", "5m")}, [4]int64{0, 1, 1, 0}},
	} {
		model.Idle(test.idle)
		_, reply := post(t, model, "/v1/messages", object{"messages": []object{message("user", test.blocks...)}})
		usage := gjson.Get(reply, "usage")
		var got [4]int64
		for i, field := range []string{"input_tokens", "cache_read_input_tokens", "cache_creation.ephemeral_5m_input_tokens", "cache_creation.ephemeral_1h_input_tokens"} {
			got[i] = usage.Get(field).Int() / 1000
			total += usage.Get(field).Float() * []float64{4, 0.2, 5, 8}[i] / 1e6
		}
		total += usage.Get("output_tokens").Float() * 20 / 1e6
		if got != test.want {
			t.Errorf("%s: billed %v, want %v", test.name, got, test.want)
		}
	}
	if bill := model.Bill().Dollars; math.Abs(bill-total) > 1e-9 {
		t.Errorf("the bill is $%f, but the replies add up to $%f", bill, total)
	}
}

func TestOpenAICachesEveryPrefix(t *testing.T) {
	for path, field := range map[string]string{"/v1/responses": "input", "/v1/chat/completions": "messages"} {
		model := Start()
		defer model.Close()
		for _, test := range []struct {
			letters string
			idle    time.Duration
			read    int
		}{{"abc", 0, 0}, {"abcd", 20 * time.Minute, 3}, {"abx", 0, 2}, {"ax", 0, 0}, {"abcd", time.Hour, 0}} {
			var messages []object
			for _, letter := range test.letters {
				messages = append(messages, message("user", text(string(letter))))
			}
			model.Idle(test.idle)
			_, stream := post(t, model, path, object{field: messages, "stream": true, "stream_options": object{"include_usage": true}})
			accepted, _ := model.Take()
			if usage := accepted[0].Usage; usage.CacheRead/1000 != test.read || !strings.Contains(stream, fmt.Sprintf(`"cached_tokens":%d}`, usage.CacheRead)) {
				t.Errorf("%s %s: billed %+v, want %d thousand read, in\n%s", path, test.letters, usage, test.read, stream)
			}
		}
	}
}

func TestGPTDropsReasoningAfterAnEdit(t *testing.T) {
	for name, dropped := range map[string]int{"gpt-6.1": 0, "gpt-6.2-sol": 2, "gpt-7": 2} {
		model := Start()
		defer model.Close()
		input := []any{object{"role": "user", "content": "go"}}
		send := func() (Request, string) {
			_, reply := post(t, model, "/v1/responses", object{"model": name, "input": input, "include": []string{"reasoning.encrypted_content"}})
			accepted, _ := model.Take()
			return accepted[0], reply
		}
		for _, id := range []string{"a", "b", "c"} {
			model.Script(Step{CallID: id, Tool: "bash", Input: object{}})
			_, reply := send()
			input = append(append(input, gjson.Get(reply, "output").Value().([]any)...), object{"type": "function_call_output", "call_id": id, "output": "long"})
		}
		if request, _ := send(); request.Thinking != 3 || request.DroppedReasoning != 0 {
			t.Errorf("%s kept %d of 3 unchanged items", name, request.Thinking)
		}
		input[3].(object)["output"] = "short"
		if request, _ := send(); request.DroppedReasoning != dropped {
			t.Errorf("%s dropped %d items, want %d", name, request.DroppedReasoning, dropped)
		}
	}
}

func TestChatRejectsWhatAProviderWould(t *testing.T) {
	model := Start()
	defer model.Close()
	called, answered := object{"role": "assistant", "tool_calls": []object{{"id": "a"}}}, object{"role": "tool", "tool_call_id": "a", "content": "ok"}
	for want, messages := range map[string][]object{
		"Done.":             {called, answered},
		"no tool output":    {called, {"role": "user", "content": "next"}, answered},
		"no tool call":      {answered},
		"must not be empty": {{"role": "user"}},
	} {
		if _, reply := post(t, model, "/v1/chat/completions", object{"messages": messages}); !strings.Contains(reply, want) {
			t.Errorf("want %q in %s", want, reply)
		}
	}
}
