package branch

import "github.com/jevctx/jevctx/branch/transcript"

// live is what the model sees. It follows from the state, and is brought up to date on demand, at the cost of what has changed.
type live struct {
	// entries is how many of the session's entries it covers.
	entries int
	context transcript.Context
	items   []Item
	// calls holds, for each result, the index of its call. decisions holds the decision about each item, or nil.
	calls     []int
	decisions []*Decision
	places    map[Key]place
	// raw and decided are the context's tokens without and with the decisions.
	raw, decided int
}

// A place is the index of the item with a key. For the first of several with the same text and call id, count is their number.
type place struct{ index, count int }

func (s *Session) resolve() *live {
	l := s.live
	if l != nil && l.entries == len(s.Entries) {
		return l
	}
	kept, extended := 0, false
	if l != nil {
		l.context, kept, extended = transcript.Extend(s.Source.Format, s.Entries, l.entries, l.context)
	}
	if !extended {
		l = &live{places: make(map[Key]place, len(s.Entries))}
		if len(s.Entries) > 0 {
			l.context = transcript.Resolve(s.Source.Format, s.Entries)
		}
	}
	s.live, l.entries = l, len(s.Entries)
	l.truncate(kept)
	s.addItems(l.context.Items[kept:])
	return l
}

// truncate forgets the items from an index on.
func (l *live) truncate(kept int) {
	for index := len(l.items) - 1; index >= kept; index-- {
		item := &l.items[index]
		l.decide(index, nil)
		l.raw, l.decided = l.raw-item.Tokens, l.decided-item.Tokens
		key := item.Key()
		if delete(l.places, key); key.Nth > 0 {
			key.Nth = 0
			l.places[key] = place{l.places[key].index, item.Nth}
		}
	}
	l.items, l.calls, l.decisions = l.items[:kept], l.calls[:kept], l.decisions[:kept]
}

// addItems takes items that start at a reply, or at the start of the context.
func (s *Session) addItems(added []transcript.Item) {
	l, first, block := s.live, len(s.live.items), 0
	l.items, l.decisions = append(l.items, make([]Item, len(added))...), append(l.decisions, make([]*Decision, len(added))...)
	for i := range added {
		item := &l.items[first+i]
		item.Item = added[i]
		if block = s.blockOf(&item.Item, block); block >= 0 {
			item.Measure = s.Records[item.Record].Measures[block]
		}
		l.raw, l.decided = l.raw+item.Tokens, l.decided+item.Tokens
		if item.ID.IsZero() {
			continue
		}
		if same, found := l.places[item.Key()]; found {
			l.places[item.Key()], item.Nth = place{same.index, same.count + 1}, same.count
		}
		l.places[item.Key()] = place{first + i, 1}
	}
	l.calls = append(l.calls, pairCalls(l.items[first:])...)
	for index := first; index < len(l.items); index++ {
		if l.calls[index] >= 0 {
			l.calls[index] += first
		}
		if item := &l.items[index]; !item.ID.IsZero() {
			if decision, found := s.Decisions[item.Key()]; found {
				l.decide(index, new(decision))
			}
		}
	}
}

// amend follows changes to the session's decisions.
func (l *live) amend(changes []Decision) {
	for _, change := range changes {
		if at, found := l.places[change.Key]; found && change.Action == Clear {
			l.decide(at.index, nil)
		} else if found {
			l.decide(at.index, &change)
		}
	}
}

func (l *live) decide(index int, decision *Decision) {
	l.decided += l.size(index, decision) - l.size(index, l.decisions[index])
	l.decisions[index] = decision
}

// size returns what an item adds to the context under a decision. A dropped result takes its call with it.
func (l *live) size(index int, decision *Decision) int {
	switch {
	case decision == nil || !decision.Alters():
		return l.items[index].Tokens
	case decision.Action == Drop && l.calls[index] >= 0:
		return decision.Tokens - l.items[l.calls[index]].Tokens
	}
	return decision.Tokens
}

// blockOf finds an item among its record's blocks, or returns -1. It goes by the place of the text, since resolving
// may change the other fields. Items mostly come in the blocks' order, so the search starts at the one before.
func (s *Session) blockOf(item *transcript.Item, previous int) int {
	blocks, nearest := s.Entries[item.Record].Blocks, -1
	for step := range blocks {
		if i := (max(previous, 0) + step) % len(blocks); blocks[i].Value == item.Value {
			if nearest = i; blocks[i].Kind == item.Kind {
				break
			}
		}
	}
	return nearest
}

// pairCalls matches results to calls. Where a reply's calls share an id, their results answer them in order.
func pairCalls(items []Item) []int {
	calls := make([]int, len(items))
	// first is the earliest unanswered call with each id, and next links a call to the following one with its id.
	first, next := map[string]int{}, make([]int, len(items))
	pair := func(start, end int) {
		for i := end - 1; i >= start; i-- {
			if items[i].Kind == transcript.Call {
				next[i], first[items[i].CallID] = first[items[i].CallID], i+1
			}
		}
		for i := start; i < end; i++ {
			calls[i] = -1
			if call := first[items[i].CallID] - 1; items[i].Kind == transcript.Result && call >= 0 {
				calls[i], first[items[i].CallID] = call, next[call]
			}
		}
		for i := start; i < end; i++ {
			delete(first, items[i].CallID)
		}
	}
	start := 0
	for i := 1; i <= len(items); i++ {
		if i == len(items) || items[i].Role == transcript.Assistant && items[i-1].Role != transcript.Assistant {
			pair(start, i)
			start = i
		}
	}
	return calls
}

// Prefix returns the session with only its first records, for reading what was live before a compaction.
func (s *Session) Prefix(records int) *Session {
	if records == len(s.Records) {
		return s
	}
	prefix := *s
	prefix.Records, prefix.Entries, prefix.live = s.Records[:records], s.Entries[:records], nil
	return &prefix
}
