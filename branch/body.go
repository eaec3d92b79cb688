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
	// history lists the pieces that say something, in the order in which the model reads them.
	history history
}

// An Outline is a parsed body without its text. It is kept so that the next request parses only its new messages.
type Outline struct {
	transcript.Layout
	// parsed is parallel to the layout. Later outlines share its elements.
	parsed []*parsedPiece
}

// A parsedPiece is what a body's record says.
type parsedPiece struct {
	// Record has the id of the [transcript.CanonicalMessage].
	Record
	entry transcript.Entry
	// isCanonical says that the record is that message, byte for byte.
	isCanonical bool
}

func parsePiece(record []byte) *parsedPiece {
	o := outlineOf(transcript.Chat, record)
	canonical := transcript.CanonicalMessage(record)
	return &parsedPiece{
		Record:      Record{ID: objects.Sum(objects.Message, canonical), Measures: o.measures},
		entry:       o.entry,
		isCanonical: bytes.Equal(canonical, record),
	}
}

// ReadBody parses a body. It takes what it can from the earlier outline that starts most like it, or else from the
// first. Closest is that outline's index, or -1 if none starts like the body.
func ReadBody(data []byte, earlier ...Outline) (_ *Body, closest int, _ error) {
	closest = -1
	var known transcript.Layout
	for i, outline := range earlier {
		if shared := outline.Shared(data, known); shared > len(known) {
			closest = i
			known = outline.Layout[:shared]
		}
	}
	split, err := transcript.SplitBody(data, known)
	if err != nil {
		return nil, closest, err
	}

	var source Outline
	if len(earlier) > 0 {
		source = earlier[max(closest, 0)]
	}
	parsed := source.parse(split)
	h := history{messages: readingOrder(split.Pieces, parsed)}
	if len(h.messages) == 0 {
		return nil, closest, transcript.ErrNoConversation
	}
	return &Body{Body: split, Outline: Outline{split.Layout, parsed}, history: h.withSteps()}, closest, nil
}

// parse returns what each of a later body's records says. It parses only those that the outline lacks.
func (o Outline) parse(next transcript.Body) []*parsedPiece {
	parsed := make([]*parsedPiece, len(next.Pieces))
	same := copy(parsed, o.parsed[:o.SharedWith(next.Layout)])
	// Records move when one before them changes, as a prompt does that holds the time.
	moved := make(map[xxh3.Uint128]*parsedPiece, len(o.parsed)-same)
	for i := same; i < len(o.parsed); i++ {
		moved[o.Hash(i)] = o.parsed[i]
	}
	var unknown []int
	for i := same; i < len(parsed); i++ {
		parsed[i] = moved[next.Layout.Hash(i)]
		if parsed[i] == nil {
			unknown = append(unknown, i)
		}
	}
	parallel.For(len(unknown), func(n int) { parsed[unknown[n]] = parsePiece(next.Pieces[unknown[n]].Record) })
	return parsed
}

// readingOrder returns the pieces that say something, in the order in which the model reads them.
// A system prompt in a field of its own, as in `"system": "..."`, comes first wherever it stands in the JSON.
func readingOrder(pieces []transcript.Piece, parsed []*parsedPiece) []historyMessage {
	var system []historyMessage
	messages := make([]historyMessage, 0, len(pieces))
	for i, p := range parsed {
		if len(p.entry.Blocks) == 0 {
			continue
		}
		m := historyMessage{index: i, Record: &p.Record, entry: &p.entry}
		startsWithFieldName := pieces[i].Record[0] == '"'
		if startsWithFieldName {
			system = append(system, m)
		} else {
			messages = append(messages, m)
		}
	}
	return slices.Insert(messages, 0, system...)
}

// UsesTools reports whether the body offers a tool or holds a result. Without either there is nothing to prune.
func (b *Body) UsesTools() bool {
	isResult := func(block transcript.Block) bool { return block.Kind == transcript.Result }
	holdsResult := func(p *parsedPiece) bool { return slices.ContainsFunc(p.entry.Blocks, isResult) }
	return len(b.Tools) > 0 || slices.ContainsFunc(b.Outline.parsed, holdsResult)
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

	state := b.asState()
	resolved := newLive(state)
	view := transcript.View{
		Format: transcript.Chat, Lines: b.Lines, Entries: state.Entries, Pieces: b.Pieces, Tail: b.Tail,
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
	same := b.Layout.SharedWith(earlier.layout)
	sharesEditedPart := b.Layout.End(same) >= earlier.RestOffset
	return sharesEditedPart && maps.Equal(edits, earlier.Edits) && !b.mayEditFrom(same, edits)
}

// asState returns the body as a session would hold it, from which its items get their keys.
func (b *Body) asState() *State {
	count := len(b.Outline.parsed)
	s := &State{
		Source:  Source{Format: transcript.Chat},
		Records: make([]Record, count),
		Entries: make([]transcript.Entry, count),
	}
	for i, p := range b.Outline.parsed {
		s.Records[i] = p.Record
		s.Entries[i] = p.entry
	}
	return s
}

// mayEditFrom reports whether an edit may name something in the pieces from index first on.
func (b *Body) mayEditFrom(first int, edits Edits) bool {
	held := map[Key]bool{}
	for _, p := range b.Outline.parsed[first:] {
		for n, block := range p.entry.Blocks {
			item := Item{Item: transcript.Item{Block: block}, Measure: p.Measures[n]}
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
