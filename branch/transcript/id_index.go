package transcript

import "slices"

// An idIndex finds the newest record with an id. Nearly every link leads to one of the last few records,
// so it builds its map only once a link leads further.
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

// newest returns the record that was added last.
func (x *idIndex) newest() int { return x.added[len(x.added)-1] }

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
	for _, record := range x.added[x.mapped:] {
		x.byID[x.entries[record].ID] = record
	}
	x.mapped = len(x.added)
	record, ok = x.byID[id]
	return record, ok
}
