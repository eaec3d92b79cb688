package hindsight

import (
	"slices"

	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/judge/call"
	"github.com/jevctx/jevctx/judge/local"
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
	var reply string
	var time int64
	replying := false
	for record := range s.Entries {
		entry := &s.Entries[record]
		if len(entry.Blocks) == 0 {
			continue
		}
		if entry.Blocks[0].Role == transcript.Assistant {
			// Claude Code writes one reply over several records that share an id, with results between them.
			if entry.Reply != reply || entry.Reply == "" && !replying {
				r.request(record, time)
			}
			reply = entry.Reply
			r.reply(record)
		}
		if replying = entry.Blocks[len(entry.Blocks)-1].Role == transcript.Assistant; !replying {
			time = entry.Time
		}
	}
	s.FindNeeds()
	return s
}

type reader struct {
	*Session
	document transcript.Document
	calls    map[string]*call.Call
}

// request adds the request that the record answers.
func (r *reader) request(record int, time int64) {
	request := Request{Records: record, Time: time}
	items := transcript.Resolve(r.document.Format, r.Entries[:record]).Items
	if len(items) == 0 || items[len(items)-1].Role == transcript.Assistant {
		return
	}
	for _, item := range items {
		if index, found := r.block(item); found {
			request.History = append(request.History, index)
		}
	}
	if len(request.History) == 0 {
		return
	}
	if len(r.Requests) > 0 {
		previous := &r.Requests[len(r.Requests)-1]
		if slices.Equal(previous.History, request.History) {
			return
		}
		request.Epoch = previous.Epoch
		if shared := min(len(previous.History), len(request.History)); slices.Equal(previous.History, request.History[:shared]) {
			// Histories that extend each other share their memory.
			added := request.History[shared:]
			request.History = previous.History
			request.History = append(request.History, added...)
		} else {
			request.Epoch++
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
	kind, counts := local.KindOf(item.Block)
	if !counts || item.Role == transcript.System {
		return 0, false
	}
	if index, known := r.Places[PlaceOf(item)]; known {
		return index, true
	}
	block := Block{Request: len(r.Requests)}
	block.Item = local.Item{Kind: kind, Text: item.Text(r.document.Pieces[item.Record].Record), Failed: item.Failed}
	switch kind {
	case local.Invocation:
		made := call.Parse(item.Tool, block.Text)
		block.Arguments, block.Text, block.Call, r.calls[item.CallID] = block.Text, made.Text, &made, &made
	case local.Result:
		if block.Call = r.calls[item.CallID]; block.Call == nil {
			block.Call = new(call.Call)
		}
	}
	r.Places[PlaceOf(item)] = len(r.Blocks)
	r.Blocks = append(r.Blocks, block)
	return len(r.Blocks) - 1, true
}
