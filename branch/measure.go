package branch

import (
	"strings"
	"unicode/utf8"

	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/objects"
)

// A Measure is what planning needs to know about a block without reading its text.
type Measure struct {
	// ID is the hash of the text, for the kinds that a decision can name: results and assistant text.
	ID     objects.ID
	Tokens int
	Lines  int
	// Sketch samples the hashes of a result's lines, to find others that share lines with it.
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

// EstimateTokens guesses a text's tokens: four ASCII characters make one, and so do three bytes of any other script.
func EstimateTokens(text string) int {
	wide := 0
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			wide++
		}
	}
	return (len(text)-wide+3)/4 + (wide+2)/3
}
