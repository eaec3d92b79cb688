package render

import (
	"sort"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/judge/call"
	"github.com/jevctx/jevctx/render/settings"
)

// A Ledger prices each request that a session has made, as it was sent and as it would have been without jevctx.
// It leaves out the system prompt, which is the same either way. A decision counts only from the request after it was committed, and only where the host could apply it.
type Ledger struct {
	Cache    Cache
	Requests []LedgerEntry
}

// A LedgerEntry is one request. Its sizes are estimated tokens.
type LedgerEntry struct {
	// Record is the first record of the reply, and Time is in Unix milliseconds, or zero.
	Record int
	Time   int64
	// Raw is the size without jevctx and Sent the size with it. RawWritten and Written are the parts that were not cached.
	Raw, Sent, RawWritten, Written int
	// Cold says that the cache was empty anyway, and Swept that text already sent was changed.
	Cold, Swept, Compacted bool
	// Recall says that the request followed a fetch of hidden text, and so would not have been made without jevctx.
	Recall bool
	Usage  transcript.Usage
}

// NewLedger returns the ledger of a session.
func NewLedger(s *branch.Session, config settings.Settings) (*Ledger, error) {
	var failure error
	ledger := newLedger(s, CacheOf(s, config), func(part *branch.Session, calls []int) []bool {
		arguments, err := part.Texts(calls...)
		if err != nil {
			failure = err
		}
		recalls := make([]bool, len(calls))
		for i, text := range arguments {
			recalls[i] = call.Parse(part.Items()[calls[i]].Tool, text).Action == call.Recall
		}
		return recalls
	})
	return ledger, failure
}

// OutlineLedger returns a ledger that reads no text.
func OutlineLedger(s *branch.Session, cache Cache) *Ledger { return newLedger(s, cache, nil) }

// A recallFinder says which calls are recalls. Without one, a ledger reads no text and knows them by their pins alone.
type recallFinder func(part *branch.Session, calls []int) []bool

func newLedger(s *branch.Session, cache Cache, find recallFinder) *Ledger {
	ledger, first := &Ledger{Cache: cache}, 0
	for end := 1; end <= len(s.Entries); end++ {
		if end == len(s.Entries) || s.Entries[end].Compaction {
			ledger.addPart(s.Prefix(end), first, find)
			first = end
		}
	}
	return ledger
}

// addPart adds the requests from the record first on, among which there is no compaction.
func (l *Ledger) addPart(s *branch.Session, first int, find recallFinder) {
	items, t := s.Items(), NewTimeline(s)
	// Until they are summed below, the entries hold what each request adds to the one before.
	entries := make([]LedgerEntry, len(t.requests))
	recalled := recalledItems(s, find)
	for i := range items {
		item, arrival := &items[i], t.SentBy[i]
		if item.Role == transcript.System {
			continue
		}
		raw, size := item.Tokens, item.Tokens
		if output, replaced := s.Replaced(item); replaced {
			raw = output.Tokens
		}
		if recalled[i] {
			raw, entries[arrival].Recall = 0, true
		}
		entries[arrival].Raw += raw
		entries[arrival].Sent += size
		if item.ID.IsZero() || s.Source.NoSweeps {
			continue
		}
		for _, change := range s.Views.History[item.Key()] {
			from := arrival + sort.Search(t.Next()-arrival, func(r int) bool { return t.requests[arrival+r].record >= change.Records })
			if change.Hash == 0 {
				change.Tokens = item.Tokens
			}
			entries[from].Sent += change.Tokens - size
			entries[from].Swept = entries[from].Swept || from > arrival
			size = change.Tokens
		}
	}
	raw, sent, opening := 0, 0, true
	for r, entry := range entries[:t.Next()] {
		request := &t.requests[r]
		raw, sent = raw+entry.Raw, sent+entry.Sent
		if request.record < first {
			continue
		}
		entry.Record, entry.Time, entry.Usage = request.record, request.time, request.usage
		entry.Cold, entry.Compacted, opening = opening || l.Cache.Expired(t.Idle(r)), opening && first > 0, false
		entry.RawWritten, entry.Written, entry.Raw, entry.Sent = entry.Raw, entry.Sent, raw, sent
		if entry.Cold {
			entry.RawWritten = raw
		}
		if entry.Cold || entry.Swept {
			entry.Written = sent
		}
		l.Requests = append(l.Requests, entry)
	}
}

// recalledItems marks the calls that fetched hidden text again, and their results.
func recalledItems(s *branch.Session, find recallFinder) []bool {
	items := s.Items()
	var results, calls []int
	for i := range items {
		if made := s.CallOf(i); made >= 0 {
			results, calls = append(results, i), append(calls, made)
		}
	}
	recalls := make([]bool, len(calls))
	if find != nil {
		recalls = find(s, calls)
	}
	recalled := make([]bool, len(items))
	for n, i := range results {
		decision := s.Decisions[items[i].Key()]
		recalled[i] = recalls[n] || decision.Action == branch.Pin && decision.Cause == branch.Admission
		recalled[calls[n]] = recalled[i]
	}
	return recalled
}

// Bills returns the price of all the requests without jevctx and with it, in uncached tokens.
func (l *Ledger) Bills() (raw, sent float64) {
	for _, entry := range l.Requests {
		sent += l.Cache.Price(float64(entry.Sent), float64(entry.Written))
		if entry.Recall {
			raw += l.Cache.Write * float64(entry.RawWritten)
		} else {
			raw += l.Cache.Price(float64(entry.Raw), float64(entry.RawWritten))
		}
	}
	return raw, sent
}

// Scale returns the provider's tokens for each estimated one, by how the recorded usage grew. It is 1 without evidence.
// Growth is compared, not size, since usage includes tools and a system prompt that transcripts leave out.
func (l *Ledger) Scale() float64 {
	const leastEvidence, least, most = 1000, 0.5, 4
	estimated, recorded := 0, 0
	for r, entry := range l.Requests {
		if r == 0 || entry.Swept || entry.Compacted || l.Requests[r-1].Usage.Input() == 0 {
			continue
		}
		if growth := entry.Usage.Input() - l.Requests[r-1].Usage.Input(); growth > 0 {
			estimated, recorded = estimated+entry.Sent-l.Requests[r-1].Sent, recorded+growth
		}
	}
	if estimated < leastEvidence {
		return 1
	}
	return min(max(float64(recorded)/float64(estimated), least), most)
}

// Observed counts the large sweeps that the recorded usage bears out, and those after which it grew as if nothing had been cut.
func (l *Ledger) Observed() (applied, unapplied int) {
	const leastSaving = 2000
	for r, entry := range l.Requests {
		if r == 0 || !entry.Swept || entry.Compacted {
			continue
		}
		before := l.Requests[r-1]
		switch {
		case before.Sent-entry.Sent < leastSaving || before.Usage.Input() < before.Sent/2 || entry.Usage.Input() == 0:
		case entry.Usage.Input() < before.Usage.Input():
			applied++
		case entry.Usage.Input() > before.Usage.Input():
			unapplied++
		}
	}
	return applied, unapplied
}
