package transcript

import (
	"cmp"
	"strings"
)

// The types of a message list's records. They tell the writers which API a message was made for, where it shows.
const (
	// chatSystem is a request's "system" or "instructions" member, which is sent first wherever it stands.
	chatSystem    = "system"
	chatAnthropic = "anthropic"
	chatOpenAI    = "openai"
	chatResponses = "responses"
	chatConverse  = "converse"
	// chatNote is a line of jevctx's own, which is never sent.
	chatNote = "note"
	// chatOther has the parts of a library or a host, and of no API.
	chatOther = "other"
)

func isChatMessage(message value) bool {
	kind := message.get("type")
	return message.get("role").isString() && message.either("content", "tool_calls", "function_call").exists() ||
		message.get("call_id").exists() && (kind.endsWith("_call") || kind.endsWith("_call_output")) ||
		kind.is("reasoning") && message.get("summary").isArray() || kind.is("item_reference")
}

// isMember reports whether a record is a member of a request body, and not an element of its list.
func isMember(record []byte) bool { return len(record) > 0 && record[0] == '"' }

// parseChatMember outlines a record that is an object's member, such as `"system": "Be brief."`.
func parseChatMember(record []byte) Entry {
	// The opening brace shifts every position by one.
	t := scan(append(append([]byte("{"), record...), '}'), outlineDepth)
	defer t.release()
	var e Entry
	if system := t.only().either("system", "instructions"); system.exists() {
		e.Type, e.Blocks = chatSystem, appendContent(nil, System, system)
	} else {
		input := t.only().get("input")
		e.Broken, e.Blocks = !input.isString(), appendText(nil, User, input)
	}
	for i := range e.Blocks {
		for _, span := range []*byteRange{&e.Blocks[i].Whole, &e.Blocks[i].Value} {
			*span = byteRange{max(0, span.Start-1), max(0, span.End-1)}
		}
	}
	return e
}

func parseChat(message value) Entry {
	response := message.get("extra").get("response")
	e := Entry{
		Model:   cmp.Or(message.get("model").str(), response.get("model").str()),
		Request: requestID(response.get("id")),
		Time:    cmp.Or(message.get("timestamp").millis(), response.get("created").integer()),
		Usage:   replyUsage(response),
	}
	addItem(&e, message)
	// Message lists count in seconds or in milliseconds. As milliseconds, this is 1973.
	if e.Time > 0 && e.Time < 1e11 {
		e.Time *= 1000
	}
	if message.get("usage").exists() {
		e.Usage, e.Request = replyUsage(message), requestID(message.get("id"))
	}
	e.Type = apiOf(message)
	if kind := message.get("jevctx"); kind.isString() && len(e.Blocks) == 0 {
		e.Type = chatNote
		e.Request = requestID(message.get("id"))
		e.CacheWarm = kind.is(noteRenewal)
		e.Sent = kind.is(noteRequest) || e.CacheWarm
		e.Compaction = kind.is(noteCompaction)
	}
	return e
}

// apiOf returns the API that a message gives away, if any.
func apiOf(message value) string {
	role := message.get("role")
	if message.either("tool_calls", "function_call").exists() || role.is("tool") || role.is("function") {
		return chatOpenAI
	}
	for part := range message.get("content").elements {
		if isConversePart(part) {
			return chatConverse
		}
		switch string(part.get("type").inner()) {
		case "tool_use", "tool_result", "thinking", "redacted_thinking":
			return chatAnthropic
		case "input_text", "output_text":
			return chatResponses
		case "toolCall", "tool-call":
			return chatOther
		}
	}
	switch {
	case !role.exists():
		return chatResponses
	case message.either(openAIReasoningFields...).exists():
		return chatOpenAI
	}
	return ""
}

// appendItem outlines an OpenAI chat message, an Anthropic message or a Responses item.
func appendItem(blocks []Block, item value) []Block {
	kind := item.get("type")
	switch {
	case kind.is("additional_tools"), kind.is("ghost_snapshot"):
		return blocks
	case item.get("role").isString():
		return appendMessage(blocks, item)
	case isItemReference(item):
		return append(blocks, referenceBlock(item))
	case !kind.isString():
		return blocks
	case kind.is("agent_message"):
		return append(blocks, injected(appendContent(nil, User, item.get("content")))...)
	case kind.is("reasoning"):
		return append(blocks, thinkingBlock(item, item.get("summary")))
	case kind.endsWith("_call_output"):
		result := resultBlock(item, item.get("call_id"), item.get("output"))
		result.Failed = reportsFailure(item.get("output"))
		return append(blocks, result)
	case kind.is("function_call"), kind.endsWith("_call") && !kind.is("tool_search_call") && item.get("call_id").exists():
		tool := item.either("name", "type").str()
		if namespace := item.get("namespace"); namespace.startsWith("mcp__") {
			tool = namespace.str() + "__" + tool
		}
		call := callBlock(item, item.get("call_id"), tool, item.either("arguments", "input", "action", "operation"))
		call.Pinned = needsItsID(item)
		return append(blocks, call)
	case kind.startsWith("compaction"):
		return append(blocks, injected([]Block{mediaBlock(User, item)})...)
	}
	hosted := mediaBlock(Assistant, item)
	hosted.Pinned = needsItsID(item)
	return append(blocks, hosted)
}

func appendMessage(blocks []Block, message value) []Block {
	content := message.get("content")
	switch strings.ToLower(strings.TrimSpace(message.get("role").str())) {
	case "system", "developer":
		return appendContent(blocks, System, content)
	case "tool", "function", "toolresult":
		id := message.either("tool_call_id", "toolCallId")
		if !id.exists() {
			id = message.get("tool_call_ids").first()
		}
		result := resultBlock(message, id, content)
		result.Failed = message.either("is_error", "isError").isTrue() || reportsFailure(content)
		return append(blocks, result)
	case "assistant", "ai", "model":
		return appendReply(blocks, message)
	case "user", "human":
		return appendContent(blocks, User, content)
	}
	return append(blocks, injected(appendContent(nil, User, content))...)
}

func appendReply(blocks []Block, message value) []Block {
	reasoning := message.either("reasoning_content", "reasoning", "reasoning_text")
	switch parts, details := message.get("thinking_blocks"), message.either("reasoning_details", "reasoning_opaque"); {
	case parts.first().exists():
		blocks = appendContent(blocks, Assistant, parts)
	case details.first().exists(), details.hasText():
		blocks = append(blocks, thinkingBlock(details, reasoning))
	case reasoning.hasText():
		blocks = append(blocks, thinkingBlock(reasoning, reasoning))
	}
	blocks = appendContent(blocks, Assistant, message.either("content", "refusal"))
	for call := range message.get("tool_calls").elements {
		function := call.either("function", "custom")
		blocks = append(blocks, callBlock(call, call.get("id"), function.get("name").str(), function.either("arguments", "input")))
	}
	if call := message.get("function_call"); call.isObject() {
		blocks = append(blocks, callBlock(call, value{}, call.get("name").str(), call.get("arguments")))
	}
	return blocks
}

func (h *history) resolveChat() {
	first := len(h.entries)
	for first > 0 && !h.entries[first-1].Compaction {
		first--
	}
	for _, system := range []bool{true, false} {
		for i := first; i < len(h.entries); i++ {
			if e := &h.entries[i]; !e.Broken && e.Type != chatNote && (e.Type == chatSystem) == system {
				h.send(i)
			}
		}
	}
}
