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
}

// RequestNote returns the line that says that the messages before it were sent. Usage is the provider's object, or nil.
func RequestNote(id string, sent time.Time, model string, usage []byte) ([]byte, error) {
	return json.Marshal(note{noteRequest, id, sent.UTC().Truncate(time.Millisecond), model, usage})
}

// RenewalNote is [RequestNote] for a request that jevctx sent again, only to keep the provider's cache.
func RenewalNote(id string, sent time.Time, model string, usage []byte) ([]byte, error) {
	return json.Marshal(note{noteRenewal, id, sent.UTC().Truncate(time.Millisecond), model, usage})
}

// CompactionNote returns the line that says that the client has replaced the messages before it.
func CompactionNote(at time.Time) ([]byte, error) {
	return json.Marshal(note{Kind: noteCompaction, Timestamp: at.UTC().Truncate(time.Millisecond)})
}

// NewStartNote returns the line that says that the client has changed what precedes the model's first reply.
func NewStartNote(at time.Time) ([]byte, error) {
	return json.Marshal(note{Kind: noteNewStart, Timestamp: at.UTC().Truncate(time.Millisecond)})
}

// parseNote completes the entry of a note, which already has its time, model and usage.
func parseNote(e *Entry, line value) {
	kind := line.get("jevctx")
	e.Type = chatNote
	e.Request = requestID(line.get("id"))
	e.CacheWarm = kind.is(noteRenewal)
	e.Sent = kind.is(noteRequest) || e.CacheWarm
	e.Compaction = kind.is(noteCompaction)
	e.NewStart = kind.is(noteNewStart)
}
