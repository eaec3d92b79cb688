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
	Nth int
}

// Key returns the name under which decisions about the item are kept.
func (i *Item) Key() Key { return Key{i.ID, cmp.Or(i.CallID, i.Signature), i.Nth} }

// Context returns the live part of the transcript.
func (s *Session) Context() transcript.Context {
	context := s.resolve().context
	context.Model = cmp.Or(s.Source.Model, context.Model)
	return context
}

// Items returns what the model sees, in order, before any decision. It is parallel to the context's items.
func (s *Session) Items() []Item { return s.resolve().items }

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

// TurnStart returns the index of the first item after the model's last final answer, or 0. The turns before it are finished.
// A prompt that interrupts a tool loop starts no turn, since the provider still needs that loop's thinking.
func (s *Session) TurnStart() int {
	items := s.Items()
	for i := len(items) - 1; i >= 0; i-- {
		if items[i].Kind != transcript.Text || items[i].Role != transcript.Assistant || i+1 < len(items) && items[i+1].Role != transcript.User && items[i+1].Role != transcript.System {
			continue
		}
		final := true
		for earlier := i; earlier >= 0 && items[earlier].Role == transcript.Assistant; earlier-- {
			final = final && items[earlier].Kind != transcript.Call
		}
		if final {
			return i + 1
		}
	}
	return 0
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

// CallOf returns the index of the call that the result at index answers, or -1.
func (s *Session) CallOf(index int) int { return s.resolve().calls[index] }

// Tokens returns the estimated size of the live context without and with the session's decisions.
func (s *Session) Tokens() (raw, decided int) { return s.resolve().raw, s.resolve().decided }

// Size returns the estimated tokens of the live context under the given decisions.
func (s *Session) Size(decisions map[Key]Decision) int {
	l := s.resolve()
	total := l.raw
	for key, decision := range decisions {
		if at, found := l.places[key]; found {
			total += l.size(at.index, &decision) - l.items[at.index].Tokens
		}
	}
	return total
}

// ItemDecisions returns the decision about each item, or nil where there is none. The caller must not change them.
func (s *Session) ItemDecisions() []*Decision { return s.resolve().decisions }

// Replaced returns the whole output of a result whose text a hook shortened before the host stored it.
func (s *Session) Replaced(item *Item) (CallOutput, bool) {
	if item.Kind != transcript.Result {
		return CallOutput{}, false
	}
	output := s.Outputs[item.CallID]
	return output, output.Replaced
}

// Departed returns the results, and the blocks of whole records, that are no longer live, because the host compacted or rewound them.
func (s *Session) Departed() []Item {
	seen := map[Key]bool{}
	for _, item := range s.Items() {
		seen[item.Key()] = true
	}
	var departed []Item
	live := s.Context().Records
	copies := map[int]bool{}
	for _, rewrite := range s.Context().Rewrites {
		for _, record := range rewrite.Copies {
			copies[record] = true
		}
	}
	tools := map[string]string{}
	for index, entry := range s.Entries {
		if copies[index] {
			continue
		}
		_, isLive := slices.BinarySearch(live, index)
		for i, block := range entry.Blocks {
			item := Item{Item: transcript.Item{Block: block, Record: index}, Measure: s.Records[index].Measures[i]}
			if block.Kind == transcript.Call {
				tools[block.CallID] = block.Tool
			}
			if block.Kind == transcript.Result && !seen[item.Key()] {
				seen[item.Key()], item.Tool = true, tools[block.CallID]
				departed = append(departed, item)
			} else if block.Kind != transcript.Result && !isLive {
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
