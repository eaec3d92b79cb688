package transcript

import (
	"bytes"
	"slices"
)

// repairMessageList makes a message list a valid request, since no host will do that for it.
// It moves a late result up to its reply, and answers each interrupted call as the list's own API would.
func (w *writer) repairMessageList(slots []slot) {
	items := w.Context.Items
	for n := 0; n+1 < len(w.messages); n++ {
		m := w.messages[n]
		nextMessage := items[w.messages[n+1].items[0]].Record
		// last is the record after which the reply's next result belongs.
		last := items[m.items[len(m.items)-1]].Record
		for _, i := range m.results {
			switch record := items[i].Record; {
			case record <= nextMessage:
				last = record
			case holdsOnlyResults(&w.Entries[record]):
				slots[last] = append(slots[last], slots[record]...)
				slots[record] = nil
			}
		}
		if len(slots[last]) > 0 {
			slots[last] = w.answerInterrupted(slots[last], m.interrupted)
		}
	}
}

func holdsOnlyResults(e *Entry) bool {
	return !slices.ContainsFunc(e.Blocks, func(b Block) bool { return b.Kind != Result })
}

// answerInterrupted adds placeholder results to the records that end a reply.
func (w *writer) answerInterrupted(records slot, calls []int) slot {
	var parts [][]byte
	var resultsMessage string
	for _, call := range calls {
		item := &w.Context.Items[call]
		api := rulesOfAPI(w.Entries[item.Record].Type)
		t := scan(w.bytesOf(call, item.Whole), 2)
		placeholder := api.interrupted(t.root(), item.CallID)
		t.release()
		switch {
		case placeholder == nil:
		case api.resultsMessage == "":
			records = append(records, placeholder)
		default:
			parts = append(parts, placeholder)
			resultsMessage = api.resultsMessage
		}
	}
	if parts == nil {
		return records
	}
	return addResultParts(records, bytes.Join(parts, []byte(",")), resultsMessage)
}

// addResultParts puts results beside those in the last record, since all of a reply's must be in one message.
// If that record has none, they get a message of their own.
func addResultParts(records slot, parts []byte, resultsMessage string) slot {
	last := records[len(records)-1]
	for _, block := range slices.Backward(Parse(Chat, last).Blocks) {
		if block.Kind == Result && !block.isWholeRecord() {
			records[len(records)-1] = fill("%,%%", last[:block.Whole.End], parts, last[block.Whole.End:])
			return records
		}
	}
	return append(records, fill(resultsMessage, parts))
}
