package transcript

// This file reads OpenAI's Chat Completions API, with the fields that other providers and gateways add to it.

// openAIReasoningFields hold a reply's reasoning, which providers require back in a tool loop.
var openAIReasoningFields = []string{
	"reasoning_content", "reasoning", "reasoning_text", "reasoning_details", "reasoning_opaque", "thinking_blocks",
}

func hasOpenAIToolFields(message value) bool {
	return message.either("tool_calls", "function_call").exists() || message.get("role").isOneOf("tool", "function")
}

// appendReply outlines an assistant's message. Only OpenAI's have more than their content.
func appendReply(blocks []Block, message value) []Block {
	blocks = appendOpenAIReasoning(blocks, message)
	blocks = appendContent(blocks, Assistant, message.either("content", "refusal"))
	for call := range message.get("tool_calls").elements {
		function := call.either("function", "custom")
		arguments := function.either("arguments", "input")
		blocks = append(blocks, callBlock(call, call.get("id"), function.get("name").str(), arguments))
	}
	if call := message.get("function_call"); call.isObject() {
		blocks = append(blocks, callBlock(call, value{}, call.get("name").str(), call.get("arguments")))
	}
	return blocks
}

func appendOpenAIReasoning(blocks []Block, message value) []Block {
	text := message.either("reasoning_content", "reasoning", "reasoning_text")
	details := message.either("reasoning_details", "reasoning_opaque")
	anthropicParts := message.get("thinking_blocks")
	switch {
	case anthropicParts.first().exists():
		return appendContent(blocks, Assistant, anthropicParts)
	case details.first().exists(), details.hasText():
		return append(blocks, thinkingBlock(details, text))
	case text.hasText():
		return append(blocks, thinkingBlock(text, text))
	}
	return blocks
}

// toolMessageBlock outlines a message that is a result.
func toolMessageBlock(message value) Block {
	id := message.either("tool_call_id", "toolCallId")
	if !id.exists() {
		id = message.get("tool_call_ids").first()
	}
	content := message.get("content")
	result := resultBlock(message, id, content)
	result.Failed = message.either("is_error", "isError").isTrue() || reportsFailure(content)
	return result
}

func interruptedOpenAICall(_ value, id string) []byte {
	if id == "" {
		return nil
	}
	return fill(`{"role":"tool","tool_call_id":%,"content":"`+interruptedNote+`"}`, quote(id))
}

// openAIUsage reads usage whose input count includes the cached tokens, under OpenAI's names, Codex's or a gateway's.
func openAIUsage(usage value) Usage {
	inputDetails := usage.either("prompt_tokens_details", "input_tokens_details")
	outputDetails := usage.either("completion_tokens_details", "output_tokens_details")
	read := max(
		inputDetails.get("cached_tokens").count(),
		usage.either("cached_input_tokens", "prompt_cache_hit_tokens", "cache_read_input_tokens").count(),
	)
	written := max(
		inputDetails.get("cache_write_tokens").count(),
		usage.either("cache_write_input_tokens", "cache_creation_input_tokens").count(),
	)
	return Usage{
		Uncached:   max(0, usage.either("prompt_tokens", "input_tokens").count()-read-written),
		CacheRead:  read,
		CacheWrite: written,
		Output:     usage.either("completion_tokens", "output_tokens").count(),
		Reasoning:  max(outputDetails.get("reasoning_tokens").count(), usage.get("reasoning_output_tokens").count()),
		Cost:       Cost{Total: usage.get("cost").dollars()},
	}
}

func openAITier(serviceTier value) Tier {
	switch {
	case serviceTier.isOneOf("priority", "fast"):
		return FastTier
	case serviceTier.is("flex"):
		return FlexTier
	}
	return StandardTier
}
