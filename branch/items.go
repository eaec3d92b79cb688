package branch

import (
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
	items := make([]Item, len(context.Items))
	seen := make(map[Key]int, len(items)/2)
	for i := range items {
		item := &items[i]
		item.Item = context.Items[i]
		item.Measure = s.measureOf(&item.Item)
		if !item.ID.IsZero() {
			key := item.Key()
			item.Nth = seen[key]
			seen[key]++
		}
	}
	s.live = &live{context, items}
	return s.live
}

// measureOf finds a block by its place in the record, since resolving may change the block's other fields.
func (s *Session) measureOf(item *transcript.Item) Measure {
	blocks := s.Entries[item.Record].Blocks
	var nearest Measure
	for i := range blocks {
		if blocks[i].Value == item.Value {
			nearest = s.Records[item.Record].Measures[i]
			if blocks[i].Kind == item.Kind {
				break
			}
		}
	}
	return nearest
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
func (s *Session) CallOf(index int) int {
	items := s.Items()
	for i := index - 1; i >= 0; i-- {
		if items[i].Kind == transcript.Call && items[i].CallID == items[index].CallID {
			return i
		}
	}
	return -1
}

// Size returns the estimated tokens of the live context under the given decisions.
func (s *Session) Size(decisions map[Key]Decision) int {
	items, total := s.Items(), 0
	for i := range items {
		item := &items[i]
		var decision Decision
		if !item.ID.IsZero() {
			decision = decisions[item.Key()]
		}
		if !decision.Hides() && decision.Action != Expand {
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
func (s *Session) Replaced(item *Item) (Linked, bool) {
	if item.Kind != transcript.Result {
		return Linked{}, false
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
