package render

import (
	"bytes"
	"encoding/binary"
	"io"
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
	// folded says that the words are in lower case and stand for any case.
	folded bool
	// exact says that the one word is a match by itself.
	exact bool
	// copied and lowered are scratch space for the text being searched.
	copied, lowered []byte
}

func newMatcher(pattern *regexp.Regexp) *matcher {
	m := &matcher{pattern: pattern}
	// The pattern has compiled, so it parses.
	tree, _ := syntax.Parse(pattern.String(), syntax.Perl)
	words := m.requiredWords(tree)
	for _, text := range words {
		word := []byte(text)
		if m.folded {
			word = lowerASCII(nil, word)
		}
		m.words = append(m.words, word)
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
		runs := strings.FieldsFunc(string(tree.Rune), func(r rune) bool { return !searchable(r, folds) })
		if len(runs) > 0 {
			return []string{slices.MaxFunc(runs, byLength)}
		}
	case syntax.OpCapture, syntax.OpPlus:
		return m.requiredWords(tree.Sub[0])
	case syntax.OpConcat:
		// Any part's words will do, and longer ones rule out more.
		for _, part := range tree.Sub {
			if own := m.requiredWords(part); shortest(own) > shortest(words) {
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

// searchable reports whether a pattern's character can be looked for as bytes.
func searchable(r rune, folds bool) bool {
	switch r {
	case utf8.RuneError, '\n', '\r':
		return false
	}
	// Only ASCII is put in lower case for a search.
	return !folds || r < utf8.RuneSelf || unicode.SimpleFold(r) == r
}

// shortest returns the length of the shortest word, or 0 if there is none.
func shortest(words []string) int {
	if len(words) == 0 {
		return 0
	}
	return len(slices.MinFunc(words, byLength))
}

func byLength(a, b string) int { return len(a) - len(b) }

// lines yields each matching line of a text with its number, counted from 1, until found returns false.
func (m *matcher) lines(text []byte, found func(number int, line []byte) bool) bool {
	searched := text
	if m.folded && m.words != nil {
		m.lowered = lowerASCII(m.lowered, text)
		searched = m.lowered
	}
	next := slices.Repeat([]int{-1}, len(m.words))
	number := 0
	for from := 0; from < len(text); {
		at := m.nextWord(searched, from, next)
		if at == len(text) {
			break
		}
		start := from + bytes.LastIndexByte(text[from:at], '\n') + 1
		number += bytes.Count(text[from:start], newline) + 1
		line, _, _ := bytes.Cut(text[start:], newline)
		from = start + len(line) + 1
		line = bytes.TrimSuffix(line, []byte{'\r'})
		matches := m.exact || m.pattern.Match(line)
		if matches && !found(number, line) {
			return false
		}
	}
	return true
}

var newline = []byte{'\n'}

// nextWord returns where the first word at or after from is, or the end of the text. Without words it returns from.
// It keeps in next where each word was found, so that no stretch is searched twice for it.
func (m *matcher) nextWord(text []byte, from int, next []int) int {
	if m.words == nil {
		return from
	}
	for i, word := range m.words {
		if next[i] >= from {
			continue
		}
		next[i] = len(text)
		if at := bytes.Index(text[from:], word); at >= 0 {
			next[i] = from + at
		}
	}
	return slices.Min(next)
}

// stream is [matcher.lines] for a text of any length.
func (m *matcher) stream(text io.Reader, found func(number int, line []byte) bool) (more bool, err error) {
	const chunk = 1 << 20
	var buffer bytes.Buffer
	linesBefore := 0
	foundInChunk := func(number int, line []byte) bool { return found(linesBefore+number, line) }
	for {
		held := buffer.Len()
		n, err := buffer.ReadFrom(io.LimitReader(text, chunk))
		if err != nil {
			return false, err
		}
		if n < chunk {
			return m.lines(buffer.Bytes(), foundInChunk), nil
		}
		// The last line may go on in the next chunk, so it stays in the buffer.
		lastBreak := bytes.LastIndexByte(buffer.Bytes()[held:], '\n')
		if lastBreak < 0 {
			continue
		}
		lines := buffer.Next(held + lastBreak + 1)
		if !m.lines(lines, foundInChunk) {
			return false, nil
		}
		linesBefore += bytes.Count(lines, newline)
	}
}

// lowerASCII returns text with A to Z in lower case, in buffer's memory. Unlike [bytes.ToLower] it moves no byte.
func lowerASCII(buffer, text []byte) []byte {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	// The padding lets the loop take eight bytes at a time.
	buffer = append(buffer[:0], text...)
	buffer = append(buffer, 0, 0, 0, 0, 0, 0, 0)
	for rest := buffer; len(rest) >= 8; rest = rest[8:] {
		w := binary.LittleEndian.Uint64(rest)
		low := w &^ highs
		// Adding sets a byte's high bit if it is at least 'A', or past 'Z'. That bit, shifted by 2, is the bit of lower case.
		upper := (low + ones*(0x80-'A')) &^ (low + ones*(0x7f-'Z')) &^ w & highs
		binary.LittleEndian.PutUint64(rest, w|upper>>2)
	}
	return buffer[:len(text)]
}
