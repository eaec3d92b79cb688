package render

import (
	"bytes"
	"fmt"
	"iter"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/objects"
)

// A transcript holds more than its messages' texts: a host's copy of an edited file, a queued prompt, a tool's schema,
// a line that is no valid record. A secret can be in any of those, so a search of all branches falls back on every field.

// A field is a string in a stored message or gap, without its JSON escapes.
type field struct {
	object objects.ID
	// line is where it starts in the object, counted from 1.
	line int
	text []byte
}

// fieldsOf returns the fields of all that a history took in. A field's text is valid only until the next.
func fieldsOf(store *objects.Snapshot, history []branch.Logged) (iter.Seq[field], error) {
	var ids []objects.ID
	seen := map[objects.ID]bool{}
	for _, commit := range history {
		for _, ref := range commit.References() {
			inTranscript := ref.Type == objects.Message || ref.Type == objects.Gap
			if inTranscript && !seen[ref.ID] {
				seen[ref.ID] = true
				ids = append(ids, ref.ID)
			}
		}
	}
	data, err := store.GetAll(ids)
	if err != nil {
		return nil, fmt.Errorf("read its history: %w", err)
	}
	return func(yield func(field) bool) {
		for i, id := range ids {
			if !yieldFields(id, data[i], yield) {
				return
			}
		}
	}, nil
}

func yieldFields(id objects.ID, data []byte, yield func(field) bool) (more bool) {
	if !gjson.ValidBytes(data) && !yield(field{id, 1, data}) {
		return false
	}
	line := 1
	counted := 0
	for offset, text := range jsonStrings(data) {
		line += bytes.Count(data[counted:offset], newline)
		counted = offset
		if !yield(field{id, line, text}) {
			return false
		}
		// OpenAI's call arguments are JSON inside a string, and so are escaped twice.
		if !bytes.HasPrefix(text, []byte("{")) || !bytes.Contains(text, backslash) {
			continue
		}
		for _, inner := range jsonStrings(text) {
			if !yield(field{id, line, inner}) {
				return false
			}
		}
	}
	return true
}

var backslash = []byte{'\\'}

// jsonStrings yields the offset and text of each string in JSON, or in a piece of it, but for the keys.
func jsonStrings(data []byte) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		for end := 0; ; {
			start := quoteFrom(data, end)
			end = quoteFrom(data, start+1) + 1
			if end > len(data) {
				return
			}
			isKey := bytes.HasPrefix(bytes.TrimLeft(data[end:], " \t\r\n"), []byte(":"))
			if isKey {
				continue
			}
			text := data[start+1 : end-1]
			if bytes.Contains(text, backslash) {
				text = []byte(gjson.ParseBytes(data[start:end]).Str)
			}
			if !yield(start, text) {
				return
			}
		}
	}
}

// quoteFrom returns the offset of the next quote that no backslash escapes, or the length of data.
func quoteFrom(data []byte, from int) int {
	for from < len(data) {
		found := bytes.IndexByte(data[from:], '"')
		if found < 0 {
			break
		}
		before := data[from : from+found]
		backslashes := len(before) - len(bytes.TrimRight(before, `\`))
		if backslashes%2 == 0 {
			return from + found
		}
		from += found + 1
	}
	return len(data)
}

// firstInFields returns the first match in any field, or nil.
func (m *matcher) firstInFields(fields iter.Seq[field]) (first *Match) {
	for f := range fields {
		m.lines(f.text, func(_ int, line []byte) bool {
			for _, span := range m.pattern.FindAllIndex(line, -1) {
				if !mayBeChance(line, span[0], span[1]) {
					text := around(line, span[0], span[1])
					first = &Match{ID: f.object, From: "metadata", Line: f.line, Hidden: true, Text: text}
					return false
				}
			}
			return true
		})
		if first != nil {
			return first
		}
	}
	return nil
}

// mayBeChance reports whether a match is a short part of a longer word. Ids, signatures and images hold any of those.
func mayBeChance(line []byte, start, end int) bool {
	const tooLongForChance = 8
	inWord := func(i int) bool {
		const wordBytes = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
		return 0 <= i && i < len(line) && strings.IndexByte(wordBytes, line[i]) >= 0
	}
	return end-start < tooLongForChance && (inWord(start-1) || inWord(end))
}

// around returns a match with a little of its line, which may be megabytes long.
func around(line []byte, start, end int) string {
	const margin = 100
	return strings.ToValidUTF8(string(line[max(0, start-margin):min(len(line), end+margin)]), "")
}
