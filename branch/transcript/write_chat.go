package transcript

import (
	"bytes"
	"slices"
)

// completeChat makes a message list a valid request, which it must be since no host will repair it:
// it moves a late result up to its reply, and answers each interrupted call in the list's own dialect.
func (w *writer) completeChat(records [][][]byte) {
	items := w.Context.Items
	for n, m := range w.messages[:max(0, len(w.messages)-1)] {
		// last is the record after which the reply's next result belongs.
		last, next := items[m.items[len(m.items)-1]].Record, items[w.messages[n+1].items[0]].Record
		for _, i := range m.results {
			if record := items[i].Record; record <= next {
				last = record
			} else if !slices.ContainsFunc(w.Entries[record].Blocks, func(b Block) bool { return b.Kind != Result }) {
				records[last], records[record] = append(records[last], records[record]...), nil
			}
		}
		if len(records[last]) > 0 {
			records[last] = w.answerInterrupted(records[last], m.interrupted)
		}
	}
}

// answerInterrupted adds placeholder results to the records that end a reply.
func (w *writer) answerInterrupted(records [][]byte, calls []int) [][]byte {
	var parts [][]byte
	for _, call := range calls {
		item := &w.Context.Items[call]
		switch id, dialect := quote(item.CallID), w.Entries[item.Record].Type; {
		case item.CallID == "":
		case dialect == chatOpenAI:
			records = append(records, filled(openAIResult, id, []byte(interruptedNote)))
		case dialect == chatResponses:
			t := scan(w.bytesOf(call, item.Whole), 1)
			records = append(records, filled(`{"type":"%_output","call_id":%,"output":"%"}`, t.root().get("type").inner(), id, []byte(interruptedNote)))
			t.release()
		case dialect == chatConverse:
			parts = append(parts, filled(converseInterrupted, id))
		default:
			parts = append(parts, filled(anthropicInterrupted, id))
		}
	}
	if parts == nil {
		return records
	}
	// Anthropic wants all of a reply's results at the start of one message.
	results, last := bytes.Join(parts, []byte(",")), &records[len(records)-1]
	for _, b := range slices.Backward(Parse(Chat, *last).Blocks) {
		if b.Kind == Result && b.Whole.Start > 0 {
			*last = slices.Concat((*last)[:b.Whole.End], []byte(","), results, (*last)[b.Whole.End:])
			return records
		}
	}
	return append(records, filled(`{"role":"user","content":[%]}`, results))
}
