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

// A recording is a whole session, with all that scoring needs to know of it.
type recording struct {
	*hindsight.Session
	document transcript.Document
	config   settings.Settings
	// meter counts tokens as the session's own model did. The model holds the prices and rules to replay under.
	meter *cost.Meter
	model cost.Model
	steps []step
}

// A history is what a run of requests sent, each of them more than the one before.
type history struct {
	// version is the one that hindsight gives those requests.
	version int
	items   []branch.Item
	// sizes, in the provider's tokens, and blocks are parallel to the items.
	// An item that hindsight leaves out has the block -1.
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
	// cachedIfAlive is what the cache would have held if it had outlasted the pause.
	cachedIfAlive float64
	// keptWarm says that renewals have carried the cache through the pause.
	keptWarm bool
}

func newRecording(document transcript.Document, needs *hindsight.Session, whole *branch.Session, config settings.Settings) *recording {
	priced := cost.NewMeter(whole, config)
	r := &recording{
		Session: needs, document: document, config: config,
		meter: cost.NewMeter(whole, settings.Settings{}), model: priced.Model,
	}
	entries := priced.Requests()
	asRecorded := r.meter.Requests()
	recordsUsage := slices.ContainsFunc(entries, func(entry cost.Entry) bool { return entry.Usage.Billed() > 0 })

	var last step
	var layout *cost.Layout
	for i, entry := range entries {
		now := r.stepAfter(&last, entry, whole)
		if now.history == nil {
			continue
		}
		if now.history != last.history {
			layout = cost.NewLayout(now.history.sizes)
		}
		layout.Send(now.items)
		if recordsUsage {
			now.billed = entry.Usage.Billed() > 0
			now.adjustCache(&asRecorded[i], last.Without.Input)
		} else {
			now.Without = entry.Model.Estimate(layout, r.meter.Prefix, entry.Cold)
			now.Without.Output = r.replySize(now.request)
			now.cachedIfAlive = entry.Model.Estimate(layout, r.meter.Prefix, false).Cached
		}
		r.steps = append(r.steps, now)
		last = now
	}
	return r
}

// stepAfter finds the history that a request sent. That is nil if no request has sent any yet.
func (r *recording) stepAfter(last *step, entry cost.Entry, whole *branch.Session) step {
	now := step{Entry: entry, key: entry.KeyIn(whole), history: last.history, items: last.items, request: -1, billed: true}
	byRecord := func(request hindsight.AnsweredRequest, record int) int { return request.Records - record }
	request, found := slices.BinarySearchFunc(r.Requests, entry.Record, byRecord)
	if !found {
		return now
	}
	now.request = request
	if version := r.Requests[request].Version; now.history == nil || version != now.history.version {
		now.history = r.newHistory(whole, version)
		now.items = 0
	}
	for now.items < len(now.history.items) && now.history.items[now.items].Record < entry.Record {
		now.items++
	}
	return now
}

// adjustCache gives a request the cache that it would have had under the replay's lifetime, and not the recorded one.
func (s *step) adjustCache(recorded *cost.Entry, sizeBefore float64) {
	// Some caches are lost before their time. This share survives a short pause, as in the public sessions.
	const survival = 0.94
	s.cachedIfAlive = s.Without.Cached
	if recorded.Cold {
		s.cachedIfAlive = max(s.Without.Cached, survival*min(sizeBefore, s.Without.Input))
	}
	switch {
	case recorded.Cold && !s.Cold:
		s.Without.Cached = s.cachedIfAlive
	case s.Model.Lifetime < recorded.Model.Lifetime && s.Model.Expired(s.Pause):
		s.Without.Cached = 0
	}
}

// leaveOut stops billing the requests that are known, and makes the others known.
func (r *recording) leaveOut(known map[cost.RequestKey]bool) error {
	copies := 0
	for i := range r.steps {
		now := &r.steps[i]
		if known[now.key] {
			now.billed = false
			copies++
		} else if now.billed {
			known[now.key] = true
		}
	}
	if copies > 0 && copies == len(r.steps) {
		return errors.New("all its requests are copies of an earlier session's")
	}
	return nil
}

// newHistory returns the history of the last request that has a version.
func (r *recording) newHistory(whole *branch.Session, version int) *history {
	byVersion := func(request hindsight.AnsweredRequest, version int) int { return cmp.Compare(request.Version, version) }
	end, _ := slices.BinarySearchFunc(r.Requests, version+1, byVersion)
	items := whole.Prefix(r.Requests[end-1].Records).Items()
	h := &history{
		version: version,
		items:   items,
		sizes:   make([]float64, len(items)),
		blocks:  make([]int, len(items)),
		places:  make(map[hindsight.Place]int, len(items)),
	}
	for i := range items {
		place := hindsight.PlaceOf(items[i].Item)
		block, known := r.Places[place]
		if !known {
			block = -1
		}
		h.sizes[i] = r.meter.BlockTokens(&items[i].Block, items[i].Tokens)
		h.blocks[i] = block
		h.places[place] = i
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
