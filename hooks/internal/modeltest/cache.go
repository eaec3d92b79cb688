package modeltest

import (
	"crypto/sha256"
	"fmt"
	"hash"
	"slices"
	"time"
)

// Usage is what one request, or a whole run, is billed for. The counts of tokens do not overlap.
type Usage struct {
	Uncached, CacheRead int
	// CacheWrite lasts the provider's default lifetime, and CacheWriteHour one hour.
	CacheWrite, CacheWriteHour int
	Output                     int
	// Requests includes the Renewals, which ask for no output.
	Requests, Renewals int
	Dollars            float64
}

// Input returns the size of the request.
func (u Usage) Input() int { return u.Uncached + u.CacheRead + u.CacheWrite + u.CacheWriteHour }

func (u Usage) plus(v Usage) Usage {
	u.Uncached += v.Uncached
	u.CacheRead += v.CacheRead
	u.CacheWrite += v.CacheWrite
	u.CacheWriteHour += v.CacheWriteHour
	u.Output += v.Output
	u.Requests += v.Requests
	u.Renewals += v.Renewals
	u.Dollars += v.Dollars
	return u
}

// prices are in dollars for a million tokens.
type prices struct{ input, read, write, writeHour, output float64 }

// Every model is billed as its provider's flagship: Claude Opus 5.6, GPT-6.2 Sol or Gemini 4 Argon.
var (
	anthropicPrices = prices{input: 4, read: 0.2, write: 5, writeHour: 8, output: 20}
	openAIPrices    = prices{input: 2, read: 0.1, write: 2.5, output: 10}
	geminiPrices    = prices{input: 4, read: 0.2, output: 20}
)

func (p prices) of(u Usage) float64 {
	return (p.input*float64(u.Uncached) + p.read*float64(u.CacheRead) + p.write*float64(u.CacheWrite) +
		p.writeHour*float64(u.CacheWriteHour) + p.output*float64(u.Output)) / 1e6
}

// tokensIn is the model's tokenizer.
func tokensIn(text string) int { return (len(text) + 3) / 4 }

// A prefix is a request up to the end of one of its blocks.
type prefix struct {
	sum    string
	tokens int
	// position counts blocks as Anthropic's lookback does: a run of calls, or of results, is one.
	position int
	// lifetime is set where the block is a cache breakpoint.
	lifetime time.Duration
}

// A prompt is a request as a cache sees it.
type prompt struct {
	hash     hash.Hash
	prefixes []prefix
	end      prefix
	lastKind string
}

// newPrompt starts a prompt that shares a cache only with others of the same scope.
func newPrompt(scope ...any) *prompt {
	p := &prompt{hash: sha256.New()}
	fmt.Fprintln(p.hash, scope...)
	return p
}

func (p *prompt) add(kind, content string, tokens int) {
	fmt.Fprintln(p.hash, kind, len(content), content)
	formsRuns := kind == "assistant tool_use" || kind == "user tool_result"
	if !formsRuns || kind != p.lastKind {
		p.end.position++
	}
	p.end.sum = string(p.hash.Sum(nil))
	p.end.tokens += tokens
	p.lastKind = kind
	p.prefixes = append(p.prefixes, p.end)
}

// A cache holds prefixes, by their sums.
type cache map[string]cacheEntry

type cacheEntry struct {
	used     time.Time
	lifetime time.Duration
}

// read renews a prefix, if it is held.
func (c cache) read(p prefix, now time.Time) bool {
	entry := c[p.sum]
	if now.Sub(entry.used) >= entry.lifetime {
		return false
	}
	c[p.sum] = cacheEntry{now, entry.lifetime}
	return true
}

// atBreakpoints caches as Anthropic does: it writes only at a breakpoint, and each looks a short way back for an entry.
func (c cache) atBreakpoints(p *prompt, now time.Time) (u Usage) {
	const lookback, smallest = 20, 512
	for i, point := range p.prefixes {
		if point.lifetime == 0 {
			continue
		}
		for _, earlier := range slices.Backward(p.prefixes[:i+1]) {
			if point.position-earlier.position >= lookback {
				break
			}
			if c.read(earlier, now) {
				u.CacheRead = max(u.CacheRead, earlier.tokens)
				break
			}
		}
	}
	for _, point := range p.prefixes {
		if point.lifetime == 0 || point.tokens < smallest {
			continue
		}
		c[point.sum] = cacheEntry{now, point.lifetime}
		if written := max(0, point.tokens-u.Input()); point.lifetime == time.Hour {
			u.CacheWriteHour += written
		} else {
			u.CacheWrite += written
		}
	}
	u.Uncached = p.end.tokens - u.Input()
	return u
}

// implicit caches as Gemini does: as [cache.automatic], but with no price for a write.
func (c cache) implicit(p *prompt, now time.Time) Usage {
	read := c.automatic(p, now).CacheRead
	return Usage{CacheRead: read, Uncached: p.end.tokens - read}
}

// automatic caches as OpenAI does: every long enough prefix, unasked.
func (c cache) automatic(p *prompt, now time.Time) (u Usage) {
	const smallest, lifetime = 1024, 30 * time.Minute
	if p.end.tokens < smallest {
		return Usage{Uncached: p.end.tokens}
	}
	for _, each := range p.prefixes {
		if each.tokens < smallest {
			continue
		}
		if c.read(each, now) {
			u.CacheRead = each.tokens
		}
		c[each.sum] = cacheEntry{now, lifetime}
	}
	u.CacheWrite = p.end.tokens - u.CacheRead
	return u
}
