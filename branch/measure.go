package branch

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/zeebo/xxh3"

	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/objects"
)

// A Measure is what planning needs to know about a block without reading its text.
type Measure struct {
	// ID is the hash of the text, for the kinds that a decision can name: results and assistant text.
	ID     objects.ID
	Tokens int
	Lines  int
	// Sketch samples the [LineEndings] of a result or a call, to find others that share lines with it.
	Sketch []uint32
}

// imageTokens is about what providers charge for a screenshot.
const imageTokens = 1500

func measure(block transcript.Block, record []byte) Measure {
	switch block.Kind {
	case transcript.Opaque:
		return Measure{}
	case transcript.Image:
		return Measure{Tokens: imageTokens}
	}
	text := block.Text(record)
	m := Measure{Tokens: EstimateTokens(text), Lines: CountLines(text)}
	if block.Kind == transcript.Result || block.Kind == transcript.Text && block.Role == transcript.Assistant {
		m.ID = objects.Sum(objects.Text, []byte(text))
	}
	switch block.Kind {
	case transcript.Result:
		m.Sketch = sketch(LineEndings(text))
	case transcript.Call:
		var endings []uint32
		gjson.Parse(text).ForEach(func(_, value gjson.Result) bool {
			endings = append(endings, LineEndings(value.Str)...)
			return true
		})
		m.Sketch = sketch(endings)
	}
	return m
}

// LineEndings hashes the end of each line that is long enough to be telling. The end is the same whatever number a tool puts before the line.
func LineEndings(text string) []uint32 {
	const ending = 24
	var hashes []uint32
	for line := range strings.Lines(text) {
		if line = strings.TrimRight(line, "\r\n"); len(line) >= ending {
			hashes = append(hashes, uint32(xxh3.HashString(line[len(line)-ending:])))
		}
	}
	return hashes
}

// sketch keeps the smallest eighth of the hashes, which is a sample that does not depend on their order.
func sketch(hashes []uint32) []uint32 {
	const most = 256
	slices.Sort(hashes)
	hashes = slices.Compact(hashes)
	return slices.Clone(hashes[:min((len(hashes)+7)/8, most)])
}

// CountLines counts lines, a last one without a newline included.
func CountLines(text string) int {
	lines := strings.Count(text, "\n")
	if text != "" && !strings.HasSuffix(text, "\n") {
		lines++
	}
	return lines
}
