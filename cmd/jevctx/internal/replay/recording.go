package replay

import (
	"cmp"
	"errors"
	"slices"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/judge/local/hindsight"
	"github.com/jevctx/jevctx/render/cost"
	"github.com/jevctx/jevctx/render/settings"
)

// A recording is a session with what scoring needs.
type recording struct {
	*hindsight.Session
	document transcript.Document
	config   settings.Settings
	meter    *cost.Meter
	steps    []step
}

// A history is what a run of requests sent, each of them more than the one before.
type history struct {
	items []branch.Item
	// sizes, in the provider's tokens, and blocks are parallel to the items. An item that hindsight leaves out has the block -1.
	sizes  []float64
	blocks []int
	places map[hindsight.Place]int
}

// A step is one request, unpruned.
type step struct {
	cost.Entry
	key     cost.RequestKey
	history *history
	// items is how many of the history's it sent.
	items int
	// request is its index for hindsight, or -1 if it sent nothing new.
	request int
	// billed is false for a reply without usage in a transcript that records usage, such as an error,
	// and for a copy of another session's request.
	billed bool
}

func newRecording(document transcript.Document, whole *branch.Session, config settings.Settings) *recording {
	seen := hindsight.Read(document)
	r := &recording{Session: seen, document: document, config: config, meter: cost.NewMeter(whole, config)}
	entries, asRecorded := r.meter.Requests(), cost.NewMeter(whole, settings.Settings{}).Requests()
	metered := slices.ContainsFunc(entries, func(entry cost.Entry) bool { return entry.Usage.Billed() > 0 })
	var last step
	var layout *cost.Layout
	version := -1
	for i, entry := range entries {
		now := step{Entry: entry, key: entry.KeyIn(whole), history: last.history, items: last.items, request: -1, billed: !metered || entry.Usage.Billed() > 0}
		if request, found := slices.BinarySearchFunc(seen.Requests, entry.Record, func(r hindsight.Request, record int) int { return r.Records - record }); found {
			if now.request = request; seen.Requests[request].Version != version {
				version = seen.Requests[request].Version
				now.history, now.items = r.newHistory(whole, version), 0
				layout = cost.NewLayout(now.history.sizes)
			}
			for now.items < len(now.history.items) && now.history.items[now.items].Record < entry.Record {
				now.items++
			}
		}
		if now.history == nil {
			continue
		}
		layout.Send(now.items)
		switch recorded := &asRecorded[i]; {
		case !metered:
			now.Without = entry.Model.Estimate(layout, r.meter.Prefix, entry.Cold)
			now.Without.Output = r.replySize(now.request)
		// Under another lifetime, the cache outlasts other pauses than it did.
		case recorded.Cold && !entry.Cold:
			now.Without.Cached = max(now.Without.Cached, min(last.Without.Input, now.Without.Input))
		case entry.Cold && !recorded.Cold:
			now.Without.Cached = 0
		}
		r.steps, last = append(r.steps, now), now
	}
	return r
}

// leaveOut stops billing the requests that are known, and makes the others known.
func (r *recording) leaveOut(known map[cost.RequestKey]bool) error {
	own := len(r.steps)
	for i := range r.steps {
		if now := &r.steps[i]; known[now.key] {
			now.billed, own = false, own-1
		} else if now.billed {
			known[now.key] = true
		}
	}
	if own == 0 && len(r.steps) > 0 {
		return errors.New("all its requests are copies of an earlier session's")
	}
	return nil
}

func (r *recording) newHistory(whole *branch.Session, version int) *history {
	end, _ := slices.BinarySearchFunc(r.Requests, version+1, func(r hindsight.Request, version int) int { return cmp.Compare(r.Version, version) })
	items := whole.Prefix(r.Requests[end-1].Records).Items()
	h := &history{items: items, sizes: make([]float64, len(items)), blocks: make([]int, len(items)), places: make(map[hindsight.Place]int, len(items))}
	for i := range items {
		place := hindsight.PlaceOf(items[i].Item)
		block, known := r.Places[place]
		if !known {
			block = -1
		}
		h.sizes[i], h.blocks[i], h.places[place] = r.meter.BlockTokens(&items[i].Block, items[i].Tokens), block, i
	}
	return h
}

func (r *recording) replySize(request int) (tokens float64) {
	if request >= 0 {
		for _, block := range r.Requests[request].Reply {
			tokens += r.blockSize(block)
		}
	}
	return tokens
}

func (r *recording) blockSize(block int) float64 {
	return r.meter.Scaled(branch.EstimateTokens(r.Blocks[block].Text))
}

// Spending is where a bill went, in US dollars.
type Spending struct {
	// Prefix is the system prompt and tools. Other is the rest of the history: prompts, replies and calls.
	Prefix   float64 `json:"prefix"`
	Results  float64 `json:"results"`
	Thinking float64 `json:"thinking"`
	Other    float64 `json:"other"`
	// Rewrites is the extra price of writing text again after the cache had lost it.
	Rewrites float64 `json:"rewrites"`
	Output   float64 `json:"output"`
}

func (s *Spending) add(other Spending, times float64) {
	s.Prefix, s.Results, s.Thinking = s.Prefix+times*other.Prefix, s.Results+times*other.Results, s.Thinking+times*other.Thinking
	s.Other, s.Rewrites, s.Output = s.Other+times*other.Other, s.Rewrites+times*other.Rewrites, s.Output+times*other.Output
}

// spending divides the unpruned bill. Within a request, the parts of the history share its price by their sizes.
func (r *recording) spending() (total Spending) {
	var last step
	var results, thinking, before float64
	for _, now := range r.steps {
		if now.history != last.history {
			results, thinking, last.items = 0, 0, 0
		}
		for i := last.items; i < now.items; i++ {
			if kind := now.history.items[i].Kind; kind == transcript.Result {
				results += now.history.sizes[i]
			} else if kind == transcript.Thinking {
				thinking += now.history.sizes[i]
			}
		}
		if last = now; !now.billed {
			continue
		}
		m, t := now.Model, now.Without
		prefix, held := min(r.meter.Prefix, t.Input), max(t.Cached, min(before, t.Input))
		input, unbroken := m.Price(cost.Tokens{Input: t.Input, Cached: t.Cached}), m.Price(cost.Tokens{Input: t.Input, Cached: held})
		part := Spending{Output: m.Price(t) - input, Rewrites: input - unbroken, Prefix: m.Price(cost.Tokens{Input: prefix, Cached: min(prefix, held)})}
		rest, size := unbroken-part.Prefix, max(1, t.Input-prefix, results+thinking)
		part.Results, part.Thinking = rest*results/size, rest*thinking/size
		part.Other, before = rest-part.Results-part.Thinking, t.Input
		total.add(part, dollarsEach(m))
	}
	return total
}

// dollarsEach returns the price of one input token.
func dollarsEach(m *cost.Model) float64 { return cmp.Or(m.Input, cost.AssumedPrice) / 1e6 }
