package cost

import (
	"cmp"
	"slices"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/objects"
)

// A RecordedRequest is one call of the model, as a transcript records it.
type RecordedRequest struct {
	// Record is the first record of the reply.
	Record int
	// Time is in Unix milliseconds, or zero. Pause is the time since the request before.
	Time  int64
	Pause time.Duration
	Usage transcript.Usage
	// ID is shared by the copies of the request in other transcripts, or is zero.
	ID              uint64
	Model, Provider string
	Tier            transcript.Tier
	// sideRequests were made in the course of this one, or before the next.
	sideRequests []transcript.SideRequest
	// Renewal says that the last request was sent again, only to keep the cache.
	Renewal bool
	// Compacted says that it is the first request since the host replaced the history.
	Compacted bool
	// noted is what the proxy measured when it sent the request.
	noted transcript.Sizes
	// newStart says that the client changed its first messages, as one does that puts the time in its prompt.
	newStart bool

	// bypassed says that request bodies feed the branch, and that this one never passed through jevctx.
	// It is known only by its reply in a later body.
	bypassed bool
}

// recorded returns the tokens that the provider billed.
func (r *RecordedRequest) recorded() Tokens {
	return Tokens{Input: float64(r.Usage.Billed()), Cached: float64(r.Usage.CacheRead), Output: float64(r.Usage.Output)}
}

// requestsIn lists the requests of the entries from first on, in the order of the file.
// The last is the one that comes next. Rows that a compaction copied are not requests.
func requestsIn(s *branch.Session, first int) []RecordedRequest {
	r := requestReader{
		session:  s,
		requests: make([]RecordedRequest, 0, (len(s.Entries)-first)/2+1),
		next:     modelBefore(s, first),
		open:     -1,
	}
	for record := first; record < len(s.Entries); record++ {
		r.read(record)
	}
	r.next.Model = cmp.Or(s.Source.Model, r.next.Model)
	r.addNext(len(s.Entries), 0)
	return r.requests
}

// modelBefore returns a request that names only the model in use before a record. As for [branch.Session.Context],
// the model that a request body asks for outranks the names in its messages.
func modelBefore(s *branch.Session, record int) RecordedRequest {
	if s.Source.Model != "" {
		return RecordedRequest{Model: s.Source.Model}
	}
	for record--; record >= 0; record-- {
		if entry := &s.Entries[record]; entry.Model != "" {
			return RecordedRequest{Model: entry.Model, Provider: entry.Provider}
		}
	}
	return RecordedRequest{}
}

// A requestReader finds the requests in a session's records, one record at a time.
type requestReader struct {
	session  *branch.Session
	requests []RecordedRequest
	// next is what the records so far say about the request that follows them.
	next RecordedRequest
	// open is the index of the request that the next usage is for, or -1.
	open int
	// replyID is the host's id for the last reply, and replying says that nothing has followed that reply.
	replyID  string
	replying bool
	// compactedAt is the time of the last compaction.
	compactedAt int64
	// lastRecorded is the last usage that Codex has recorded, which may be a compaction's.
	lastRecorded *transcript.SideRequest
}

func (r *requestReader) read(record int) {
	entry := &r.session.Entries[record]
	isCopy := entry.Time != 0 && entry.Time < r.compactedAt
	if !isCopy {
		r.next.Tier = cmp.Or(entry.Tier, r.next.Tier)
	}
	switch {
	case entry.Compaction:
		r.next.Compacted = r.next.Compacted || replacesHistory(r.session, record)
		r.next.Time = max(r.next.Time, entry.Time)
		r.compactedAt = entry.Time
		r.replying = false
		r.open = -1
	case entry.NewStart:
		r.next.newStart = true
	case entry.CacheWarm:
		r.add(RecordedRequest{
			Record: record, Time: entry.Time, Usage: entry.Usage, ID: entry.Request,
			Model: r.next.Model, Provider: r.next.Provider, Tier: r.next.Tier, Renewal: true,
		})
	case entry.Sent:
		// A note of jevctx's own stands for the request, so the reply after it starts no other.
		r.next.Time = entry.Time
		r.next.Model = cmp.Or(entry.Model, r.next.Model)
		request := r.addNext(record, entry.Request)
		request.Usage = entry.Usage
		request.noted = entry.Sizes
		r.replying = true
		r.open = -1
	case !isCopy:
		r.readMessage(record, entry)
	}
	if !isCopy {
		r.readSideRequests(entry)
	}
}

func (r *requestReader) readMessage(record int, entry *transcript.Entry) {
	if entry.Model != "" && r.session.Source.Model == "" {
		r.next.Model = entry.Model
		r.next.Provider = entry.Provider
	}
	if len(entry.Blocks) > 0 {
		r.readBlocks(record, entry)
	}
	if r.open >= 0 && entry.Usage.Billed() > 0 {
		r.takeUsage(entry)
	}
}

func (r *requestReader) readBlocks(record int, entry *transcript.Entry) {
	if entry.Blocks[0].Role == transcript.Assistant {
		// Claude Code writes one reply over several records that share an id, with results between them.
		startsReply := entry.Reply != r.replyID || entry.Reply == "" && !r.replying
		if startsReply {
			r.open = len(r.requests)
			compacted := r.next.Compacted
			r.addNext(record, entry.Request).bypassed = r.session.Source.Requests
			// The replies that a client kept through its compaction were not asked for again.
			r.next.Compacted = compacted && r.session.Source.Requests
		}
		r.replyID = entry.Reply
	}
	last := &entry.Blocks[len(entry.Blocks)-1]
	r.replying = last.Role == transcript.Assistant
	if !r.replying {
		r.next.Time = max(r.next.Time, entry.Time)
	}
}

// addNext adds the request whose reply starts at a record, and returns it.
func (r *requestReader) addNext(record int, id uint64) *RecordedRequest {
	request := r.next
	request.Record = record
	request.ID = id
	r.add(request)
	r.next.Compacted = false
	r.next.newStart = false
	return &r.requests[len(r.requests)-1]
}

func (r *requestReader) add(request RecordedRequest) {
	if last := len(r.requests) - 1; last >= 0 && r.requests[last].Time != 0 {
		request.Pause = time.Duration(request.Time-r.requests[last].Time) * time.Millisecond
	}
	r.requests = append(r.requests, request)
}

// takeUsage gives an entry's usage to the open request.
func (r *requestReader) takeUsage(entry *transcript.Entry) {
	if r.open > 0 && entry.Request != 0 {
		// Codex repeats the count of the request before.
		before := &r.requests[r.open-1]
		if entry.Request == before.ID && entry.Usage == before.Usage {
			return
		}
	}
	// The later rows of a Claude reply have the same input, and more of its output.
	request := &r.requests[r.open]
	billed := request.Usage.Billed()
	if billed == 0 || billed == entry.Usage.Billed() || entry.Usage.Summed {
		request.Usage = entry.Usage
		request.ID = entry.Request
		request.Tier = cmp.Or(entry.Tier, request.Tier)
	}
}

// newStartsMiss reports whether a request with a new start finds no history in the cache, as far as the requests show.
// A provider may leave some first lines out of its cache's key.
func newStartsMiss(requests []RecordedRequest) bool {
	for r := 1; r < len(requests); r++ {
		if requests[r].newStart && requests[r].Usage.CacheRead > requests[r-1].Usage.Input()*3/4 {
			return false
		}
	}
	return true
}

// replacesHistory reports whether a record is a compaction that did more than copy the history.
func replacesHistory(s *branch.Session, record int) bool {
	return s.Entries[record].Compaction && !slices.Contains(s.Context().Rewritten, record)
}

// A RequestKey is the same for all copies of a request, as in a fork or a subagent's transcript.
type RequestKey struct {
	id     uint64
	callID string
	text   objects.ID
}

// KeyIn returns the key of a session's request. It goes by the host's id for the request and the start of its reply,
// since some ids are unique only within a session. Without an id it goes by the place and bytes of the reply, and by
// what it answered.
func (r *RecordedRequest) KeyIn(s *branch.Session) RequestKey {
	if r.ID == 0 {
		answered := s.Records[max(0, r.Record-1)].ID
		return RequestKey{id: xxh3.HashSeed(answered[:], uint64(r.Record)), text: s.Records[r.Record].ID}
	}
	if s.Entries[r.Record].Sent {
		// A note's id is unique, and forks may hold different replies to its request.
		return RequestKey{id: r.ID}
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

// Hash returns a short form of the key, for storing.
func (k RequestKey) Hash() uint64 {
	return xxh3.HashStringSeed(k.callID, xxh3.HashSeed(k.text[:], k.id))
}
