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
	next *step
	// kind is the type of its first row, and reply the id of the reply, if it is one.
	kind, reply string
	// own holds the rows of the prompt, reply or boundary itself, and asides those that follow.
	own, asides []int
	// preserved holds the earlier rows that a boundary keeps.
	preserved []int
	// unanswered counts the calls that have no result yet.
	unanswered int
}

// A claudeTree is built by placing a file's rows one by one. The path from its leaf to the root is live.
type claudeTree struct {
	entries []Entry
	// kinds holds the type of each row of the main agent, and steps the step of each that was placed.
	kinds []string
	steps []*step
	ids   idIndex
	// calls gives the step of each call, and earlyResults the rows of results that were written before their call.
	calls        map[string]*step
	earlyResults map[string][]int
	// running holds the calls whose further results stay where they are written.
	running map[string]bool
	leaf    *step
	// boundary is the row of the newest compaction.
	boundary   int
	newestTime int64
	// hasNoParents is set for a file whose writer leaves every parent null.
	hasNoParents bool
	rewrites     claudeRewrites
}

func (h *history) resolveClaude() {
	t := claudeTree{
		entries:      h.entries,
		kinds:        mainAgentKinds(h.entries),
		steps:        make([]*step, len(h.entries)),
		ids:          idIndex{entries: h.entries},
		calls:        make(map[string]*step, len(h.entries)/4),
		earlyResults: map[string][]int{},
		running:      map[string]bool{},
		leaf:         &step{},
	}
	for row, kind := range t.kinds {
		if kind == "" || t.followRewrite(row) {
			continue
		}
		if !t.isRepeat(row) {
			t.place(row)
		}
		t.newestTime = max(t.newestTime, t.entries[row].Time)
	}
	h.rewrites = t.rewrites
	for _, row := range t.liveRows() {
		kind := t.kinds[row]
		if kind == claudeStripped {
			h.items = slices.DeleteFunc(h.items, func(item Item) bool { return item.Kind == Thinking })
		}
		isBookkeeping := (kind == claudeAside || kind == claudeStatus) && len(h.entries[row].Blocks) == 0
		if !isBookkeeping {
			h.send(row)
		}
	}
	// The newest result is what the next request is about, so it gets a stand-in until its call's row is written.
	// Its record is not live yet, since Claude Code could not resume from it.
	for _, row := range t.resultsAheadOfTheirCalls() {
		for _, block := range h.entries[row].Blocks {
			if block.Kind == Result {
				standIn := Block{Kind: Call, Role: Assistant, CallID: block.CallID}
				h.items = append(h.items, Item{standIn, row}, Item{block, row})
			}
		}
	}
}

// resultsAheadOfTheirCalls returns the rows at the end of the file that still lack both their call and their parent.
func (t *claudeTree) resultsAheadOfTheirCalls() []int {
	if len(t.leaf.own) == 0 {
		return nil
	}
	leafEnd := t.leaf.own[len(t.leaf.own)-1]
	var rows []int
	for _, early := range t.earlyResults {
		for _, row := range early {
			if _, hasParent := t.ids.find(t.entries[row].Parent); !hasParent && row > leafEnd {
				rows = append(rows, row)
			}
		}
	}
	slices.Sort(rows)
	return rows
}

// mainAgentKinds returns each row's type, or "" for a row that is a subagent's.
// In a subagent's own file, that agent is the main one.
func mainAgentKinds(entries []Entry) []string {
	isSubagentFile := !slices.ContainsFunc(entries, func(e Entry) bool {
		return e.Type == claudePrompt || e.Type == claudeReply
	})
	kinds := make([]string, len(entries))
	for i := range entries {
		if kind, isSide := strings.CutPrefix(entries[i].Type, claudeSidechain); !isSide || isSubagentFile {
			kinds[i] = kind
		}
	}
	return kinds
}

// isRepeat reports whether a row repeats one that is already in place, as some resumes write.
func (t *claudeTree) isRepeat(row int) bool {
	e := &t.entries[row]
	// A repeat keeps its original's time, so a row that is newer than all before it needs no look-up.
	if e.Time <= t.newestTime {
		if earlier, ok := t.ids.find(e.ID); ok && earlier >= t.boundary {
			original := &t.entries[earlier]
			return e.Time != 0 && original.Time == e.Time && slices.EqualFunc(original.Blocks, e.Blocks, haveSameShape)
		}
	}
	isLoneCall := len(e.Blocks) == 1 && e.Blocks[0].Kind == Call
	return isLoneCall && t.continuesLeaf(e) && t.calls[e.Blocks[0].CallID] == t.leaf
}

func haveSameShape(a, b Block) bool {
	return a.Kind == b.Kind && a.CallID == b.CallID && a.Value.length() == b.Value.length()
}

// continuesLeaf reports whether a row is a further one of the newest reply.
func (t *claudeTree) continuesLeaf(e *Entry) bool { return e.Reply != "" && e.Reply == t.leaf.reply }

// place adds a row to a step, or starts a step with it.
func (t *claudeTree) place(row int) {
	e := &t.entries[row]
	kind := t.kinds[row]
	if kind == claudeReply && e.Parent == noParent {
		t.hasNoParents = true
	}
	parent := t.parentStep(row)
	switch {
	case e.Compaction:
		t.leaf = &step{kind: claudeBoundary, own: []int{row}}
		t.preserve(row)
		t.boundary = row
		t.steps[row] = t.leaf
	case kind == claudeReply && t.continuesLeaf(e):
		t.leaf.own = append(t.leaf.own, row)
		t.steps[row] = t.leaf
	case kind == claudeReply, kind == claudePrompt:
		t.leaf = &step{parent: parent, kind: kind, reply: e.Reply, own: []int{row}}
		if kind == claudeReply && parent != nil {
			parent.next = t.leaf
		}
		t.steps[row] = t.leaf
	default:
		t.steps[row] = t.placeAside(row, parent)
	}
	t.ids.add(row)
	if t.steps[row] != nil {
		t.openCalls(row)
	}
}

// parentStep returns the step that a row hangs from, or nil for the root of the conversation.
func (t *claudeTree) parentStep(row int) *step {
	e := &t.entries[row]
	kind := t.kinds[row]
	if parentRow, ok := t.ids.find(e.Parent); ok && t.steps[parentRow] != nil {
		parent := t.steps[parentRow]
		// A prompt that hangs on a status row from the middle of a turn follows the whole turn. That is no rewind.
		followsTurn := t.kinds[parentRow] == claudeStatus && kind != claudeReply
		for followsTurn && parent.next != nil {
			parent = parent.next
		}
		return parent
	}
	switch {
	case e.Parent != noParent || t.hasNoParents:
		// A row whose parent is lost, as on a broken line, follows the newest step.
		return t.leaf
	case kind == claudePrompt || t.leaf.kind == "":
		return nil
	}
	// This row starts a new tree, which matters only if a later prompt names it as its parent.
	return &step{}
}

// openCalls notes the calls of a placed row, and gives its step the results that were written before them.
func (t *claudeTree) openCalls(row int) {
	owner := t.steps[row]
	blocks := t.entries[row].Blocks
	for i := range blocks {
		if blocks[i].Kind != Call {
			continue
		}
		id := blocks[i].CallID
		t.calls[id] = owner
		owner.unanswered++
		for _, result := range t.earlyResults[id] {
			owner.unanswered--
			owner.asides = append(owner.asides, result)
			t.steps[result] = owner
		}
		delete(t.earlyResults, id)
	}
}

// placeAside adds a row to its parent's step or, if it holds results, to their call's. It returns that step, if known.
func (t *claudeTree) placeAside(row int, owner *step) *step {
	if owner == nil {
		owner = t.leaf
	}
	isFirstResult := true
	for _, block := range t.entries[row].Blocks {
		id := block.CallID
		if block.Kind != Result || t.running[id] {
			continue
		}
		if block.Running {
			t.running[id] = true
		}
		caller, isKnown := t.calls[id]
		switch {
		case isKnown:
			caller.unanswered--
			if isFirstResult {
				owner = caller
			}
		case isFirstResult && id != "":
			t.earlyResults[id] = append(t.earlyResults[id], row)
			return nil
		}
		isFirstResult = false
	}
	owner.asides = append(owner.asides, row)
	return owner
}

// preserve moves the rows that a boundary keeps into its step, the leaf, so that their children stay after it.
func (t *claudeTree) preserve(boundary int) {
	for _, row := range t.preservedRows(boundary) {
		if t.steps[row] == nil || t.steps[row] == t.leaf || t.entries[row].Compaction {
			continue
		}
		t.leaf.preserved = append(t.leaf.preserved, row)
		t.steps[row] = t.leaf
		for _, block := range t.entries[row].Blocks {
			if block.Kind == Call {
				t.calls[block.CallID] = t.leaf
			}
		}
	}
}

func (t *claudeTree) preservedRows(boundary int) (rows []int) {
	refs := t.entries[boundary].Refs
	if len(refs) == 0 {
		return nil
	}
	if t.kinds[boundary] != claudeRangeBoundary {
		for _, id := range refs[1:] {
			if row, ok := t.ids.find(id); ok {
				rows = append(rows, row)
			}
		}
		return rows
	}
	first, _ := t.ids.find(refs[1])
	last, ok := t.ids.find(refs[2])
	if !ok {
		last = boundary - 1
	}
	for row := max(first, t.boundary); row <= last; row++ {
		rows = append(rows, row)
	}
	return rows
}

// liveRows returns the rows from the root to the leaf, in the order of sending.
func (t *claudeTree) liveRows() []int {
	var path []*step
	for s := t.leaf; s != nil; s = s.parent {
		path = append(path, s)
	}
	if t.leaf.unanswered > 0 {
		// Notes that hooks add while calls run are sent after the results, so they wait for them.
		t.leaf.asides = slices.DeleteFunc(t.leaf.asides, t.isHostNote)
	}
	rows := make([]int, 0, len(t.entries))
	for _, s := range slices.Backward(path) {
		// The preserved rows follow the aside that the boundary names, which is usually its summary.
		afterAnchor := 0
		if len(s.preserved) > 0 {
			anchor := t.entries[s.own[0]].Refs[0]
			afterAnchor = 1 + slices.IndexFunc(s.asides, func(row int) bool { return t.entries[row].ID == anchor })
		}
		rows = append(rows, s.own...)
		rows = append(rows, s.asides[:afterAnchor]...)
		rows = append(rows, s.preserved...)
		rows = append(rows, s.asides[afterAnchor:]...)
	}
	return rows
}

func (t *claudeTree) isHostNote(row int) bool {
	blocks := t.entries[row].Blocks
	return len(blocks) > 0 && (blocks[0].Injected || blocks[0].Role == System)
}
