package transcript

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
)

// native writes the live records in the source's own format, repaired where no host would do that.
func (w *writer) native() {
	splices := w.editSplices()
	w.removeOrphans(splices)
	records := w.splicedRecords(splices)
	if w.Format == Chat {
		w.completeChat(records)
	}
	w.putRecords(records)
}

// spliced writes the live records with nothing changed but what the edits ask for.
func (w *writer) spliced() { w.putRecords(w.splicedRecords(w.editSplices())) }

// splicedRecords returns what takes each piece's place: its record with the changes made, or nothing.
func (w *writer) splicedRecords(splices splices) [][][]byte {
	kept := slices.DeleteFunc(slices.Clone(w.Context.Records), func(record int) bool { return splices[record].empties(&w.Entries[record]) })
	w.relink(splices, kept)
	records := make([][][]byte, len(w.Pieces))
	for _, record := range kept {
		records[record] = [][]byte{splices[record].apply(w.Pieces[record].Record)}
	}
	return records
}

func (w *writer) putRecords(records [][][]byte) {
	if w.Lines || len(w.Pieces) > 0 && skipGap(w.Pieces[0].Gap, 0) == len(w.Pieces[0].Gap) {
		for _, record := range slices.Concat(records...) {
			w.put("%\n", record)
		}
		return
	}
	w.nativeDocument(records)
}

// nativeDocument writes, within a JSON document's gaps, the records that take each piece's place.
func (w *writer) nativeDocument(records [][][]byte) {
	// A gap is a comma between two elements, or else holds structure that has to stay.
	atStart := true
	for i, piece := range w.Pieces {
		separator := piece.Gap
		if string(bytes.TrimSpace(piece.Gap)) != "," {
			w.put("%", piece.Gap)
			atStart, separator = true, []byte(",")
		}
		for _, record := range records[i] {
			if !atStart {
				w.put("%", separator)
			}
			w.put("%", record)
			atStart = false
		}
	}
	w.put("%", w.Tail)
}

// editSplices returns the changes that the edits make to each record.
func (w *writer) editSplices() splices {
	splices := make(splices, len(w.Entries))
	items := w.Context.Items
	// unreasoned says that the reply at hand has lost a Responses reasoning item.
	unreasoned := false
	for i := range items {
		item := &items[i]
		unreasoned = unreasoned && item.Role == Assistant
		if item.Kind == Thinking && item.Pinned {
			unreasoned = false
		}
		if w.dropped[i] {
			// A gateway keeps the text of reasoning beside its signature.
			for _, span := range [...]byteRange{item.Whole, item.Value} {
				if span.End > 0 && item.Whole.End > 0 {
					splices.of(item.Record)[span.Start] = nil
				}
			}
			unreasoned = unreasoned || item.Kind == Thinking && w.Entries[item.Record].Type == chatResponses
			continue
		}
		if text, ok := w.replacement(i); ok {
			splices.of(item.Record).replaceText(w.Pieces[item.Record].Record, item.Value, text)
		}
		// OpenAI refuses an item that it knows by its id, if the reasoning that led to it is missing.
		if unreasoned && item.Kind != Thinking && !item.Pinned {
			w.change(splices, item.Record, func(v value) value { return v.get("id") }, nil)
		}
	}
	return splices
}

// removeOrphans removes the results whose call is gone.
func (w *writer) removeOrphans(splices splices) {
	type position struct{ record, start int }
	results := map[position]bool{}
	replaced := map[string]bool{}
	for i := range w.Context.Items {
		if item := &w.Context.Items[i]; (item.Kind == Result || item.isLaterResult()) && !w.dropped[i] {
			results[position{item.Record, item.Whole.Start}] = true
			// A result that a context edit replaced has its text in the edit, and still needs its own record.
			if item.Whole.End == 0 {
				replaced[item.CallID] = true
			}
		}
	}
	for _, record := range w.Context.Records {
		for _, b := range w.Entries[record].Blocks {
			if b.Kind == Result && !results[position{record, b.Whole.Start}] && !replaced[b.CallID] {
				splices.of(record)[b.Whole.Start] = nil
			}
		}
	}
}

// change replaces the value that find picks from a record, if there is one. A nil replacement removes it.
func (w *writer) change(splices splices, record int, find func(value) value, replacement []byte) {
	t := scan(w.Pieces[record].Record, outlineDepth)
	defer t.release()
	if old := find(t.root()); old.exists() && !bytes.Equal(old.raw(), replacement) {
		splices.of(record)[old.span().Start] = replacement
	}
}

// relink mends the links that lead to records which are not written.
// The records that are written form one chain, so a lost parent becomes the record before.
func (w *writer) relink(splices splices, kept []int) {
	written := make(map[string]bool, len(kept))
	for _, record := range kept {
		written[w.Entries[record].ID] = true
	}
	// firstKept returns the place and id of the first written record at or after an index.
	firstKept := func(index int) (int, []byte) {
		place, _ := slices.BinarySearch(kept, index)
		return place, quote(w.Entries[kept[place]].ID)
	}
	previous := ""
	for _, record := range kept {
		e := &w.Entries[record]
		if (w.Format == Pi || w.Format == Claude) && e.Parent != "" && e.Parent != noParent && !written[e.Parent] {
			parent := []byte("null")
			if previous != "" {
				parent = quote(previous)
			}
			w.change(splices, record, func(v value) value { return v.either("parentId", "parentUuid") }, parent)
		}
		switch {
		case w.Format == Pi && e.Compaction:
			place, id := firstKept(piFirstKept(w.Entries, record))
			if strings.HasPrefix(e.Refs[0], piIndexPrefix) {
				id = strconv.AppendInt(nil, int64(place), 10)
			}
			w.change(splices, record, func(v value) value { return v.either("firstKeptEntryIndex", "firstKeptEntryId") }, id)
		case w.Format == OpenCode && len(e.Refs) > 0 && !written[e.Refs[0]]:
			if index := openCodeIndex(w.Entries[:record], e.Refs[0]); index >= 0 {
				_, id := firstKept(index)
				w.change(splices, record, openCodeKeptLink, id)
			}
		}
		if e.ID != "" && (w.Format != Pi || e.Type != piHeader) {
			previous = e.ID
		}
	}
}

// openCodeKeptLink returns the value with which a compaction names the first message that it keeps.
func openCodeKeptLink(message value) value {
	for part := range message.get("parts").elements {
		if link := part.get("tail_start_id"); link.exists() {
			return link
		}
	}
	return message.get("metadata").get("keepID")
}
