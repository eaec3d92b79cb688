package transcript

// This file reads the items of OpenAI's Responses API that are not messages. Codex keeps the same items.

func isResponsesItem(item value) bool {
	return !item.get("role").exists() || hasPartOfType(item, "input_text", "output_text")
}

// isTellingResponsesItem reports whether a record without a role is surely an item, and not some other JSON.
func isTellingResponsesItem(item value) bool {
	kind := item.get("type")
	switch {
	case kind.endsWith("_call"), kind.endsWith("_call_output"):
		return item.get("call_id").exists()
	case kind.is("reasoning"):
		return item.get("summary").isArray()
	}
	return kind.is("item_reference")
}

func appendResponsesItem(blocks []Block, item value) []Block {
	kind := item.get("type")
	switch {
	case isItemReference(item):
		return append(blocks, referenceBlock(item))
	case !kind.isString():
		return blocks
	case kind.is("agent_message"):
		return append(blocks, markInjected(appendContent(nil, User, item.get("content")))...)
	case kind.is("reasoning"):
		return append(blocks, thinkingBlock(item, item.get("summary")))
	case kind.endsWith("_call_output"):
		result := resultBlock(item, item.get("call_id"), item.get("output"))
		result.Failed = reportsFailure(item.get("output"))
		return append(blocks, result)
	case isClientCall(item):
		return append(blocks, responsesCallBlock(item))
	case kind.startsWith("compaction"):
		compaction := mediaBlock(User, item)
		compaction.Injected = true
		return append(blocks, compaction)
	}
	hosted := mediaBlock(Assistant, item)
	hosted.Required = needsItsID(item)
	return append(blocks, hosted)
}

// isClientCall reports whether an item is a call that the client answers with an output, and not a hosted tool's.
func isClientCall(item value) bool {
	kind := item.get("type")
	if kind.is("function_call") {
		return true
	}
	return kind.endsWith("_call") && !kind.is("tool_search_call") && item.get("call_id").exists()
}

func responsesCallBlock(item value) Block {
	tool := item.either("name", "type").str()
	if namespace := item.get("namespace"); namespace.startsWith("mcp__") {
		tool = namespace.str() + "__" + tool
	}
	call := callBlock(item, item.get("call_id"), tool, item.either("arguments", "input", "action", "operation"))
	call.Required = needsItsID(item)
	return call
}

func interruptedResponsesCall(call value, id string) []byte {
	if id == "" {
		return nil
	}
	return fill(`{"type":"%_output","call_id":%,"output":"`+interruptedNote+`"}`, call.get("type").inner(), quote(id))
}
