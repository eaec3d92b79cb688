package transcript

// This file reads Amazon Bedrock's Converse API. Its parts have no type: a part's one key says what it is.

// conversePartKeys are the keys that give a Converse part away.
var conversePartKeys = []string{
	"toolUse", "toolResult", "reasoningContent", "cachePoint",
	"image", "document", "video", "audio", "guardContent", "citationsContent", "searchResult",
}

func isConversePart(part value) bool {
	return !part.get("type").exists() && part.either(conversePartKeys...).isObject()
}

func hasConversePart(message value) bool {
	for part := range message.get("content").elements {
		if isConversePart(part) {
			return true
		}
	}
	return false
}

func appendConversePart(blocks []Block, role Role, part value) []Block {
	if call := part.get("toolUse"); call.isObject() {
		return append(blocks, callBlock(part, call.get("toolUseId"), call.get("name").str(), call.get("input")))
	}
	if result := part.get("toolResult"); result.isObject() {
		block := resultBlock(part, result.get("toolUseId"), result.get("content"))
		block.Failed = result.get("status").is("error")
		return append(blocks, block)
	}
	if reasoning := part.get("reasoningContent"); reasoning.isObject() {
		return append(blocks, thinkingBlock(part, reasoning.get("reasoningText").get("text")))
	}
	// Clients move their cache points from one request to the next, and the model does not see them.
	if part.get("cachePoint").exists() {
		return blocks
	}
	return append(blocks, mediaBlock(role, part))
}

// converseImage reads an image part. One that is kept in S3 has no data.
func converseImage(part value) image {
	fields := part.get("image")
	return image{
		mediaType: fill("image/%", fields.get("format").inner()),
		data:      fields.get("source").get("bytes").inner(),
	}
}

func interruptedConverseCall(_ value, id string) []byte {
	if id == "" {
		return nil
	}
	const template = `{"toolResult":{"toolUseId":%,"status":"error","content":[{"text":"` + interruptedNote + `"}]}}`
	return fill(template, quote(id))
}

func converseToolNames(request value) []string {
	// The names lie deeper than a request is scanned.
	config := scan(request.get("toolConfig").raw(), probeDepth)
	defer config.release()
	var names []string
	for tool := range config.root().get("tools").elements {
		if name := tool.get("toolSpec").get("name"); name.hasText() {
			names = append(names, name.str())
		}
	}
	return names
}

// isConverseUsage tells Converse's usage from the AI SDK's, whose inputTokens include the cached ones.
func isConverseUsage(usage value) bool {
	return usage.get("inputTokens").exists() && !usage.either("cachedInputTokens", "inputTokenDetails").exists()
}

func converseUsage(usage value) Usage {
	hour := 0
	for detail := range usage.get("cacheDetails").elements {
		if detail.get("ttl").is("1h") {
			hour += detail.get("inputTokens").count()
		}
	}
	return Usage{
		Uncached:       usage.get("inputTokens").count(),
		CacheRead:      usage.get("cacheReadInputTokens").count(),
		CacheWrite:     max(0, usage.get("cacheWriteInputTokens").count()-hour),
		CacheWriteHour: hour,
		Output:         usage.get("outputTokens").count(),
	}
}
