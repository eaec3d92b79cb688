package cost

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/hosts"
	"github.com/jevctx/jevctx/branch/transcript"
)

// An Entry is one request of a session, as it was and as it would have been without jevctx.
type Entry struct {
	*RecordedRequest
	Model         *Model
	With, Without Tokens
	// Avoided is a request for a summary that the host would have made before this one without jevctx.
	Avoided Tokens
	// Cold says that the cache was empty anyway, and Swept that text already sent was changed.
	Cold, Swept bool
	// Unapplied says that a sweep was due here, and that the recorded usage shows it was not sent.
	Unapplied bool
	// Recall says that the request only followed a fetch of hidden text, and so was made only because of jevctx.
	Recall bool
	// KeptWarm is the tokens that were read from the cache only because jevctx had renewed it.
	KeptWarm float64
	// Side holds the requests that came with this one. They are no part of [Entry.Bills], since they may have other prices.
	Side []SideRequest
}

// IsOwnRenewal reports whether jevctx itself made the request, to keep the cache warm.
func (e *Entry) IsOwnRenewal() bool { return e.Renewal && e.Without == Tokens{} }

// RenewalBills returns what the request cost if it is a renewal by jevctx, and what such renewals saved it.
// Both are in input tokens, and are part of [Entry.Bills].
func (e *Entry) RenewalBills() (spent, saved float64) {
	if e.IsOwnRenewal() {
		spent = e.Model.Price(e.With)
	}
	return spent, (e.Model.WritePrice - e.Model.ReadPrice) * e.KeptWarm
}

// Bills returns the price of the request without jevctx and with it, in input tokens.
func (e *Entry) Bills() (without, with float64) {
	return e.Model.Price(e.Without) + e.Model.Price(e.Avoided), e.Model.Price(e.With)
}

// Charged is [Entry.Bills], with the request's tokens priced just as its usage divides them.
// Bills prices every token that was not read from the cache as one usual write, which is all that a forecast can do.
func (e *Entry) Charged() (without, with float64) {
	without, with = e.Bills()
	if e.Usage.Billed() == 0 {
		return without, with
	}
	difference := e.Model.PriceOfUsage(e.Usage) - e.Model.Price(e.recorded())
	if e.Without.Input > 0 {
		without += difference
	}
	return without, with + difference
}

// A RecallFinder says which of a session's calls, given by their indexes, fetch hidden text.
type RecallFinder func(s *branch.Session, calls []int) []bool

// Ledger returns every request that the session has made, pruned only as far as it is known to have been sent so.
//
// Shortened text that the transcript holds was sent. A decision was sent from the request after its commit on, if a
// host that applies decisions feeds the branch and the recorded usage does not say otherwise.
func (m *Meter) Ledger(findRecalls RecallFinder) []Entry {
	l := ledger{Meter: m, findRecalls: findRecalls}
	return l.run()
}

// Bills returns the session's whole bill so far, in input tokens, without jevctx and if every decision was sent.
// Its work grows with the session.
func (m *Meter) Bills() (without, with float64) {
	l := ledger{Meter: m, assumeSent: true}
	for _, entry := range l.run() {
		whole, pruned := entry.Bills()
		without += whole
		with += pruned
	}
	return without, with
}

// ViewSent reports whether a host is known to have sent the session's history as it is now shown.
func (m *Meter) ViewSent() bool {
	if m.session.Source.Host == "" {
		return false
	}
	l := ledger{Meter: m}
	l.run()
	return l.viewSent
}

// Requests returns every request that the session has made, each with its model, and unpruned as recorded.
func (m *Meter) Requests() []Entry {
	requests := requestsIn(m.session, 0)
	requests = requests[:len(requests)-1]

	type route struct {
		model, provider string
		tier            transcript.Tier
	}
	models := map[route]*Model{}
	entries := make([]Entry, len(requests))
	startsMiss := newStartsMiss(requests)
	for r := range requests {
		request := &requests[r]
		key := route{request.Model, request.Provider, cmp.Or(request.Tier, transcript.StandardTier)}
		model := models[key]
		if model == nil {
			model = new(m.modelOf(request.Model, request.Provider, requests).atTier(key.tier))
			models[key] = model
		}
		startsAfresh := r == 0 || request.Compacted || request.Model != requests[r-1].Model
		lostItsStart := request.newStart && startsMiss
		entries[r] = Entry{
			RecordedRequest: request, Model: model, Side: m.sideRequestsOf(request, model),
			With: request.recorded(), Without: request.recorded(),
			Cold: startsAfresh || lostItsStart || model.Expired(request.Pause),
		}
	}
	return entries
}

// SummaryTokens is the size of a host's summary: the median in public Claude Code sessions.
const SummaryTokens = 5000

// A ledger prices a session one part at a time. Compactions divide the parts.
type ledger struct {
	*Meter
	findRecalls RecallFinder
	// assumeSent says to count the decisions whether or not they were sent.
	assumeSent bool
	// recordsUsage says that the host's transcript records usage, so that a reply without any was not billed.
	recordsUsage bool

	entries []Entry
	// misses counts the latest requests that found no history in the cache, although nothing was swept.
	misses int
	// viewSent says that the last request carried every decision.
	viewSent bool
	// renewedFor is how long jevctx's renewals have kept the cache since the host's last request.
	renewedFor time.Duration
}

func (l *ledger) run() []Entry {
	s := l.session
	requests := l.Requests()
	hasUsage := func(e Entry) bool { return e.Usage.Billed() > 0 }
	l.recordsUsage = !s.Source.Requests && slices.ContainsFunc(requests, hasUsage)
	// Each entry is written at or before the place of its request, so the two lists can share their memory.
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
		unbilled := l.recordsUsage && entry.Usage.Billed() == 0
		if unbilled || entry.bypassed {
			continue
		}
		// On a branch of request bodies, every renewal is jevctx's own.
		if entry.Renewal && l.session.Source.Requests {
			l.renewedFor += entry.Pause
			entry.Without = Tokens{}
			l.entries = append(l.entries, entry)
			continue
		}
		p.send(&entry)
		l.noteMiss(p, &entry)
		l.price(p, &entry)
		l.addRewritten(p, &entry)
		l.summarize(p, &entry)
		l.addCatalog(&entry)
		l.creditRenewals(&entry)
		if p.onlyRecalls {
			entry.Recall = true
			entry.Without = Tokens{Output: max(0, entry.Without.Output-p.recallCallTokens)}
		}
		l.entries = append(l.entries, entry)
	}
}

// habitualMisses is how many requests in a row must miss the cache for the client to be the cause.
const habitualMisses = 3

// noteMiss keeps a sweep from being blamed for the lost cache of a client whose requests keep missing it anyway.
func (l *ledger) noteMiss(p *part, entry *Entry) {
	if !l.session.Source.Requests || entry.Usage.Billed() == 0 {
		return
	}
	switch {
	case p.view.Edited():
		entry.Cold = entry.Cold || l.misses >= habitualMisses
	case entry.With.Cached > 1.1*l.Prefix:
		l.misses = 0
	case !entry.Cold:
		l.misses++
	}
}

// addRewritten adds to a request without jevctx the hidden text that its client has since cut or cleared by itself,
// as Gemini CLI does. The part holds only the latest form of each message, so this goes by the request's note.
func (l *ledger) addRewritten(p *part, entry *Entry) {
	hidden := l.Scaled(entry.noted.Hidden)
	missing := hidden - (p.stored.total() - p.view.total())
	if entry.Usage.Billed() == 0 || hidden == 0 || missing < hidden/20 {
		return
	}
	if len(l.entries) > 0 && entry.noted.Hidden > l.entries[len(l.entries)-1].noted.Hidden {
		entry.Swept = true
	}
	entry.Without.Input += missing
	if entry.With.Cached > 1.1*l.Prefix {
		entry.Without.Cached = entry.With.Cached + l.Scaled(entry.noted.Hidden-entry.noted.HiddenFresh)
	}
	if entry.Swept && !entry.Cold && l.misses < habitualMisses {
		// Without the sweep, all that the client left as it was would have been cached.
		entry.Without.Cached = max(entry.With.Cached, entry.Without.Input-l.Scaled(entry.noted.Fresh))
	}
	entry.Without.Cached = min(entry.Without.Cached, entry.Without.Input)
}

// maySendView reports whether the session's requests can have held the decisions, and not just what the transcript holds.
func (l *ledger) maySendView() bool {
	source := &l.session.Source
	if source.Host == hosts.Claude.Name && !source.Requests {
		// Claude Code's transcript holds all that it sends, unless its requests pass through the proxy.
		return false
	}
	return l.assumeSent || source.Host != "" && !source.NoSweeps
}

// price works out a request in the layouts that were not recorded.
func (l *ledger) price(p *part, entry *Entry) {
	model := entry.Model
	sent := p.stored
	// A request that passed through jevctx is known to have had the view.
	if l.maySendView() && (l.session.Source.Requests || p.showsView(entry)) {
		sent = p.view
	}
	recorded := entry.With
	if entry.Usage.Billed() == 0 {
		recorded = model.Estimate(sent, l.Prefix, entry.Cold)
		recorded.Output = p.replySize()
	}
	entry.With = recorded
	if l.assumeSent {
		entry.With = model.Translate(recorded, sent, p.view, l.Prefix, entry.Cold)
	}
	entry.Without = model.Translate(recorded, sent, p.raw, l.Prefix, entry.Cold)
	entry.Swept = sent.Edited()
	entry.Unapplied = l.maySendView() && sent != p.view && p.view.Edited()

	// A host's own copy of the view may differ a little, since it may let thinking go too.
	tolerance := math.Abs(p.raw.total()-p.view.total()) / 10
	l.viewSent = len(p.viewChanges) == 0 && math.Abs(sent.total()-p.view.total()) <= tolerance
}

// creditRenewals lets the cache expire, for the request without jevctx, if only jevctx's renewals have kept it.
func (l *ledger) creditRenewals(entry *Entry) {
	renewedFor := l.renewedFor
	l.renewedFor = 0
	if renewedFor == 0 || entry.Cold || !entry.Model.Expired(renewedFor+entry.Pause) {
		return
	}
	// What the session's first request found cached is shared with other sessions, which may still keep it.
	shared := min(l.entries[0].With.Cached, l.Prefix)
	entry.KeptWarm = max(0, entry.With.Cached-shared)
	entry.Without.Cached = min(entry.Without.Cached, shared)
}

// addCatalog adds the host's list of skills, where a plugin removed it, to the request without jevctx.
// It is part of the prefix.
func (l *ledger) addCatalog(entry *Entry) {
	var tokens float64
	for _, catalog := range l.session.Views.Catalogs {
		if catalog.Records <= entry.Record {
			tokens = l.Scaled(catalog.Tokens)
		}
	}
	entry.Without.Input += tokens
	if entry.Without.Cached > 0 {
		entry.Without.Cached += tokens
	}
}

// summarize lets the host summarize the history without jevctx where it would have: where a deep sweep stood in for
// the summary, and where the model has no room for that history. Later requests lack what the summary replaced.
func (l *ledger) summarize(p *part, entry *Entry) {
	without := &entry.Without
	if p.summarized > 0 {
		cachedShare := min(1, max(0, without.Cached-l.Prefix)/max(1, p.raw.sums[p.raw.sentBefore]))
		without.Input = max(without.Input-p.summarized, min(l.Prefix, without.Input))
		without.Cached = max(without.Cached-cachedShare*p.summarized, min(l.Prefix, without.Cached))
		without.Cached = min(without.Cached, without.Input)
	}
	window := entry.Model.window
	sweptInstead := p.sweptDeeply && entry.Swept && without.Input > entry.With.Input
	onlyPrunedFits := window > 0 && without.Input > window && entry.With.Input <= window
	if !sweptInstead && !onlyPrunedFits {
		return
	}
	entry.Avoided = Tokens{Input: without.Input, Cached: without.Cached, Output: SummaryTokens}
	left := min(without.Input, l.Prefix+SummaryTokens+p.unseenSize())
	p.summarized += without.Input - left
	without.Input = left
	without.Cached = min(without.Cached, l.Prefix)
}
