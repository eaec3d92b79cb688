package transcript

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/tidwall/pretty"
	"github.com/zeebo/xxh3"

	"github.com/jevctx/jevctx/objects/hint"
)

// errNotRequest reports data that is not a request body, or a list of messages, with its whole history.
var errNotRequest = hint.With(errors.New("it is not a request or a list of messages with the whole history"),
	"send every message, without previous_response_id; for an agent's own transcript, use 'jevctx import'")

// A Request is a request body or a list of messages, cut into records.
type Request struct {
	Document
	Data   []byte
	Layout Layout
	// Tools are the names of the tools that it offers.
	Tools []string
}

// A Layout says where a request's records are, and hashes them. It lets the next request be compared without keeping this one's bytes.
type Layout []place

type place struct {
	// The gap runs from the end of the place before to start.
	start, end int
	hash       xxh3.Uint128
	// follows says that the record follows another in the same list.
	follows bool
}

// SplitRequest cuts a request. It does not scan again the leading records that an earlier one has too, and returns their number.
func SplitRequest(data []byte, earlier Layout) (request Request, same int, err error) {
	same = earlier.Shared(data)
	// A run of records is left out of the scan. The first of their list stays, so the rest is still JSON.
	to := same
	for to > 0 && !earlier[to-1].follows {
		to--
	}
	from := to
	for from > 0 && earlier[from-1].follows {
		from--
	}
	if from < to {
		request, err = splitRequest(slices.Concat(data[:earlier.End(from)], data[earlier.End(to):]))
	}
	if from == to || err != nil || len(request.Pieces) < from {
		if request, err = splitRequest(data); err != nil {
			return Request{}, 0, err
		}
		from, to = 0, 0
	}

	scanned := request.Pieces
	count := len(scanned) + to - from
	same = min(same, count)
	request.Data, request.Pieces, request.Layout = data, make([]Piece, count), append(make(Layout, 0, count), earlier[:same]...)
	end := 0
	for i := range count {
		if i >= same {
			piece := scanned[i-(to-from)]
			next := place{start: end + len(piece.Gap), end: end + len(piece.Gap) + len(piece.Record)}
			next.hash, next.follows = xxh3.Hash128(data[end:next.end]), string(bytes.TrimSpace(piece.Gap)) == "," && piece.Record[0] == '{'
			request.Layout = append(request.Layout, next)
		}
		at := request.Layout[i]
		request.Pieces[i], end = Piece{data[end:at.start], data[at.start:at.end]}, at.end
	}
	request.Tail = data[end:]
	return request, same, nil
}

// Shared counts the leading records that data has in the same places.
func (l Layout) Shared(data []byte) (records int) {
	for records < len(l) && l[records].end <= len(data) && xxh3.Hash128(data[l.End(records):l[records].end]) == l[records].hash {
		records++
	}
	return records
}

// End returns the offset at which the first records end.
func (l Layout) End(records int) int {
	if records == 0 {
		return 0
	}
	return l[records-1].end
}

func splitRequest(data []byte) (request Request, err error) {
	start := skipGap(data, 0)
	t := scan(data[start:], probeDepth)
	defer t.release()
	root := t.root()
	if lists := messageLists(root); formatOf(root) == "" && len(lists) > 0 {
		request.Document, err = splitDocument(data, start, root, lists)
	} else {
		request.Document, err = split(data)
	}
	// With either of these, the provider holds the start of the history.
	chained := root.get("previous_response_id").hasText() || root.get("conversation").exists()
	if err == nil && (request.Format != Chat || chained) {
		err = errNotRequest
	}
	if err != nil {
		return Request{}, err
	}
	for tool := range root.either("tools", "functions").elements {
		request.Tools = append(request.Tools, tool.get("name").str()+tool.get("function").get("name").str())
	}
	config := scan(root.get("toolConfig").raw(), probeDepth)
	defer config.release()
	for tool := range config.root().get("tools").elements {
		if name := tool.get("toolSpec").get("name"); name.hasText() {
			request.Tools = append(request.Tools, name.str())
		}
	}
	return request, checkBlocks(request.Document, data)
}

// Message returns a request's record as a line of a message list, without what clients change from one request to the next:
// cache markers, and the list of parts that a lone text needs only to carry one.
func Message(record []byte) []byte {
	if record[0] == '"' {
		t := scan(filled("{%}", record), 1)
		defer t.release()
		if system := t.root().either("system", "instructions"); system.exists() {
			record = filled(`{"role":"system","content":%}`, system.raw())
		} else {
			record = filled(`{"role":"user","content":%}`, t.root().get("input").raw())
		}
	}
	if bytes.Contains(record, []byte(`"cache_control"`)) || bytes.Contains(record, []byte(`"text"`)) || bytes.Contains(record, []byte(`"cachePoint"`)) {
		t := scan(record, outlineDepth)
		defer t.release()
		changes := splice{}
		changes.unmark(t.root())
		record = changes.apply(record)
	}
	if bytes.ContainsAny(record, "\r\n") {
		return pretty.Ugly(record)
	}
	return record
}

// unmark removes the cache markers of a message or part, and those of the parts in it.
func (s splice) unmark(v value) {
	for member := range v.children {
		switch key := string(member.key()); {
		case key == "cache_control":
			s[member.span().Start] = nil
		case key != "content" && key != "tool_calls":
		case key == "content" && isLoneText(member):
			s[member.span().Start] = member.first().get("text").raw()
		default:
			for part := range member.elements {
				if part.get("cachePoint").exists() {
					s[part.span().Start] = nil
				} else {
					s.unmark(part)
				}
			}
		}
	}
}

func isLoneText(content value) bool {
	parts := 0
	for range content.elements {
		parts++
	}
	if parts != 1 || !content.first().get("type").is("text") || !content.first().get("text").isString() {
		return false
	}
	for member := range content.first().children {
		if key := string(member.key()); key != "type" && key != "text" && key != "cache_control" {
			return false
		}
	}
	return true
}

// Request bodies hold no times and no usage, so jevctx keeps those in lines of its own among the messages.
const (
	noteRequest    = "request"
	noteRenewal    = "renewal"
	noteCompaction = "compaction"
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
