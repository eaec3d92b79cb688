package branch

import (
	"bytes"

	"github.com/jevctx/jevctx/branch/parallel"
	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/objects"
)

// A delta is how an input differs from a session's records.
type delta struct {
	op     Op
	source Source
	// The pieces take the place of the records from index first on, and have these ids.
	first  int
	pieces []transcript.Piece
	ids    []objects.ID
	// parsed holds, by index, the pieces that a request body has hashed and outlined already.
	parsed map[int]*parsedPiece
	tail   []byte
	seen   Fingerprint
	// firstLine is the number of the line in which the first piece's gap starts.
	firstLine     int
	missingParent string
	freshTokens   int
	// lookUps are the look-up refs that should lead to the branch.
	lookUps []string
}

func (d *delta) hashPieces() {
	d.ids = make([]objects.ID, len(d.pieces))
	parallel.For(len(d.ids), func(i int) {
		if known := d.parsed[i]; known != nil {
			d.ids[i] = known.ID
		} else {
			d.ids[i] = objects.Sum(objects.Message, d.pieces[i].Record)
		}
	})
}

func (d *delta) outline(piece int) outline {
	if known := d.parsed[piece]; known != nil {
		return outline{known.entry, known.Measures}
	}
	return outlineOf(d.source.Format, d.pieces[piece].Record)
}

// store adds the records and gaps that the session lacks to w.
// It returns the change that they make, and the indexes of the new records among the pieces.
func (d *delta) store(s *Session, w *writes) (messages *Messages, fresh []int) {
	storeGap := func(gap []byte, old objects.ID) objects.ID {
		if bytes.Equal(gap, newline) {
			return objects.ID{}
		}
		id := objects.Sum(objects.Gap, gap)
		if id != old {
			w.objects = append(w.objects, newObject{id, objects.Gap, gap})
		}
		s.texts.add(id, gap)
		return id
	}

	messages = &Messages{Keep: d.first, Gaps: map[int]objects.ID{}, Tail: storeGap(d.tail, s.Tail), Seen: d.seen}
	for i, from := range d.matches(&s.State) {
		piece, index := d.pieces[i], d.first+i
		var oldGap objects.ID
		if from < 0 {
			messages.Append = append(messages.Append, d.ids[i])
			fresh = append(fresh, i)
			w.objects = append(w.objects, newObject{d.ids[i], objects.Message, piece.Record})
		} else {
			messages.reuse(from, index)
			oldGap = s.Records[from].Gap
		}
		gap := storeGap(piece.Gap, oldGap)
		if gap != oldGap {
			messages.Gaps[index] = gap
		}
		s.texts.add(d.ids[i], piece.Record)
	}
	return messages, fresh
}

// reuse makes one of the parent's records the next one, at an index.
func (m *Messages) reuse(from, index int) {
	if isInPlace := from == index; isInPlace && index == m.Keep {
		m.Keep++
		return
	}
	if len(m.Reuse) > 0 {
		last := &m.Reuse[len(m.Reuse)-1]
		if last.After == len(m.Append) && last.From+last.Count == from {
			last.Count++
			return
		}
	}
	m.Reuse = append(m.Reuse, reused{After: len(m.Append), From: from, Count: 1})
}

func (m *Messages) changesNothingIn(s *State) bool {
	sameRecords := len(m.Append) == 0 && m.Keep == len(s.Records)
	return sameRecords && len(m.Gaps) == 0 && m.Tail == s.Tail
}

// matches returns, for each piece, the index of the same record in the state, or -1. The indexes rise.
func (d *delta) matches(s *State) []int {
	found := make([]int, len(d.ids))
	next := d.first
	// unique holds the place of each old record that occurs once. Only those can say where the two lists agree again.
	var unique map[objects.ID]int
	for i, id := range d.ids {
		found[i] = -1
		if next >= len(s.Records) || d.source.Format != s.Source.Format {
			continue
		}
		if s.Records[next].ID != id {
			if unique == nil {
				unique = placesOf(s.Records, next)
			}
			if unique[id] <= next {
				continue
			}
			next = unique[id]
		}
		found[i] = next
		next++
	}
	return found
}

// placesOf returns the index of each record from first on, or -1 for one that occurs twice.
func placesOf(records []Record, first int) map[objects.ID]int {
	places := make(map[objects.ID]int, len(records)-first)
	for index := first; index < len(records); index++ {
		id := records[index].ID
		if _, twice := places[id]; twice {
			places[id] = -1
		} else {
			places[id] = index
		}
	}
	return places
}
