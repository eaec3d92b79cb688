package transcript

import "slices"

// sameReply reports whether an assistant item continues the reply of the one before it.
func sameReply(rules *formatRules, entries []Entry, previous, next *Item) bool {
	if previous.Role != Assistant || next.Role != Assistant {
		return false
	}
	if previous.Record == next.Record {
		return true
	}
	reply := entries[next.Record].Reply
	return reply == entries[previous.Record].Reply && (reply != "" || rules.hasNoReplyIDs)
}

// noMessage stands for the message of a result that has no call.
const noMessage = -1

// pair moves each result to directly after the reply that called for it, and leaves out those without a call.
// The further results of a call that was left running stay where they are.
func pair(rules *formatRules, entries []Entry, items []Item) []Item {
	open := openCalls{items: items}
	running := map[string]bool{}
	// messageOf holds the index of the item that starts each item's message. Results share their reply's.
	messageOf := make([]int32, len(items))
	for i := range items {
		item := &items[i]
		messageOf[i] = int32(i)
		switch {
		case item.Kind == Result:
			if call, ok := open.answer(item); ok {
				item.answer(&items[call].Block)
				messageOf[i] = messageOf[call]
			} else if running[item.CallID] {
				item.becomeLaterResult()
			} else {
				messageOf[i] = noMessage
				continue
			}
			if item.Running {
				running[item.CallID] = true
			}
		case i > 0 && sameReply(rules, entries, &items[i-1], item):
			messageOf[i] = messageOf[i-1]
		case item.Role == Assistant:
			open.startReply(i)
		}
		if item.Kind == Call {
			open.add(i)
		}
	}
	return orderByMessage(items, messageOf)
}

// answer gives a result and its call the same id and tool.
// Decisions are kept under a result's id, so where the two differ, a result that has one keeps it.
func (b *Block) answer(call *Block) {
	if b.CallID == "" {
		b.CallID = call.CallID
	}
	call.CallID = b.CallID
	b.Tool = call.Tool
}

func (b *Block) becomeLaterResult() {
	b.Kind = Text
	b.Role = User
	b.Injected = true
}

func orderByMessage(items []Item, messageOf []int32) []Item {
	if slices.IsSorted(messageOf) && !slices.Contains(messageOf, noMessage) {
		return items
	}
	order := make([]int, 0, len(items))
	for i, message := range messageOf {
		if message != noMessage {
			order = append(order, i)
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return int(messageOf[a] - messageOf[b]) })
	ordered := make([]Item, len(order))
	for i, index := range order {
		ordered[i] = items[index]
	}
	return ordered
}

// openCalls matches results to calls, even where ids are reused or missing.
type openCalls struct {
	items []Item
	// recent holds the newest reply's unanswered calls, in order. Nearly every result answers one of them.
	recent []int
	// byID holds the other unanswered calls, each from the newest reply that used its id.
	byID       map[string][]int
	replyStart int
}

// longestSearch is the most recent calls that are searched one by one. Past that, a search would take quadratic time.
const longestSearch = 64

func (o *openCalls) startReply(index int) {
	o.indexRecent()
	o.replyStart = index
}

func (o *openCalls) add(index int) { o.recent = append(o.recent, index) }

// indexRecent moves the recent calls into the map.
func (o *openCalls) indexRecent() {
	for _, call := range o.recent {
		id := o.items[call].CallID
		calls := o.byID[id]
		if len(calls) > 0 && calls[0] < o.replyStart {
			calls = nil
		}
		if o.byID == nil {
			o.byID = map[string][]int{}
		}
		o.byID[id] = append(calls, call)
	}
	o.recent = o.recent[:0]
}

// answer returns the call that a result answers. Without an id, that is the newest reply's next call.
func (o *openCalls) answer(result *Item) (call int, ok bool) {
	id := result.CallID
	if len(o.recent) > longestSearch && id != "" {
		o.indexRecent()
	}
	for i, call := range o.recent {
		if id == "" || o.items[call].CallID == id {
			return o.takeRecent(i), true
		}
	}
	if calls := o.byID[id]; len(calls) > 0 {
		o.byID[id] = calls[1:]
		return calls[0], true
	}
	// Gemini's results name their tool. Its clients may give an id to only the call, or only the result.
	for i, call := range o.recent[:min(len(o.recent), longestSearch)] {
		if result.Tool != "" && o.items[call].Tool == result.Tool {
			return o.takeRecent(i), true
		}
	}
	return 0, false
}

// takeRecent removes a recent call. It moves the calls before it, which are nearly always none.
func (o *openCalls) takeRecent(i int) int {
	call := o.recent[i]
	copy(o.recent[1:], o.recent[:i])
	o.recent = o.recent[1:]
	if cap(o.recent) == 0 {
		o.recent = make([]int, 0, longestSearch)
	}
	return call
}
