package cost

import (
	"math"
	"slices"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/hosts"
)

// An Entry is one request of a session, as it was and as it would have been without jevctx.
type Entry struct {
	Request
	Model         *Model
	With, Without Tokens
	// Avoided is a request for a summary that the host would have made before this one without jevctx.
	Avoided Tokens
	// Cold says that the cache was empty anyway, and Swept that text already sent was changed.
	Cold, Swept bool
	// Unapplied says that a sweep was due here, and that the recorded usage shows it was not sent.
	Unapplied bool
	// Recall says that the request only followed a fetch of hidden text, and so would not have been made without jevctx.
	Recall bool
}

// Bills returns the price of the request without jevctx and with it, in input tokens.
func (e *Entry) Bills() (without, with float64) {
	return e.Model.Price(e.Without) + e.Model.Price(e.Avoided), e.Model.Price(e.With)
}

// A recallFinder says which of some calls fetch hidden text.
type recallFinder func(part *branch.Session, calls []int) []bool

// Ledger returns every request that the session has made, pruned only as far as it is known to have been sent so.
// Recalls says which of some calls fetch hidden text.
//
// Shortened text that the transcript holds was sent. A decision was sent from the request after its commit on, if a host
// that applies decisions feeds the branch and the recorded usage does not say otherwise.
func (m *Meter) Ledger(recalls func(part *branch.Session, calls []int) []bool) []Entry {
	return (&ledger{Meter: *m, recalls: recalls}).run()
}

// Bills returns the session's whole bill so far, in input tokens, without jevctx and if every decision was sent.
// Last is the size of the last request in that case. Its work grows with the session.
func (m *Meter) Bills() (without, with, last float64) {
	for _, entry := range (&ledger{Meter: *m, planned: true}).run() {
		raw, sent := entry.Bills()
		without, with, last = without+raw, with+sent, entry.With.Input
	}
	return without, with, last
}

// ViewSent reports whether a host is known to have sent the session's history as it is now shown.
func (m *Meter) ViewSent() bool {
	if m.session.Source.Host == "" {
		return false
	}
	l := &ledger{Meter: *m}
	l.run()
	return l.current
}

// Requests returns every request that the session has made, each with its model, and unpruned as recorded.
func (m *Meter) Requests() []Entry {
	requests := requestsIn(m.session, 0)
	requests = requests[:len(requests)-1]
	entries, models := make([]Entry, len(requests)), map[[2]string]*Model{}
	for r, request := range requests {
		key := [2]string{request.Model, request.Provider}
		if models[key] == nil {
			model := m.modelOf(request.Model, request.Provider, requests)
			models[key] = &model
		}
		model := models[key]
		entries[r] = Entry{Request: request, Model: model, With: request.recorded(), Without: request.recorded()}
		entries[r].Cold = r == 0 || request.Compacted || model.Expired(request.Pause) || request.Model != requests[r-1].Model
	}
	return entries
}

// summaryTokens is the size of a host's summary: the median in public Claude Code sessions.
const summaryTokens = 5000

// A ledger prices a session one part at a time. Compactions divide the parts.
type ledger struct {
	Meter
	recalls recallFinder
	// planned says to count the decisions whether or not they were sent.
	planned bool
	// metered says that a host's transcript records usage, so that a reply without any was not billed.
	metered bool
	entries []Entry
	// current says that the last request carried every decision.
	current bool
}

func (l *ledger) run() []Entry {
	s, requests := l.session, l.Requests()
	l.metered = !s.Source.Requests && slices.ContainsFunc(requests, func(e Entry) bool { return e.Usage.Billed() > 0 })
	l.entries = requests[:0]
	for end := 1; end <= len(s.Entries) && len(requests) > 0; end++ {
		if end < len(s.Entries) && !replacesHistory(s, end) {
			continue
		}
		count := 0
		for count < len(requests) && requests[count].Record < end {
			count++
		}
		l.addPart(l.newPart(s.Prefix(end)), requests[:count])
		requests = requests[count:]
	}
	return l.entries
}

func (l *ledger) addPart(p *part, requests []Entry) {
	for _, entry := range requests {
		if l.metered && entry.Usage.Billed() == 0 || entry.unrouted {
			continue
		}
		p.send(&entry)
		l.price(p, &entry)
		l.summarize(p, &entry)
		l.addCatalog(&entry)
		if entry.Recall = p.recall; entry.Recall {
			entry.Without = Tokens{Output: max(0, entry.Without.Output-p.recallCall)}
		}
		l.entries = append(l.entries, entry)
	}
}

// price works out a request in the layouts that were not recorded.
func (l *ledger) price(p *part, entry *Entry) {
	model, recorded := entry.Model, entry.With
	trusted := l.planned || l.session.Source.Host != "" && !l.session.Source.NoSweeps
	// Claude Code's transcript holds all that it sends, unless its requests pass through the proxy.
	trusted = trusted && (l.session.Source.Host != hosts.Claude.Name || l.session.Source.Requests)
	from := p.stored
	// A request that passed through jevctx is known to have had the view.
	if trusted && (l.session.Source.Requests || p.showsView(entry)) {
		from = p.view
	}
	if entry.Usage.Billed() == 0 {
		recorded = model.Estimate(from, l.Prefix, entry.Cold)
		recorded.Output = p.replySize()
	}
	entry.With, entry.Without = recorded, model.Translate(recorded, from, p.raw, l.Prefix, entry.Cold)
	if entry.Swept = from.Edited(); l.planned {
		entry.With = model.Translate(recorded, from, p.view, l.Prefix, entry.Cold)
	}
	// A host's own copy of the view may differ a little, since it may let thinking go too.
	l.current = len(p.changes) == 0 && math.Abs(from.total()-p.view.total()) <= math.Abs(p.raw.total()-p.view.total())/10
	entry.Unapplied = trusted && from != p.view && p.view.Edited()
}

// addCatalog adds the host's list of skills, where a plugin removed it, to the request without jevctx. It is part of the prefix.
func (l *ledger) addCatalog(entry *Entry) {
	var tokens float64
	for _, catalog := range l.session.Views.Catalogs {
		if catalog.Records <= entry.Record {
			tokens = l.Scaled(catalog.Tokens)
		}
	}
	if entry.Without.Input += tokens; entry.Without.Cached > 0 {
		entry.Without.Cached += tokens
	}
}

// summarize lets the host summarize the history without jevctx where it would have: where a deep sweep stood in for
// the summary, and where the model has no room for that history. Later requests without jevctx lack what the summary replaced.
func (l *ledger) summarize(p *part, entry *Entry) {
	without, window := &entry.Without, entry.Model.window
	if p.summarized > 0 {
		warm := min(1, max(0, without.Cached-l.Prefix)/max(1, p.raw.sums[p.raw.before]))
		without.Input = max(without.Input-p.summarized, min(l.Prefix, without.Input))
		without.Cached = min(max(without.Cached-warm*p.summarized, min(l.Prefix, without.Cached)), without.Input)
	}
	replaced := p.deep && entry.Swept && without.Input > entry.With.Input
	if replaced || window > 0 && without.Input > window && entry.With.Input <= window {
		entry.Avoided = Tokens{Input: without.Input, Cached: without.Cached, Output: summaryTokens}
		left := min(without.Input, l.Prefix+summaryTokens+p.fresh())
		p.summarized += without.Input - left
		without.Input, without.Cached = left, min(without.Cached, l.Prefix)
	}
}
