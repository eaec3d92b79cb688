package redact

import (
	"strings"

	"github.com/jevctx/jevctx/branch/linenumber"
)

// A record keeps a name and its value in separate fields, as in {"Name": "/db/password", "Value": "x"}.
// Terraform's variables are records too, and so are their likes in YAML, XML and flags.

// recordSize is how far apart the name and the value of one record may stand.
const recordSize = 500

// maskRecord masks the value or default of the record that the name text[start:end] identifies.
func (s *scanner) maskRecord(start, end int) {
	if start < s.searched.record {
		return
	}
	text := s.text
	after := window(text, end, recordSize)
	line := lineStart(text, start, reach)
	isHeading := opensBlock(after)
	if !isHeading && !isNameField(text[line:start]) {
		return
	}
	// As in <entry key="password">x</entry>.
	if content, found := strings.CutPrefix(after, `">`); found && !at(content, 0, blank|newline) {
		from := end + len(`">`)
		s.mask(Span{from, from + strings.IndexByte(upTo(content, newline), '<')})
	}
	if !isHeading && !strings.Contains(text[line:start], "- ") {
		s.maskListValueAbove(line)
	}

	leastIndent := indentation(text[line:])
	if isHeading {
		leastIndent++
	}
	depth := 0
	for i := 0; i < len(after); i++ {
		switch c := after[i]; {
		case c == '{':
			depth++
		case c == '}' && depth > 1:
			depth--
		case c == '}':
			s.maskValueBefore(start)
			return
		case c == '\n' && depth == 0 && leavesBlock(after[i+1:], leastIndent):
			return
		case is(c, word):
			fieldEnd := skip(after, i, word)
			from, assigned := fieldValue(text, end+i, end+fieldEnd)
			role := roleOf(after[i:fieldEnd])
			if assigned && role == holdsValue {
				s.mask(recordValue(text, from))
				s.searched.record = from
				return
			}
			namesNextRecord := assigned && role == holdsName && !follows(after, i, "</")
			if namesNextRecord && !isHeading {
				return
			}
			i = fieldEnd - 1
		}
	}
}

// opensBlock reports whether what comes after a name is a block of fields, in braces or on indented lines.
func opensBlock(after string) bool {
	body := strings.TrimLeft(after, "\"': \t")
	between := after[:len(after)-len(body)]
	if strings.HasPrefix(body, "{") {
		return len(between) > 1
	}
	return at(body, 0, newline) && strings.Contains(between, ":")
}

// leavesBlock reports whether the line that starts rest is outside a block of this indentation.
func leavesBlock(rest string, leastIndent int) bool {
	isBlankOrBrace := atOneOf(rest, skip(rest, 0, blank), "\r\n}")
	return !isBlankOrBrace && indentation(rest) < leastIndent
}

// maskListValueAbove masks the value of a YAML list's item, if that is on the line above the one that starts at line.
func (s *scanner) maskListValueAbove(line int) {
	const opening = "- value: "
	from := max(0, line-reach)
	above := s.text[from:line]
	if item := strings.LastIndex(above, opening); item >= 0 && strings.Count(above[item:], "\n") == 1 {
		s.mask(recordValue(s.text, from+item+len(opening)))
	}
}

// maskValueBefore masks a value that comes before the name at start, within the same braces.
func (s *scanner) maskValueBefore(start int) {
	from := max(0, start-recordSize)
	brace := strings.LastIndexAny(s.text[from:start], "{}")
	if brace < 0 || s.text[from+brace] == '}' {
		return
	}
	for i := from + brace; i < start; {
		end := skip(s.text, i, word)
		s.maskIfValueField(i, end)
		i = end + 1
	}
}

// maskIfValueField masks what is assigned to the field text[start:end], if that is a field such as "value".
func (s *scanner) maskIfValueField(start, end int) (isValue bool) {
	if roleOf(s.text[start:end]) != holdsValue {
		return false
	}
	from, assigned := fieldValue(s.text, start, end)
	if assigned {
		s.mask(recordValue(s.text, from))
	}
	return assigned
}

// A fieldRole says what a field of a record holds.
type fieldRole uint8

const (
	holdsOther fieldRole = iota
	holdsName
	holdsValue
)

func roleOf(field string) fieldRole {
	last, _ := lastPart(field)
	switch strings.ToLower(last) {
	case "value", "default", "val":
		return holdsValue
	case "name", "key", "id", "variable", "property", "setting", "argument", "option":
		return holdsName
	}
	return holdsOther
}

// isNameField reports whether what follows this start of a line is assigned to a field such as "name" or "type".
func isNameField(line string) bool {
	// The name may be the end of a path, as in /prod/db/password.
	rest := strings.TrimRight(line, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./")
	fieldEnd := len(strings.TrimRight(rest, "\"' \t:=>("))
	operator := rest[fieldEnd:]
	field := rest[skipBack(rest, fieldEnd, word):fieldEnd]
	isFlag := strings.HasPrefix(field, "-")
	if operator == "" || strings.TrimSpace(operator) == "" && !isFlag {
		return false
	}
	return roleOf(field) == holdsName || strings.EqualFold(strings.TrimLeft(field, "-"), "type")
}

// fieldValue returns where the value of the field or flag text[start:end] starts, if one is assigned.
func fieldValue(text string, start, end int) (from int, assigned bool) {
	rest := window(text, end, 40)
	i := skip(rest, 0, quote|blank)
	isComparison := strings.HasPrefix(rest[i:], "==")
	isClosingTag := follows(text, start, "</")
	if atOneOf(rest, i, ":=>") && !isComparison && !isClosingTag {
		if strings.HasPrefix(rest[i:], "=>") {
			i++
		}
		return end + skip(rest, i+1, blank), true
	}
	isLongFlag := text[start] == '-' && end-start > 2
	return end + skip(rest, 0, blank), isLongFlag && at(rest, 0, blank)
}

// recordValue finds the value of a record's field, which starts at from.
func recordValue(text string, from int) Span {
	secret := tokenAt(text, from)
	if secret.End == 0 || at(text, secret.Start-1, quote) {
		return secret
	}
	// Unquoted, it may be an element's content, one of several arguments, or code that names another value.
	content := secret.in(text)
	if end := strings.IndexAny(content, "<,)}"); end >= 0 {
		content = content[:end]
	}
	isMember := strings.Contains(content, ".") && !hasAny(content, digit)
	isYAMLTag := strings.HasPrefix(content, "!")
	if isMember || isYAMLTag {
		return Span{}
	}
	return Span{secret.Start, secret.Start + len(content)}
}

// indentation measures the start of a line up to its first word, without the number that a viewer may have put
// before it. The dash of a YAML list counts as a space.
func indentation(line string) int {
	line = withoutLineNumber(window(line, 0, reach))
	return len(line) - len(strings.TrimLeft(line, " \t-"))
}

func withoutLineNumber(line string) string {
	padding := skip(line, 0, blank)
	prefix, _ := linenumber.Parse(line[padding:])
	rest := line[padding+prefix.Size:]
	switch {
	case prefix.Separator == linenumber.Arrow, prefix.Separator == '\t' && padding > 0:
		return rest
	case prefix.Separator == ':' && strings.HasPrefix(rest, " "):
		return rest[1:]
	}
	return line
}

// marksRecordSecret reports whether the word text[start:end] says that its record is a secret, whatever its name.
func marksRecordSecret(text string, start, end int) bool {
	switch text[start:end] {
	case "SecureString":
		return true
	case "sensitive", "NoEcho", "secret":
		value := strings.TrimLeft(window(text, end, 24), "\"' :=")
		return strings.HasPrefix(value, "true")
	}
	return false
}

// maskMarkedRecord masks the value of the record that the word text[start:end] marks as a secret.
func (s *scanner) maskMarkedRecord(start, end int) {
	s.maskValueBefore(start)
	after := window(s.text, end, recordSize)
	after, _, _ = strings.Cut(after, "}")
	after, _, _ = strings.Cut(after, "\n\n")
	for i := 0; i < len(after); {
		fieldEnd := skip(after, i, word)
		masked := s.maskIfValueField(end+i, end+fieldEnd)
		if masked {
			return
		}
		i = fieldEnd + 1
	}
}

// maskKubernetesSecret masks every value under the data fields of a text that holds a Secret.
func (s *scanner) maskKubernetesSecret() {
	if !containsAny(s.text, "kind: Secret", `"kind": "Secret"`) {
		return
	}
	const outside = -1
	dataIndent := outside
	offset := 0
	for line := range strings.Lines(s.text) {
		content := strings.TrimSpace(withoutLineNumber(line))
		if indentation(line) <= dataIndent {
			dataIndent = outside
		}
		if dataIndent != outside {
			if _, value, found := strings.Cut(content, ": "); found {
				content = value
			}
			if secret := strings.Trim(content, `"', `); len(secret) > 2 && !isPlaceholder(secret) {
				start := offset + strings.LastIndex(line, secret)
				s.mask(Span{start, start + len(secret)})
			}
		} else if isOneOf(strings.Trim(content, `":{ `), "data", "stringData") {
			dataIndent = indentation(line)
		}
		offset += len(line)
	}
}
