// Package excerpt says what must stay of a shortened result, so that what is left cannot mislead.
//
// A result is shortened in three steps. Package call says what it is. The table in this package says what stays of
// each kind, and divides the rest into parts that are shown whole or not at all. Only then does a judge add parts.
//
// The result of "cat fees.py && pytest -q" is both source and a command's output:
//
//	import math                 a part that the judge may add
//	def fee(total):             stays: the outline of source
//	    rate = lookup(total)    these two lines are one part,
//	    return total * rate     so no half body is ever shown
//	..F.                        a part that the judge may add
//	FAILED test_fee             stays: the last error
//	1 failed, 3 passed          stays: the totals
package excerpt

import (
	"sort"

	"github.com/jevctx/jevctx/judge"
	"github.com/jevctx/jevctx/judge/call"
	"github.com/jevctx/jevctx/judge/outline"
)

// table says what stays of each kind of result. A result of several kinds gets the rule of each, in this order.
// What the host put around a result always stays. docs/pruning.md shows the same table to users.
var table = []struct {
	kind call.Kinds
	keep func(*draft)
}{
	{call.Brief, (*draft).keepAll},
	{call.Patch, (*draft).keepFileHeaders},
	{call.Source, (*draft).keepDefinitions},
	{call.Document, (*draft).keepHeadings},
	{call.Rows, (*draft).keepFirstRows},
	{call.CommandOutput, (*draft).keepOutcome},
}

// markerBytes is about what the marker of a gap takes.
const markerBytes = 16

// A Part is a run of lines that is shown whole or not at all.
type Part struct {
	judge.Span
	// FirstLine and EndLine are indexes of the result's lines. The part ends before EndLine.
	FirstLine, EndLine int
	// Parent is the part without which this one could be misread, or [outline.NoParent].
	// Those that depend on this one follow it, and end before Next.
	Parent, Next int
	// Required says that the part stays whatever the judge thinks.
	Required bool
}

// Size returns the part's bytes.
func (p *Part) Size() int { return p.End - p.Start }

// Parts cover a result from its start to its end.
type Parts []Part

// Divide applies the table to a result. It also counts what the result holds several of.
// A caller that has the result's lines gives them, and any other gives nil.
func Divide(result call.Result, lines []outline.Line) (Parts, []judge.Tally) {
	space := scratches.Get().(*scratch)
	defer scratches.Put(space)
	if lines == nil {
		space.lines = outline.ParseInto(space.lines, result.Text, call.CodexHeader(result.Text))
		lines = space.lines
	}
	d := newDraft(result, lines, space)
	for _, row := range table {
		if result.Kinds.Has(row.kind) {
			row.keep(d)
		}
	}
	if result.Kinds == 0 {
		d.keepStartAndEnd()
	}
	// These go by the text alone, since a result of any kind may hold what they look for.
	if result.Kinds != call.Brief {
		d.tieToEntries()
		d.tieToNewest()
		d.tieToDividers()
		d.keepShortfalls()
		d.keepPostscript()
		d.keepConflicts()
		d.divideJSON()
	}
	return d.parts(), d.tallies
}

// Least returns what stays of a result if no judge adds anything.
func Least(result call.Result) judge.Selection {
	parts, tallies := Divide(result, nil)
	return judge.Selection{Result: result, Kept: parts.Complete(make([]bool, len(parts))), Tallies: tallies}
}

// Touching marks the parts that overlap any of some spans.
func (parts Parts) Touching(spans []judge.Span) []bool {
	chosen := make([]bool, len(parts))
	for _, span := range spans {
		first := sort.Search(len(parts), func(n int) bool { return parts[n].End > span.Start })
		for n := first; n < len(parts) && parts[n].Start < span.End; n++ {
			chosen[n] = true
		}
	}
	return chosen
}

// Complete adds to a judge's choice the required parts, all that the chosen ones depend on,
// and the gaps that are shorter than their markers would be. It returns what then stays.
func (parts Parts) Complete(chosen []bool) []judge.Span {
	for n := len(parts) - 1; n >= 0; n-- {
		chosen[n] = chosen[n] || parts[n].Required
		if chosen[n] && parts[n].Parent != outline.NoParent {
			chosen[parts[n].Parent] = true
		}
	}
	var kept []judge.Span
	for n, part := range parts {
		switch last := len(kept) - 1; {
		case !chosen[n]:
		case last >= 0 && part.Start-kept[last].End < markerBytes:
			kept[last].End = part.End
		case last < 0 && part.Start < markerBytes:
			kept = append(kept, judge.Span{End: part.End})
		default:
			kept = append(kept, part.Span)
		}
	}
	if last := len(kept) - 1; last >= 0 && parts[len(parts)-1].End-kept[last].End < markerBytes {
		kept[last].End = parts[len(parts)-1].End
	}
	return kept
}
