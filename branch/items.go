package branch

import (
	"cmp"

	"github.com/jevctx/jevctx/branch/transcript"
)

// An Item is a block that the model sees, with its measure.
type Item struct {
	transcript.Item
	Measure
	Nth int
}

// Key returns the name under which decisions about the item are kept.
func (i *Item) Key() Key { return Key{i.ID, i.CallID, i.Nth} }

type live struct {
	context transcript.Context
	items   []Item
	// calls holds, for each result, the index of its call.
	calls []int
}

// Context returns the live part of the transcript.
func (s *Session) Context() transcript.Context { return s.resolve().context }

// Items returns what the model sees, in order, before any decision. It is parallel to the context's items.
func (s *Session) Items() []Item { return s.resolve().items }

func (s *Session) resolve() *live {
	if s.live != nil {
		return s.live
	}
	s.live = &live{}
	if len(s.Entries) == 0 {
		return s.live
	}
	context := transcript.Resolve(s.Source.Format, s.Entries)
	context.Model = cmp.Or(s.Source.Model, context.Model)
	items := make([]Item, len(context.Items))
	seen := make(map[Key]int, len(items)/2)
	block := 0
	for i := range items {
		item := &items[i]
		item.Item = context.Items[i]
		if block = s.blockOf(&item.Item, block); block >= 0 {
			item.Measure = s.Records[item.Record].Measures[block]
		}
		if !item.ID.IsZero() {
			key := item.Key()
			item.Nth = seen[key]
			seen[key]++
		}
	}
	s.live = &live{context, items, pairCalls(items)}
	return s.live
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

// Awaiting reports whether the transcript ends in a prompt or a result, so that a request comes next.
func (s *Session) Awaiting() bool {
	items := s.Items()
	for i := len(items) - 1; i >= 0; i-- {
		if items[i].Role != transcript.System {
			return items[i].Role != transcript.Assistant
		}
	}
	return false
}

// BetweenTurns reports whether no tool loop is under way: the model has answered, or the user has spoken since.
func (s *Session) BetweenTurns() bool {
	items := s.Items()
	for i := len(items) - 1; i >= 0; i-- {
		switch item := &items[i]; {
		case item.Kind == transcript.Call, item.Kind == transcript.Result, item.Kind == transcript.Thinking:
			return false
		case item.Role == transcript.Assistant, item.Role == transcript.User && !item.Injected:
			return true
		}
	}
	return true
}

// Unseen returns the index of the first item after the model's last reply.
func (s *Session) Unseen() int {
	items := s.Items()
	first := len(items)
	for first > 0 && items[first-1].Role != transcript.Assistant {
		first--
	}
	return first
}

// CallOf returns the index of the call that the result at index answers, or -1.
func (s *Session) CallOf(index int) int { return s.resolve().calls[index] }

// Size returns the estimated tokens of the live context under the given decisions.
func (s *Session) Size(decisions map[Key]Decision) int {
	items, total := s.Items(), 0
	for i := range items {
		item := &items[i]
		var decision Decision
		if !item.ID.IsZero() {
			decision = decisions[item.Key()]
		}
		if !decision.Alters() {
			total += item.Tokens
			continue
		}
		total += decision.Tokens
		if decision.Action == Drop {
			if call := s.CallOf(i); call >= 0 {
				total -= items[call].Tokens
			}
		}
	}
	return total
}

// Replaced returns the whole output of a result whose text a hook shortened before the host stored it.
func (s *Session) Replaced(item *Item) (CallOutput, bool) {
	if item.Kind != transcript.Result {
		return CallOutput{}, false
	}
	output := s.Outputs[item.CallID]
	return output, output.Replaced
}

// Departed returns the results that are no longer live, because the host compacted or rewound them.
func (s *Session) Departed() []Item {
	seen := map[Key]bool{}
	for _, item := range s.Items() {
		seen[item.Key()] = true
	}
	var departed []Item
	tools := map[string]string{}
	for index, entry := range s.Entries {
		for i, block := range entry.Blocks {
			item := Item{Item: transcript.Item{Block: block, Record: index}, Measure: s.Records[index].Measures[i]}
			if block.Kind == transcript.Call {
				tools[block.CallID] = block.Tool
			} else if block.Kind == transcript.Result && !seen[item.Key()] {
				seen[item.Key()], item.Tool = true, tools[block.CallID]
				departed = append(departed, item)
			}
		}
	}
	return departed
}

// Applied returns the decisions that are in force.
func (s *Session) Applied() map[Key]Decision {
	if s.Suspended {
		return nil
	}
	return s.Decisions
}
