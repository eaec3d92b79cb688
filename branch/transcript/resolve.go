package transcript

import (
	"cmp"
	"slices"
)

// Resolve works out what the model sees from the outlines of all of a transcript's records.
// In the result, the results of each reply directly follow it, and every result has its call.
func Resolve(format Format, entries []Entry) Context {
	h := history{entries: entries, records: make([]int, 0, len(entries))}
	format.reader().resolve(&h)
	slices.Sort(h.records)
	context := Context{Items: pair(format, entries, h.items), Records: slices.Compact(h.records), Rewrites: h.rewrites.inForce, Rewritten: h.rewrites.boundaries}
	pinReasoning(context.Items)
	for _, record := range slices.Backward(context.Records) {
		context.Model, context.Provider = cmp.Or(context.Model, entries[record].Model), cmp.Or(context.Provider, entries[record].Provider)
	}
	return context
}

// A history collects the live records, and their blocks in the order in which they are sent.
type history struct {
	entries  []Entry
	items    []Item
	records  []int
	rewrites claudeRewrites
}

// send makes records live, with their blocks.
func (h *history) send(records ...int) {
	for _, record := range records {
		h.sendBlocks(record, h.entries[record].Blocks)
	}
}

// sendBlocks makes a record live, with these of its blocks.
func (h *history) sendBlocks(record int, blocks []Block) {
	if h.items == nil && len(blocks) > 0 {
		total := 0
		for i := range h.entries {
			total += len(h.entries[i].Blocks)
		}
		h.items = make([]Item, 0, total)
	}
	h.records = append(h.records, record)
	for i := range blocks {
		h.items = append(h.items, Item{blocks[i], record})
	}
}

// lastCompaction returns the place among records of the newest compaction, or -1.
func (h *history) lastCompaction(records []int) int {
	at := len(records) - 1
	for at >= 0 && !h.entries[records[at]].Compaction {
		at--
	}
	return at
}

// An idIndex finds the newest record with an id. It builds its map only once a link leads further than the last record.
type idIndex struct {
	entries []Entry
	added   []int
	byID    map[string]int
	// mapped is how many of the added records are in the map.
	mapped int
}

func (x *idIndex) add(record int) {
	if x.added == nil {
		x.added = make([]int, 0, len(x.entries))
	}
	if x.entries[record].ID != "" {
		x.added = append(x.added, record)
	}
}

func (x *idIndex) find(id string) (record int, ok bool) {
	if id == "" || id == noParent || len(x.added) == 0 {
		return 0, false
	}
	// Parallel calls and bookkeeping put a few records between a child and its parent.
	const nearby = 16
	for _, record := range slices.Backward(x.added[max(0, len(x.added)-nearby):]) {
		if x.entries[record].ID == id {
			return record, true
		}
	}
	if x.byID == nil {
		x.byID = make(map[string]int, len(x.entries))
	}
	for ; x.mapped < len(x.added); x.mapped++ {
		x.byID[x.entries[x.added[x.mapped]].ID] = x.added[x.mapped]
	}
	record, ok = x.byID[id]
	return record, ok
}
