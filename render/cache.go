package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/render/settings"
)

// A Cache describes a provider's prompt cache. Its prices are multiples of the price of uncached input.
type Cache struct {
	Seconds int     `json:"lifetime_seconds"`
	Read    float64 `json:"read_price"`
	Write   float64 `json:"write_price"`
}

// CacheOf returns the cache that a session uses, by the settings, or else by its model and its recorded usage.
func CacheOf(s *branch.Session, config settings.Settings) Cache {
	return cacheOf(s, NewTimeline(s), config)
}

func cacheOf(s *branch.Session, t *Timeline, config settings.Settings) Cache {
	const hourSeconds = 3600
	cache := publishedCache(s.Context().Model, s.Source.Format)
	short, hour := 0, 0
	for i := range s.Entries {
		short, hour = short+s.Entries[i].Usage.CacheWrite, hour+s.Entries[i].Usage.CacheWriteHour
	}
	if hour > short {
		cache.Seconds, cache.Write = hourSeconds, 2
	}
	// A cache that has outlasted a longer pause, perhaps because the host keeps it warm, may do so again, up to an hour.
	for r := 1; r < t.Next(); r++ {
		first, before := t.requests[0].usage.Input(), t.requests[r-1].usage.Input()
		// The start of a prompt may be cached by other sessions, so only a hit on the later history counts.
		if before > 2*first && t.requests[r].usage.CacheRead > before*9/10 {
			cache.Seconds = max(cache.Seconds, min(int((t.Idle(r)+999)/1000), hourSeconds))
		}
	}
	cache.Seconds = cmp.Or(int((config.CacheTTL+time.Second-1)/time.Second), cache.Seconds)
	cache.Read, cache.Write = cmp.Or(config.CacheRead, cache.Read), cmp.Or(config.CacheWrite, cache.Write)
	return cache
}

func publishedCache(model string, format transcript.Format) Cache {
	words := strings.FieldsFunc(strings.ToLower(model), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	has := func(word string) bool { return slices.Contains(words, word) }
	version, known := versionIn(words)
	cache := Cache{Seconds: 300, Read: 0.1, Write: 1.25}
	switch {
	case has("gpt") || model == "" && format == transcript.Codex:
		cache.Seconds = 1800
		if known && version < 56 {
			cache.Write = 1
		}
		if version == 61 && has("sol") {
			cache.Read = 0.05
		}
	case (has("opus") || has("sonnet")) && version >= 55:
		cache.Read = 0.05
	case (has("fable") || has("mythos")) && version >= 51:
		cache.Read = 0.025
	}
	return cache
}

// Expired reports whether the cache is gone after a pause of so many milliseconds.
func (c Cache) Expired(idle int64) bool { return idle > 1000*int64(c.Seconds) }

// Price returns what a request costs in uncached tokens, if it writes some of its tokens to the cache and reads the rest.
func (c Cache) Price(tokens, written float64) float64 {
	return c.Write*written + c.Read*(tokens-written)
}

func (c Cache) String() string {
	return fmt.Sprintf("lasts %s; a read costs %g and a write %g times the input price", Spell(time.Duration(c.Seconds)*time.Second), c.Read, c.Write)
}

// Spell writes a duration without the units that are zero at its end.
func Spell(duration time.Duration) string {
	text := duration.Round(time.Second).String()
	return strings.Replace(strings.Replace(text, "m0s", "m", 1), "h0m", "h", 1)
}
