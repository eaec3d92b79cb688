// Package words cuts text into search terms, and knows a little about English and about software.
package words

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A Word is a run of letters and digits, as it was written.
type Word struct {
	Text string
	// Part marks a piece of the word before it, as "Stream" is of "FileStream" and "8" of "net8".
	Part bool
}

// In yields the words of text. Scripts that are written without spaces yield overlapping pairs of characters.
func In(text string) iter.Seq[Word] {
	return func(yield func(Word) bool) {
		for i := 0; i < len(text); {
			// Most words follow one space, which is not worth a call.
			if text[i] == ' ' {
				i++
				continue
			}
			kind, size := classAt(text, i)
			switch kind {
			case gap:
				i += size
			case ideograph:
				next, nextSize := classAt(text, i+size)
				if next == ideograph && !yield(Word{Text: text[i : i+size+nextSize]}) {
					return
				}
				i += size
			default:
				end, mayHaveParts := wordEnd(text, i+size, kind)
				if !yield(Word{Text: symbolName(text, i, end)}) {
					return
				}
				if mayHaveParts && !yieldParts(text[i:end], yield) {
					return
				}
				i = end
			}
		}
	}
}

// A class is a kind of character.
type class uint8

const (
	gap class = iota
	lower
	upper
	digit
	ideograph
)

func classAt(text string, i int) (class, int) {
	if i >= len(text) {
		return gap, 1
	}
	switch c := text[i]; {
	case c-'a' < 26:
		return lower, 1
	case c-'A' < 26:
		return upper, 1
	case c-'0' < 10:
		return digit, 1
	case c < utf8.RuneSelf:
		return gap, 1
	}
	switch r, size := utf8.DecodeRuneInString(text[i:]); {
	case r == 'ー' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai):
		return ideograph, size
	case unicode.IsLetter(r) || unicode.IsMark(r):
		return lower, size
	default:
		return gap, size
	}
}

// wordEnd returns the end of a word whose first character is of the class previous and ends at i.
func wordEnd(text string, i int, previous class) (end int, mayHaveParts bool) {
	for second := i; ; {
		if previous == lower {
			for i < len(text) && text[i]-'a' < 26 {
				i++
			}
		}
		if i == len(text) || text[i] == ' ' {
			return i, mayHaveParts
		}
		kind, size := classAt(text, i)
		if kind == gap || kind == ideograph {
			return i, mayHaveParts
		}
		capitalized := previous == upper && kind == lower && i == second
		if kind != previous && !capitalized {
			mayHaveParts = true
		}
		previous = kind
		i += size
	}
}

// symbolName spells out the names that punctuation would lose: .NET, C#, F# and C++.
func symbolName(text string, start, end int) string {
	word := text[start:end]
	switch {
	case len(word) == 1 && strings.HasPrefix(text[end:], "#"):
		return word + "sharp"
	case len(word) == 1 && strings.HasPrefix(text[end:], "++"):
		return word + "pp"
	case len(word) == 3 && strings.HasSuffix(text[:start], ".") && strings.EqualFold(word, "net"):
		endsDomain := start > 1 && text[start-2] > '/' && word != "NET"
		if !endsDomain {
			return "dotnet"
		}
	}
	return word
}

// yieldParts splits a word where digits start or end, and where a capital starts a word, as in XMLHttpRequest.
func yieldParts(word string, yield func(Word) bool) bool {
	start := 0
	previous, i := classAt(word, 0)
	for i < len(word) {
		kind, size := classAt(word, i)
		next, _ := classAt(word, i+size)
		endsAcronym := next == lower && word[i+size:] != "s" // but not in PDFs
		startsWord := kind == upper && (previous == lower || endsAcronym)
		if startsWord || (kind == digit) != (previous == digit) {
			if !yield(Word{word[start:i], true}) {
				return false
			}
			start = i
		}
		previous = kind
		i += size
	}
	return start == 0 || yield(Word{word[start:], true})
}
