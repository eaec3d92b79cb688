// Package judge says what the planner asks of a judge: which parts of a context's old results should stay in view.
//
// Two judges answer. Package local scores lines with a model that ships in the binary. Package relevance goes by the
// verdicts that Jev has given, and lets the local judge guard what Jev would drop. Neither uses the network while it
// is consulted, so a plan depends only on what is stored.
package judge

import (
	"slices"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/judge/call"
	"github.com/jevctx/jevctx/objects"
)

// A Judge decides what is worth keeping.
type Judge interface {
	// Assess scores the items of a context that may be cut, which are marked Open.
	Assess(Context) (Assessment, error)
	// Recorded returns what the judge's stored verdicts keep of each text at a threshold, by subject.
	// A judge that scores every context afresh has none.
	Recorded(threshold float64) (map[objects.ID]Selection, error)
}

// An Assessment holds the scores of one context. Selecting from it again costs little.
type Assessment interface {
	// Select returns what stays of each open item, in their order.
	// Each step of depth raises the threshold as [Deepen] does, and with it any guard of the judge's own.
	Select(threshold float64, depth int) []Selection
}

// A Selection is what stays of one text.
type Selection struct {
	// Result says what the text is. Only [Assessment.Select] sets it.
	Result call.Result
	// Kept is in order, and its spans do not overlap.
	Kept []Span
	// Tallies are what the text holds several of. Only [Assessment.Select] sets them.
	Tallies []Tally
	// Reason says why the rest may go.
	Reason string
	// Verdict holds the scores behind the selection. Its ID is zero if it has yet to be stored.
	Verdict branch.StoredVerdict
}

// A Tally lists the things of one kind in a text, such as its errors or its records.
// Unless an excerpt says how many it hides, those that it shows read as all.
type Tally struct {
	// Noun names the things, in the plural.
	Noun string
	// Starts are their offsets, in order. Nothing of a thing is shown without its start.
	Starts []int
	// Cut says that the text itself breaks off among them.
	Cut bool
}

// A Span is a range of a text's bytes.
type Span struct{ Start, End int }

// A Context is what a model is about to be sent.
type Context struct {
	// Items are in the order in which they are sent.
	Items []Item
	// SweptBetweenTurns says that the model allows no sweep within a turn, so a turn keeps all that it reads.
	SweptBetweenTurns bool
	// InClaudeCode says that the host is Claude Code.
	InClaudeCode bool
}

// An Item is one block of a context.
type Item struct {
	Kind Kind
	// Subject is the id under which verdicts on an open item are stored.
	Subject objects.ID
	// Call is an invocation's own call, or the one that a result answers. Every invocation and result has one.
	Call *call.Call
	// Text is the original text if the item is open, and otherwise what stays in view.
	Text string
	// Age counts the requests made since the item arrived.
	Age int
	// Failed marks the result of a call that failed.
	Failed bool
	// Open marks an item that may be cut.
	Open bool
}

// OpenIn returns the indexes of the items that may be cut.
func OpenIn(items []Item) (open []int) {
	for i := range items {
		if items[i].Open {
			open = append(open, i)
		}
	}
	return open
}

// A Kind is what an item of the context is.
type Kind uint8

// The kinds.
const (
	Prompt Kind = iota
	Prose
	Invocation
	Result
)

// KindOf returns the kind of a transcript's block, and whether it has text for a judge to read.
// Thinking, images and blocks of unknown type have none.
func KindOf(block transcript.Block) (kind Kind, hasText bool) {
	isText := block.Kind == transcript.Text || block.Kind == transcript.Summary
	switch {
	case block.Kind == transcript.Call:
		return Invocation, true
	case block.Kind == transcript.Result:
		return Result, true
	case block.Role == transcript.User && !block.Injected:
		return Prompt, isText
	}
	return Prose, isText
}

// ShortText is the estimated tokens below which a result is little more than the outcome of its call.
const ShortText = 36

// SubjectOf names what a verdict on an item is about. A short result such as "ok" says nothing without its call.
func SubjectOf(item *branch.Item) objects.ID {
	if item.Kind == transcript.Result && item.Tokens < ShortText {
		return objects.Sum(objects.Text, slices.Concat(item.ID[:], []byte(item.CallID)))
	}
	return item.ID
}

// Deepen raises a threshold by some steps, each of which triples its odds. A few steps reach 1, at which nothing stays.
func Deepen(threshold float64, steps int) float64 {
	const (
		factor = 3
		// lowest lets a threshold of 0 rise.
		lowest = 0.01
		// Tripling the odds never gives 1, so a threshold above highest jumps there.
		highest = 0.95
	)
	for range steps {
		if threshold > highest {
			return 1
		}
		threshold = max(lowest, factor*threshold/(factor*threshold+1-threshold))
	}
	return threshold
}
