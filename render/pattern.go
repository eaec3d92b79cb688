package render

import (
	"bytes"
	"encoding/binary"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A matcher finds the lines that match a pattern. Go's regexp is slow on lines that do not match,
// so it runs only on those that hold a word which every match must have.
type matcher struct {
	pattern *regexp.Regexp
	// Every match holds one of the words. There are none if the pattern promises none.
	words [][]byte
	// folded says that the words are in lower case and stand for any case, and exact that a word is a match by itself.
	folded, exact bool
	lowered       []byte
}

func newMatcher(pattern *regexp.Regexp) matcher {
	m := matcher{pattern: pattern}
	// The pattern has compiled, so it parses.
	tree, _ := syntax.Parse(pattern.String(), syntax.Perl)
	words := m.requiredWords(tree)
	for _, word := range words {
		if m.words = append(m.words, []byte(word)); m.folded {
			m.words[len(m.words)-1] = lowerASCII(nil, []byte(word))
		}
	}
	m.exact = tree.Op == syntax.OpLiteral && len(words) == 1 && words[0] == string(tree.Rune)
	return m
}

// requiredWords returns words of which every match holds one, or nil.
func (m *matcher) requiredWords(tree *syntax.Regexp) (words []string) {
	switch tree.Op {
	case syntax.OpLiteral:
		folds := tree.Flags&syntax.FoldCase != 0
		m.folded = m.folded || folds
		runs := strings.FieldsFunc(string(tree.Rune), func(r rune) bool {
			return r == utf8.RuneError || r == '\n' || r == '\r' || folds && r >= utf8.RuneSelf && unicode.SimpleFold(r) != r
		})
		if len(runs) > 0 {
			return []string{slices.MaxFunc(runs, byLength)}
		}
	case syntax.OpCapture, syntax.OpPlus:
		return m.requiredWords(tree.Sub[0])
	case syntax.OpConcat:
		for _, part := range tree.Sub {
			if own := m.requiredWords(part); own != nil && (words == nil || len(slices.MinFunc(own, byLength)) > len(slices.MinFunc(words, byLength))) {
				words = own
			}
		}
	case syntax.OpAlternate:
		for _, choice := range tree.Sub {
			own := m.requiredWords(choice)
			if own == nil {
				return nil
			}
			words = append(words, own...)
		}
	}
	return words
}

func byLength(a, b string) int { return len(a) - len(b) }

// lines yields each matching line of a text with its number, counted from 1, until found returns false.
func (m *matcher) lines(text []byte, found func(number int, line []byte) bool) bool {
	searched := text
	if m.folded && m.words != nil {
		m.lowered = lowerASCII(m.lowered, text)
		searched = m.lowered
	}
	// next holds where each word is next found, so that no stretch is searched twice for it.
	next := slices.Repeat([]int{-1}, len(m.words))
	for from, number := 0, 1; from < len(text); number++ {
		at := from
		for i, word := range m.words {
			if next[i] < from {
				if next[i] = from + bytes.Index(searched[from:], word); next[i] < from {
					next[i] = len(text)
				}
			}
		}
		if m.words != nil {
			if at = slices.Min(next); at == len(text) {
				break
			}
		}
		start := from + bytes.LastIndexByte(text[from:at], '\n') + 1
		number += bytes.Count(text[from:start], []byte{'\n'})
		line, _, _ := bytes.Cut(text[start:], []byte{'\n'})
		from = start + len(line) + 1
		if line = bytes.TrimSuffix(line, []byte{'\r'}); (m.exact || m.pattern.Match(line)) && !found(number, line) {
			return false
		}
	}
	return true
}

// lowerASCII returns text with A to Z in lower case, in buffer's memory. Unlike [bytes.ToLower] it moves no byte.
func lowerASCII(buffer, text []byte) []byte {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	// The padding lets the loop take eight bytes at a time.
	buffer = append(append(buffer[:0], text...), 0, 0, 0, 0, 0, 0, 0)
	for rest := buffer; len(rest) >= 8; rest = rest[8:] {
		w := binary.LittleEndian.Uint64(rest)
		low := w &^ highs
		upper := (low + ones*(0x80-'A')) &^ (low + ones*(0x7f-'Z')) &^ w & highs
		binary.LittleEndian.PutUint64(rest, w|upper>>2)
	}
	return buffer[:len(text)]
}
