package transcript

import "slices"

// A Rewrite is a compaction in which Claude Code kept its history, as it does for a sweep. It writes every row again,
// perhaps with other text in a result, and perhaps without thinking. The context goes on holding the originals.
type Rewrite struct {
	// Boundary is the record that precedes the copies.
	Boundary int
	// Copies gives the copy of each earlier record. The host no longer sends a record that has none.
	Copies map[int]int
}

// claudeRewrites follows the rewrites in a file.
type claudeRewrites struct {
	// inForce are those that lead to the newest row, and atRow those that led to each row since the first rewrite.
	inForce []Rewrite
	atRow   map[int][]Rewrite
	// originals gives the row that each copy repeats.
	originals  map[int]int
	lastCopy   int
	boundaries []int
}

func (r *claudeRewrites) add(rewrite Rewrite) {
	if r.atRow == nil {
		r.atRow = map[int][]Rewrite{}
		r.originals = map[int]int{}
	}
	r.lastCopy = rewrite.Boundary
	for original, copied := range rewrite.Copies {
		r.originals[copied] = original
		r.lastCopy = max(r.lastCopy, copied)
	}
	r.inForce = append(slices.Clip(r.inForce), rewrite)
	r.boundaries = append(r.boundaries, rewrite.Boundary)
}

// followRewrite reports whether a row is part of a rewrite. If so, whatever hangs from it will hang from its original.
func (t *claudeTree) followRewrite(row int) bool {
	r := &t.rewrites
	switch rewrite, startsRewrite := t.rewriteAt(row); {
	case startsRewrite:
		r.add(rewrite)
		t.steps[row] = &step{}
	case r.atRow == nil:
		return false
	case row <= r.lastCopy:
		original, isCopy := r.originals[row]
		if !isCopy {
			original = t.ids.newest()
		}
		t.steps[row] = t.steps[original]
	default:
		r.inForce = t.rewritesLeadingTo(row)
		r.atRow[row] = r.inForce
		return false
	}
	r.atRow[row] = r.inForce
	t.ids.add(row)
	return true
}

// rewritesLeadingTo returns the rewrites that are in force at a row which is part of none.
func (t *claudeTree) rewritesLeadingTo(row int) []Rewrite {
	e := &t.entries[row]
	if e.Compaction {
		return nil
	}
	// The user can rewind to a prompt from before a rewrite.
	if t.kinds[row] == claudePrompt {
		if e.Parent == noParent {
			return nil
		}
		if parent, ok := t.ids.find(e.Parent); ok {
			return t.rewrites.atRow[parent]
		}
	}
	return t.rewrites.inForce
}

// rewriteAt returns the rewrite that a row starts: a boundary that a copy of every live result follows, and no summary.
func (t *claudeTree) rewriteAt(boundary int) (rewrite Rewrite, ok bool) {
	if e := &t.entries[boundary]; !e.Compaction || len(e.Refs) > 0 || e.ID == "" {
		return Rewrite{}, false
	}
	live := t.liveRows()
	copies, reachedEnd := t.findCopies(live, boundary)
	if len(copies) == 0 {
		return Rewrite{}, false
	}
	// The host may still be writing, and then the rows that it has yet to copy are the newest.
	for reachedEnd && copies[live[len(live)-1]] == 0 {
		live = live[:len(live)-1]
	}
	for _, row := range live {
		if copies[row] == 0 && t.entries[row].holds(Result) {
			return Rewrite{}, false
		}
	}
	return Rewrite{boundary, copies}, true
}

// findCopies matches the rows after a boundary to the live ones, up to the next reply or the end of the file.
// It finds none if a summary or an unknown result is among them.
func (t *claudeTree) findCopies(live []int, boundary int) (copies map[int]int, reachedEnd bool) {
	uncopied := map[rowKey][]int{}
	for _, row := range live {
		key := keyOfRow(&t.entries[row])
		uncopied[key] = append(uncopied[key], row)
	}
	copies = map[int]int{}
	for row := boundary + 1; row < len(t.entries); row++ {
		e := &t.entries[row]
		key := keyOfRow(e)
		// A copy keeps its original's time.
		isOld := e.Time < t.entries[boundary].Time
		switch originals := uncopied[key]; {
		case t.kinds[row] != "" && isOld && len(originals) > 0:
			copies[originals[0]] = row
			uncopied[key] = originals[1:]
		case e.Compaction, t.kinds[row] == claudeReply && !isOld:
			return copies, false
		case e.holds(Summary), e.holds(Result):
			return nil, false
		}
	}
	return copies, true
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
	if len(e.Blocks) == 0 {
		return key
	}
	first := &e.Blocks[0]
	key.block = first.Kind
	key.callID = first.CallID
	// A result's copy may have been shortened, so its size does not count.
	if first.CallID == "" {
		key.size = first.Value.length()
	}
	return key
}
