package hindsight

import (
	"slices"

	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/judge"
	"github.com/jevctx/jevctx/judge/call"
)

// A Place names a block by where its transcript has it.
type Place struct {
	Record, Start int
	Kind          transcript.Kind
}

// PlaceOf returns the place of an item.
func PlaceOf(item transcript.Item) Place { return Place{item.Record, item.Whole.Start, item.Kind} }

// Read splits a transcript into its requests and finds their needs. The system prompt, thinking and images are left out.
func Read(document transcript.Document) *Session {
	s := &Session{Entries: make([]transcript.Entry, len(document.Pieces)), Places: map[Place]int{}}
	for i, piece := range document.Pieces {
		s.Entries[i] = transcript.Parse(document.Format, piece.Record)
	}
	r := reader{Session: s, document: document, calls: map[string]*call.Call{}}
	var before []transcript.Item
	for _, reply := range r.replies() {
		r.request(reply, before)
		for _, record := range reply.records {
			r.reply(record)
		}
		before = reply.history
	}
	s.findNeeds()
	return s
}

type reader struct {
	*Session
	document transcript.Document
	calls    map[string]*call.Call
	// history holds the blocks of the last reply's history.
	history []int
}

// A reply is the records of one answer of the model, with the time and the history of its request.
type reply struct {
	records []int
	time    int64
	history []transcript.Item
}

func (r *reader) replies() []reply {
	var replies []reply
	var id string
	var time, compacted int64
	replying := false
	for record := range r.Entries {
		entry := &r.Entries[record]
		if entry.Compaction {
			compacted = entry.Time
		}
		// A row that is older than the compaction before it is a copy.
		if len(entry.Blocks) == 0 || entry.Time != 0 && entry.Time < compacted {
			continue
		}
		if entry.Blocks[0].Role == transcript.Assistant {
			// Claude Code writes one reply over several records that share an id, with results between them.
			goesOn := entry.Reply == id && (id != "" || replying)
			if !goesOn || len(replies) == 0 {
				replies = append(replies, reply{time: time})
			}
			last := &replies[len(replies)-1]
			last.records = append(last.records, record)
			id = entry.Reply
		}
		replying = entry.Blocks[len(entry.Blocks)-1].Role == transcript.Assistant
		if !replying {
			time = entry.Time
		}
	}
	// A reply that is part of the next one's history had what precedes it there, so few histories need resolving.
	var items []transcript.Item
	next := len(r.Entries)
	for i := range slices.Backward(replies) {
		first, end := replies[i].records[0], len(items)
		for end > 0 && items[end-1].Record >= first {
			end--
		}
		compaction := slices.ContainsFunc(r.Entries[first:next], func(entry transcript.Entry) bool { return entry.Compaction })
		if !compaction && end < len(items) && items[end].Record == first {
			items = items[:end]
		} else {
			items = transcript.Resolve(r.document.Format, r.Entries[:first]).Items
		}
		replies[i].history = items
		next = first
	}
	return replies
}

// request adds the request that a reply answers, given the history of the reply before.
func (r *reader) request(reply reply, before []transcript.Item) {
	items := reply.history
	sharesMemory := len(before) > 0 && len(items) > 0 && &before[0] == &items[0]
	if !sharesMemory {
		r.history = nil
		before = nil
	}
	for _, item := range items[len(before):] {
		if index, found := r.block(item); found {
			r.history = append(r.history, index)
		}
	}
	if len(r.history) == 0 || items[len(items)-1].Role == transcript.Assistant {
		return
	}
	request := AnsweredRequest{Records: reply.records[0], Time: reply.time, History: r.history}
	if len(r.Requests) > 0 {
		previous := &r.Requests[len(r.Requests)-1]
		request.Version = previous.Version
		// Histories that share their memory extend each other, which spares comparing them.
		shared := min(len(previous.History), len(r.history))
		if &previous.History[0] != &r.history[0] && !slices.Equal(previous.History, r.history[:shared]) {
			request.Version++
		} else if len(previous.History) == len(r.history) {
			return
		}
	}
	r.Requests = append(r.Requests, request)
}

func (r *reader) reply(record int) {
	if len(r.Requests) == 0 {
		return
	}
	request := &r.Requests[len(r.Requests)-1]
	for _, block := range r.Entries[record].Blocks {
		if block.Role != transcript.Assistant {
			continue
		}
		if index, found := r.block(transcript.Item{Block: block, Record: record}); found {
			request.Reply = append(request.Reply, index)
		}
	}
}

// block returns the index of an item's block, which it adds when it first meets it.
func (r *reader) block(item transcript.Item) (int, bool) {
	kind, counts := judge.KindOf(item.Block)
	if !counts || item.Role == transcript.System {
		return 0, false
	}
	if index, known := r.Places[PlaceOf(item)]; known {
		return index, true
	}
	block := Block{SentBy: len(r.Requests)}
	block.Item = judge.Item{Kind: kind, Text: item.Text(r.document.Pieces[item.Record].Record), Failed: item.Failed}
	switch kind {
	case judge.Invocation:
		made := call.Parse(item.Tool, block.Text)
		block.Arguments = block.Text
		block.Text = made.Text
		block.Call = &made
		r.calls[item.CallID] = &made
	case judge.Result:
		block.Call = r.calls[item.CallID]
		if block.Call == nil {
			block.Call = new(call.Call)
		}
	}
	r.Places[PlaceOf(item)] = len(r.Blocks)
	r.Blocks = append(r.Blocks, block)
	return len(r.Blocks) - 1, true
}
