package transcript

import (
	"cmp"
	"slices"
)

// An Item is a block that the model sees, and the index of the record that holds it.
type Item struct {
	Block
	Record int
}

// A Context is the live part of a transcript: what the model sees, without what was rewound or compacted.
type Context struct {
	// Items are in the order in which they are sent.
	Items []Item
	// Records are the indexes, in file order, of the records that make up this context in the source's own format.
	Records []int
	// Rewrites are the times that the host copied this context, oldest first.
	Rewrites []Rewrite
	// Rewritten are the boundaries of all the rewrites in the file, including those that are no longer live.
	Rewritten []int
	// Model and Provider are the ones that were last in use.
	Model, Provider string
}

// Resolve works out what the model sees from the outlines of all of a transcript's records.
// In the result, the results of each reply directly follow it, and every result has its call.
func Resolve(format Format, entries []Entry) Context {
	h := history{entries: entries, records: make([]int, 0, len(entries))}
	format.rules().resolve(&h)
	slices.Sort(h.records)
	context := Context{
		Items:     pair(format.rules(), entries, h.items),
		Records:   slices.Compact(h.records),
		Rewrites:  h.rewrites.inForce,
		Rewritten: h.rewrites.boundaries,
	}
	requireReasoning(context.Items)
	for _, record := range slices.Backward(context.Records) {
		context.Model = cmp.Or(context.Model, entries[record].Model)
		context.Provider = cmp.Or(context.Provider, entries[record].Provider)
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
		h.items = make([]Item, 0, countBlocks(h.entries))
	}
	h.records = append(h.records, record)
	for i := range blocks {
		h.items = append(h.items, Item{blocks[i], record})
	}
}

func countBlocks(entries []Entry) (count int) {
	for i := range entries {
		count += len(entries[i].Blocks)
	}
	return count
}

// lastCompaction returns the place among records of the newest compaction, or -1.
func (h *history) lastCompaction(records []int) int {
	at := len(records) - 1
	for at >= 0 && !h.entries[records[at]].Compaction {
		at--
	}
	return at
}
