package transcript

import (
	"bytes"

	"github.com/zeebo/xxh3"
)

// Usage is what the provider billed for one request. The input counts do not overlap.
type Usage struct {
	Uncached, CacheRead int
	// CacheWrite lasts the provider's default lifetime, and CacheWriteHour one hour.
	CacheWrite, CacheWriteHour int
	// Output includes Reasoning, which only some providers report.
	Output, Reasoning int
	// Summed says that a server-side tool made the model read the request several times, and that the counts add those up.
	// FirstPass is then the size of the request itself, or zero if the provider does not say.
	Summed    bool
	FirstPass int
	Cost      Cost
}

// Cost is the price in dollars that the host recorded. Pi records every field, and OpenCode only the total.
type Cost struct{ Input, CacheRead, CacheWrite, Output, Total float64 }

// Input returns the size of the request, or zero if it is unknown.
func (u Usage) Input() int {
	if u.Summed {
		return u.FirstPass
	}
	return u.Billed()
}

// Billed returns all the input tokens that were billed.
func (u Usage) Billed() int { return u.Uncached + u.CacheRead + u.CacheWrite + u.CacheWriteHour }

// requestID hashes the values that tell one request from another. It is zero if none of them exists.
func requestID(values ...value) uint64 {
	var id uint64
	for _, v := range values {
		if v.exists() && len(bytes.Trim(v.raw(), `"`)) > 0 {
			id = xxh3.HashSeed(v.raw(), id)
		}
	}
	return id
}

// anthropicUsage reads the usage of a Messages reply.
func anthropicUsage(reply value) Usage {
	usage := reply.get("usage")
	u := anthropicCounts(usage)
	passes, first, hour := 0, 0, 0
	for iteration := range usage.get("iterations").elements {
		// The other kinds are requests of their own, such as an advisor's, and the totals leave them out.
		if iteration.get("type").is("message") {
			pass := anthropicCounts(iteration)
			if passes++; passes == 1 {
				first = pass.Billed()
			}
			hour += pass.CacheWriteHour
		}
	}
	switch {
	case passes > 1:
		// The totals give the lifetime of the first pass's writes only.
		written := u.CacheWrite + u.CacheWriteHour
		u.Summed, u.FirstPass, u.CacheWrite, u.CacheWriteHour = true, first, max(0, written-hour), min(hour, written)
	case passes == 0:
		u.Summed = usedServerTool(reply)
	}
	return u
}

func usedServerTool(reply value) bool {
	for requests := range reply.get("usage").get("server_tool_use").children {
		if requests.count() > 0 {
			return true
		}
	}
	for part := range reply.get("content").elements {
		if kind := part.get("type"); kind.endsWith("_tool_use") || kind.endsWith("_tool_result") {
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

// openAIUsage reads usage whose input count includes the cached tokens, under OpenAI's names, Codex's or a gateway's.
func openAIUsage(usage value) Usage {
	input := usage.either("prompt_tokens_details", "input_tokens_details")
	output := usage.either("completion_tokens_details", "output_tokens_details")
	read := max(input.get("cached_tokens").count(), usage.either("cached_input_tokens", "prompt_cache_hit_tokens", "cache_read_input_tokens").count())
	write := max(input.get("cache_write_tokens").count(), usage.either("cache_write_input_tokens", "cache_creation_input_tokens").count())
	return Usage{
		Uncached:   max(0, usage.either("prompt_tokens", "input_tokens").count()-read-write),
		CacheRead:  read,
		CacheWrite: write,
		Output:     usage.either("completion_tokens", "output_tokens").count(),
		Reasoning:  max(output.get("reasoning_tokens").count(), usage.get("reasoning_output_tokens").count()),
		Cost:       Cost{Total: usage.get("cost").dollars()},
	}
}

// replyUsage reads the usage of a reply from any API.
func replyUsage(reply value) Usage {
	usage := reply.get("usage")
	// Other libraries have the same name for a count that includes the cached tokens.
	if usage.get("inputTokens").exists() && !usage.either("cachedInputTokens", "inputTokenDetails").exists() {
		return converseUsage(usage)
	}
	if usage.either("cache_read_input_tokens", "cache_creation_input_tokens").exists() && !usage.get("prompt_tokens").exists() {
		return anthropicUsage(reply)
	}
	return openAIUsage(usage)
}
