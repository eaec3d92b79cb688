package transcript

// This file holds what is particular to Anthropic's Messages API. Its parts are read in parts.go,
// since hosts keep the same ones.

func hasAnthropicPart(message value) bool {
	return hasPartOfType(message, "tool_use", "tool_result", "thinking", "redacted_thinking")
}

// isServerToolPart reports whether a part's type is that of a call that Anthropic ran itself, or of its result.
func isServerToolPart(kind value) bool {
	return kind.endsWith("_tool_use") || kind.endsWith("_tool_result")
}

// isAnthropicMedia reports whether a part's type is one that only Anthropic takes, other than thinking and our calls.
func isAnthropicMedia(kind value) bool {
	return isServerToolPart(kind) ||
		kind.isOneOf("image", "document", "search_result", "tool_reference", "container_upload", "compaction")
}

func interruptedAnthropicCall(_ value, id string) []byte {
	if id == "" {
		return nil
	}
	return fill(`{"type":"tool_result","tool_use_id":%,"is_error":true,"content":"`+interruptedNote+`"}`, quote(id))
}

func isAnthropicUsage(usage value) bool {
	hasCacheCounts := usage.either("cache_read_input_tokens", "cache_creation_input_tokens").exists()
	return hasCacheCounts && !usage.get("prompt_tokens").exists()
}

// anthropicUsage reads the usage of a Messages reply. With a server-side tool, the model makes several passes over
// the request, which the usage lists as iterations and adds up in its totals.
func anthropicUsage(reply value) Usage {
	usage := reply.get("usage")
	total := anthropicCounts(usage)
	var passes, firstPass, writtenForAnHour int
	for iteration := range usage.get("iterations").elements {
		// The other kinds are requests of their own, such as an advisor's, and the totals leave them out.
		if !iteration.get("type").is("message") {
			continue
		}
		pass := anthropicCounts(iteration)
		if passes == 0 {
			firstPass = pass.Billed()
		}
		passes++
		writtenForAnHour += pass.CacheWriteHour
	}
	switch {
	case passes > 1:
		total.Summed = true
		total.FirstPass = firstPass
		// The totals give the lifetime of the first pass's writes only.
		written := total.CacheWrite + total.CacheWriteHour
		total.CacheWriteHour = min(writtenForAnHour, written)
		total.CacheWrite = written - total.CacheWriteHour
	case passes == 0:
		total.Summed = usedServerTool(reply)
	}
	return total
}

// anthropicTier reads a usage. Anthropic's own "priority" is capacity that was bought ahead, and has no list price.
func anthropicTier(usage value) Tier {
	switch {
	case !usage.exists():
		return ""
	case usage.get("speed").is("fast"):
		return FastTier
	case usage.get("service_tier").is("batch"):
		return FlexTier
	}
	return StandardTier
}

// anthropicSideRequests lists the iterations that a usage's totals leave out.
func anthropicSideRequests(usage value) (requests []SideRequest) {
	for iteration := range usage.get("iterations").elements {
		if iteration.get("type").isOneOf("advisor_message", "compaction") {
			requests = append(requests, SideRequest{Model: iteration.get("model").str(), Usage: anthropicCounts(iteration)})
		}
	}
	return requests
}

func usedServerTool(reply value) bool {
	for requests := range reply.get("usage").get("server_tool_use").children {
		if requests.count() > 0 {
			return true
		}
	}
	for part := range reply.get("content").elements {
		if isServerToolPart(part.get("type")) {
			return true
		}
	}
	return false
}

func anthropicCounts(usage value) Usage {
	hour := usage.get("cache_creation").get("ephemeral_1h_input_tokens").count()
	return Usage{
		Uncached:       usage.get("input_tokens").count(),
		CacheRead:      usage.get("cache_read_input_tokens").count(),
		CacheWrite:     max(0, usage.get("cache_creation_input_tokens").count()-hour),
		CacheWriteHour: hour,
		Output:         usage.get("output_tokens").count(),
		Reasoning:      usage.get("output_tokens_details").get("thinking_tokens").count(),
	}
}
