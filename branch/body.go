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
	transcript.Body
	Outline Outline
	// messages are the indexes of the pieces that say something, in the order in which the model reads them.
	messages []int
}

// An Outline is what is worth keeping of a body until the next. It holds no text.
type Outline struct {
	transcript.Layout
	// records and entries are parallel to the layout. A record has the id of its [transcript.CanonicalMessage].
	records []Record
	entries []transcript.Entry
}

// ReadBody outlines a body. It takes over the outlines of the leading messages that an earlier body has too.
func ReadBody(data []byte, earlier Outline) (*Body, error) {
	request, same, err := transcript.SplitBody(data, earlier.Layout)
	if err != nil {
		return nil, err
	}
	count := len(request.Pieces)
	b := &Body{request, Outline{request.Layout, make([]Record, count), make([]transcript.Entry, count)}, make([]int, 0, count)}
	copy(b.Outline.records, earlier.records[:same])
	copy(b.Outline.entries, earlier.entries[:same])
	parallel.For(count-same, func(i int) {
		record := request.Pieces[same+i].Record
		o := outlineOf(transcript.Chat, record)
		b.Outline.records[same+i], b.Outline.entries[same+i] = Record{ID: objects.Sum(objects.Message, transcript.CanonicalMessage(record)), Measures: o.measures}, o.entry
	})
	// A system prompt that is a member of the request comes first, wherever it stands.
	for _, member := range []bool{true, false} {
		for i, piece := range request.Pieces {
			if len(b.Outline.entries[i].Blocks) > 0 && (piece.Record[0] == '"') == member {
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
		role := b.Outline.entries[i].Blocks[0].Role
		if role == transcript.Assistant {
			break
		}
		if role != transcript.System {
			_, _ = hash.Write(b.Outline.records[i].ID[:])
		}
	}
	return NameFor(transcript.Chat, fmt.Sprintf("%08x", hash.Sum64()>>32), "")
}

// UsesTools reports whether the body offers a tool or holds a result. Without either there is nothing to prune.
func (b *Body) UsesTools() bool {
	return len(b.Tools) > 0 || slices.ContainsFunc(b.Outline.entries, func(entry transcript.Entry) bool {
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

// An Edited is a body with edits made in it: Start, and then the body as it came from offset Rest on.
type Edited struct {
	Edits Edits
	Start []byte
	Rest  int

	layout transcript.Layout
}

// Edit makes edits in the body, and leaves every other byte as it is.
// If they are the ones made in an earlier body that starts the same way, the start is taken from there.
func (b *Body) Edit(edits Edits, earlier Edited) (Edited, error) {
	if len(edits) == 0 {
		return Edited{}, nil
	}
	same := 0
	for same < min(len(b.Layout), len(earlier.layout)) && b.Layout[same] == earlier.layout[same] {
		same++
	}
	if b.Layout.End(same) >= earlier.Rest && maps.Equal(edits, earlier.Edits) && !b.mayNeed(edits, same) {
		return Edited{edits, earlier.Start, earlier.Rest, b.Layout}, nil
	}

	l := b.resolve()
	view := transcript.View{
		Format: transcript.Chat, Lines: b.Lines, Entries: b.Outline.entries, Pieces: b.Pieces, Tail: b.Tail,
		Context: l.context, Edits: map[int]transcript.Edit{},
	}
	items := l.items
	for i := range items {
		if edit, found := edits[editKey(&items[i])]; found {
			view.Edits[i] = edit
		}
	}
	var out bytes.Buffer
	if err := transcript.Write(&out, transcript.AsSpliced, view); err != nil {
		return Edited{}, err
	}
	start, rest := out.Bytes(), len(b.Data)
	for rest > 0 && len(start) > 0 && b.Data[rest-1] == start[len(start)-1] {
		start, rest = start[:len(start)-1], rest-1
	}
	return Edited{edits, bytes.Clone(start), rest, b.Layout}, nil
}

// resolve gives the body's items their keys.
func (b *Body) resolve() *live {
	return newLive(&State{Source: Source{Format: transcript.Chat}, Records: b.Outline.records, Entries: b.Outline.entries})
}

// mayNeed reports whether an edit may name something in the pieces from index first on.
func (b *Body) mayNeed(edits Edits, first int) bool {
	held := map[Key]bool{}
	for i := first; i < len(b.Pieces); i++ {
		for n, block := range b.Outline.entries[i].Blocks {
			held[editKey(&Item{Item: transcript.Item{Block: block}, Measure: b.Outline.records[i].Measures[n]})] = true
		}
	}
	for key := range edits {
		if key.Nth = 0; held[key] {
			return true
		}
	}
	return false
}
