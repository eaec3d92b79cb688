package branch

import (
	"cmp"
	"slices"

	"github.com/jevctx/jevctx/branch/transcript"
)

// An Item is a block that the model sees, with its measure.
type Item struct {
	transcript.Item
	Measure
	// Nth counts the earlier live items with the same text and call id.
	Nth int
}

// Key returns the name under which decisions about the item are kept.
func (i *Item) Key() Key { return Key{ID: i.ID, CallID: cmp.Or(i.CallID, i.Signature), Nth: i.Nth} }

// TokensUnder returns the item's estimated size as a decision shows it. The zero decision leaves it whole.
func (i *Item) TokensUnder(decision Decision) int {
	if decision.Alters() {
		return decision.Tokens
	}
	return i.Tokens
}

// Context returns the live part of the transcript.
func (s *Session) Context() transcript.Context {
	context := s.resolve().context
	context.Model = cmp.Or(s.Source.Model, context.Model)
	return context
}

// Items returns what the model sees, in order, before any decision. It is parallel to the context's items.
func (s *Session) Items() []Item { return slices.Clip(s.resolve().items) }

// ItemDecisions returns the decision about each item, or nil where there is none.
func (s *Session) ItemDecisions() []*Decision { return slices.Clip(s.resolve().decisions) }

// CallOf returns the index of the call that the result at index answers, or -1.
func (s *Session) CallOf(index int) int { return s.resolve().calls[index] }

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

// TurnStart returns the index of the first item after the model's last final answer, or 0. The turns before it are
// finished. A prompt that interrupts a tool loop starts no turn, since the provider still needs that loop's thinking.
func (s *Session) TurnStart() int {
	items := s.Items()
	for i := len(items) - 1; i >= 0; i-- {
		if endsFinalAnswer(items, i) {
			return i + 1
		}
	}
	return 0
}

// endsFinalAnswer reports whether an item is the text that ends a reply with no call.
func endsFinalAnswer(items []Item, index int) bool {
	if items[index].Kind != transcript.Text || items[index].Role != transcript.Assistant {
		return false
	}
	if index+1 < len(items) {
		next := items[index+1].Role
		if next != transcript.User && next != transcript.System {
			return false
		}
	}
	for i := index; i >= 0 && items[i].Role == transcript.Assistant; i-- {
		if items[i].Kind == transcript.Call {
			return false
		}
	}
	return true
}

// BetweenTurns reports whether no tool loop is under way: the model has answered, and has not replied since.
func (s *Session) BetweenTurns() bool { return s.TurnStart() >= s.Unseen() }

// Unseen returns the index of the first item after the model's last reply.
func (s *Session) Unseen() int {
	items := s.Items()
	first := len(items)
	for first > 0 && items[first-1].Role != transcript.Assistant {
		first--
	}
	return first
}

// Tokens returns the estimated size of the live context without and with the session's decisions.
func (s *Session) Tokens() (raw, decided int) {
	l := s.resolve()
	return l.raw, l.decided
}

// appliedTokens returns the estimated size of the context that the model is sent.
func (s *Session) appliedTokens() int {
	raw, decided := s.Tokens()
	if s.Suspended {
		return raw
	}
	return decided
}

// Size returns the estimated tokens of the live context under the given decisions.
func (s *Session) Size(decisions map[Key]Decision) int {
	l := s.resolve()
	total := l.raw
	for key, decision := range decisions {
		if index, found := l.find(key); found {
			total += l.size(index, &decision) - l.items[index].Tokens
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

// Departed returns what is no longer live because the host compacted or rewound it: results, and the other blocks
// of whole records.
func (s *Session) Departed() []Item {
	l := s.resolve()
	context := l.context
	copies := map[int]bool{}
	for _, rewrite := range context.Rewrites {
		for _, record := range rewrite.Copies {
			copies[record] = true
		}
	}

	var departed []Item
	tools := map[string]string{}
	listed := map[Key]bool{}
	for record := range s.Entries {
		if copies[record] {
			continue
		}
		_, isLive := slices.BinarySearch(context.Records, record)
		for block := range s.Entries[record].Blocks {
			item := s.itemAt(record, block)
			if item.Kind == transcript.Call {
				tools[item.CallID] = item.Tool
			}
			if item.Kind != transcript.Result {
				if !isLive {
					departed = append(departed, item)
				}
				continue
			}
			if _, found := l.find(item.Key()); !found && !listed[item.Key()] {
				listed[item.Key()] = true
				item.Tool = tools[item.CallID]
				departed = append(departed, item)
			}
		}
	}
	return departed
}

// itemAt returns one block of a record, live or not.
func (s *State) itemAt(record, block int) Item {
	return Item{
		Item:    transcript.Item{Block: s.Entries[record].Blocks[block], Record: record},
		Measure: s.Records[record].Measures[block],
	}
}
