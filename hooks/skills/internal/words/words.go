// Package words cuts text into search terms, and knows a little about English and about software.
package words

import (
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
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
// A term of more than three letters begins with the same three as its word.
func Term(word string) string {
	if IsStop(word) {
		return ""
	}
	return stem(strings.ToLower(word))
}

// IsStop reports whether a word has no meaning of its own. It costs far less than [Term].
func IsStop(word string) bool { return stopWords()[strings.ToLower(word)] }

// stem is Snowball's English stemmer. Two forms that it leaves apart are respelled first: "optimise" as "optimize",
// and "debugger" as "debugging", since tools are named after what they do.
func stem(word string) string {
	// Snowball leaves alone a word that has none of its endings, but is slow to find that out.
	if len(word) < 3 || strings.IndexByte("cdegilmnrsty", word[len(word)-1]) < 0 {
		return word
	}
	if i := strings.LastIndex(word, "is"); i > 4 && slices.Contains([]string{"e", "es", "ed", "er", "ers", "ing", "ation", "ations"}, word[i+2:]) {
		word = word[:i+1] + "z" + word[i+2:]
	}
	if verb, ok := strings.CutSuffix(strings.TrimSuffix(word, "s"), "er"); ok && len(verb) > 3 {
		word = verb + "ing"
	}
	env := snowballstem.NewEnv(word)
	english.Stem(env)
	return env.Current()
}
