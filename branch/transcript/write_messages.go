package transcript

// A message is a run of items with one author.
type message struct {
	role  Role
	items []int
	// results answer a reply's calls, and interrupted are the calls that nothing ever will.
	results, interrupted []int
	lostThinking         bool
}

const noResult = -1

// arrange groups the items into messages and applies the drops.
func (w *writer) arrange() {
	items := w.Context.Items
	w.resultOf = make([]int, len(items))
	w.dropped = make([]bool, len(items))
	open := openCalls{items: items}
	start := 0
	for i := range items {
		item := &items[i]
		w.resultOf[i] = noResult
		w.dropped[i] = w.Edits[i].Drop && !item.Required
		switch {
		case item.Kind == Result:
			call, ok := open.answer(item)
			if ok && call >= start {
				w.link(call, i)
			} else {
				w.dropped[i] = true
			}
		case i > 0 && !w.continuesMessage(&items[i-1], item):
			w.addMessage(start, i)
			start = i
			open.startReply(i)
		}
		if item.Kind == Call {
			open.add(i)
		}
	}
	if len(items) > 0 {
		w.addMessage(start, len(items))
	}
}

// link pairs a call with its result. They are dropped together or not at all.
func (w *writer) link(call, result int) {
	items := w.Context.Items
	// The later results of a running call need the call.
	mustStay := items[result].Running || items[call].Required
	isDropped := (w.dropped[call] || w.dropped[result]) && !mustStay
	w.resultOf[call] = result
	w.dropped[call] = isDropped
	w.dropped[result] = isDropped
}

func (w *writer) continuesMessage(previous, next *Item) bool {
	isSameMessage := previous.Record == next.Record && previous.Role == next.Role
	return isSameMessage || sameReply(w.rules, w.Entries, previous, next)
}

// addMessage adds the items from start to end, unless all are dropped.
func (w *writer) addMessage(start, end int) {
	items := w.Context.Items
	m := message{role: items[start].Role}
	isLast := end == len(items)
	lostCall := false
	for i := start; i < end; i++ {
		switch kind := items[i].Kind; {
		case w.dropped[i]:
			lostCall = lostCall || kind == Call
			m.lostThinking = m.lostThinking || kind == Thinking
		case kind == Result:
			m.results = append(m.results, i)
		default:
			m.items = append(m.items, i)
			if kind == Call && w.resultOf[i] == noResult && !isLast {
				m.interrupted = append(m.interrupted, i)
			}
		}
	}
	// OpenAI refuses reasoning without the item that it led to.
	if lostCall && w.isOnlyReasoning(m.items) {
		for _, i := range m.items {
			w.dropped[i] = true
		}
		return
	}
	if len(m.items) > 0 {
		w.messages = append(w.messages, m)
	}
}

// isOnlyReasoning reports whether the items are all thinking that is not Anthropic's.
func (w *writer) isOnlyReasoning(items []int) bool {
	for _, i := range items {
		if item := &w.Context.Items[i]; item.Kind != Thinking || item.Anthropic {
			return false
		}
	}
	return true
}
