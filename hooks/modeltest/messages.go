package modeltest

import (
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"hash"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// A conversation checks an Anthropic Messages request as it reads it.
type conversation struct {
	Request
	// prefix covers the tools, the system prompt and the messages so far, but for their thinking.
	prefix hash.Hash
	// lastThought is the serial number of the latest thinking block.
	lastThought int
	pending     []string
	prompt      string
}

func readMessages(body gjson.Result) (Request, replier, error) {
	c := &conversation{prefix: sha256.New(), Request: Request{Results: map[string]Result{}}}
	for _, tool := range body.Get("tools").Array() {
		c.Tools = append(c.Tools, tool.Get("name").Str)
		fmt.Fprintln(c.prefix, tool.Get("name").Str, tool.Get("description").Str)
	}
	for _, block := range blocksOf(body.Get("system")) {
		// Claude Code puts a header here, which is no part of the prompt.
		if text := block.Get("text").Str; !strings.HasPrefix(text, "x-anthropic-billing-header") {
			fmt.Fprintln(c.prefix, text)
		}
	}
	for i, message := range body.Get("messages").Array() {
		if err := c.readMessage(message.Get("role").Str, blocksOf(message.Get("content"))); err != nil {
			return c.Request, nil, fmt.Errorf("messages.%d: %w", i, err)
		}
	}
	if len(c.pending) > 0 {
		return c.Request, nil, fmt.Errorf("tool_use ids were found without tool_result blocks: %v", c.pending)
	}
	c.Aside = len(c.Tools) == 0 || asksForSummary(c.prompt)
	return c.Request, func(step Step, serial int) (object, []object) { return c.reply(body.Get("model").Str, step, serial) }, nil
}

func blocksOf(content gjson.Result) []gjson.Result {
	if content.Type == gjson.String {
		return []gjson.Result{gjson.Parse(encode(object{"type": "text", "text": content.Str}))}
	}
	return content.Array()
}

func (c *conversation) readMessage(role string, blocks []gjson.Result) error {
	if len(blocks) == 0 && role != "system" {
		return errors.New("all messages must have non-empty content")
	}
	unanswered := c.pending
	c.pending = nil
	if role == "assistant" {
		c.prompt = ""
	}
	for _, block := range blocks {
		kind := block.Get("type").Str
		if kind != "tool_result" && len(unanswered) > 0 {
			break
		}
		canonical := block.Get("text").Str
		switch kind {
		case "thinking":
			if err := c.verify(block.Get("signature").Str); err != nil {
				return err
			}
			c.Messages = append(c.Messages, "thinking "+block.Get("signature").Str)
			continue
		case "tool_use":
			c.pending = append(c.pending, block.Get("id").Str)
			canonical = block.Get("id").Str + encode(block.Get("input").Value())
		case "tool_result":
			id := block.Get("tool_use_id").Str
			if !slices.Contains(unanswered, id) {
				return fmt.Errorf("unexpected tool_use_id found in tool_result blocks: %s", id)
			}
			unanswered = slices.DeleteFunc(unanswered, func(other string) bool { return other == id })
			c.Results[id] = Result{textOf(block.Get("content")), block.Get("is_error").Bool()}
			canonical = id + encode(c.Results[id])
		case "text":
			if strings.TrimSpace(canonical) == "" && role != "system" {
				return errors.New("text content blocks must be non-empty")
			}
			if role == "user" {
				c.prompt = canonical
			}
		}
		c.Messages = append(c.Messages, role+" "+kind+" "+canonical)
		fmt.Fprintln(c.prefix, role, kind, canonical)
	}
	if len(unanswered) > 0 {
		return fmt.Errorf("tool_use ids were found without tool_result blocks immediately after: %v", unanswered)
	}
	return nil
}

// sign binds a block to the prefix and to the thinking that came before it.
func (c *conversation) sign(serial, previous int) string {
	return base64.StdEncoding.EncodeToString(fmt.Appendf(nil, "%x %d %d", c.prefix.Sum(nil)[:12], serial, previous))
}

// verify lets thinking be removed from the start or the end of a history, but not from its middle.
func (c *conversation) verify(signature string) error {
	var serial, previous int
	decoded, _ := base64.StdEncoding.DecodeString(signature)
	if _, err := fmt.Sscan(string(decoded), new(string), &serial, &previous); err != nil || signature != c.sign(serial, previous) {
		return errors.New("invalid `signature` in `thinking` block: it was made over a different prefix")
	}
	if c.lastThought != 0 && previous != c.lastThought {
		return errors.New("invalid `signature` in `thinking` block: the thinking before it has changed")
	}
	c.lastThought = serial
	c.Thinking++
	return nil
}

func (c *conversation) reply(model string, step Step, serial int) (whole object, events []object) {
	whole = object{
		"id": fmt.Sprint("msg_", serial), "type": "message", "role": "assistant", "model": model, "content": []any{},
		"usage": object{"input_tokens": step.Tokens, "output_tokens": 20},
	}
	events = []object{{"type": "message_start", "message": maps.Clone(whole)}}
	var content []object
	// A streamed block starts empty, and its deltas fill it.
	add := func(block, empty object, deltas ...object) {
		index := len(content)
		content, empty["type"] = append(content, block), block["type"]
		events = append(events, object{"type": "content_block_start", "index": index, "content_block": empty})
		for _, delta := range deltas {
			events = append(events, object{"type": "content_block_delta", "index": index, "delta": delta})
		}
		events = append(events, object{"type": "content_block_stop", "index": index})
	}
	if thought, signature := fmt.Sprintf("Thought %d.", serial), c.sign(serial, c.lastThought); !c.Aside {
		add(object{"type": "thinking", "thinking": thought, "signature": signature}, object{"thinking": "", "signature": ""},
			object{"type": "thinking_delta", "thinking": thought}, object{"type": "signature_delta", "signature": signature})
	}
	if step.Text != "" {
		add(object{"type": "text", "text": step.Text}, object{"text": ""}, object{"type": "text_delta", "text": step.Text})
	}
	stop := "end_turn"
	if step.Tool != "" {
		stop = "tool_use"
		add(object{"type": "tool_use", "id": step.CallID, "name": step.Tool, "input": step.Input}, object{"id": step.CallID, "name": step.Tool, "input": object{}},
			object{"type": "input_json_delta", "partial_json": encode(step.Input)})
	}
	whole["content"], whole["stop_reason"] = content, stop
	return whole, append(events,
		object{"type": "message_delta", "delta": object{"stop_reason": stop}, "usage": object{"output_tokens": 20}},
		object{"type": "message_stop"})
}
