package branch

import (
	"bytes"
	"fmt"
	"maps"
	"slices"

	"github.com/jevctx/jevctx/branch/parallel"
	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/objects"
)

// A Body is a request body or a list of messages, outlined. It never changes, so goroutines may share it.
type Body struct {
	transcript.Body
	Outline Outline
	// history lists the pieces that say something, in the order in which the model reads them.
	history history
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
	split, same, err := transcript.SplitBody(data, earlier.Layout)
	if err != nil {
		return nil, err
	}
	count := len(split.Pieces)
	records := make([]Record, count)
	entries := make([]transcript.Entry, count)
	copy(records, earlier.records[:same])
	copy(entries, earlier.entries[:same])
	parallel.For(count-same, func(i int) {
		record := split.Pieces[same+i].Record
		o := outlineOf(transcript.Chat, record)
		id := objects.Sum(objects.Message, transcript.CanonicalMessage(record))
		records[same+i] = Record{ID: id, Measures: o.measures}
		entries[same+i] = o.entry
	})

	h := history{records: records, entries: entries, messages: make([]int, 0, count)}
	// A system prompt that is a member of the request comes first, wherever it stands.
	for _, wantMember := range []bool{true, false} {
		for i, piece := range split.Pieces {
			isMember := piece.Record[0] == '"'
			if isMember == wantMember && len(entries[i].Blocks) > 0 {
				h.messages = append(h.messages, i)
			}
		}
	}
	if len(h.messages) == 0 {
		return nil, transcript.ErrNoConversation
	}
	return &Body{
		Body:    split,
		Outline: Outline{Layout: split.Layout, records: records, entries: entries},
		history: h.withSteps(),
	}, nil
}

// UsesTools reports whether the body offers a tool or holds a result. Without either there is nothing to prune.
func (b *Body) UsesTools() bool {
	isResult := func(block transcript.Block) bool { return block.Kind == transcript.Result }
	holdsResult := func(entry transcript.Entry) bool { return slices.ContainsFunc(entry.Blocks, isResult) }
	return len(b.Tools) > 0 || slices.ContainsFunc(b.Outline.entries, holdsResult)
}

// Edits say how a view differs from its history.
// They go by content, so they apply to any body that holds the same texts.
type Edits map[Key]transcript.Edit

// EditsByKey takes edits that are keyed by index into the session's items.
func (s *Session) EditsByKey(edits map[int]transcript.Edit) Edits {
	keyed := make(Edits, len(edits))
	items := s.Items()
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
		return Edited{Edits: edits, Start: earlier.Start, Rest: earlier.Rest, layout: b.Layout}, nil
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
		return Edited{}, fmt.Errorf("edit the request: %w", err)
	}
	// What follows the last edit need not be copied.
	start := out.Bytes()
	rest := len(b.Data)
	for rest > 0 && len(start) > 0 && b.Data[rest-1] == start[len(start)-1] {
		start = start[:len(start)-1]
		rest--
	}
	return Edited{Edits: edits, Start: bytes.Clone(start), Rest: rest, layout: b.Layout}, nil
}

// resolve gives the body's items their keys.
func (b *Body) resolve() *live {
	source := Source{Format: transcript.Chat}
	return newLive(&State{Source: source, Records: b.Outline.records, Entries: b.Outline.entries})
}

// mayNeed reports whether an edit may name something in the pieces from index first on.
func (b *Body) mayNeed(edits Edits, first int) bool {
	held := map[Key]bool{}
	for i := first; i < len(b.Pieces); i++ {
		for n, block := range b.Outline.entries[i].Blocks {
			item := Item{Item: transcript.Item{Block: block}, Measure: b.Outline.records[i].Measures[n]}
			held[editKey(&item)] = true
		}
	}
	for key := range edits {
		key.Nth = 0
		if held[key] {
			return true
		}
	}
	return false
}
