package branch

import (
	"bytes"
	"fmt"
	"maps"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/jevctx/jevctx/branch/parallel"
	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/objects"
)

// A Body is a request body or a list of messages, outlined. It never changes, so goroutines may share it.
type Body struct {
	transcript.Request
	// records and entries are parallel to the pieces. A record has the id of its [transcript.Message].
	records []Record
	entries []transcript.Entry
	// messages are the indexes of the pieces that say something, in the order in which the model reads them.
	messages []int
}

// ReadBody outlines a body. It takes over the outlines of the leading messages that an earlier body has too. That may be nil.
func ReadBody(data []byte, earlier *Body) (*Body, error) {
	if earlier == nil {
		earlier = new(Body)
	}
	request, same, err := transcript.SplitRequest(data, &earlier.Request)
	if err != nil {
		return nil, err
	}
	count := len(request.Pieces)
	b := &Body{Request: request, records: make([]Record, count), entries: make([]transcript.Entry, count), messages: make([]int, 0, count)}
	copy(b.records, earlier.records[:same])
	copy(b.entries, earlier.entries[:same])
	parallel.For(count-same, func(i int) {
		record := request.Pieces[same+i].Record
		o := outlineOf(transcript.Chat, record)
		b.records[same+i], b.entries[same+i] = Record{ID: objects.Sum(objects.Message, transcript.Message(record)), Measures: o.measures}, o.entry
	})
	// A system prompt that is a member of the request comes first, wherever it stands.
	for _, member := range []bool{true, false} {
		for i, piece := range request.Pieces {
			if len(b.entries[i].Blocks) > 0 && (piece.Record[0] == '"') == member {
				b.messages = append(b.messages, i)
			}
		}
	}
	if len(b.messages) == 0 {
		return nil, transcript.ErrNoConversation
	}
	return b, nil
}

// Prefix returns how the name of the body's branch starts if nothing else names it: with a hash of the first prompt.
func (b *Body) Prefix() string {
	hash := xxh3.New()
	for _, i := range b.messages {
		role := b.entries[i].Blocks[0].Role
		if role == transcript.Assistant {
			break
		}
		if role != transcript.System {
			_, _ = hash.Write(b.records[i].ID[:])
		}
	}
	return NameFor(transcript.Chat, fmt.Sprintf("%08x", hash.Sum64()>>32), "")
}

// UsesTools reports whether the body offers a tool or holds a result. Without either there is nothing to prune.
func (b *Body) UsesTools() bool {
	return len(b.Tools) > 0 || slices.ContainsFunc(b.entries, func(entry transcript.Entry) bool {
		return slices.ContainsFunc(entry.Blocks, func(block transcript.Block) bool { return block.Kind == transcript.Result })
	})
}

// Edits say how a view differs from its history. They go by content, so they apply to any body that holds the same texts.
type Edits map[Key]transcript.Edit

// EditsByKey takes edits that are keyed by index into the session's items.
func (s *Session) EditsByKey(edits map[int]transcript.Edit) Edits {
	keyed, items := make(Edits, len(edits)), s.Items()
	for index, edit := range edits {
		keyed[editKey(&items[index])] = edit
	}
	return keyed
}

func editKey(item *Item) Key {
	if item.ID.IsZero() {
		return Key{CallID: item.Signature}
	}
	return item.Key()
}

// An Edited is a body with edits made in it. The zero value is no body at all.
type Edited struct {
	Body  *Body
	Edits Edits
	// Data is the result. From offset rest on, the body is as it came.
	Data []byte
	rest int
}

// Edit makes edits in the body, and leaves every other byte as it is.
// If they are the ones made in an earlier body that starts the same way, the start is copied from there.
func (b *Body) Edit(edits Edits, earlier Edited) (Edited, error) {
	edited := Edited{Body: b, Edits: edits, Data: b.Data}
	if len(edits) == 0 {
		return edited, nil
	}
	if earlier.Body != nil && maps.Equal(edits, earlier.Edits) {
		if same, end := earlier.Body.Shared(b.Data); end >= earlier.rest && !b.mayNeed(edits, same) {
			start := earlier.Data[:len(earlier.Data)-len(earlier.Body.Data)+earlier.rest]
			edited.Data, edited.rest = slices.Concat(start, b.Data[earlier.rest:]), earlier.rest
			return edited, nil
		}
	}

	s := &Session{State: State{Source: Source{Format: transcript.Chat}, Records: b.records, Entries: b.entries}}
	view := transcript.View{
		Format: transcript.Chat, Lines: b.Lines, Entries: b.entries, Pieces: b.Pieces, Tail: b.Tail,
		Context: s.Context(), Edits: map[int]transcript.Edit{},
	}
	items := s.Items()
	for i := range items {
		if edit, found := edits[editKey(&items[i])]; found {
			view.Edits[i] = edit
		}
	}
	var out bytes.Buffer
	if err := transcript.Write(&out, transcript.AsSpliced, view); err != nil {
		return Edited{}, err
	}
	edited.Data, edited.rest = out.Bytes(), len(b.Data)
	for end := out.Len(); edited.rest > 0 && end > 0 && b.Data[edited.rest-1] == edited.Data[end-1]; end-- {
		edited.rest--
	}
	return edited, nil
}

// mayNeed reports whether an edit may name something in the pieces from index first on.
func (b *Body) mayNeed(edits Edits, first int) bool {
	for i := first; i < len(b.entries); i++ {
		for n, block := range b.entries[i].Blocks {
			if _, found := edits[editKey(&Item{Item: transcript.Item{Block: block}, Measure: b.records[i].Measures[n]})]; found {
				return true
			}
		}
	}
	return false
}
