package transcript

import (
	"bytes"
	"errors"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/jevctx/jevctx/objects/hint"
)

// errNotRequest reports data that is not a request body, or a list of messages, with its whole history.
var errNotRequest = hint.With(errors.New("it is not a request or a list of messages with the whole history"),
	"send every message, without previous_response_id; for an agent's own transcript, use 'jevctx import'")

// A Body is a request body or a list of messages, cut into records.
type Body struct {
	Document
	Data   []byte
	Layout Layout
	// Tools are the names of the tools that it offers.
	Tools []string
}

// A Layout holds the place and hash of each of a body's records.
// It lets the next body be compared with this one without keeping this one's bytes.
type Layout []place

type place struct {
	// start and end enclose the record. Its gap runs from the end of the record before.
	start, end int
	// hash covers the gap and the record.
	hash xxh3.Uint128
	// followsSibling says that the record follows another in the same list.
	followsSibling bool
}

// Shared counts the leading records that data has in the same places. It is known to have those of another layout.
func (l Layout) Shared(data []byte, known Layout) (records int) {
	for i := l.SharedWith(known); i < len(l); i++ {
		if l[i].end > len(data) || xxh3.Hash128(data[l.End(i):l[i].end]) != l[i].hash {
			return i
		}
	}
	return len(l)
}

// SharedWith counts the leading records that another layout has in the same places.
func (l Layout) SharedWith(other Layout) (records int) {
	for records < min(len(l), len(other)) && l[records] == other[records] {
		records++
	}
	return records
}

// Hash identifies a record and its gap, wherever they stand.
func (l Layout) Hash(record int) xxh3.Uint128 { return l[record].hash }

// End returns the offset at which the first records end.
func (l Layout) End(records int) int {
	if records == 0 {
		return 0
	}
	return l[records-1].end
}

// lastSiblings returns the last run of records that each follow another in their list.
// A body is still JSON without them, since the first of the list stays.
func (l Layout) lastSiblings() (from, to int) {
	to = len(l)
	for to > 0 && !l[to-1].followsSibling {
		to--
	}
	from = to
	for from > 0 && l[from-1].followsSibling {
		from--
	}
	return from, to
}

// extend adds the place of the next piece of data.
func (l Layout) extend(data []byte, piece Piece) Layout {
	gapStart := l.End(len(l))
	start := gapStart + len(piece.Gap)
	end := start + len(piece.Record)
	return append(l, place{
		start:          start,
		end:            end,
		hash:           xxh3.Hash128(data[gapStart:end]),
		followsSibling: isComma(piece.Gap) && piece.Record[0] == '{',
	})
}

func isComma(gap []byte) bool { return string(bytes.TrimSpace(gap)) == "," }

// SplitBody cuts a request body. Each request of a conversation repeats the one before, so it does not scan again
// the leading records that the data is known to have. [Layout.Shared] finds those.
func SplitBody(data []byte, known Layout) (Body, error) {
	body, skipped, err := splitWithout(data, known)
	if err != nil {
		return Body{}, err
	}
	count := skipped + len(body.Pieces)
	same := min(len(known), count)
	layout := append(make(Layout, 0, count), known[:same]...)
	for i := same; i < count; i++ {
		layout = layout.extend(data, body.Pieces[i-skipped])
	}

	body.Data = data
	body.Layout = layout
	body.Pieces = make([]Piece, count)
	for i, p := range layout {
		body.Pieces[i] = Piece{Gap: data[layout.End(i):p.start], Record: data[p.start:p.end]}
	}
	body.Tail = data[layout.End(count):]
	return body, nil
}

// splitWithout cuts data less a run of the records that are known, if it can, and returns how many it left out.
func splitWithout(data []byte, known Layout) (body Body, skipped int, err error) {
	if from, to := known.lastSiblings(); from < to {
		body, err = scanBody(slices.Concat(data[:known.End(from)], data[known.End(to):]))
		if err == nil && len(body.Pieces) >= from {
			return body, to - from, nil
		}
	}
	body, err = scanBody(data)
	return body, 0, err
}

func scanBody(data []byte) (Body, error) {
	start := skipGap(data, 0)
	t := scan(data[start:], probeDepth)
	defer t.release()
	root := t.root()

	var doc Document
	var err error
	if lists := messageLists(root); len(lists) > 0 {
		doc, err = splitDocument(data, start, root, lists)
	} else {
		doc, err = split(data)
	}
	if err != nil {
		return Body{}, err
	}
	providerHoldsHistory := root.get("previous_response_id").hasText() || root.get("conversation").exists()
	if doc.Format != Chat || providerHoldsHistory {
		return Body{}, errNotRequest
	}
	return Body{Document: doc, Tools: toolNames(root)}, checkBlocks(doc, data)
}

// toolNames lists the tools that a request offers.
func toolNames(request value) []string {
	if wrapped := wrappedRequest(request); wrapped.isObject() {
		request = wrapped
	}
	var names []string
	for tool := range request.either("tools", "functions").elements {
		if declared := geminiToolNames(tool); declared != nil {
			names = append(names, declared...)
		} else {
			names = append(names, tool.get("name").str()+tool.get("function").get("name").str())
		}
	}
	return append(names, converseToolNames(request)...)
}
