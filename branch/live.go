package branch

import (
	"slices"
	"sync"

	"github.com/jevctx/jevctx/branch/transcript"
)

// live is what the model sees of a state. Like the state it never changes, and the next one costs only what is new.
type live struct {
	// entries is how many of the state's entries it covers.
	entries int
	context transcript.Context
	items   []Item
	// calls holds, for each result, the index of its call. decisions holds the decision about each item, or nil.
	calls     []int
	decisions []*Decision
	// raw and decided are the context's tokens without and with the decisions.
	raw, decided int

	// Only the successor that takes spare may append to the slices and add to the index.
	index *itemIndex
	spare *spareRoom
}

// An itemIndex finds items by the hashes of their keys. It is shared with successors, so it may hold items past the end of a [live].
type itemIndex struct {
	mu     sync.RWMutex
	places map[uint64]place
}

// A place is the index of the item with a key. For the first of several with one text and call id, count is their number.
type place struct{ index, count int }

func (s *Session) resolve() *live {
	if s.live.Load() == nil {
		s.live.CompareAndSwap(nil, newLive(&s.State))
	}
	return s.live.Load()
}

func newLive(s *State) *live {
	l := &live{entries: len(s.Entries), spare: new(spareRoom)}
	if len(s.Entries) > 0 {
		l.context = transcript.Resolve(s.Source.Format, s.Entries)
	}
	l.index = &itemIndex{places: make(map[uint64]place, len(l.context.Items))}
	l.addItems(s)
	return l
}

// follow returns the context of a later state, which has kept all of this one's records.
// It returns nil if the new records change more than the context's end, as a rewind does.
func (l *live) follow(s *State, changes []change) *live {
	next := *l
	if len(s.Entries) > l.entries {
		if !l.spare.take() {
			return nil
		}
		context, extended := transcript.Extend(s.Source.Format, s.Entries, l.entries, l.context)
		if !extended {
			return nil
		}
		next.entries = len(s.Entries)
		next.context = context
		next.spare = new(spareRoom)
		next.addItems(s)
	}
	var changed []Key
	for _, c := range changes {
		changed = append(changed, keysOf(c.Changes)...)
	}
	if len(changed) > 0 {
		next.decisions = slices.Clone(next.decisions)
	}
	for _, key := range changed {
		if index, found := next.find(key); found {
			next.takeDecision(s, index)
		}
	}
	return &next
}

// find returns the index of the item with a key.
func (l *live) find(key Key) (index int, found bool) {
	l.index.mu.RLock()
	defer l.index.mu.RUnlock()
	at, found := l.index.places[key.hash()]
	return at.index, found && at.index < len(l.items) && l.items[at.index].ID == key.ID
}

// addItems measures and indexes the items that the context has gained.
func (l *live) addItems(s *State) {
	first := len(l.items)
	added := l.context.Items[first:]
	l.items = append(l.items, make([]Item, len(added))...)
	block := 0
	for i := range added {
		item := &l.items[first+i]
		item.Item = added[i]
		block = blockOf(&s.Entries[item.Record], &item.Item, block)
		if block >= 0 {
			item.Measure = s.Records[item.Record].Measures[block]
		}
		l.raw += item.Tokens
		l.decided += item.Tokens
	}
	l.index.add(l.items, first)
	l.calls = append(l.calls, callsFrom(l.items, first)...)
	l.decisions = append(l.decisions, make([]*Decision, len(added))...)
	if first == 0 {
		l.takeAllDecisions(s)
		return
	}
	for index := first; index < len(l.items); index++ {
		if !l.items[index].ID.IsZero() {
			l.takeDecision(s, index)
		}
	}
}

// add indexes the items from first on, and numbers those that repeat an earlier one.
func (x *itemIndex) add(items []Item, first int) {
	x.mu.Lock()
	defer x.mu.Unlock()
	for index := first; index < len(items); index++ {
		item := &items[index]
		if item.ID.IsZero() {
			continue
		}
		hash := item.Key().hash()
		if earliest, repeats := x.places[hash]; repeats {
			x.places[hash] = place{index: earliest.index, count: earliest.count + 1}
			item.Nth = earliest.count
			hash = item.Key().hash()
		}
		x.places[hash] = place{index: index, count: 1}
	}
}

// takeAllDecisions is [live.takeDecision] for every item of a new context. It goes by the decisions, which are fewer.
func (l *live) takeAllDecisions(s *State) {
	copies := make([]Decision, 0, len(s.Decisions))
	for key, decision := range s.Decisions {
		if index, found := l.find(key); found {
			copies = append(copies, decision)
			l.setDecision(index, &copies[len(copies)-1])
		}
	}
}

// takeDecision looks up the state's decision about an item.
func (l *live) takeDecision(s *State, index int) {
	var current *Decision
	if decision, found := s.Decisions[l.items[index].Key()]; found {
		current = new(decision)
	}
	l.setDecision(index, current)
}

func (l *live) setDecision(index int, decision *Decision) {
	l.decided += l.size(index, decision) - l.size(index, l.decisions[index])
	l.decisions[index] = decision
}

// size returns what an item adds to the context under a decision. A dropped result takes its call with it.
func (l *live) size(index int, decision *Decision) int {
	if decision == nil {
		return l.items[index].Tokens
	}
	size := l.items[index].TokensUnder(*decision)
	if call := l.calls[index]; decision.Action == Drop && call >= 0 {
		size -= l.items[call].Tokens
	}
	return size
}

// blockOf finds an item among its entry's blocks, or returns -1. It goes by the place of the text, since resolving
// may change the other fields. Items mostly come in the blocks' order, so the search starts at the one before.
func blockOf(entry *transcript.Entry, item *transcript.Item, previous int) int {
	nearest := -1
	for step := range entry.Blocks {
		i := (max(previous, 0) + step) % len(entry.Blocks)
		if entry.Blocks[i].Value != item.Value {
			continue
		}
		if entry.Blocks[i].Kind == item.Kind {
			return i
		}
		nearest = i
	}
	return nearest
}

// callsFrom returns, for each item from first on, the index of the call that it answers, or -1.
// Where a reply's calls share an id, their results answer them in order.
func callsFrom(items []Item, first int) []int {
	// The first results may answer calls that come before them.
	start := first
	for start > 0 && !startsReply(items, start) {
		start--
	}
	calls := make([]int, len(items)-start)
	// earliest holds the first unanswered call with each id, and next the following call with the same id.
	// Both count from 1.
	earliest := map[string]int{}
	next := make([]int, len(calls))
	for from := start; from < len(items); {
		end := from + 1
		for end < len(items) && !startsReply(items, end) {
			end++
		}
		for i := end - 1; i >= from; i-- {
			if items[i].Kind == transcript.Call {
				next[i-start] = earliest[items[i].CallID]
				earliest[items[i].CallID] = i + 1
			}
		}
		for i := from; i < end; i++ {
			calls[i-start] = -1
			if call := earliest[items[i].CallID] - 1; items[i].Kind == transcript.Result && call >= 0 {
				calls[i-start] = call
				earliest[items[i].CallID] = next[call-start]
			}
		}
		for i := from; i < end; i++ {
			delete(earliest, items[i].CallID)
		}
		from = end
	}
	return calls[first-start:]
}

func startsReply(items []Item, index int) bool {
	return index < len(items) && items[index].Role == transcript.Assistant && items[index-1].Role != transcript.Assistant
}
