package redact

import (
	"slices"
	"strings"
)

// recordSize is how far apart the name and the value of one record may stand.
const recordSize = 500

// inRecord masks the value or default of the record that the name text[start:end] identifies.
// That covers {"Name": "/db/password", "Value": "x"}, a Terraform variable, and the same in YAML, XML and flags.
func (s *scanner) inRecord(start, end int) {
	text := s.text
	after := window(text, end, recordSize)
	if start < s.recordChecked {
		return
	}
	lineStart := max(0, start-reach)
	lineStart += strings.LastIndexByte(text[lineStart:start], '\n') + 1
	opening := strings.TrimLeft(after, "\"': \t")
	heads := strings.HasPrefix(opening, "{") && len(opening) < len(after)-1 || at(opening, 0, newline) && strings.Contains(after[:len(after)-len(opening)], ":")
	if !heads && !isFieldValue(text[lineStart:start]) {
		return
	}
	if content, found := strings.CutPrefix(after, `">`); found && !at(content, 0, blank|newline) {
		s.add(Span{end + 2, end + 2 + max(0, strings.IndexByte(content[:until(content, 0, newline)], '<'))})
	}
	// In a YAML list, the value may be the item's first field.
	if above := text[max(0, lineStart-reach):lineStart]; !heads && !strings.Contains(text[lineStart:start], "- ") {
		if item := strings.LastIndex(above, "- value: "); item >= 0 && strings.Count(above[item:], "\n") == 1 {
			s.add(recordValue(text, lineStart-len(above)+item+len("- value: ")))
		}
	}
	least, depth := indentation(text[lineStart:]), 0
	if heads {
		least++
	}
	for i := 0; i < len(after); i++ {
		switch c := after[i]; {
		case c == '{':
			depth++
		case c == '}':
			if depth--; depth <= 0 {
				s.beforeName(start)
				return
			}
		case c == '\n' && depth == 0 && indentation(after[i+1:]) < least && !at(after, skip(after, i+1, blank), newline) && !strings.HasPrefix(after[skip(after, i+1, blank):], "}"):
			return
		case is(c, word):
			stop := skip(after, i, word)
			from, assigned := fieldValue(text, end+i, end+stop)
			switch role := roleOf(after[i:stop]); {
			case assigned && role == "value":
				s.add(recordValue(text, from))
				s.recordChecked = from
				return
			case assigned && role == "name" && !heads && !strings.HasSuffix(after[:i], "</"):
				return
			}
			i = stop - 1
		}
	}
}

// beforeName masks a value that comes before its name, within the same braces.
func (s *scanner) beforeName(start int) {
	from := max(0, start-recordSize)
	brace := strings.LastIndexAny(s.text[from:start], "{}")
	if brace < 0 || s.text[from+brace] == '}' {
		return
	}
	for i := from + brace; i < start; i++ {
		end := skip(s.text, i, word)
		if roleOf(s.text[i:end]) == "value" {
			if from, assigned := fieldValue(s.text, i, end); assigned {
				s.add(recordValue(s.text, from))
			}
		}
		i = end
	}
}

// roleOf says whether a field holds a record's name or its value.
func roleOf(field string) string {
	last, _ := lastPart(field)
	switch strings.ToLower(last) {
	case "value", "default", "val":
		return "value"
	case "name", "key", "id", "variable", "property", "setting", "argument", "option":
		return "name"
	}
	return ""
}

// isFieldValue reports whether what follows this start of a line is the value of a field such as "name", or marks a record as secret.
func isFieldValue(line string) bool {
	rest := strings.TrimRight(line, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./")
	field := strings.TrimRight(rest, "\"' \t:=>(")
	if len(field) == len(rest) {
		return false
	}
	start := len(field)
	for at(field, start-1, word) {
		start--
	}
	name := field[start:]
	if strings.TrimSpace(rest[len(field):]) == "" && !strings.HasPrefix(name, "-") {
		return false
	}
	return roleOf(name) == "name" || strings.EqualFold(strings.TrimLeft(name, "-"), "type")
}

// fieldValue returns where the value of the field text[start:end] starts, if one is assigned.
func fieldValue(text string, start, end int) (int, bool) {
	rest := window(text, end, 40)
	i := skip(rest, 0, quote|blank)
	if i < len(rest) && strings.IndexByte(":=>", rest[i]) >= 0 && !strings.HasPrefix(rest[i:], "==") && !follows(text, start, "</") {
		return end + skip(rest, i+1+strings.Count(window(rest, i, 2), "=>"), blank), true
	}
	return end + skip(rest, 0, blank), text[start] == '-' && end-start > 2 && at(rest, 0, blank)
}

func recordValue(text string, from int) Span {
	secret := value(text, from, token, false)
	if secret.End > 0 && !at(text, secret.Start-1, quote) {
		// Unquoted, it may be an element's content, one of several arguments, or code that names another value.
		content := text[secret.Start:secret.End]
		if end := strings.IndexAny(content, "<,)}"); end >= 0 {
			content = content[:end]
		}
		if strings.Contains(content, ".") && kindsIn(content)&digit == 0 || strings.HasPrefix(content, "!") {
			return Span{}
		}
		secret.End = secret.Start + len(content)
	}
	return secret
}

// indentation measures the start of a line up to its first word, without the number that a viewer may have put before it.
// The dash of a YAML list counts as a space.
func indentation(line string) int {
	line = withoutLineNumber(window(line, 0, reach))
	return len(line) - len(strings.TrimLeft(line, " \t-"))
}

func withoutLineNumber(line string) string {
	number := skip(line, 0, blank)
	if end := skip(line, number, digit); end > number {
		for _, separator := range [...]string{"→", "\t", ": "} {
			if rest, found := strings.CutPrefix(line[end:], separator); found && (separator != "\t" || number > 0) {
				return rest
			}
		}
	}
	return line
}

// marksRecord reports whether the word text[start:end] says that its record is a secret, whatever that is named.
func marksRecord(text string, start, end int) bool {
	name := text[start:end]
	return name == "SecureString" || slices.Contains([]string{"sensitive", "NoEcho", "secret"}, name) && strings.HasPrefix(strings.TrimLeft(window(text, end, 24), "\"' :="), "true")
}

// markedRecord masks the value of a record that says it is secret at start.
func (s *scanner) markedRecord(start, end int) {
	s.beforeName(start)
	after := window(s.text, end, recordSize)
	after, _, _ = strings.Cut(after, "}")
	after, _, _ = strings.Cut(after, "\n\n")
	for i := 0; i < len(after); i++ {
		stop := skip(after, i, word)
		if roleOf(after[i:stop]) == "value" {
			if from, assigned := fieldValue(s.text, end+i, end+stop); assigned {
				s.add(recordValue(s.text, from))
				return
			}
		}
		i = stop
	}
}

// kubernetesSecret masks every value under the data fields of a text that holds a Secret.
func (s *scanner) kubernetesSecret() {
	if !containsAny(s.text, "kind: Secret", `"kind": "Secret"`) {
		return
	}
	offset, inside := 0, -1
	for line := range strings.Lines(s.text) {
		offset += len(line)
		content := strings.TrimSpace(withoutLineNumber(line))
		if indentation(line) <= inside {
			inside = -1
		}
		name, secret, paired := strings.Cut(content, ": ")
		switch field := strings.Trim(content, `":{ `); {
		case inside >= 0:
			if !paired {
				secret = name
			}
			if secret = strings.Trim(secret, `"', `); len(secret) > 2 && !isPlaceholder(secret) {
				start := offset - len(line) + strings.LastIndex(line, secret)
				s.add(Span{start, start + len(secret)})
			}
		case field == "data", field == "stringData":
			inside = indentation(line)
		}
	}
}
