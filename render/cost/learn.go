package cost

import (
	"cmp"
	"time"

	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/render/settings"
)

// modelOf returns a model as its recorded requests show it to be, unless the settings say otherwise.
func (m *Meter) modelOf(name, route string, requests []RecordedRequest) Model {
	model := Lookup(name, route)
	if name == "" && m.session.Source.Format == transcript.Codex {
		model = Lookup("gpt", "")
		model.Name = ""
	}
	own := make([]*RecordedRequest, 0, len(requests))
	for r := range requests {
		if requests[r].Model == name && requests[r].Usage.Billed() > 0 {
			own = append(own, &requests[r])
		}
	}
	if m.config.Model == "" {
		model.learnPrices(own)
	} else {
		model = Lookup(m.config.Model, "")
	}
	if model.family == claudeFamily && len(own) > 0 {
		m.learnClaudeCache(&model, own)
	}
	model.learnLifetime(own)
	model.Lifetime = cmp.Or(m.config.CacheTTL, model.Lifetime)
	model.UsePricesOf(m.config)
	return model
}

// A spend is what some tokens of one kind cost in all.
type spend struct{ dollars, tokens float64 }

func (s *spend) add(dollars float64, tokens int) {
	s.dollars += dollars
	s.tokens += float64(tokens)
}

// each returns the price of a token, or zero if none was recorded.
func (s spend) each() float64 {
	if s.dollars <= 0 || s.tokens == 0 {
		return 0
	}
	return s.dollars / s.tokens
}

// learnPrices takes the prices that the host recorded, and notices a client that uses no cache.
func (m *Model) learnPrices(requests []*RecordedRequest) {
	// Every model caches a marked prompt of this many tokens.
	const cacheableTokens = 4096
	var input, read, write, output spend
	cacheable := 0
	for _, request := range requests {
		u := &request.Usage
		if u.Billed() > cacheableTokens {
			cacheable++
		}
		if m.hasSurcharge(float64(u.Billed())) {
			continue
		}
		input.add(u.Cost.Input, u.Uncached)
		read.add(u.Cost.CacheRead, u.CacheRead)
		write.add(u.Cost.CacheWrite, u.CacheWrite+u.CacheWriteHour)
		output.add(u.Cost.Output, u.Output)
	}
	if price := input.each(); price > 0 {
		m.Input = ratio(price, 1e-6)
		m.ReadPrice = cmp.Or(ratio(read.each(), price), m.ReadPrice)
		m.WritePrice = max(1, cmp.Or(ratio(write.each(), price), m.WritePrice))
		m.Output = cmp.Or(ratio(output.each(), price), m.Output)
	}
	if cacheable < 2 || write.tokens > 0 {
		return
	}
	switch {
	case m.family == claudeFamily && read.tokens == 0:
		// The client marks nothing for the cache, so it pays the input price for everything.
		m.ReadPrice = 1
		m.WritePrice = 1
	case m.Input == 0 && read.tokens > 0 && !m.KeepsPrefix:
		// An unknown provider that fills its cache without reporting writes does not charge for them.
		m.WritePrice = 1
	}
}

// learnClaudeCache takes the kind of cache that the requests asked for, unless the settings name a shorter one.
func (m *Meter) learnClaudeCache(model *Model, requests []*RecordedRequest) {
	var hourWrites, shortWrites int
	for _, request := range requests {
		hourWrites += request.Usage.CacheWriteHour
		shortWrites += request.Usage.CacheWrite
	}
	setShorter := m.config.CacheTTL > 0 && m.config.CacheTTL < time.Hour
	if hourWrites > shortWrites && !setShorter {
		model.Lifetime = time.Hour
		model.WritePrice = hourWrite
	}
	// A transcript leaves out what its host puts into the first messages, so that passes for part of the prefix.
	// This is its median share, over 137 recorded losses of the cache. A request body holds those messages.
	if !m.session.Source.Requests {
		model.firstMessages = 0.38
	}
}

// learnLifetime lengthens the cache's lifetime to the longest pause that it has outlasted, perhaps because the host
// keeps it warm. One lucky hit is no evidence for more than an hour.
func (m *Model) learnLifetime(requests []*RecordedRequest) {
	for r := 1; r < len(requests); r++ {
		// The start of a prompt may be cached by other sessions, so only a hit on the later history counts.
		sizeBefore := requests[r-1].Usage.Input()
		hasGrown := sizeBefore > 2*requests[0].Usage.Input()
		if hasGrown && requests[r].Usage.CacheRead > sizeBefore*9/10 {
			outlasted := (requests[r].Pause + time.Second - 1).Truncate(time.Second)
			m.Lifetime = max(m.Lifetime, min(outlasted, time.Hour))
		}
	}
}

// UsePricesOf puts the cache prices that the user has set in place of the model's own.
func (m *Model) UsePricesOf(config settings.Settings) {
	m.ReadPrice = cmp.Or(config.CacheRead, m.ReadPrice)
	m.WritePrice = cmp.Or(config.CacheWrite, m.WritePrice)
}
