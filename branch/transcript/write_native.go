package transcript

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
)

// native writes the live records in the source's own format.
func (w *writer) native() {
	splices, kept := w.splices()
	w.relink(splices, kept)
	records := make([][][]byte, len(w.Pieces))
	for _, record := range kept {
		records[record] = [][]byte{splices[record].apply(w.Pieces[record].Record)}
	}
	if w.Format == Chat {
		w.completeChat(records)
	}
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

// splices returns the changes to each record, and the live records that still hold something afterwards.
func (w *writer) splices() (splices []splice, kept []int) {
	splices = make([]splice, len(w.Entries))
	of := func(record int) splice {
		if splices[record] == nil {
			splices[record] = splice{}
		}
		return splices[record]
	}
	type position struct{ record, start int }
	results := map[position]bool{}
	replaced := map[string]bool{}
	for i := range w.Context.Items {
		item := &w.Context.Items[i]
		if w.dropped[i] {
			if item.Whole.End > 0 {
				of(item.Record)[item.Whole.Start] = nil
			}
			continue
		}
		if text, ok := w.replacement(i); ok {
			of(item.Record).replaceText(w.Pieces[item.Record].Record, item.Value, text)
		}
		if item.Kind == Result {
			results[position{item.Record, item.Whole.Start}] = true
			// A result that a context edit replaced has its text in the edit, and still needs its own record.
			if item.Whole.End == 0 {
				replaced[item.CallID] = true
			}
		}
	}
	for _, record := range w.Context.Records {
		e := &w.Entries[record]
		emptied := len(e.Blocks) > 0 && !e.Compaction
		for _, b := range e.Blocks {
			if b.Kind == Result && !results[position{record, b.Whole.Start}] && !replaced[b.CallID] {
				of(record)[b.Whole.Start] = nil
			}
			replacement, changed := splices[record][b.Whole.Start]
			emptied = emptied && changed && replacement == nil
		}
		if !emptied {
			kept = append(kept, record)
		}
	}
	return splices, kept
}

// relink mends the links that lead to records which are not written.
// The records that are written form one chain, so a lost parent becomes the record before.
func (w *writer) relink(splices []splice, kept []int) {
	written := make(map[string]bool, len(kept))
	for _, record := range kept {
		written[w.Entries[record].ID] = true
	}
	set := func(record int, link func(value) value, replacement []byte) {
		t := scan(w.Pieces[record].Record, outlineDepth)
		defer t.release()
		if old := link(t.root()); old.exists() && !bytes.Equal(old.raw(), replacement) {
			if splices[record] == nil {
				splices[record] = splice{}
			}
			splices[record][old.span().Start] = replacement
		}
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
			set(record, func(v value) value { return v.either("parentId", "parentUuid") }, parent)
		}
		switch {
		case w.Format == Pi && e.Compaction:
			place, id := firstKept(piFirstKept(w.Entries, record))
			if strings.HasPrefix(e.Refs[0], piIndexPrefix) {
				id = strconv.AppendInt(nil, int64(place), 10)
			}
			set(record, func(v value) value { return v.either("firstKeptEntryIndex", "firstKeptEntryId") }, id)
		case w.Format == OpenCode && len(e.Refs) > 0 && !written[e.Refs[0]]:
			if index := openCodeIndex(w.Entries[:record], e.Refs[0]); index >= 0 {
				_, id := firstKept(index)
				set(record, openCodeKeptLink, id)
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
