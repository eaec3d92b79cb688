package transcript

import (
	"encoding/json"
	"time"
)

// Request bodies hold no times and no usage, so jevctx keeps those in lines of its own among the messages.
const (
	noteRequest    = "request"
	noteRenewal    = "renewal"
	noteCompaction = "compaction"
	noteNewStart   = "new-start"
)

type note struct {
	Kind      string          `json:"jevctx"`
	ID        string          `json:"id,omitempty"`
	Timestamp time.Time       `json:"timestamp"`
	Model     string          `json:"model,omitempty"`
	Usage     json.RawMessage `json:"usage,omitempty"`
	Kept      Kept            `json:"kept,omitzero"`
	Sizes     Sizes           `json:"sizes,omitzero"`
}

// Kept says which live messages outlast a [CompactionNote]: the First few, and Count more from index From on.
// It spares a client with a sliding window from having all its messages listed again at each request.
type Kept struct {
	First int `json:"first"`
	From  int `json:"from"`
	Count int `json:"count"`
}

// of cuts a list of messages down to the kept ones. A note may come from any file, so it may name more than there are.
func (k Kept) of(messages []int) []int {
	first := min(max(k.First, 0), len(messages))
	from := min(max(k.From, first), len(messages))
	count := min(max(k.Count, 0), len(messages)-from)
	return append(messages[:first], messages[from:from+count]...)
}

// Sizes are estimated tokens of a request as it was sent. They still hold once the client has rewritten its messages.
type Sizes struct {
	// Hidden is what was cut from its results.
	Hidden int `json:"hidden"`
	// Fresh is its whole messages from the first that differs from the request before.
	Fresh int `json:"fresh"`
	// HiddenFresh is the part of Hidden that is in those messages.
	HiddenFresh int `json:"hidden_fresh"`
}

func inMillis(t time.Time) time.Time { return t.UTC().Truncate(time.Millisecond) }

// RequestNote returns the line that says that the messages before it were sent. Usage is the provider's object, or nil.
func RequestNote(id string, sent time.Time, model string, usage []byte, sizes Sizes) ([]byte, error) {
	return json.Marshal(note{Kind: noteRequest, ID: id, Timestamp: inMillis(sent), Model: model, Usage: usage, Sizes: sizes})
}

// RenewalNote is [RequestNote] for a request that jevctx sent again, only to keep the provider's cache.
func RenewalNote(id string, sent time.Time, model string, usage []byte) ([]byte, error) {
	return json.Marshal(note{Kind: noteRenewal, ID: id, Timestamp: inMillis(sent), Model: model, Usage: usage})
}

// CompactionNote returns the line that says that the client has replaced the messages before it, but for the kept ones.
func CompactionNote(at time.Time, kept Kept) ([]byte, error) {
	return json.Marshal(note{Kind: noteCompaction, Timestamp: inMillis(at), Kept: kept})
}

// NewStartNote returns the line that says that the client has changed what precedes the model's first reply.
func NewStartNote(at time.Time) ([]byte, error) {
	return json.Marshal(note{Kind: noteNewStart, Timestamp: inMillis(at)})
}

// parseNote completes the entry of a note, which already has its time, model and usage.
func parseNote(e *Entry, line value) {
	kind := line.get("jevctx")
	e.Type = chatNote
	e.Request = requestID(line.get("id"))
	e.CacheWarm = kind.is(noteRenewal)
	e.Sent = kind.is(noteRequest) || e.CacheWarm
	e.Compaction = kind.is(noteCompaction)
	if kept := line.get("kept"); e.Compaction {
		e.Kept.First = int(kept.get("first").integer())
		e.Kept.From = int(kept.get("from").integer())
		e.Kept.Count = int(kept.get("count").integer())
	}
	e.Sizes.Hidden = int(line.get("sizes").get("hidden").integer())
	e.Sizes.Fresh = int(line.get("sizes").get("fresh").integer())
	e.Sizes.HiddenFresh = int(line.get("sizes").get("hidden_fresh").integer())
	e.NewStart = kind.is(noteNewStart)
}
