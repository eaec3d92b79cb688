package cost

import (
	"math"
	"slices"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/transcript"
)

// A part is a history between two compactions, which a ledger follows from one request to the next.
type part struct {
	items []branch.Item
	// raw is the history without jevctx, stored is as its transcript holds it, and view is under the decisions.
	raw, stored, view *Layout
	// viewChanges and storedChanges are those that no request has sent yet, oldest first.
	// What is stored changes when the host writes the history again, after a sweep by compaction.
	viewChanges, storedChanges []change
	// recalled marks the calls that fetched hidden text, and their results.
	recalled []bool
	// summarized is the tokens that the host's summaries would have replaced by now, without jevctx.
	summarized float64

	// The other fields describe the last request.

	// sweptDeeply says that it was the first since a deep sweep.
	sweptDeeply bool
	// onlyRecalls says that it brought only recalled text, and recallCallTokens is the size of the calls for that.
	onlyRecalls      bool
	recallCallTokens float64
	// unapplied says that its usage was not that of the view.
	unapplied bool
	// beyondHistory is the tokens that it held besides its history, or NaN before the first request.
	beyondHistory float64
}

// A change gives an item a new size, for the requests whose replies start at or after a record.
type change struct {
	record, item int
	tokens       float64
	// deep says that the sweep stood in for a summary.
	deep bool
}

func (l *ledger) newPart(s *branch.Session) *part {
	items := s.Items()
	p := &part{items: items, recalled: make([]bool, len(items)), beyondHistory: math.NaN()}
	if l.assumeSent || s.Source.Host != "" {
		p.recalled = recalledItems(s, l.findRecalls)
		markToolLoads(s, p.recalled)
	}
	p.viewChanges = make([]change, 0, len(s.Views.History))
	raw := make([]float64, len(items))
	stored := make([]float64, len(items))
	for i := range items {
		item := &items[i]
		stored[i] = l.BlockTokens(&item.Block, item.Tokens)
		if output, replaced := s.Replaced(item); replaced {
			raw[i] = l.BlockTokens(&item.Block, output.Tokens)
		} else if !p.recalled[i] {
			raw[i] = stored[i]
		}
		if item.ID.IsZero() {
			continue
		}
		for _, shown := range s.Views.History[item.Key()] {
			p.viewChanges = l.appendViewChanges(p.viewChanges, s, i, shown)
		}
	}
	slices.SortStableFunc(p.viewChanges, func(a, b change) int { return a.record - b.record })
	for _, rewrite := range s.Context().Rewrites {
		p.storedChanges = append(p.storedChanges, l.storedChanges(s, rewrite)...)
	}
	p.raw = NewLayout(raw)
	p.stored = NewLayout(stored)
	p.view = NewLayout(slices.Clone(stored))
	return p
}

// storedChanges returns the size of each result and thinking block in the host's copy of the history.
func (l *ledger) storedChanges(s *branch.Session, rewrite transcript.Rewrite) []change {
	var changes []change
	items := s.Items()
	for i := range items {
		item := &items[i]
		mayChange := item.Kind == transcript.Result || item.Kind == transcript.Thinking
		if item.Record >= rewrite.Boundary || !mayChange {
			continue
		}
		copied := change{record: rewrite.Boundary, item: i}
		if held, found := s.CopyIn(rewrite, item); found {
			copied.tokens = l.BlockTokens(&held.Block, held.Tokens)
		}
		changes = append(changes, copied)
	}
	return changes
}

// appendViewChanges adds the sizes that follow from one change to how an item is shown.
func (l *ledger) appendViewChanges(changes []change, s *branch.Session, index int, shown branch.ViewChange) []change {
	items := s.Items()
	item := &items[index]
	decision := s.ItemDecisions()[index]
	own := change{record: shown.Records, item: index}
	own.deep = decision != nil && decision.Cause == branch.Compaction && decision.ViewHash() == shown.Hash
	isWhole := shown.Hash == 0
	switch {
	case isWhole:
		own.tokens = l.BlockTokens(&item.Block, item.Tokens)
	case shown.Tokens > 0:
		own.tokens = l.BlockTokens(&item.Block, shown.Tokens)
		return append(changes, own)
	}
	// A dropped result takes its call with it, and brings it back when it returns.
	call := s.CallOf(index)
	if call < 0 {
		return append(changes, own)
	}
	ofCall := change{record: shown.Records, item: call}
	if isWhole {
		ofCall.tokens = l.BlockTokens(&items[call].Block, items[call].Tokens)
	}
	return append(changes, own, ofCall)
}

// send moves every layout on to a request. A renewal sends the last request as it was.
func (p *part) send(entry *Entry) {
	sent := p.view.sent
	p.sweptDeeply = false
	p.onlyRecalls = false
	p.storedChanges, _ = applyDue(p.stored, p.storedChanges, entry.Record)
	if !entry.Renewal {
		p.viewChanges, p.sweptDeeply = applyDue(p.view, p.viewChanges, entry.Record)
		for sent < len(p.items) && p.items[sent].Record < entry.Record {
			sent++
		}
		p.findRecall(p.view.sent, sent)
	}
	p.raw.Send(sent)
	p.stored.Send(sent)
	p.view.Send(sent)
}

// applyDue makes the changes up to a record, and returns the others.
// It also reports whether a deep sweep changed what had been sent.
func applyDue(layout *Layout, changes []change, record int) (later []change, deep bool) {
	for ; len(changes) > 0 && changes[0].record <= record; changes = changes[1:] {
		due := changes[0]
		if layout.sizes[due.item] != due.tokens {
			layout.Set(due.item, due.tokens)
			deep = deep || due.deep && due.item < layout.sent
		}
	}
	return changes, deep
}

// findRecall notes whether the items that a request adds, from first up to end, only fetch hidden text.
func (p *part) findRecall(first, end int) {
	p.recallCallTokens = 0
	for i := first; i < end; i++ {
		isReply := p.items[i].Role == transcript.Assistant
		if !isReply && !p.recalled[i] {
			return
		}
		if isReply && p.recalled[i] {
			p.recallCallTokens += p.stored.sizes[i]
		}
	}
	p.onlyRecalls = p.recallCallTokens > 0
}

// showsView reports whether a request's usage is that of the view rather than of the transcript. The answer stays
// as it was for the request before, unless the usage is far from what that predicts and near to the other.
func (p *part) showsView(entry *Entry) bool {
	const leastError = 1500
	input := float64(entry.Usage.Input())
	if input == 0 || entry.Renewal {
		return !p.unapplied
	}
	assumed := p.view
	other := p.stored
	if p.unapplied {
		assumed = p.stored
		other = p.view
	}
	errorOf := func(l *Layout) float64 { return math.Abs(input - p.beyondHistory - l.total()) }
	if errorOf(assumed) > leastError && errorOf(assumed) > 2*errorOf(other) {
		p.unapplied = !p.unapplied
		assumed = other
	}
	p.beyondHistory = input - assumed.total()
	return !p.unapplied
}

// replySize estimates the reply to the last request.
func (p *part) replySize() (tokens float64) {
	for i := p.stored.sent; i < len(p.items) && p.items[i].Role == transcript.Assistant; i++ {
		tokens += p.stored.sizes[i]
	}
	return tokens
}

// unseenSize returns the unpruned size of what follows the last reply in the last request.
func (p *part) unseenSize() (tokens float64) {
	for i := p.raw.sent - 1; i >= 0 && p.items[i].Role != transcript.Assistant; i-- {
		tokens += p.raw.sizes[i]
	}
	return tokens
}

// recalledItems marks the calls that fetched hidden text again, and their results.
// Without a finder it knows them only by their pins.
func recalledItems(s *branch.Session, find RecallFinder) []bool {
	items := s.Items()
	results := make([]int, 0, len(items)/2)
	calls := make([]int, 0, len(items)/2)
	for i := range items {
		if call := s.CallOf(i); call >= 0 {
			results = append(results, i)
			calls = append(calls, call)
		}
	}
	recalls := make([]bool, len(calls))
	if find != nil {
		recalls = find(s, calls)
	}
	recalled := make([]bool, len(items))
	decisions := s.ItemDecisions()
	for n, result := range results {
		decision := decisions[result]
		pinnedOnArrival := decision != nil && decision.Action == branch.Pin && decision.Cause == branch.Admission
		recalled[result] = recalls[n] || pinnedOnArrival
		recalled[calls[n]] = recalled[result]
	}
	return recalled
}
