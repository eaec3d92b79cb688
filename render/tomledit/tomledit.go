// Package tomledit changes TOML as text, so that the user's comments, layout and line endings stay.
package tomledit

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/jevctx/jevctx/objects/bom"
)

// Decode is [toml.Unmarshal] for a file as editors save it. An error names the line, if there is one to name.
func Decode(text string, into any) error {
	err := toml.Unmarshal([]byte(strings.TrimPrefix(text, bom.Mark)), into)
	if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := syntax.Position()
		return fmt.Errorf("line %d: %w", line, err)
	}
	return err
}

// A statement is a table's header, or a key with its value.
type statement struct {
	// key is the whole dotted key. Its first inTable parts come from a header.
	key     []string
	inTable int
	// The statement's lines run from start to end. The "= value" of a key runs from keyEnd to valueEnd.
	start, keyEnd, valueEnd, end int
}

func (s statement) isUnder(key []string) bool {
	return len(s.key) >= len(key) && slices.Equal(s.key[:len(key)], key)
}

func (s statement) isHeader() bool { return s.inTable == len(s.key) }

func statements(text string) (found []statement) {
	offset := len(text) - len(strings.TrimPrefix(text, bom.Mark))
	var parser unstable.Parser
	parser.Reset([]byte(text[offset:]))
	var table []string
	for parser.NextExpression() {
		node := parser.Expression()
		var key []string
		var span unstable.Range
		for parts := node.Key(); parts.Next(); {
			key = append(key, string(parts.Node().Data))
			span = parts.Node().Raw
		}
		keyEnd := offset + int(span.Offset+span.Length)
		if node.Kind == unstable.KeyValue {
			key = slices.Concat(table, key)
			span = node.Raw
		} else {
			table = key
		}
		start := offset + int(span.Offset)
		end := start + int(span.Length)
		restOfLine, _, _ := strings.Cut(text[end:], "\n")
		found = append(found, statement{
			key:      key,
			inTable:  len(table),
			start:    max(offset, strings.LastIndex(text[:start], "\n")+1),
			keyEnd:   keyEnd,
			valueEnd: end,
			end:      min(len(text), end+len(restOfLine)+1),
		})
	}
	return found
}

func newlineOf(text string) string {
	if strings.Contains(text, "\r\n") {
		return "\r\n"
	}
	return "\n"
}

// Set gives a key of valid TOML a value. The key's parts must need no quotes.
func Set(text string, value any, key ...string) (string, error) {
	var encoded strings.Builder
	if err := toml.NewEncoder(&encoded).SetTablesInline(true).Encode(map[string]any{"k": value}); err != nil {
		return "", err
	}
	edited := assign(text, key, strings.TrimSuffix(encoded.String()[len("k"):], "\n"))
	if Decode(edited, new(map[string]any)) != nil {
		return "", fmt.Errorf("%s is not a table that %s can be added to; is it written inline?", key[0], strings.Join(key, "."))
	}
	return edited, nil
}

// assign replaces a key's value, or adds the key at the end of its table, which it makes if there is none.
func assign(text string, key []string, equalsValue string) string {
	table := key[:len(key)-1]
	newline := newlineOf(text)
	all := statements(text)
	insert := func(at, inTable int) string {
		before := text[:at]
		if strings.TrimPrefix(before, bom.Mark) != "" && !strings.HasSuffix(before, "\n") {
			before += newline
		}
		return before + strings.Join(key[inTable:], ".") + equalsValue + newline + text[at:]
	}
	for _, s := range all {
		if slices.Equal(s.key, key) && !s.isHeader() {
			return text[:s.keyEnd] + equalsValue + text[s.valueEnd:]
		}
	}
	if len(table) == 0 {
		if first := slices.IndexFunc(all, statement.isHeader); first >= 0 {
			return insert(all[first].start, 0)
		}
		return insert(len(text), 0)
	}
	for _, s := range slices.Backward(all) {
		if s.isUnder(table) && s.inTable <= len(table) {
			return insert(s.end, s.inTable)
		}
	}
	if text != "" {
		text += newline
	}
	text += "[" + strings.Join(table, ".") + "]" + newline
	return insert(len(text), len(table))
}

// Delete removes a key or a table from valid TOML.
func Delete(text string, key ...string) string {
	newline := newlineOf(text)
	for _, s := range slices.Backward(statements(text)) {
		if !s.isUnder(key) {
			continue
		}
		before, after := text[:s.start], text[s.end:]
		// The line break that Set put ahead of the table goes too, unless it now parts two lines.
		startsTable := s.isHeader() && len(s.key) == len(key)
		breakIsSpare := after == "" || strings.HasSuffix(before, newline+newline)
		if startsTable && breakIsSpare {
			before = strings.TrimSuffix(before, newline)
		}
		text = before + after
	}
	return text
}
