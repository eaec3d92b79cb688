package branch

import (
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/objects"
)

// A Measure is what planning needs to know about a block without reading its text.
type Measure struct {
	// ID is the hash of the text, for the kinds that a decision can name: results, assistant text and signed thinking.
	ID     objects.ID
	Tokens int
	Lines  int
	// Arguments is a hash of a call's arguments.
	Arguments uint64
	// MayRecall says that a call's arguments name jevctx or its recall tool. No other script can fetch hidden text.
	MayRecall bool
}

// imageTokens is about what providers charge for a screenshot.
const imageTokens = 1500

// An outline is a parsed and measured record.
type outline struct {
	entry    transcript.Entry
	measures []Measure
}

func outlineOf(format transcript.Format, record []byte) outline {
	entry := transcript.Parse(format, record)
	measures := make([]Measure, len(entry.Blocks))
	for i, block := range entry.Blocks {
		measures[i] = measure(block, record)
	}
	return outline{entry, measures}
}

func (o outline) isSigned() bool {
	return slices.ContainsFunc(o.entry.Blocks, func(block transcript.Block) bool { return block.Signature != "" })
}

func measure(block transcript.Block, record []byte) Measure {
	switch block.Kind {
	case transcript.Opaque:
		return Measure{}
	case transcript.Image:
		return Measure{Tokens: imageTokens}
	}
	text := block.Text(record)
	m := Measure{Tokens: EstimateTokens(text), Lines: CountLines(text)}
	if block.Kind == transcript.Call {
		m.Arguments = xxh3.HashString(text)
		m.MayRecall = strings.Contains(text, "jevctx") || strings.Contains(text, "recall")
	}
	isModelText := block.Kind == transcript.Text && block.Role == transcript.Assistant
	if block.Kind == transcript.Result || isModelText || block.Signature != "" {
		m.ID = objects.SumText(text)
	}
	if block.Signature != "" {
		// The text may be only a summary of what the signature holds, or be empty.
		m.Tokens = max(m.Tokens, block.SignatureSize/4)
	}
	return m
}

// CountLines counts lines, a last one without a newline included.
func CountLines(text string) int {
	lines := strings.Count(text, "\n")
	if text != "" && !strings.HasSuffix(text, "\n") {
		lines++
	}
	return lines
}
