package render

import (
	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/transcript"
)

// A Timeline divides the live context into the requests that sent it. It needs no text.
type Timeline struct {
	// requests ends with the one that comes next.
	requests []pastRequest
	// SentBy is, for each item, the first request that sent it.
	SentBy []int
}

type pastRequest struct {
	// items is how many items it sent, and record the first record of its reply.
	items, record int
	// time is in Unix milliseconds, or zero.
	time  int64
	usage transcript.Usage
}

// NewTimeline returns the timeline of a session.
func NewTimeline(s *branch.Session) *Timeline {
	items := s.Items()
	t := &Timeline{SentBy: make([]int, len(items))}
	var time int64
	for i := range items {
		item := &items[i]
		if item.Role != transcript.Assistant {
			time = max(time, s.Entries[item.Record].Time)
		} else if i > 0 && items[i-1].Role != transcript.Assistant {
			t.requests = append(t.requests, pastRequest{items: i, record: item.Record, time: time})
		}
		t.SentBy[i] = len(t.requests)
	}
	t.requests = append(t.requests, pastRequest{items: len(items), record: len(s.Entries), time: time})
	for r := range t.Next() {
		request := &t.requests[r]
		for record := request.record; record < t.requests[r+1].record && request.usage.Input() == 0; record++ {
			request.usage = s.Entries[record].Usage
		}
	}
	return t
}

// Next returns the index of the request that comes next, which is also the number of past ones.
func (t *Timeline) Next() int { return len(t.requests) - 1 }

// Age counts the requests that have sent an item.
func (t *Timeline) Age(item int) int { return t.Next() - t.SentBy[item] }

// Idle returns the milliseconds between a request and the one before it, or zero if they are unknown.
func (t *Timeline) Idle(request int) int64 {
	if request == 0 || t.requests[request-1].time == 0 {
		return 0
	}
	return t.requests[request].time - t.requests[request-1].time
}
