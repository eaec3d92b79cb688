package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/render"
)

// Why a message is not in the agent's context.
const (
	compacted  = "compacted away"
	sideThread = "side thread"
)

// A position is where a block stands in the transcript.
type position struct{ record, offset int }

func positionOf(item *branch.Item) position { return position{item.Record, item.Whole.Start} }

// A content is the same for a message and for the copies that an agent makes of it as it compacts.
type content struct {
	author, callID, text string
}

// conversation returns every message of a session once, in order, including those that the agent no longer sends.
// Hidden lists what the view hides, and changed how it differs from an earlier one.
func conversation(view *render.View, hidden, changed []render.Change) ([]*message, error) {
	s := view.Session
	h := history{byPosition: map[position]*message{}, byContent: map[content]*message{}}
	for end, entry := range s.Entries {
		if !entry.Compaction || slices.Contains(s.Context().Rewritten, end) {
			continue
		}
		past, err := messagesBefore(view, end)
		if err != nil {
			return nil, err
		}
		h.add(s, past)
		h.lastCompaction = entry.Time
	}
	live, err := messagesOf(view, hidden, changed)
	if err != nil {
		return nil, err
	}
	h.add(s, live)
	if err := h.addSideThreads(s); err != nil {
		return nil, err
	}
	slices.SortStableFunc(h.messages, func(a, b *message) int { return cmp.Compare(a.record, b.record) })
	return h.messages, nil
}

// messagesBefore returns the context as it stood before the compaction in a record.
func messagesBefore(view *render.View, compaction int) ([]*message, error) {
	past := &render.View{Session: view.Session.Prefix(compaction), Decisions: view.Decisions}
	hidden, err := render.Diff(render.RawView(past.Session), past)
	if err != nil {
		return nil, err
	}
	// The compaction itself makes earlier thinking invalid, but that thinking was sent until then.
	hidden = slices.DeleteFunc(hidden, func(change render.Change) bool {
		return change.Thinking && !past.Decision(&past.Session.Items()[change.Index]).Hides()
	})
	messages, err := messagesOf(past, hidden, nil)
	for _, m := range messages {
		m.Gone = compacted
	}
	return messages, err
}

// A history collects the contexts that a session has had, oldest first.
type history struct {
	messages   []*message
	byPosition map[position]*message
	byContent  map[content]*message
	// lastCompaction is the time of the latest compaction so far.
	lastCompaction int64
}

// add adds a context. A message that the agent carried over keeps its first place, and takes its latest state.
func (h *history) add(s *branch.Session, context []*message) {
	var added []*message
	for _, m := range context {
		first := h.byPosition[m.position]
		if first == nil && h.mayBeCopy(&s.Entries[m.position.record]) {
			first = h.byContent[m.content]
		}
		if first == nil {
			added = append(added, m)
			continue
		}
		m.record = first.record
		m.inReply = first.inReply
		*first = *m
		h.byPosition[m.position] = first
	}
	for _, m := range added {
		h.append(m)
	}
}

// mayBeCopy reports whether a record may repeat an earlier message: it is a compaction, or older than the last one.
func (h *history) mayBeCopy(entry *transcript.Entry) bool {
	return entry.Compaction || entry.Time != 0 && entry.Time < h.lastCompaction
}

func (h *history) append(m *message) {
	h.messages = append(h.messages, m)
	h.byPosition[m.position] = m
	h.byContent[m.content] = m
}

// addSideThreads adds the messages that were in none of the contexts,
// such as a subagent's, or those that a rewind left behind.
func (h *history) addSideThreads(s *branch.Session) error {
	isCopy := map[int]bool{}
	for _, rewrite := range s.Context().Rewrites {
		for _, record := range rewrite.Copies {
			isCopy[record] = true
		}
	}
	isKnownCall := map[string]bool{}
	for _, m := range h.messages {
		isKnownCall[m.content.callID] = m.content.callID != "" && m.Tool != ""
	}
	items := slices.DeleteFunc(s.Departed(), func(item branch.Item) bool {
		return h.byPosition[positionOf(&item)] != nil || isCopy[item.Record] || isKnownCall[item.CallID]
	})
	texts, err := s.TextsOf(items)
	if err != nil {
		return fmt.Errorf("read the side threads: %w", err)
	}
	calls := map[string]int{}
	callOf := func(i int) int {
		if items[i].Kind == transcript.Call {
			calls[items[i].CallID] = i
		}
		if call, found := calls[items[i].CallID]; found && items[i].Kind == transcript.Result {
			return call
		}
		return -1
	}
	for _, m := range pairCalls(s, items, texts, callOf) {
		if m != nil && h.byContent[m.content] == nil {
			m.Gone = sideThread
			h.append(m)
		}
	}
	return nil
}
