package logs

import (
	"bytes"
	"slices"
	"strings"
)

const digits = "0123456789"

func isDigit(c byte) bool  { return c-'0' < 10 }
func isLower(c byte) bool  { return c-'a' < 26 }
func isUpper(c byte) bool  { return c-'A' < 26 }
func isLetter(c byte) bool { return isLower(c | 0x20) }

// byteAt returns text[i], or a space beyond either end.
func byteAt(text []byte, i int) byte {
	if i < 0 || i >= len(text) {
		return ' '
	}
	return text[i]
}

func lastByte(text []byte) byte { return byteAt(text, len(text)-1) }

func isOneOf(c byte, set string) bool { return strings.IndexByte(set, c) >= 0 }

// skipRange returns the first offset from i on whose byte is not between low and high.
func skipRange(text []byte, i int, low, high byte) int {
	for i < len(text) && text[i] >= low && text[i] <= high {
		i++
	}
	return i
}

// madeOf reports whether text holds no character but those of the set.
func madeOf(text []byte, set string) bool { return len(bytes.TrimLeft(text, set)) == 0 }

func count(text []byte, part string) int { return bytes.Count(text, []byte(part)) }

// cutField splits text at its first space.
func cutField(text []byte) (field, rest []byte) {
	field, rest, _ = bytes.Cut(text, []byte{' '})
	return field, rest
}

// trimStart and trimEnd drop white space and control characters.
// They run several times for each line, and are much quicker than package bytes.
func trimStart(text []byte) []byte { return text[skipRange(text, 0, 0, ' '):] }

func trimEnd(text []byte) []byte {
	end := len(text)
	for end > 0 && text[end-1] <= ' ' {
		end--
	}
	return text[:end]
}

func lastField(text []byte) []byte {
	text = trimEnd(text)
	start := len(text)
	for start > 0 && text[start-1] > ' ' {
		start--
	}
	return text[start:]
}

func startsWithAny(text []byte, prefixes ...string) bool {
	for _, prefix := range prefixes {
		// Comparing the first byte apart saves a call for most prefixes.
		if len(text) >= len(prefix) && text[0] == prefix[0] && string(text[:len(prefix)]) == prefix {
			return true
		}
	}
	return false
}

func endsWithAny(text []byte, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return bytes.HasSuffix(text, []byte(suffix)) })
}

func containsAny(text []byte, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return bytes.Contains(text, []byte(part)) })
}

func countIf(n *int, when bool) {
	if when {
		*n++
	}
}
