package transcript

import (
	"bytes"
	"slices"
)

// A slot holds the records that are written in one piece's place: usually its own record, or none.
type slot [][]byte

// native writes the live records in the source's own format, repaired where no host would do that.
func (w *writer) native() {
	changes := w.editSplices()
	w.removeOrphans(changes)
	slots := w.splicedRecords(changes)
	if w.Format == Chat {
		w.repairMessageList(slots)
	}
	w.putSlots(slots)
}

// spliced writes the live records with nothing changed but what the edits ask for.
func (w *writer) spliced() { w.putSlots(w.splicedRecords(w.editSplices())) }

// splicedRecords returns a slot for each piece, with the live records that still say something, changed.
func (w *writer) splicedRecords(changes splices) []slot {
	written := slices.DeleteFunc(slices.Clone(w.Context.Records), func(record int) bool {
		return changes[record].empties(&w.Entries[record])
	})
	w.relink(changes, written)
	slots := make([]slot, len(w.Pieces))
	for _, record := range written {
		slots[record] = slot{changes[record].apply(w.Pieces[record].Record)}
	}
	return slots
}

func (w *writer) putSlots(slots []slot) {
	if w.isDocument() {
		w.putDocument(slots)
		return
	}
	for _, record := range slices.Concat(slots...) {
		w.put("%\n", record)
	}
}

// isDocument reports whether the records lie within one JSON value, and are not a stream of them.
func (w *writer) isDocument() bool {
	if w.Lines || len(w.Pieces) == 0 {
		return !w.Lines
	}
	opening := w.Pieces[0].Gap
	return skipGap(opening, 0) < len(opening)
}

// putDocument writes the slots within a JSON document's gaps.
func (w *writer) putDocument(slots []slot) {
	isFirstOfList := true
	for i, piece := range w.Pieces {
		// A gap is a comma between two elements, or else holds structure that has to stay.
		separator := piece.Gap
		if !isComma(piece.Gap) {
			w.put("%", piece.Gap)
			isFirstOfList = true
			separator = []byte(",")
		}
		for _, record := range slots[i] {
			if !isFirstOfList {
				w.put("%", separator)
			}
			w.put("%", record)
			isFirstOfList = false
		}
	}
	w.put("%", w.Tail)
}

// editSplices returns the changes that the edits make to each record.
func (w *writer) editSplices() splices {
	changes := make(splices, len(w.Entries))
	// lostReasoning says that the reply at hand has lost a Responses reasoning item. See [needsItsID].
	lostReasoning := false
	for i := range w.Context.Items {
		item := &w.Context.Items[i]
		if item.Role != Assistant || item.Kind == Thinking && item.Required {
			lostReasoning = false
		}
		if w.dropped[i] {
			changes.removeItem(item)
			if item.Kind == Thinking && w.Entries[item.Record].Type == apiResponses {
				lostReasoning = true
			}
			continue
		}
		if text, ok := w.replacement(i); ok {
			changes.of(item.Record).replaceText(w.Pieces[item.Record].Record, item.Value, text)
		}
		if lostReasoning && item.Kind != Thinking && !item.Required {
			w.changeMember(changes, item.Record, nil, "id")
		}
	}
	return changes
}

func (s splices) removeItem(item *Item) {
	// A stand-in for a call, or a result that an edit replaced, has no place of its own.
	if item.Whole.End == 0 {
		return
	}
	s.of(item.Record).removeAt(item.Whole)
	// A gateway keeps the text of reasoning beside its signature, and not within it.
	if item.Value.End > 0 {
		s.of(item.Record).removeAt(item.Value)
	}
}

// removeOrphans removes the results whose call is gone.
func (w *writer) removeOrphans(changes splices) {
	type position struct{ record, start int }
	isLive := map[position]bool{}
	isReplaced := map[string]bool{}
	for i := range w.Context.Items {
		item := &w.Context.Items[i]
		if isResult := item.Kind == Result || item.isLaterResult(); !isResult || w.dropped[i] {
			continue
		}
		isLive[position{item.Record, item.Whole.Start}] = true
		// A result that a context edit replaced has its text in the edit, and still needs its own record.
		if item.Whole.End == 0 {
			isReplaced[item.CallID] = true
		}
	}
	for _, record := range w.Context.Records {
		for _, block := range w.Entries[record].Blocks {
			if block.Kind == Result && !isLive[position{record, block.Whole.Start}] && !isReplaced[block.CallID] {
				changes.of(record).removeAt(block.Whole)
			}
		}
	}
}

// change replaces the value that find picks from a record, if there is one. A nil replacement removes it.
func (w *writer) change(changes splices, record int, replacement []byte, find func(value) value) {
	t := scan(w.Pieces[record].Record, outlineDepth)
	defer t.release()
	if old := find(t.root()); old.exists() && !bytes.Equal(old.raw(), replacement) {
		changes.of(record).replace(old, replacement)
	}
}

// changeMember is [writer.change] for the first of some keys that a record has.
func (w *writer) changeMember(changes splices, record int, replacement []byte, keys ...string) {
	w.change(changes, record, replacement, func(v value) value { return v.either(keys...) })
}

// relink mends the links that lead to records which are not written.
func (w *writer) relink(changes splices, written []int) {
	if w.rules.parentKey != "" {
		w.relinkParents(changes, written)
	}
	if w.rules.relink != nil {
		for _, record := range written {
			w.rules.relink(w, changes, record, written)
		}
	}
}

// relinkParents replaces each lost parent by the record before, since the written records form one chain.
func (w *writer) relinkParents(changes splices, written []int) {
	isWritten := make(map[string]bool, len(written))
	for _, record := range written {
		isWritten[w.Entries[record].ID] = true
	}
	previous := ""
	for _, record := range written {
		e := &w.Entries[record]
		if hasParent := e.Parent != "" && e.Parent != noParent; hasParent && !isWritten[e.Parent] {
			parent := []byte("null")
			if previous != "" {
				parent = quote(previous)
			}
			w.changeMember(changes, record, parent, w.rules.parentKey)
		}
		// The id in a header is the session's.
		if e.ID != "" && e.Type != piHeader {
			previous = e.ID
		}
	}
}
