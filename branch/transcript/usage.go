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
	// Summed says that a server-side tool made the model read the request several times, and that the counts add
	// those up. FirstPass is then the size of the request itself, or zero if the provider does not say.
	Summed    bool
	FirstPass int
	Cost      Cost
}

// Cost is the price in dollars that the host recorded. Pi records every field, and OpenCode only the total.
type Cost struct{ Input, CacheRead, CacheWrite, Output, Total float64 }

// A Tier is a level of service, which has prices of its own.
type Tier string

// The tiers.
const (
	StandardTier Tier = "standard"
	// FastTier is Anthropic's fast mode and OpenAI's priority processing.
	FastTier Tier = "fast"
	// FlexTier is OpenAI's flex processing, and either provider's batches.
	FlexTier Tier = "flex"
)

// A SideRequest is a request that adds no message to the conversation, such as an advisor's.
type SideRequest struct {
	// Model is empty if it is the conversation's.
	Model string
	Usage Usage
	// IfCompacts says that it is a request of its own only if a compaction comes next.
	// Otherwise it repeats the usage of a reply.
	IfCompacts bool
}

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
