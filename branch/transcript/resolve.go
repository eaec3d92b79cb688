package transcript

import "slices"

// Resolve works out what the model sees from the outlines of all of a transcript's records.
// In the result, the results of each reply directly follow it, and every result has its call.
func Resolve(format Format, entries []Entry) Context {
	h := history{entries: entries}
	switch format {
	case Pi:
		h.resolvePi()
	case Claude:
		h.resolveClaude()
	case Codex:
		h.resolveCodex()
	case OpenCode:
		h.resolveOpenCode()
	default:
		h.resolveChat()
	}
	slices.Sort(h.records)
	context := Context{Items: pair(format, entries, h.items), Records: slices.Compact(h.records)}
	for _, record := range slices.Backward(context.Records) {
		if context.Model = entries[record].Model; context.Model != "" {
			break
		}
	}
	return context
}

// A history collects the live records, and their blocks in the order in which they are sent.
type history struct {
	entries []Entry
	items   []Item
	records []int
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
	// waiting lists, by id, the unanswered calls of the newest reply that used the id.
	waiting map[string][]int
	// replyStart is the index of the newest reply's first item, and oldest that of its first call that may be unanswered.
	replyStart, oldest int
}

func newOpenCalls(items []Item) *openCalls {
	return &openCalls{items: items, waiting: map[string][]int{}}
}

func (o *openCalls) startReply(index int) { o.replyStart, o.oldest = index, index }

func (o *openCalls) add(index int) {
	id := o.items[index].CallID
	calls := o.waiting[id]
	if len(calls) > 0 && calls[0] < o.replyStart {
		calls = nil
	}
	o.waiting[id] = append(calls, index)
}

// answer returns the call that the result at an index answers. A result without an id takes the newest reply's next call.
func (o *openCalls) answer(index int) (call int, ok bool) {
	id := o.items[index].CallID
	for ; id == "" && o.oldest < index; o.oldest++ {
		if item := &o.items[o.oldest]; item.Kind == Call && len(o.waiting[item.CallID]) > 0 && o.waiting[item.CallID][0] == o.oldest {
			id = item.CallID
			break
		}
	}
	calls := o.waiting[id]
	if len(calls) == 0 {
		return 0, false
	}
	if o.waiting[id] = calls[1:]; len(calls) == 1 {
		delete(o.waiting, id)
	}
	return calls[0], true
}

// pair moves each result to directly after the reply that called for it, and leaves out those without a call.
func pair(format Format, entries []Entry, items []Item) []Item {
	open := newOpenCalls(items)
	// An item's place is the index of the item that starts its message. Results share their reply's.
	type placed struct{ place, index int }
	order := make([]placed, 0, len(items))
	places := make([]int, len(items))
	for i := range items {
		item := &items[i]
		places[i] = i
		switch {
		case item.Kind == Result:
			call, ok := open.answer(i)
			if !ok {
				continue
			}
			item.CallID, item.Tool, places[i] = items[call].CallID, items[call].Tool, places[call]
		case i > 0 && sameReply(format, entries, &items[i-1], item):
			places[i] = places[i-1]
		case item.Role == Assistant:
			open.startReply(i)
		}
		if item.Kind == Call {
			open.add(i)
		}
		order = append(order, placed{places[i], i})
	}
	byPlace := func(a, b placed) int { return a.place - b.place }
	if len(order) == len(items) && slices.IsSortedFunc(order, byPlace) {
		return items
	}
	slices.SortStableFunc(order, byPlace)
	paired := make([]Item, len(order))
	for i, p := range order {
		paired[i] = items[p.index]
	}
	return paired
}
