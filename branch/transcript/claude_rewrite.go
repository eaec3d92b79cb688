package transcript

import "slices"

// A Rewrite is a compaction in which Claude Code kept its history, as it does for a sweep. It writes every row
// again, perhaps with other text in a result, and perhaps without thinking. The context goes on holding the originals.
type Rewrite struct {
	// Boundary is the record that precedes the copies.
	Boundary int
	// Copies gives the record that the host has held since then in place of each earlier one. It has let go of the others.
	Copies map[int]int
}

// claudeRewrites follows the rewrites in a file.
type claudeRewrites struct {
	// inForce are those that lead to the newest row, and atRow those that led to each row since the first.
	inForce []Rewrite
	atRow   map[int][]Rewrite
	// originals gives the row that each copy repeats, and end the last copy.
	originals  map[int]int
	end        int
	boundaries []int
}

// A rowKey is what a copy shares with its original.
type rowKey struct {
	time                int64
	kind, reply, callID string
	block               Kind
	size                int
}

func keyOfRow(e *Entry) rowKey {
	key := rowKey{time: e.Time, kind: e.Type, reply: e.Reply}
	if len(e.Blocks) > 0 {
		first := &e.Blocks[0]
		if key.block, key.callID = first.Kind, first.CallID; first.CallID == "" {
			key.size = first.Value.End - first.Value.Start
		}
	}
	return key
}

// isRewritten reports whether a row is part of a rewrite. If so, whatever hangs from it will hang from its original.
func (t *claudeTree) isRewritten(row int) bool {
	r, e := &t.rewrites, &t.entries[row]
	switch {
	case e.Compaction && t.startsRewrite(row):
		t.steps[row] = &step{}
	case r.atRow == nil:
		return false
	case row <= r.end:
		t.steps[row] = t.steps[t.ids.added[len(t.ids.added)-1]]
		if original, copied := r.originals[row]; copied {
			t.steps[row] = t.steps[original]
		}
	default:
		// The user can rewind to a prompt from before a rewrite.
		if parent, ok := t.ids.find(e.Parent); t.kinds[row] == claudePrompt && (ok || e.Parent == noParent) {
			if r.inForce = nil; ok {
				r.inForce = r.atRow[parent]
			}
		}
		if e.Compaction {
			r.inForce = nil
		}
		r.atRow[row] = r.inForce
		return false
	}
	r.atRow[row] = r.inForce
	t.ids.add(row)
	return true
}

// startsRewrite reports whether a boundary is followed by a copy of every live result, and by no summary.
func (t *claudeTree) startsRewrite(boundary int) bool {
	if len(t.entries[boundary].Refs) > 0 || t.entries[boundary].ID == "" {
		return false
	}
	live, waiting := t.liveRows(), map[rowKey][]int{}
	for _, row := range live {
		key := keyOfRow(&t.entries[row])
		waiting[key] = append(waiting[key], row)
	}
	copies, last, row := map[int]int{}, boundary, boundary+1
	for ; row < len(t.entries); row++ {
		e := &t.entries[row]
		if key := keyOfRow(e); t.kinds[row] != "" && e.Time < t.entries[boundary].Time && len(waiting[key]) > 0 {
			copies[waiting[key][0]], waiting[key], last = row, waiting[key][1:], row
		} else if e.Compaction || t.kinds[row] == claudeReply && e.Time >= t.entries[boundary].Time {
			break
		} else if t.holds(row, Summary) || t.holds(row, Result) {
			return false
		}
	}
	// The host may still be writing, and then the results that it has yet to copy are the newest.
	if row == len(t.entries) {
		for len(live) > 0 && copies[live[len(live)-1]] == 0 {
			live = live[:len(live)-1]
		}
	}
	if len(copies) == 0 || slices.ContainsFunc(live, func(row int) bool { return copies[row] == 0 && t.holds(row, Result) }) {
		return false
	}
	r := &t.rewrites
	if r.atRow == nil {
		r.atRow, r.originals = map[int][]Rewrite{}, map[int]int{}
	}
	for original, copied := range copies {
		r.originals[copied] = original
	}
	r.inForce, r.end = append(slices.Clip(r.inForce), Rewrite{boundary, copies}), last
	r.boundaries = append(r.boundaries, boundary)
	return true
}

func (t *claudeTree) holds(row int, kind Kind) bool {
	return slices.ContainsFunc(t.entries[row].Blocks, func(b Block) bool { return b.Kind == kind })
}
