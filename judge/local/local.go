// Package local judges which lines of old tool results will be needed again, with no key and no network.
//
// An agent needs old output for its terms: names that it must spell and lines
// that an edit must quote. Any one copy of a term will do, so [Judge.Score]
// lists the terms that only the results under judgement hold, and trees trained
// on real sessions give each its chance of being needed. [Scores.Choose] keeps
// the lines that are worth their bytes, each with the lines that it stands under.
package local

import (
	_ "embed" // for the weights
	"fmt"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/jevctx/jevctx/judge"
	"github.com/jevctx/jevctx/judge/local/internal/trees"
)

// These names of package judge are used throughout this one.
type (
	Item = judge.Item
	Span = judge.Span
)

// The kinds of items.
const (
	Prompt     = judge.Prompt
	Prose      = judge.Prose
	Invocation = judge.Invocation
	Result     = judge.Result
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

// cachedBytes is about the text of a full context. Parsed, it takes three times as much.
const cachedBytes = 4 << 20

func (j *Judge) parse(text string) *parsed {
	p := j.remembered(xxh3.HashString128(text), len(text))
	p.once.Do(func() { p.fill(text) })
	return p
}

// remembered returns the place for a parsed text of some size, which is empty if the text is new.
func (j *Judge) remembered(key xxh3.Uint128, size int) *parsed {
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
	j.newerBytes += size + overhead
	return p
}

// Score judges a context, whose items are in the order in which they are sent. Calls and results must have their Call.
func (j *Judge) Score(items []Item) *Scores {
	return j.index(items).score(embedded())
}
