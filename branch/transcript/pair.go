package transcript

import "slices"

// sameReply reports whether an assistant item continues the reply of the one before it.
func sameReply(format Format, entries []Entry, previous, next *Item) bool {
	if previous.Role != Assistant || next.Role != Assistant {
		return false
	}
	reply := entries[next.Record].Reply
	// Responses items carry nothing that ties them to their reply.
	return previous.Record == next.Record || reply == entries[previous.Record].Reply && (reply != "" || format == Codex || format == Chat)
}

// openCalls matches results to calls, even where ids are reused or missing.
type openCalls struct {
	items []Item
	// recent holds the newest reply's unanswered calls, in order. Nearly every result answers one of them.
	recent []int
	// waiting holds the other unanswered calls by id, each from the newest reply that used the id.
	waiting    map[string][]int
	replyStart int
}

func (o *openCalls) startReply(index int) {
	o.shelve()
	o.replyStart = index
}

func (o *openCalls) add(index int) { o.recent = append(o.recent, index) }

func (o *openCalls) shelve() {
	for _, call := range o.recent {
		id := o.items[call].CallID
		calls := o.waiting[id]
		if len(calls) > 0 && calls[0] < o.replyStart {
			calls = nil
		}
		if o.waiting == nil {
			o.waiting = map[string][]int{}
		}
		o.waiting[id] = append(calls, call)
	}
	o.recent = o.recent[:0]
}

// answer returns the call that a result with an id answers. Without an id, that is the newest reply's next call.
func (o *openCalls) answer(id string) (call int, ok bool) {
	// Searching stays linear only while the list is short.
	const longestSearch = 64
	if len(o.recent) > longestSearch && id != "" {
		o.shelve()
	}
	for i, call := range o.recent {
		if id == "" || o.items[call].CallID == id {
			copy(o.recent[1:], o.recent[:i])
			if o.recent = o.recent[1:]; cap(o.recent) == 0 {
				o.recent = make([]int, 0, longestSearch)
			}
			return call, true
		}
	}
	calls := o.waiting[id]
	if len(calls) == 0 {
		return 0, false
	}
	o.waiting[id] = calls[1:]
	return calls[0], true
}

// pair moves each result to directly after the reply that called for it, and leaves out those without a call.
// The further results of a call that was left running stay where they are.
func pair(format Format, entries []Entry, items []Item) []Item {
	open := openCalls{items: items}
	running := map[string]bool{}
	// An item's place is the index of the item that starts its message. Results share their reply's.
	const nowhere = -1
	places, ordered := make([]int32, len(items)), true
	for i := range items {
		item := &items[i]
		places[i] = int32(i)
		switch {
		case item.Kind == Result:
			places[i] = nowhere
			if call, ok := open.answer(item.CallID); ok {
				item.CallID, item.Tool, places[i] = items[call].CallID, items[call].Tool, places[call]
			} else if running[item.CallID] {
				item.Kind, item.Role, item.Injected, places[i] = Text, User, true, int32(i)
			}
			if item.Running && places[i] != nowhere {
				running[item.CallID] = true
			}
		case i > 0 && sameReply(format, entries, &items[i-1], item):
			places[i] = places[i-1]
		case item.Role == Assistant:
			open.startReply(i)
		}
		if item.Kind == Call {
			open.add(i)
		}
		ordered = ordered && places[i] != nowhere && (i == 0 || places[i-1] <= places[i])
	}
	if ordered {
		return items
	}
	order := make([]int, 0, len(items))
	for i, place := range places {
		if place != nowhere {
			order = append(order, i)
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return int(places[a] - places[b]) })
	paired := make([]Item, len(order))
	for i, index := range order {
		paired[i] = items[index]
	}
	return paired
}
