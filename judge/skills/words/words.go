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
			// Most text is lowercase words between spaces.
			end := i
			for end < len(text) && text[end]-'a' < 26 {
				end++
			}
			if end < len(text) && text[end] == ' ' && (i == 0 || text[i-1] != '.') {
				if end > i && !yield(Word{Text: text[i:end]}) {
					return
				}
				i = end + 1
				continue
			}
			kind, size := classAt(text, i)
			switch kind {
			case gap:
				i += size
			case ideograph:
				if next, nextSize := classAt(text, i+size); next == ideograph && !yield(Word{Text: text[i : i+size+nextSize]}) {
					return
				}
				i += size
			default:
				end, mixed := wordEnd(text, i+size, kind)
				word := symbolName(text, i, end)
				if !yield(Word{Text: word}) || mixed && !yieldParts(text[i:end], yield) {
					return
				}
				i = end
			}
		}
	}
}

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

// wordEnd also reports whether the word may have parts.
func wordEnd(text string, i int, previous class) (end int, mixed bool) {
	for start := i; ; {
		if previous == lower {
			for i < len(text) && text[i]-'a' < 26 {
				i++
			}
		}
		kind, size := classAt(text, i)
		if kind == gap || kind == ideograph {
			return i, mixed
		}
		capitalized := previous == upper && kind == lower && i == start
		mixed = mixed || kind != previous && !capitalized
		previous, i = kind, i+size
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
	case len(word) == 3 && start > 0 && text[start-1] == '.' && strings.EqualFold(word, "net"):
		if start == 1 || text[start-2] <= '/' || word == "NET" {
			return "dotnet"
		}
	}
	return word
}

func yieldParts(word string, yield func(Word) bool) bool {
	start := 0
	previous, i := classAt(word, 0)
	for i < len(word) {
		kind, size := classAt(word, i)
		next, _ := classAt(word, i+size)
		plural := word[i+size:] == "s"
		if (kind == digit) != (previous == digit) || kind == upper && (previous == lower || next == lower && !plural) {
			if !yield(Word{word[start:i], true}) {
				return false
			}
			start = i
		}
		previous, i = kind, i+size
	}
	return start == 0 || yield(Word{word[start:], true})
}

// Term returns the form under which a word is matched, or "" for a word with no meaning of its own.
// A term begins with the same three letters as its word.
func Term(word string) string {
	word = strings.ToLower(word)
	if stopWords()[word] {
		return ""
	}
	return stem(word)
}

// suffixes are listed longest first. Inflections leave at least three letters, and other endings four.
var suffixes = [...]struct {
	text   string
	leaves int
}{
	{"izations", 4},
	{"isations", 4},
	{"ization", 4},
	{"isation", 4},
	{"ations", 4},
	{"encies", 4},
	{"ation", 4},
	{"ating", 4},
	{"ators", 4},
	{"izing", 4},
	{"ising", 4},
	{"izers", 4},
	{"ments", 4},
	{"ities", 4},
	{"ances", 4},
	{"ences", 4},
	{"ated", 4},
	{"ates", 4},
	{"ator", 4},
	{"ized", 4},
	{"ised", 4},
	{"izes", 4},
	{"izer", 4},
	{"ment", 4},
	{"ings", 4},
	{"ions", 4},
	{"ally", 4},
	{"ance", 4},
	{"ence", 4},
	{"ency", 4},
	{"ents", 4},
	{"ical", 4},
	{"able", 4},
	{"ives", 4},
	{"ing", 3},
	{"ies", 3},
	{"ied", 3},
	{"ate", 4},
	{"ize", 4},
	{"ise", 4},
	{"ion", 4},
	{"ers", 4},
	{"ors", 4},
	{"ity", 4},
	{"ent", 4},
	{"ive", 4},
	{"ics", 4},
	{"als", 4},
	{"ed", 3},
	{"es", 3},
	{"er", 4},
	{"or", 4},
	{"ly", 4},
	{"al", 4},
	{"ic", 4},
	{"is", 4},
	{"s", 3},
	{"e", 3},
	{"y", 3},
}

// stem cuts one ending. It joins more forms than Porter's rules ("profiler", "profiling", "profile")
// and never changes a word's first letters, which lets a search skip most words unread.
func stem(word string) string {
	if len(word) <= 3 || strings.HasSuffix(word, "ss") {
		return word
	}
	last := word[len(word)-1]
	for _, suffix := range suffixes {
		n := len(word) - len(suffix.text)
		if n < suffix.leaves || suffix.text[len(suffix.text)-1] != last || word[n:] != suffix.text {
			continue
		}
		if n > 3 && word[n-1] == word[n-2] && word[n-1] != 'l' && word[n-1] != 's' {
			n--
		}
		return word[:n]
	}
	return word
}
