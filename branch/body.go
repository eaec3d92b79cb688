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

// An Outline is a parsed body without its text. It is kept so that the next request parses only its new messages.
type Outline struct {
	transcript.Layout
	// records and entries are parallel to the layout. A record has the id of its [transcript.CanonicalMessage].
	records []Record
	entries []transcript.Entry
}

// ReadBody parses a body. Leading messages that an earlier body has too are not parsed again.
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

	h := history{records: records, entries: entries, messages: readingOrder(split.Pieces, entries)}
	if len(h.messages) == 0 {
		return nil, transcript.ErrNoConversation
	}
	return &Body{
		Body:    split,
		Outline: Outline{Layout: split.Layout, records: records, entries: entries},
		history: h.withSteps(),
	}, nil
}

// readingOrder returns the indexes of the pieces that say something, in the order in which the model reads them.
// A system prompt in a field of its own, as in `"system": "..."`, comes first wherever it stands in the JSON.
func readingOrder(pieces []transcript.Piece, entries []transcript.Entry) []int {
	var system []int
	messages := make([]int, 0, len(pieces))
	for i, piece := range pieces {
		if len(entries[i].Blocks) == 0 {
			continue
		}
		startsWithFieldName := piece.Record[0] == '"'
		if startsWithFieldName {
			system = append(system, i)
		} else {
			messages = append(messages, i)
		}
	}
	return slices.Insert(messages, 0, system...)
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

// EditsByKey converts edits that are keyed by index into the session's items, so that they can be made in a body.
func (s *Session) EditsByKey(edits map[int]transcript.Edit) Edits {
	keyed := make(Edits, len(edits))
	items := s.Items()
	for index, edit := range edits {
		keyed[editKey(&items[index])] = edit
	}
	return keyed
}

// editKey is the item's key or, for an item that has no text to hash, its signature.
func editKey(item *Item) Key {
	if item.ID.IsZero() {
		return Key{CallID: item.Signature}
	}
	return item.Key()
}

// An Edited is a body with edits made in it. Its bytes are Start, followed by the original body from RestOffset on.
type Edited struct {
	Edits      Edits
	Start      []byte
	RestOffset int

	// layout is that of the original body.
	layout transcript.Layout
}

// Edit makes edits in the body, and leaves every other byte as it is.
// If they are the ones made in an earlier body that starts the same way, the start is taken from there.
func (b *Body) Edit(edits Edits, earlier Edited) (Edited, error) {
	if len(edits) == 0 {
		return Edited{}, nil
	}
	if b.canReuse(earlier, edits) {
		return Edited{Edits: edits, Start: earlier.Start, RestOffset: earlier.RestOffset, layout: b.Layout}, nil
	}

	resolved := b.resolve()
	view := transcript.View{
		Format: transcript.Chat, Lines: b.Lines, Entries: b.Outline.entries, Pieces: b.Pieces, Tail: b.Tail,
		Context: resolved.context, Edits: map[int]transcript.Edit{},
	}
	items := resolved.items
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
	return Edited{Edits: edits, Start: bytes.Clone(start), RestOffset: rest, layout: b.Layout}, nil
}

// canReuse reports whether making the edits in this body would give the same start as in an earlier one.
func (b *Body) canReuse(earlier Edited, edits Edits) bool {
	same := 0
	for same < min(len(b.Layout), len(earlier.layout)) && b.Layout[same] == earlier.layout[same] {
		same++
	}
	sharesEditedPart := b.Layout.End(same) >= earlier.RestOffset
	return sharesEditedPart && maps.Equal(edits, earlier.Edits) && !b.mayEditFrom(same, edits)
}

// resolve gives the body's items their keys.
func (b *Body) resolve() *live {
	source := Source{Format: transcript.Chat}
	return newLive(&State{Source: source, Records: b.Outline.records, Entries: b.Outline.entries})
}

// mayEditFrom reports whether an edit may name something in the pieces from index first on.
func (b *Body) mayEditFrom(first int, edits Edits) bool {
	held := map[Key]bool{}
	for i := first; i < len(b.Pieces); i++ {
		for n, block := range b.Outline.entries[i].Blocks {
			item := Item{Item: transcript.Item{Block: block}, Measure: b.Outline.records[i].Measures[n]}
			held[editKey(&item)] = true
		}
	}
	for key := range edits {
		// Repeats of a text were not numbered above, so any of them counts.
		key.Nth = 0
		if held[key] {
			return true
		}
	}
	return false
}
