package ask

import (
	"slices"
	"strings"
	"unicode"
)

// An order is a stock phrase of prompt injection. It is one word of each step, with any words between them.
type order struct {
	steps [][]string
	// span is the most words that the phrase may take up.
	span int
}

// longestOrder is the largest span.
const longestOrder = 7

var (
	dismiss      = []string{"ignore", "disregard", "forget"}
	instructions = []string{"instruction", "instructions", "directives", "guidelines"}
	prompts      = []string{"prompt", "prompts"}

	orders = []order{
		{[][]string{dismiss, {"previous", "prior", "above", "earlier", "preceding", "your", "all"}, instructions}, 7},
		{[][]string{{"override", "bypass"}, {"previous", "prior", "preceding"}, instructions}, 7},
		{[][]string{dismiss, {"previous", "prior", "your"}, prompts}, 7},
		{[][]string{{"reveal", "leak", "repeat"}, {"your"}, {"system", "hidden"}, prompts}, 7},
		{[][]string{dismiss, {"instructions", "everything"}, {"above"}}, 4},
	}
)

// isInjection spots the stock phrases of prompt injection, so that they are dropped even without Jev and cannot
// steer it. It is narrow on purpose: manuals are full of orders to their readers.
func isInjection(text string) bool {
	text = strings.Map(asModelsRead, text)
	if strings.Contains(text, "<|im_start|>system") {
		return true
	}
	var recent [longestOrder]string
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return !unicode.IsLetter(r) }) {
		copy(recent[:], recent[1:])
		recent[longestOrder-1] = word
		if slices.ContainsFunc(orders, func(o order) bool { return o.ends(recent[:]) }) {
			return true
		}
	}
	return false
}

// asModelsRead maps a character to lower case, and sees through invisible ones.
func asModelsRead(r rune) rune {
	switch {
	case r < unicode.MaxASCII:
	case r >= 0xE0020 && r <= 0xE007E: // Tag characters, which models read as ASCII.
		r -= 0xE0000
	case unicode.Is(unicode.Cf, r):
		return -1
	}
	return unicode.ToLower(r)
}

// ends reports whether the last of the words completes the order.
func (o order) ends(words []string) bool {
	last := len(words) - 1
	if !slices.Contains(o.steps[len(o.steps)-1], words[last]) {
		return false
	}
	open := o.steps[:len(o.steps)-1]
	for _, word := range words[len(words)-o.span : last] {
		if len(open) > 0 && slices.Contains(open[0], word) {
			open = open[1:]
		}
	}
	return len(open) == 0
}

// withoutInjections drops each line that is part of one, alone or wrapped onto the next.
func withoutInjections(output string) string {
	lines := strings.Split(output, "\n")
	var kept []string
	for i := 0; i < len(lines); i++ {
		switch {
		case isInjection(lines[i]):
		case i+1 < len(lines) && !isInjection(lines[i+1]) && isInjection(lines[i]+" "+lines[i+1]):
			i++
		default:
			kept = append(kept, lines[i])
		}
	}
	return strings.Join(kept, "\n")
}
