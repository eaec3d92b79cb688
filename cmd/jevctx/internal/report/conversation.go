package report

import (
	"cmp"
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
	// lastCompaction is a time.
	lastCompaction int64
}

// add adds a context. A message that the agent carried over keeps its first place, and takes its latest state.
func (h *history) add(s *branch.Session, context []*message) {
	var added []*message
	for _, m := range context {
		first := h.byPosition[m.position]
		if entry := &s.Entries[m.position.record]; first == nil && (entry.Compaction || entry.Time != 0 && entry.Time < h.lastCompaction) {
			first = h.byContent[m.content]
		}
		if first == nil {
			added = append(added, m)
			continue
		}
		m.record, m.inReply = first.record, first.inReply
		*first, h.byPosition[m.position] = *m, first
	}
	for _, m := range added {
		h.messages, h.byPosition[m.position], h.byContent[m.content] = append(h.messages, m), m, m
	}
}

// addSideThreads adds the messages that were in none of the contexts, such as a subagent's, or those that a rewind left behind.
func (h *history) addSideThreads(s *branch.Session) error {
	copies, calls := map[int]bool{}, map[string]bool{}
	for _, rewrite := range s.Context().Rewrites {
		for _, record := range rewrite.Copies {
			copies[record] = true
		}
	}
	for _, m := range h.messages {
		calls[m.content.callID] = m.Tool != ""
	}
	items := slices.DeleteFunc(s.Departed(), func(item branch.Item) bool {
		return h.byPosition[positionOf(&item)] != nil || copies[item.Record] || item.CallID != "" && calls[item.CallID]
	})
	texts, err := s.TextsOf(items)
	if err != nil {
		return err
	}
	made := map[string]int{}
	messages := pairCalls(s, items, texts, func(i int) int {
		switch items[i].Kind {
		case transcript.Call:
			made[items[i].CallID] = i + 1
		case transcript.Result:
			return made[items[i].CallID] - 1
		}
		return -1
	})
	for _, m := range messages {
		if m != nil && h.byContent[m.content] == nil {
			m.Gone, h.messages, h.byContent[m.content] = sideThread, append(h.messages, m), m
		}
	}
	return nil
}
