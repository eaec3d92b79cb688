// Package cost prices requests as their providers do.
//
// A [Model] holds one model's prices and cache rules. A [Meter] adds what a
// session's recorded usage shows, and its [Meter.Ledger] prices each request
// with and without pruning. A bill is counted in input tokens: the number of
// uncached tokens that would cost as much.
package cost

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/render/cost/internal/catalog"
)

// A Model is what one model costs on one route, and how its provider caches prompts.
type Model struct {
	Name string
	// Input is the price in US dollars of a million uncached input tokens, or zero if it is not known.
	Input float64
	// ReadPrice and WritePrice, which are those of the cache, and Output are multiples of the input price.
	ReadPrice, WritePrice, Output float64
	// Lifetime is how long the cache lasts without a request.
	Lifetime time.Duration
	// KeepsPrefix says that the history before an edit stays cached.
	// Otherwise only the system prompt and tools do.
	KeepsPrefix bool
	// BindsReasoning says that a change to the history voids all signed reasoning after it.
	BindsReasoning bool
	// CarriesThinking says that earlier turns' thinking is sent and billed.
	// Otherwise the provider drops it at the next prompt.
	CarriesThinking bool

	// firstMessages is the share of the prefix that lies behind the system prompt, and so is lost by an edit.
	firstMessages float64
	// window is the most tokens that a request may hold, or zero.
	window float64
	// surchargeFrom, if set, is the size past which a request has a surcharge.
	// Bills leave that out, so such a request says nothing of the usual price.
	surchargeFrom float64
	// perCharacter and perSignatureCharacter are the tokens for one character of text, and of a signature.
	perCharacter, perSignatureCharacter float64
	family                              family
}

// A family is a group of models with the same rules for caching and thinking.
type family int

const (
	unknownFamily family = iota
	// Claude caches only what a request marks.
	claudeFamily
	gptFamily
	// otherFamily holds all other models that are known by name.
	otherFamily
)

// AssumedPrice is the price in US dollars of a million input tokens, for a model whose own is not known.
const AssumedPrice = 3

const (
	// newest stands for a version that is later than all others.
	newest = 1000
	// shortWrite and hourWrite are what Anthropic charges for a cache entry that lasts five minutes, and an hour.
	shortWrite = 1.25
	hourWrite  = 2
	// dearestDeepSeekRead is the highest price of a read among the models that DeepSeek serves.
	dearestDeepSeekRead = 0.03333
)

// Lookup returns a model by any of its names, on a route such as amazon-bedrock. The route may be empty.
//
// Of a model that is not known, it assumes what is worst for pruning: a cache that is cheap to read, dear to write,
// long-lived and lost by any edit, and reasoning that is bound.
func Lookup(name, route string) Model {
	m := Model{
		Name: name, ReadPrice: 0.02, WritePrice: 1.25, Output: 5, Lifetime: 24 * time.Hour,
		BindsReasoning: true, CarriesThinking: true, perCharacter: 0.25, perSignatureCharacter: 0.15,
	}
	words := catalog.Words(name)
	entry, listed := catalog.Find(name, route)
	has := func(family ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(family, word) })
	}
	version := versionIn(words)
	switch {
	case has("fable", "mythos"):
		m.useClaudeRules(version, claudeLine{bindsFrom: 51, laterRead: 0.025})
	case has("opus"):
		m.useClaudeRules(version, claudeLine{bindsFrom: 55, carriesFrom: 45, laterRead: 0.05})
	case has("sonnet"):
		m.useClaudeRules(version, claudeLine{bindsFrom: 55, carriesFrom: 46, laterRead: 0.05})
	case has("haiku"):
		m.useClaudeRules(version, claudeLine{bindsFrom: 55, carriesFrom: 46, laterRead: 0.1})
	case has("claude"):
		m.useClaudeRules(newest, claudeLine{laterRead: 0.025})
	case has("gpt") && !has("oss"):
		m.useGPTRules(version)
	case has("gemini"):
		m.useGeminiRules(version)
	case listed || has("deepseek", "glm", "grok", "kimi", "minimax", "mimo"):
		m.useOtherRules()
	}
	if listed {
		m.useListing(entry)
	}
	switch {
	case m.family == claudeFamily:
		// Some gateways list no price for the writes that Anthropic charges them.
		m.WritePrice = max(m.WritePrice, shortWrite)
	case has("deepseek"):
		// DeepSeek itself answers to older names, which only resellers still list, at their dearer reads.
		m.ReadPrice = min(m.ReadPrice, dearestDeepSeekRead)
	}
	return m
}

// Flagship returns the current flagship of a model's vendor, or the empty name if the vendor is neither Anthropic nor OpenAI.
func Flagship(name string) string {
	switch Lookup(name, "").family {
	case claudeFamily:
		return "claude-opus-5-6"
	case gptFamily:
		return "gpt-6.2-sol"
	}
	return ""
}

// A claudeLine holds the versions at which the rules of one line of models, such as Opus, changed.
type claudeLine struct {
	bindsFrom, carriesFrom int
	// laterRead is the price of a read from the version that binds its thinking on.
	laterRead float64
}

func (m *Model) useClaudeRules(version int, line claudeLine) {
	m.family = claudeFamily
	m.Lifetime = 5 * time.Minute
	m.BindsReasoning = version >= line.bindsFrom
	m.CarriesThinking = version >= line.carriesFrom
	m.ReadPrice = 0.1
	if m.BindsReasoning {
		m.ReadPrice = line.laterRead
	}
	m.perCharacter = 0.32
	m.perSignatureCharacter = 0.21
	// Version 4.7 brought a new tokenizer.
	if version >= 47 {
		m.perCharacter = 0.42
		m.perSignatureCharacter = 0.28
	}
}

func (m *Model) useGPTRules(version int) {
	m.family = gptFamily
	m.Lifetime = 30 * time.Minute
	m.KeepsPrefix = true
	m.BindsReasoning = version >= 62
	m.CarriesThinking = version >= 56
	m.ReadPrice = 0.1
	if version >= 61 {
		m.ReadPrice = 0.05
	}
	if version < 56 {
		m.WritePrice = 1
	}
	m.Output = 6
	m.perCharacter = 0.27
}

func (m *Model) useOtherRules() {
	m.family = otherFamily
	m.WritePrice = 1
	m.KeepsPrefix = true
	m.BindsReasoning = false
	m.perCharacter = 0.27
}

// useGeminiRules follows Google's implicit cache. Google promises it no lifetime, so the longest stays assumed.
func (m *Model) useGeminiRules(version int) {
	m.useOtherRules()
	switch {
	case version >= 40:
		m.ReadPrice = 0.05
	case version >= 25:
		m.ReadPrice = 0.1
	default:
		m.ReadPrice = 0.25
	}
}

func (m *Model) useListing(entry catalog.Entry) {
	m.Input = entry.Input
	m.ReadPrice = ratio(entry.Read, entry.Input)
	m.WritePrice = ratio(entry.Write, entry.Input)
	m.Output = ratio(entry.Output, entry.Input)
	m.window = entry.Window
	m.surchargeFrom = entry.LongFrom
}

// versionIn reads 45 from claude-opus-4-5, and 40 from gpt-4o. A name without a version is taken for the newest.
func versionIn(words []string) int {
	digit := func(i int) (int, bool) {
		if i >= len(words) || len(words[i]) > 2 {
			return 0, false
		}
		n, err := strconv.Atoi(strings.TrimSuffix(words[i], "o"))
		return n, err == nil
	}
	for i := range words {
		if major, found := digit(i); found {
			minor, _ := digit(i + 1)
			return major*10 + min(minor, 9)
		}
	}
	return newest
}

// ratio divides two prices, to four digits, so that 0.3 by 3 prints as 0.1.
func ratio(price, input float64) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(price/input, 'g', 4, 64), 64)
	return rounded
}

// Tokens are the size of one request and its reply. Cached is the part of Input that the cache holds.
type Tokens struct{ Input, Cached, Output float64 }

// Price returns the bill of a request, in input tokens. What the cache does not hold is written to it.
func (m *Model) Price(t Tokens) float64 {
	return m.ReadPrice*t.Cached + m.WritePrice*(t.Input-t.Cached) + m.Output*t.Output
}

// PriceOfUsage returns the bill of a request that was made, in input tokens.
// Only Anthropic always reports what was written to the cache, and for how long.
func (m *Model) PriceOfUsage(u transcript.Usage) float64 {
	written := m.WritePrice * float64(u.Uncached+u.CacheWrite+u.CacheWriteHour)
	if hasListWrites := m.WritePrice == shortWrite || m.WritePrice == hourWrite; m.family == claudeFamily && hasListWrites {
		written = float64(u.Uncached) + shortWrite*float64(u.CacheWrite) + hourWrite*float64(u.CacheWriteHour)
	}
	return written + m.ReadPrice*float64(u.CacheRead) + m.Output*float64(u.Output)
}

func (m *Model) hasSurcharge(input float64) bool {
	return m.surchargeFrom > 0 && input > m.surchargeFrom
}

// Expired reports whether the cache is gone after a pause.
func (m *Model) Expired(pause time.Duration) bool { return pause > m.Lifetime }

// A Cache is the part of a model that reports show.
type Cache struct {
	Seconds int     `json:"lifetime_seconds"`
	Read    float64 `json:"read_price"`
	Write   float64 `json:"write_price"`
}

// CacheTerms returns how long the cache lasts and what it costs.
func (m *Model) CacheTerms() Cache {
	return Cache{int(m.Lifetime / time.Second), m.ReadPrice, m.WritePrice}
}

func (c Cache) String() string {
	lifetime := formatDuration(time.Duration(c.Seconds) * time.Second)
	return fmt.Sprintf("lasts %s; a read costs %g and a write %g times the input price", lifetime, c.Read, c.Write)
}

// formatDuration writes a duration without the units that are zero at its end.
func formatDuration(duration time.Duration) string {
	text := duration.Round(time.Second).String()
	return strings.Replace(strings.Replace(text, "m0s", "m", 1), "h0m", "h", 1)
}
