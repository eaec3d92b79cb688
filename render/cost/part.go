package cost

import (
	"math"
	"slices"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/transcript"
)

// A part is a history between compactions, in three layouts: without jevctx, as its transcript holds it, and under the decisions.
type part struct {
	items             []branch.Item
	raw, stored, view *Layout
	// changes are those of the view that no request has sent yet, oldest first.
	changes []change
	// copies are the same for what the host has stored in its rewrites.
	copies []change
	// recalled marks the calls that fetched hidden text, and their results.
	recalled []bool
	// deep says that the last request was the first since a deep sweep, and summarized is what summaries would have replaced by then.
	deep       bool
	summarized float64

	// recall says that the last request brought only recalled text, and recallCall is the size of the calls for it.
	recall     bool
	recallCall float64
	// unapplied says that the usage of the last request was not that of the view. Rest is what it held beyond its history.
	unapplied bool
	rest      float64
}

// A change gives an item a new size, for the requests whose replies start at or after a record.
type change struct {
	record, item int
	tokens       float64
	deep         bool
}

func (l *ledger) newPart(s *branch.Session) *part {
	items := s.Items()
	p := &part{items: items, recalled: make([]bool, len(items)), rest: math.NaN()}
	if l.planned || s.Source.Host != "" {
		p.recalled = recalledItems(s, l.recalls)
	}
	raw, stored := make([]float64, len(items)), make([]float64, len(items))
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
			p.addChange(l, s, i, shown)
		}
	}
	slices.SortStableFunc(p.changes, func(a, b change) int { return a.record - b.record })
	for _, rewrite := range s.Context().Rewrites {
		p.addCopies(l, s, rewrite)
	}
	p.raw, p.stored, p.view = NewLayout(raw), NewLayout(stored), NewLayout(slices.Clone(stored))
	return p
}

func (p *part) addCopies(l *ledger, s *branch.Session, rewrite transcript.Rewrite) {
	for i := range p.items {
		if item := &p.items[i]; item.Record < rewrite.Boundary && (item.Kind == transcript.Result || item.Kind == transcript.Thinking) {
			var tokens float64
			if held, copied := s.CopyIn(rewrite, item); copied {
				tokens = l.BlockTokens(&held.Block, held.Tokens)
			}
			p.copies = append(p.copies, change{record: rewrite.Boundary, item: i, tokens: tokens})
		}
	}
}

func (p *part) addChange(l *ledger, s *branch.Session, index int, shown branch.ViewChange) {
	item := &p.items[index]
	size := func(index int) float64 {
		if shown.Hash == 0 {
			return l.BlockTokens(&p.items[index].Block, p.items[index].Tokens)
		}
		return 0
	}
	tokens := size(index)
	if shown.Tokens > 0 && shown.Hash != 0 {
		tokens = l.BlockTokens(&item.Block, shown.Tokens)
	}
	decision := s.Decisions[item.Key()]
	p.changes = append(p.changes, change{shown.Records, index, tokens, decision.Cause == branch.Compaction && decision.ViewHash() == shown.Hash})
	// A dropped result takes its call with it.
	if call := s.CallOf(index); call >= 0 && (shown.Hash == 0 || shown.Tokens == 0) {
		p.changes = append(p.changes, change{shown.Records, call, size(call), false})
	}
}

// send moves every layout on to a request.
func (p *part) send(entry *Entry) {
	sent := p.view.sent
	if p.deep = false; !entry.Renewal {
		for ; len(p.changes) > 0 && p.changes[0].record <= entry.Record; p.changes = p.changes[1:] {
			if change := p.changes[0]; p.view.sizes[change.item] != change.tokens {
				p.view.Set(change.item, change.tokens)
				p.deep = p.deep || change.deep && change.item < sent
			}
		}
	}
	for ; len(p.copies) > 0 && p.copies[0].record <= entry.Record; p.copies = p.copies[1:] {
		if copied := p.copies[0]; p.stored.sizes[copied.item] != copied.tokens {
			p.stored.Set(copied.item, copied.tokens)
		}
	}
	others := false
	for p.recallCall = 0; !entry.Renewal && sent < len(p.items) && p.items[sent].Record < entry.Record; sent++ {
		switch role := p.items[sent].Role; {
		case role == transcript.Assistant && p.recalled[sent]:
			p.recallCall += p.stored.sizes[sent]
		case role != transcript.Assistant && !p.recalled[sent]:
			others = true
		}
	}
	p.recall = p.recallCall > 0 && !others
	for _, layout := range []*Layout{p.raw, p.stored, p.view} {
		layout.Send(sent)
	}
}

// showsView reports whether a request's usage is that of the view rather than of the transcript. The answer stays
// as it was for the request before, unless the usage is far from what that predicts and near to the other.
func (p *part) showsView(entry *Entry) bool {
	const leastSurprise = 1500
	input := float64(entry.Usage.Input())
	if input == 0 || entry.Renewal {
		return !p.unapplied
	}
	assumed, other := p.view, p.stored
	if p.unapplied {
		assumed, other = other, assumed
	}
	if surprise := math.Abs(input - p.rest - assumed.total()); surprise > leastSurprise && surprise > 2*math.Abs(input-p.rest-other.total()) {
		p.unapplied, assumed = !p.unapplied, other
	}
	p.rest = input - assumed.total()
	return !p.unapplied
}

// replySize estimates the reply to the last request.
func (p *part) replySize() (tokens float64) {
	for i := p.stored.sent; i < len(p.items) && p.items[i].Role == transcript.Assistant; i++ {
		tokens += p.stored.sizes[i]
	}
	return tokens
}

// fresh returns the unpruned size of what follows the last reply in the last request.
func (p *part) fresh() (tokens float64) {
	for i := p.raw.sent - 1; i >= 0 && p.items[i].Role != transcript.Assistant; i-- {
		tokens += p.raw.sizes[i]
	}
	return tokens
}

// recalledItems marks the calls that fetched hidden text again, and their results. Without a finder it knows them by their pins.
func recalledItems(s *branch.Session, find recallFinder) []bool {
	items := s.Items()
	var results, calls []int
	for i := range items {
		if call := s.CallOf(i); call >= 0 {
			results, calls = append(results, i), append(calls, call)
		}
	}
	recalls := make([]bool, len(calls))
	if find != nil {
		recalls = find(s, calls)
	}
	recalled := make([]bool, len(items))
	for n, i := range results {
		decision := s.Decisions[items[i].Key()]
		recalled[i] = recalls[n] || decision.Action == branch.Pin && decision.Cause == branch.Admission
		recalled[calls[n]] = recalled[i]
	}
	return recalled
}
