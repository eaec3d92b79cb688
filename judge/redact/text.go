package redact

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// A class is a set of kinds of byte.
type class uint16

const (
	lower class = 1 << iota
	upper
	digit
	joiner
	base64 // the two symbols of base64
	equals
	dot
	blank
	newline
	quote

	letter = lower | upper
	word   = letter | digit | joiner
)

var classes = func() (table [256]class) {
	for _, row := range [...]struct {
		kind    class
		members string
	}{
		{lower, "abcdefghijklmnopqrstuvwxyz"},
		{upper, "ABCDEFGHIJKLMNOPQRSTUVWXYZ"},
		{digit, "0123456789"},
		{joiner, "_-"},
		{base64, "+/"},
		{equals, "="},
		{dot, "."},
		{blank, " \t"},
		{newline, "\r\n"},
		{quote, "\"'`"},
	} {
		for _, c := range []byte(row.members) {
			table[c] = row.kind
		}
	}
	return table
}()

func is(c byte, kinds class) bool { return classes[c]&kinds != 0 }

// at reports whether text has a byte of these kinds at i.
func at(text string, i int, kinds class) bool { return i >= 0 && i < len(text) && is(text[i], kinds) }

// skip returns the first offset from i on whose byte is not of these kinds.
func skip(text string, i int, kinds class) int {
	for i < len(text) && is(text[i], kinds) {
		i++
	}
	return i
}

// until returns the first offset from i on whose byte is of these kinds.
func until(text string, i int, kinds class) int {
	for i < len(text) && !is(text[i], kinds) {
		i++
	}
	return i
}

// kindsIn returns the kinds of byte that text holds.
func kindsIn(text string) (kinds class) {
	for i := range len(text) {
		kinds |= classes[text[i]]
	}
	return kinds
}

// window returns at most size bytes of text from i on, which bounds a search ahead.
func window(text string, i, size int) string { return text[i:min(len(text), i+size)] }

// skipBack returns the start of the run of bytes of these kinds that ends at i.
func skipBack(text string, i int, kinds class) int {
	for at(text, i-1, kinds) {
		i--
	}
	return i
}

// upTo returns the start of text, up to its first byte of these kinds.
func upTo(text string, kinds class) string { return text[:until(text, 0, kinds)] }

// lineStart returns the start of the line that holds offset i, looking back no more than limit bytes.
func lineStart(text string, i, limit int) int {
	from := max(0, i-limit)
	return from + strings.LastIndexByte(text[from:i], '\n') + 1
}

// atOneOf reports whether text has one of these bytes at i.
func atOneOf(text string, i int, bytes string) bool {
	return i >= 0 && i < len(text) && strings.IndexByte(bytes, text[i]) >= 0
}

// hasAny reports whether text holds a byte of one of these kinds.
func hasAny(text string, kinds class) bool { return kindsIn(text)&kinds != 0 }

// hasOnly reports whether text holds no kind of byte but these. Bytes that are of no kind do not count.
func hasOnly(text string, kinds class) bool { return kindsIn(text)&^kinds == 0 }

func hasBothCases(text string) bool { return kindsIn(text)&letter == letter }

// longestRun returns the length of the longest run of bytes of these kinds.
func longestRun(text string, kinds class) int {
	longest := 0
	for i := 0; i < len(text); {
		end := skip(text, i, kinds)
		longest = max(longest, end-i)
		i = end + 1
	}
	return longest
}

// follows reports whether one of the words ends at offset i.
func follows(text string, i int, words ...string) bool { return endsWithAny(text[:i], words...) }

func startsWithAny(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

func endsWithAny(text string, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(text, suffix) })
}

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

func isOneOf(text string, words ...string) bool { return slices.Contains(words, text) }

// wholeCharacters widens a span that starts or ends inside a character.
func wholeCharacters(text string, span Span) Span {
	for span.Start > 0 && span.Start < len(text) && !utf8.RuneStart(text[span.Start]) {
		span.Start--
	}
	for span.End < len(text) && !utf8.RuneStart(text[span.End]) {
		span.End++
	}
	return span
}
