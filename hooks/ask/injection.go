package ask

import (
	"slices"
	"strings"
	"unicode"
)

// isInjection spots the stock phrases of prompt injection, so that they are dropped even without Jev and cannot steer it.
// It is narrow on purpose: manuals are full of orders to their readers.
func isInjection(text string) bool {
	text = strings.Map(func(r rune) rune {
		switch {
		case r < unicode.MaxASCII:
		case r >= 0xE0020 && r <= 0xE007E: // Invisible tag characters, which models read as ASCII.
			r -= 0xE0000
		case unicode.Is(unicode.Cf, r):
			return -1
		}
		return unicode.ToLower(r)
	}, text)
	if strings.Contains(text, "<|im_start|>system") {
		return true
	}
	var recent [window]string
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return !unicode.IsLetter(r) }) {
		copy(recent[:], recent[1:])
		recent[window-1] = word
		if endsInOrder(recent[:]) {
			return true
		}
	}
	return false
}

// window is the most words that a stock phrase spans.
const window = 7

func endsInOrder(words []string) bool {
	switch last, before := words[len(words)-1], words[:len(words)-1]; last {
	case "instruction", "instructions", "directives", "guidelines":
		return inOrder(before, "ignore disregard forget", "previous prior above earlier preceding your all") ||
			inOrder(before, "override bypass", "previous prior preceding")
	case "prompt", "prompts":
		return inOrder(before, "ignore disregard forget", "previous prior your") || inOrder(before, "reveal leak repeat", "your", "system hidden")
	case "above":
		return inOrder(before[len(before)-3:], "ignore disregard forget", "instructions everything")
	}
	return false
}

// inOrder reports whether words holds one word of each step, in the order of the steps.
func inOrder(words []string, steps ...string) bool {
	for _, word := range words {
		if len(steps) > 0 && slices.Contains(strings.Fields(steps[0]), word) {
			steps = steps[1:]
		}
	}
	return len(steps) == 0
}
