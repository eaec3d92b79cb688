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
	// The field that is under way has this key, and its value starts at this offset.
	var key string
	var start int
	// margin is the indentation of the keys. A line that is indented more belongs to a value.
	margin := -1
	offset := 0
	for line := range strings.Lines(front) {
		text := strings.TrimLeft(line, " \t")
		indent := len(line) - len(text)
		if name, ok := fieldName(text); ok && (margin < 0 || indent <= margin) {
			found = append(found, field{key, front[start:offset]})
			key = name
			start = offset + strings.IndexByte(line, ':') + 1
			margin = indent
		} else if indent <= max(margin, 0) && strings.HasPrefix(text, "#") {
			found = append(found, field{key, front[start:offset]})
			key = ""
			start = offset
		}
		offset += len(line)
	}
	return append(found, field{key, front[start:]})
}

func fieldName(line string) (string, bool) {
	name, value, ok := strings.Cut(line, ":")
	name = strings.Trim(name, "\"' \t")
	isWord := name != "" && !strings.ContainsAny(name, " #")
	isURL := strings.HasPrefix(value, "//")
	if !ok || !isWord || isURL {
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
	switch source[0] {
	case '|', '>':
		header, block, _ := strings.Cut(source[1:], "\n")
		header, _, _ = strings.Cut(header, "#")
		if strings.Trim(header, "+-0123456789 \t") == "" {
			return oneLine(block)
		}
	case '"', '\'':
		return oneLine(unquote(source))
	case '[', '-':
		if items, ok := parseValue[[]string](f.source(key)); ok {
			return oneLine(strings.Join(items, ", "))
		}
	}
	return oneLine(source)
}

// unquote reads a value that starts with a quote. The YAML parser comes last, as it costs more than reading the file.
func unquote(source string) string {
	quote := source[:1]
	inner, closed := strings.CutSuffix(source[1:], quote)
	if closed && !strings.Contains(inner, quote) && !strings.Contains(inner, `\`) {
		return inner
	}
	if quote == `"` && gjson.Valid(source) {
		return gjson.Parse(source).Str
	}
	if value, ok := parseValue[string](source); ok {
		return value
	}
	if closed {
		return inner
	}
	return source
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
	return slices.ContainsFunc(spellings, func(spelling string) bool { return strings.EqualFold(word, spelling) })
}

// nested returns the mapping that a field holds, in block or flow style.
func (f fields) nested(key string) fields {
	source := f.source(key)
	if source == "" {
		return nil
	}
	if flow, ok := strings.CutPrefix(strings.TrimSpace(source), "{"); ok {
		toBlock := strings.NewReplacer(", ", "\n ", ",", "\n ", "}", "")
		source = " " + toBlock.Replace(strings.TrimSpace(flow))
	}
	return splitFields(source)
}

// oneLine collapses white space and drops control characters, which could drive a terminal or forge a line.
func oneLine(text string) string {
	if !needsCleaning(text) && !strings.Contains(text, "  ") {
		return strings.TrimSpace(text)
	}
	return strings.Join(strings.FieldsFunc(strings.ToValidUTF8(text, "\uFFFD"), isGap), " ")
}

func needsCleaning(text string) bool {
	for _, r := range text {
		isPlain := r >= ' ' && r <= '~'
		if !isPlain && (isGap(r) || r == unicode.ReplacementChar) {
			return true
		}
	}
	return false
}

func isGap(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }
