// Package local judges which parts of old tool results will be needed again, with no key and no network.
//
// An agent needs old output for its terms: names that it must spell, and lines that an edit must quote.
// Say that it read this file thirty requests ago, and has since written "I will change the late_fee rule":
//
//	def late_fee(days):
//	    return days * daily_rate
//	def print_banner():
//	    show(banner_text)
//
// The judge takes three steps.
//
//  1. It lists the terms that cutting could take out of view (index.go). One copy of a term is enough, so late_fee
//     is safe in the agent's own words, while daily_rate, banner_text and the longer lines are at risk.
//  2. Trees trained on real sessions give each such term its chance of being needed (features.go, score.go).
//     "return days * daily_rate" stands under a name that was just mentioned, so it might get 0.02, and banner_text 0.0002.
//  3. It keeps the parts that are worth their bytes (choose.go). Package excerpt has said that both "def" lines stay,
//     and that each body is one part. At the default threshold a byte costs 0.00003, so a body of 30 bytes and its
//     gap cost 0.0016. The first body stays, and the second goes.
package local

import (
	_ "embed" // for the weights
	"fmt"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/jevctx/jevctx/judge"
	"github.com/jevctx/jevctx/judge/local/internal/trees"
)

//go:embed weights.bin
var weights []byte

var embedded = sync.OnceValue(func() trees.Model { return trees.Decode(weights) })

// Version names the embedded model.
func Version() string { return fmt.Sprintf("local-%08x", uint32(xxh3.Hash(weights))) }

// A Judge remembers the texts that it has lately parsed, since each sweep of a session sees most of the last one's again.
// What it remembers never changes a score. The zero value is ready, and is safe for several goroutines.
type Judge struct {
	mutex sync.Mutex
	// When newer has parsed cachedBytes of text it becomes older, so what is still in use moves up and the rest is freed.
	newer, older map[xxh3.Uint128]*parsed
	newerBytes   int
}

// cachedBytes is about the text of a full context. Parsed, it takes four times as much.
const cachedBytes = 4 << 20

func (j *Judge) parse(text string) *parsed {
	p := j.remembered(text)
	p.once.Do(func() { p.fill(text) })
	return p
}

// remembered returns the place for a parsed text, which is empty if the text is new.
func (j *Judge) remembered(text string) *parsed {
	key := xxh3.HashString128(text)
	j.mutex.Lock()
	defer j.mutex.Unlock()
	if p, found := j.newer[key]; found {
		return p
	}
	p, found := j.older[key]
	if !found {
		p = new(parsed)
	}
	if j.newer == nil || j.newerBytes > cachedBytes {
		j.older = j.newer
		j.newer = map[xxh3.Uint128]*parsed{}
		j.newerBytes = 0
	}
	const overhead = 200
	j.newer[key] = p
	j.newerBytes += len(text) + overhead
	return p
}

// Score judges a context, whose items are in the order in which they are sent. Calls and results must have their Call.
func (j *Judge) Score(items []judge.Item) *Scores {
	return j.index(items).score(embedded())
}
