package transcript

import (
	"slices"
	"strings"
)

// A step is a prompt, a reply or a compaction boundary, with the rows that belong to it.
//
// Claude Code's parent links fork within a reply: each parallel result hangs from its own call.
// Between steps they fork only at a rewind, so it is the steps that form the conversation's tree.
type step struct {
	parent *step
	// next is the newest reply that follows this step within its turn.
	next  *step
	kind  string
	reply string
	// lead holds the rows of the prompt, reply or boundary itself, and asides those that follow.
	lead, asides []int
	// preserved holds the earlier rows that a boundary keeps.
	preserved []int
	pending   int
}

type claudeTree struct {
	entries []Entry
	// kinds holds the type of each row on the main chain, and steps the step of each that was placed.
	kinds []string
	steps []*step
	ids   idIndex
	// calls gives the step of each call, and early the results that were written before their call.
	calls map[string]*step
	early map[string][]int
	// running holds the calls whose further results stay where they are written.
	running map[string]bool
	leaf    *step
	// boundary is the row of the newest compaction.
	boundary int
	newest   int64
	// noParents is set for a file whose writer leaves every parent null.
	noParents bool
	rewrites  claudeRewrites
}

func (h *history) resolveClaude() {
	t := claudeTree{
		entries: h.entries,
		kinds:   claudeMainChain(h.entries),
		steps:   make([]*step, len(h.entries)),
		ids:     idIndex{entries: h.entries},
		calls:   make(map[string]*step, len(h.entries)/4),
		early:   map[string][]int{},
		running: map[string]bool{},
		leaf:    &step{},
	}
	for row, kind := range t.kinds {
		if kind != "" && !t.isRewritten(row) && !t.isCopy(row) {
			t.place(row)
		}
	}
	h.rewrites = t.rewrites
	for _, row := range t.liveRows() {
		e := &h.entries[row]
		if t.kinds[row] == claudeStripped {
			h.items = slices.DeleteFunc(h.items, func(item Item) bool { return item.Kind == Thinking })
		}
		if kind := t.kinds[row]; len(e.Blocks) > 0 || kind != claudeAside && kind != claudeStatus {
			h.send(row)
		}
	}
	// The newest result is what the next request is about, so it gets a stand-in until its call's row is written.
	// Its record is not live yet, since Claude Code could not resume from it.
	for _, row := range t.aheadOfTheirCalls() {
		for _, b := range h.entries[row].Blocks {
			if b.Kind == Result {
				h.items = append(h.items, Item{Block{Kind: Call, Role: Assistant, CallID: b.CallID}, row}, Item{b, row})
			}
		}
	}
}

// aheadOfTheirCalls returns the results at the end of the file that were written before both their call and their parent.
func (t *claudeTree) aheadOfTheirCalls() []int {
	var rows []int
	for _, early := range t.early {
		for _, row := range early {
			_, hasParent := t.ids.find(t.entries[row].Parent)
			if !hasParent && len(t.leaf.lead) > 0 && row > t.leaf.lead[len(t.leaf.lead)-1] {
				rows = append(rows, row)
			}
		}
	}
	slices.Sort(rows)
	return rows
}

// claudeMainChain returns each row's type, or "" for a row that is not the main agent's.
// In a subagent's own file, the sidechain is the main chain.
func claudeMainChain(entries []Entry) []string {
	subagent := !slices.ContainsFunc(entries, func(e Entry) bool { return e.Type == claudePrompt || e.Type == claudeReply })
	kinds := make([]string, len(entries))
	for i := range entries {
		if kind, side := strings.CutPrefix(entries[i].Type, claudeSidechain); !side || subagent {
			kinds[i] = kind
		}
	}
	return kinds
}

// isCopy reports whether a row repeats one that is already in place, as some resumes write.
func (t *claudeTree) isCopy(row int) bool {
	e := &t.entries[row]
	// A copy keeps its original's time, so a row that is newer than all before it is not a copy.
	if e.Time > t.newest {
		t.newest = e.Time
	} else if earlier, ok := t.ids.find(e.ID); ok && earlier >= t.boundary {
		first := &t.entries[earlier]
		return e.Time != 0 && first.Time == e.Time && slices.EqualFunc(first.Blocks, e.Blocks, func(a, b Block) bool {
			return a.Kind == b.Kind && a.CallID == b.CallID && a.Value.End-a.Value.Start == b.Value.End-b.Value.Start
		})
	}
	return len(e.Blocks) == 1 && e.Blocks[0].Kind == Call && e.Reply != "" && e.Reply == t.leaf.reply && t.calls[e.Blocks[0].CallID] == t.leaf
}

func (t *claudeTree) place(row int) {
	e, kind := &t.entries[row], t.kinds[row]
	t.noParents = t.noParents || kind == claudeReply && e.Parent == noParent
	// A row whose parent is lost, as on a broken line, follows the newest step.
	owner := t.leaf
	if parent, ok := t.ids.find(e.Parent); ok && t.steps[parent] != nil {
		owner = t.steps[parent]
		// A prompt that hangs on a status row from the middle of a turn follows the whole turn. That is no rewind.
		for t.kinds[parent] == claudeStatus && kind != claudeReply && owner.next != nil {
			owner = owner.next
		}
	} else if e.Parent == noParent && !t.noParents && (kind == claudePrompt || t.leaf.kind == "") {
		owner = nil
	} else if e.Parent == noParent && !t.noParents {
		// This row starts a new tree, which matters only if a later prompt names it as its parent.
		owner = &step{}
	}
	switch {
	case e.Compaction:
		t.leaf = &step{kind: claudeBoundary, lead: []int{row}}
		t.preserve(row)
		owner, t.boundary = t.leaf, row
	case kind == claudeReply && e.Reply != "" && e.Reply == t.leaf.reply:
		owner = t.leaf
		owner.lead = append(owner.lead, row)
	case kind == claudeReply, kind == claudePrompt:
		t.leaf = &step{parent: owner, kind: kind, reply: e.Reply, lead: []int{row}}
		if kind == claudeReply && owner != nil {
			owner.next = t.leaf
		}
		owner = t.leaf
	default:
		owner = t.placeAside(row, owner)
	}
	t.steps[row] = owner
	t.ids.add(row)
	for i := range e.Blocks {
		if b := &e.Blocks[i]; b.Kind == Call && owner != nil {
			t.calls[b.CallID] = owner
			owner.pending += 1 - len(t.early[b.CallID])
			for _, result := range t.early[b.CallID] {
				owner.asides, t.steps[result] = append(owner.asides, result), owner
			}
			delete(t.early, b.CallID)
		}
	}
}

// placeAside adds a row to its parent's step or, if it holds results, to their call's. It returns that step, if known.
func (t *claudeTree) placeAside(row int, owner *step) *step {
	if owner == nil {
		owner = t.leaf
	}
	first := true
	for _, b := range t.entries[row].Blocks {
		if b.Kind != Result || t.running[b.CallID] {
			continue
		}
		if b.Running {
			t.running[b.CallID] = true
		}
		caller, known := t.calls[b.CallID]
		switch {
		case known:
			caller.pending--
			if first {
				owner = caller
			}
		case first && b.CallID != "":
			t.early[b.CallID] = append(t.early[b.CallID], row)
			return nil
		}
		first = false
	}
	owner.asides = append(owner.asides, row)
	return owner
}

// preserve moves the rows that a boundary keeps into its step, the leaf, so that rows which hang from them stay after it.
func (t *claudeTree) preserve(boundary int) {
	refs := t.entries[boundary].Refs
	if len(refs) == 0 {
		return
	}
	var rows []int
	if t.kinds[boundary] == claudeRangeBoundary {
		first, _ := t.ids.find(refs[1])
		last, ok := t.ids.find(refs[2])
		if !ok {
			last = boundary - 1
		}
		for row := max(first, t.boundary); row <= last; row++ {
			rows = append(rows, row)
		}
	} else {
		for _, id := range refs[1:] {
			if row, ok := t.ids.find(id); ok {
				rows = append(rows, row)
			}
		}
	}
	for _, row := range rows {
		if t.steps[row] != nil && t.steps[row] != t.leaf && !t.entries[row].Compaction {
			t.leaf.preserved, t.steps[row] = append(t.leaf.preserved, row), t.leaf
			for _, b := range t.entries[row].Blocks {
				if b.Kind == Call {
					t.calls[b.CallID] = t.leaf
				}
			}
		}
	}
}

// liveRows returns the rows from the root to the leaf, in the order of sending.
func (t *claudeTree) liveRows() []int {
	var path []*step
	for s := t.leaf; s != nil; s = s.parent {
		path = append(path, s)
	}
	if t.leaf.pending > 0 {
		// Notes that hooks add while calls run are sent after the results, so they wait for them.
		t.leaf.asides = slices.DeleteFunc(t.leaf.asides, func(row int) bool {
			blocks := t.entries[row].Blocks
			return len(blocks) > 0 && (blocks[0].Injected || blocks[0].Role == System)
		})
	}
	rows := make([]int, 0, len(t.entries))
	for _, s := range slices.Backward(path) {
		afterAnchor := 0
		if len(s.preserved) > 0 {
			anchor := t.entries[s.lead[0]].Refs[0]
			afterAnchor = 1 + slices.IndexFunc(s.asides, func(row int) bool { return t.entries[row].ID == anchor })
		}
		rows = append(append(rows, s.lead...), s.asides[:afterAnchor]...)
		rows = append(append(rows, s.preserved...), s.asides[afterAnchor:]...)
	}
	return rows
}
