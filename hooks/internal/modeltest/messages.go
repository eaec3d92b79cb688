package modeltest

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"maps"
	"slices"
	"strings"
	"time"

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
	// asked is the user's latest text, unless the model has spoken since.
	asked       string
	prompt      *prompt
	breakpoints int
	// unbound says that the model is too old to check what precedes its thinking.
	unbound bool
}

func readMessages(body gjson.Result) (exchange, error) {
	model := body.Get("model").Str
	c := &conversation{prefix: sha256.New(), prompt: newPrompt(model), Request: Request{Results: map[string]Result{}}}
	c.unbound = strings.Contains(model, "-4-")
	err := c.read(body)
	c.Renewal = body.Get("max_tokens").Raw == "0"
	if c.Renewal && (body.Get("stream").Bool() || body.Get("thinking.type").Str == "enabled") {
		err = errors.New("max_tokens: 0 cannot be combined with a stream or a thinking budget")
	}
	onlyWarms := c.Renewal || body.Get("max_tokens").Raw == "1"
	c.Aside = len(c.Tools) == 0 || asksForSummary(c.asked) || onlyWarms
	return exchange{
		Request: c.Request, prompt: c.prompt,
		thinking: func(step Step, serial int) string {
			return signature{sumOf(c.prefix), serial, c.lastThought}.encode(step.Thought)
		},
		write: func(r reply) (object, []object) { return writeMessage(model, r) },
	}, err
}

func (c *conversation) read(body gjson.Result) error {
	for _, tool := range body.Get("tools").Array() {
		c.Tools = append(c.Tools, tool.Get("name").Str)
		// A deferred tool is no part of the prompt until a search loads it.
		if !tool.Get("defer_loading").Bool() {
			c.add("tool", tool.Get("name").Str+tool.Get("description").Str+encode(tool.Get("input_schema").Value()), tool)
		}
	}
	for _, block := range blocksOf(body.Get("system")) {
		// Claude Code puts a header here, which is no part of the prompt.
		if text := block.Get("text").Str; !strings.HasPrefix(text, "x-anthropic-billing-header") {
			c.add("system", text, block)
		}
	}
	for i, message := range body.Get("messages").Array() {
		if err := c.readMessage(message.Get("role").Str, blocksOf(message.Get("content"))); err != nil {
			return fmt.Errorf("messages.%d: %w", i, err)
		}
	}
	c.markBreakpoint(body)
	if c.breakpoints > 4 {
		return fmt.Errorf("a maximum of 4 blocks with cache_control may be provided, found %d", c.breakpoints)
	}
	if len(c.pending) > 0 {
		return fmt.Errorf("tool_use ids were found without tool_result blocks: %v", c.pending)
	}
	return nil
}

// add takes in a block that is not thinking.
func (c *conversation) add(kind, content string, block gjson.Result) {
	fmt.Fprintln(c.prefix, kind, content)
	c.prompt.add(kind, content, tokensIn(content))
	c.markBreakpoint(block)
}

// markBreakpoint makes the latest block a breakpoint if the holder, which is that block or the request, asks for one.
func (c *conversation) markBreakpoint(owner gjson.Result) {
	control, last := owner.Get("cache_control"), len(c.prompt.prefixes)-1
	if !control.IsObject() || last < 0 {
		return
	}
	c.breakpoints++
	c.prompt.prefixes[last].lifetime = 5 * time.Minute
	if control.Get("ttl").Str == "1h" {
		c.prompt.prefixes[last].lifetime = time.Hour
	}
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
		c.asked = ""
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
			canonical = fmt.Sprintln(id, c.Results[id].Failed, c.Results[id].Text)
		case "text":
			if strings.TrimSpace(canonical) == "" && role != "system" {
				return errors.New("text content blocks must be non-empty")
			}
			if role == "user" {
				c.asked = canonical
			}
		}
		c.Messages = append(c.Messages, role+" "+kind+" "+canonical)
		c.add(role+" "+kind, canonical, block)
	}
	if len(unanswered) > 0 {
		return fmt.Errorf("tool_use ids were found without tool_result blocks immediately after: %v", unanswered)
	}
	return nil
}

// verify lets thinking be removed from the start or the end of a history, but not from its middle.
func (c *conversation) verify(text string) error {
	signed := decodeSignature(text)
	if signed.prefix != sumOf(c.prefix) && !c.unbound {
		return errors.New("invalid `signature` in `thinking` block: it was made over a different prefix")
	}
	if c.lastThought != 0 && signed.previous != c.lastThought {
		return errors.New("invalid `signature` in `thinking` block: the thinking before it has changed")
	}
	c.lastThought = signed.serial
	c.Thinking++
	c.prompt.add("thinking", text, thinkingTokens(text))
	return nil
}

func writeMessage(model string, r reply) (whole object, events []object) {
	u := r.usage
	usage := object{
		"input_tokens": u.Uncached, "cache_read_input_tokens": u.CacheRead, "output_tokens": u.Output,
		"cache_creation_input_tokens": u.CacheWrite + u.CacheWriteHour,
		"cache_creation":              object{"ephemeral_5m_input_tokens": u.CacheWrite, "ephemeral_1h_input_tokens": u.CacheWriteHour},
	}
	whole = object{"id": fmt.Sprint("msg_", r.serial), "type": "message", "role": "assistant", "model": model, "content": []any{}, "usage": usage}
	events = []object{{"type": "message_start", "message": maps.Clone(whole)}}
	var content []object
	// A streamed block starts empty, and its deltas fill it.
	add := func(block, empty object, deltas ...object) {
		index := len(content)
		content = append(content, block)
		empty["type"] = block["type"]
		events = append(events, object{"type": "content_block_start", "index": index, "content_block": empty})
		for _, delta := range deltas {
			events = append(events, object{"type": "content_block_delta", "index": index, "delta": delta})
		}
		events = append(events, object{"type": "content_block_stop", "index": index})
	}
	if thought := fmt.Sprintf("Thought %d.", r.serial); r.signature != "" {
		add(object{"type": "thinking", "thinking": thought, "signature": r.signature}, object{"thinking": "", "signature": ""},
			object{"type": "thinking_delta", "thinking": thought}, object{"type": "signature_delta", "signature": r.signature})
	}
	if r.Text != "" {
		add(object{"type": "text", "text": r.Text}, object{"text": ""}, object{"type": "text_delta", "text": r.Text})
	}
	stop := "end_turn"
	for _, call := range r.calls() {
		stop = "tool_use"
		add(object{"type": "tool_use", "id": call.CallID, "name": call.Tool, "input": call.Input}, object{"id": call.CallID, "name": call.Tool, "input": object{}},
			object{"type": "input_json_delta", "partial_json": encode(call.Input)})
	}
	whole["content"] = content
	whole["stop_reason"] = stop
	return whole, append(events,
		object{"type": "message_delta", "delta": object{"stop_reason": stop}, "usage": object{"output_tokens": u.Output}},
		object{"type": "message_stop"})
}
