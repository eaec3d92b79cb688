package cost

import (
	"cmp"
	"slices"
	"time"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/objects"
)

// A Request is one call of the model that a transcript records.
type Request struct {
	// Record is the first record of the reply.
	Record int
	// Time is in Unix milliseconds, or zero. Pause is the time since the request before.
	Time  int64
	Pause time.Duration
	Usage transcript.Usage
	// ID is shared by the copies of the request in other transcripts, or is zero.
	ID              uint64
	Model, Provider string
	// Renewal says that the host sent the last request again, only to keep the cache.
	Renewal bool
	// Compacted says that it is the first request since the host replaced the history.
	Compacted bool
	// prompted says that it brings a new prompt.
	prompted bool

	// unrouted says that request bodies feed the branch, and that this one is known only by its reply in a later one.
	unrouted bool
}

// requestsIn lists the requests of the entries from first on, in the order of the file.
// The last is the one that comes next. Rows that a compaction copied are not requests.
func requestsIn(s *branch.Session, first int) []Request {
	entries := s.Entries
	requests := make([]Request, 0, (len(entries)-first)/2+1)
	next := modelBefore(s, first)
	var compacted int64
	var reply string
	replying, open := false, -1
	add := func(request Request) {
		if last := len(requests) - 1; last >= 0 && requests[last].Time != 0 {
			request.Pause = time.Duration(request.Time-requests[last].Time) * time.Millisecond
		}
		requests = append(requests, request)
	}
	for record := first; record < len(entries); record++ {
		entry := &entries[record]
		switch {
		case entry.Compaction:
			next.Compacted, next.Time, compacted, replying, open = next.Compacted || replacesHistory(s, record), max(next.Time, entry.Time), entry.Time, false, -1
			continue
		case entry.CacheWarm:
			add(Request{Record: record, Time: entry.Time, Usage: entry.Usage, ID: entry.Request, Model: next.Model, Provider: next.Provider, Renewal: true})
			continue
		case entry.Sent:
			next.Record, next.Time, next.Usage, next.ID = record, entry.Time, entry.Usage, entry.Request
			next.Model = cmp.Or(entry.Model, next.Model)
			add(next)
			next.Compacted, next.prompted, next.Usage, replying, open = false, false, transcript.Usage{}, true, -1
			continue
		case isCopy(entry, compacted):
			continue
		case entry.Model != "" && s.Source.Model == "":
			next.Model, next.Provider = entry.Model, entry.Provider
		}
		if blocks := entry.Blocks; len(blocks) > 0 {
			if blocks[0].Role == transcript.Assistant {
				// Claude Code writes one reply over several records that share an id, with results between them.
				if entry.Reply != reply || entry.Reply == "" && !replying {
					next.Record, next.ID, open = record, entry.Request, len(requests)
					add(next)
					next.Compacted, next.prompted, requests[open].unrouted = false, false, s.Source.Requests
				}
				reply = entry.Reply
			}
			if replying = blocks[len(blocks)-1].Role == transcript.Assistant; !replying {
				last := &blocks[len(blocks)-1]
				next.Time, next.prompted = max(next.Time, entry.Time), next.prompted || last.Role == transcript.User && !last.Injected
			}
		}
		if open >= 0 && entry.Usage.Billed() > 0 {
			takeUsage(requests[:open+1], entry)
		}
	}
	next.Record, next.ID = len(entries), 0
	next.Model = cmp.Or(s.Source.Model, next.Model)
	add(next)
	return requests
}

// modelBefore returns a request that names only the model in use before a record. As for [branch.Session.Context],
// the model that a request body asks for outranks the names in its messages.
func modelBefore(s *branch.Session, record int) Request {
	if s.Source.Model != "" {
		return Request{Model: s.Source.Model}
	}
	for record--; record >= 0; record-- {
		if entry := &s.Entries[record]; entry.Model != "" {
			return Request{Model: entry.Model, Provider: entry.Provider}
		}
	}
	return Request{}
}

// replacesHistory reports whether a record is a compaction that did more than copy the history.
func replacesHistory(s *branch.Session, record int) bool {
	return s.Entries[record].Compaction && !slices.Contains(s.Context().Rewritten, record)
}

// isCopy reports whether an entry is older than the compaction that it follows.
func isCopy(entry *transcript.Entry, compacted int64) bool {
	return entry.Time != 0 && entry.Time < compacted
}

// takeUsage gives an entry's usage to the last request. Codex repeats the count of the request before,
// and the later rows of a Claude reply have more of its output.
func takeUsage(requests []Request, entry *transcript.Entry) {
	last := len(requests) - 1
	request := &requests[last]
	repeated := last > 0 && entry.Request != 0 && entry.Request == requests[last-1].ID && entry.Usage == requests[last-1].Usage
	if billed := request.Usage.Billed(); !repeated && (billed == 0 || billed == entry.Usage.Billed() || entry.Usage.Summed) {
		request.Usage, request.ID = entry.Usage, entry.Request
	}
}

// recorded returns the tokens that the provider billed.
func (r *Request) recorded() Tokens {
	return Tokens{Input: float64(r.Usage.Billed()), Cached: float64(r.Usage.CacheRead), Output: float64(r.Usage.Output)}
}

// A RequestKey is the same for all copies of a request, as in a fork or a subagent's transcript.
type RequestKey struct {
	id     uint64
	callID string
	text   objects.ID
}

// KeyIn returns the key of a session's request. It goes by the host's id for the request and the start of its reply,
// since some ids are unique only within a session. Without an id it goes by the place and bytes of the reply, and by what it answered.
func (r *Request) KeyIn(s *branch.Session) RequestKey {
	if r.ID == 0 {
		return RequestKey{uint64(r.Record), s.Records[max(0, r.Record-1)].ID.String(), s.Records[r.Record].ID}
	}
	for record := r.Record; record < len(s.Entries) && !r.Renewal; record++ {
		for i, block := range s.Entries[record].Blocks {
			if block.Role != transcript.Assistant {
				return RequestKey{id: r.ID}
			}
			if block.Kind == transcript.Call || block.Kind == transcript.Text {
				return RequestKey{r.ID, block.CallID, s.Records[record].Measures[i].ID}
			}
		}
	}
	return RequestKey{id: r.ID}
}
