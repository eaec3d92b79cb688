package render

import (
	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/transcript"
)

// A timeline divides the live context into the requests that sent it. It needs no text.
type timeline struct {
	// requests ends with the one that comes next.
	requests []pastRequest
	// sentBy is, for each item, the first request that sent it.
	sentBy []int
}

type pastRequest struct {
	// items is how many items it sent, and record the first record of its reply.
	items, record int
	// time is in Unix milliseconds, or zero.
	time  int64
	usage transcript.Usage
}

func newTimeline(s *branch.Session) *timeline {
	items := s.Items()
	t := &timeline{sentBy: make([]int, len(items))}
	var time int64
	for i := range items {
		item := &items[i]
		if item.Role != transcript.Assistant {
			time = max(time, s.Entries[item.Record].Time)
		} else if i > 0 && items[i-1].Role != transcript.Assistant {
			t.requests = append(t.requests, pastRequest{items: i, record: item.Record, time: time})
		}
		t.sentBy[i] = len(t.requests)
	}
	t.requests = append(t.requests, pastRequest{items: len(items), record: len(s.Entries), time: time})
	for r := range t.next() {
		request := &t.requests[r]
		for record := request.record; record < t.requests[r+1].record && request.usage.Input() == 0; record++ {
			request.usage = s.Entries[record].Usage
		}
	}
	return t
}

// next returns the index of the request that comes next, which is also the number of past ones.
func (t *timeline) next() int { return len(t.requests) - 1 }

// age counts the requests that have sent an item.
func (t *timeline) age(item int) int { return t.next() - t.sentBy[item] }

// idle returns the milliseconds between a request and the one before it, or zero if they are unknown.
func (t *timeline) idle(request int) int64 {
	if request == 0 || t.requests[request-1].time == 0 {
		return 0
	}
	return t.requests[request].time - t.requests[request-1].time
}
