package skills

import (
	"errors"
	"slices"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v3"
)

var errUnclosed = errors.New("front matter has no closing --- line")

// splitFrontMatter returns the text between the fences, and what follows them.
// A file without front matter is all body.
func splitFrontMatter(text string) (front, body string, err error) {
	start := strings.TrimSpace(text)
	// Generators and licence tools put a comment above the fence.
	for strings.HasPrefix(start, "<!--") {
		_, after, _ := strings.Cut(start, "-->")
		start = strings.TrimSpace(after)
	}
	first, rest, _ := strings.Cut(start, "\n")
	if !isFence(first) {
		return "", text, nil
	}
	offset := 0
	for line := range strings.Lines(rest) {
		if isFence(line) || strings.TrimRight(line, " \t\n") == "..." {
			return rest[:offset], rest[offset+len(line):], nil
		}
		offset += len(line)
	}
	return "", "", errUnclosed
}

func isFence(line string) bool {
	return strings.HasPrefix(line, "---") && strings.TrimSpace(strings.TrimLeft(line, "-")) == ""
}

// fields are the keys of a YAML mapping, lowercased and with "_" as "-", each with the source of its value.
//
// Front matter is cut into fields before any YAML is parsed because much of it
// is not YAML ("description: Use when: ..."), hosts accept it all the same, and
// a slip in one field should not cost the others.
type fields []field

type field struct{ key, source string }

// source returns the last value of a key, as parsers that allow repeats do.
func (f fields) source(key string) string {
	for _, field := range slices.Backward(f) {
		if field.key == key {
			return field.source
		}
	}
	return ""
}

func splitFields(front string) fields {
	found := make(fields, 0, 4)
	key, start, offset, margin := "", 0, 0, -1
	for line := range strings.Lines(front) {
		text := strings.TrimLeft(line, " \t")
		indent := len(line) - len(text)
		if name, ok := fieldName(text); ok && (margin < 0 || indent <= margin) {
			found = append(found, field{key, front[start:offset]})
			key, start, margin = name, offset+strings.IndexByte(line, ':')+1, indent
		} else if indent <= max(margin, 0) && strings.HasPrefix(text, "#") {
			found = append(found, field{key, front[start:offset]})
			key, start = "", offset
		}
		offset += len(line)
	}
	return append(found, field{key, front[start:]})
}

func fieldName(line string) (string, bool) {
	name, value, ok := strings.Cut(line, ":")
	name = strings.Trim(name, "\"' \t")
	if !ok || name == "" || strings.HasPrefix(value, "//") || strings.ContainsAny(name, " #") {
		return "", false
	}
	return strings.ReplaceAll(strings.ToLower(name), "_", "-"), true
}

// text returns a field as one line of prose. A "#" in it is text, as in "fixes #12".
func (f fields) text(key string) string {
	source := strings.TrimSpace(f.source(key))
	if source == "" || source == "~" || source == "null" {
		return ""
	}
	switch first := source[0]; first {
	case '|', '>':
		header, block, _ := strings.Cut(source, "\n")
		if header, _, _ = strings.Cut(header, "#"); strings.Trim(header[1:], "+-0123456789 \t") == "" {
			return oneLine(block)
		}
	case '"', '\'':
		inner, closed := strings.CutSuffix(source[1:], source[:1])
		// Most quoted values are simple, and the parser costs more than reading the file.
		if closed && strings.IndexByte(inner, first) < 0 && !strings.Contains(inner, `\`) {
			return oneLine(inner)
		}
		if first == '"' && gjson.Valid(source) {
			return oneLine(gjson.Parse(source).Str)
		}
		if value, ok := parseValue[string](source); ok {
			return oneLine(value)
		}
		if closed {
			return oneLine(inner)
		}
	case '[', '-':
		if items, ok := parseValue[[]string](f.source(key)); ok {
			return oneLine(strings.Join(items, ", "))
		}
	}
	return oneLine(source)
}

// parseValue puts source under a key, since the parser ignores whatever follows a value that stands alone.
func parseValue[T any](source string) (T, bool) {
	var document struct{ Value T }
	err := yaml.Unmarshal([]byte("value: "+strings.ReplaceAll(source, "\n", "\n ")), &document)
	return document.Value, err == nil
}

// word returns a short field without the comment that may follow it.
func (f fields) word(key string) string {
	word, _, _ := strings.Cut(f.text(key), " #")
	return word
}

func (f fields) isTrue(key string) bool { return f.isOneOf(key, "true", "yes", "on", "1") }

func (f fields) isFalse(key string) bool { return f.isOneOf(key, "false", "no", "off", "0") }

func (f fields) isOneOf(key string, spellings ...string) bool {
	word := f.word(key)
	for _, spelling := range spellings {
		if strings.EqualFold(word, spelling) {
			return true
		}
	}
	return false
}

// nested returns the mapping that a field holds, in block or flow style.
func (f fields) nested(key string) fields {
	if flow, ok := strings.CutPrefix(strings.TrimSpace(f.source(key)), "{"); ok {
		return splitFields(" " + strings.NewReplacer(", ", "\n ", ",", "\n ", "}", "").Replace(strings.TrimSpace(flow)))
	}
	if f.source(key) == "" {
		return nil
	}
	return splitFields(f.source(key))
}

// oneLine collapses white space and drops control characters, which could drive a terminal or forge a line.
func oneLine(text string) string {
	plain := 0
	for plain+1 < len(text) && text[plain]-' ' <= '~'-' ' && text[plain:plain+2] != "  " {
		plain++
	}
	isOdd := func(r rune) bool { return r != ' ' && isGap(r) || r == unicode.ReplacementChar }
	if !strings.ContainsFunc(text[plain:], isOdd) && !strings.Contains(text[plain:], "  ") {
		return strings.TrimSpace(text)
	}
	return strings.Join(strings.FieldsFunc(strings.ToValidUTF8(text, "\uFFFD"), isGap), " ")
}

func isGap(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }
