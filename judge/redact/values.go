package redact

import "strings"

// afterSeparator returns where the value starts, if what follows the name at i assigns one.
// A name that is the first argument of a call is given the second.
func afterSeparator(text string, i int, firstArgument bool) (int, bool) {
	rest := window(text, i, 120)
	j, quoted := 0, false
	for j < len(rest) && (is(rest[j], quote|blank) || rest[j] == ']' || rest[j] == '*' || rest[j] == '\\' || rest[j] == escape) {
		quoted = quoted || is(rest[j], quote)
		j += max(1, escapeLength(rest[j:]))
	}
	// Kubernetes and HAR files put the name and the value in separate fields.
	if field := strings.TrimLeft(rest[j:], ", \t\r\n\"\\0123456789→"); strings.HasPrefix(field, "value:") || quoted && strings.HasPrefix(field, "value=") || strings.HasPrefix(field, `value"`) {
		j = skip(rest, len(rest)-len(field)+len("value"), quote)
	}
	separator := j
	switch tail := rest[j:]; {
	case strings.HasPrefix(strings.TrimLeft(tail, ":?.+="), " ") || strings.HasPrefix(tail, "::="):
		j = len(rest) - len(strings.TrimLeft(tail, ":?.+="))
		if rest[j-1] != '=' && rest[j-1] != ':' {
			return 0, false
		}
	case strings.HasPrefix(tail, "::"):
		return 0, false
	case strings.HasPrefix(tail, "%3D"):
		j += len("%3D")
	case strings.HasPrefix(tail, ">") && j == 0:
		return i + 1, true
	case strings.HasPrefix(tail, "</key>"):
		// So does a property list.
		j = skip(rest, j+len("</key>"), blank|newline)
		return i + j + len("<string>"), strings.HasPrefix(rest[j:], "<string>")
	case strings.HasPrefix(tail, ",") && quoted && at(tail, skip(tail, 1, blank), quote) && firstArgument:
		j++
	case strings.HasPrefix(tail, "=>"), strings.HasPrefix(tail, ":="), strings.HasPrefix(tail, "?="), strings.HasPrefix(tail, "=="):
		j += 2
	case strings.HasPrefix(tail, ":"), strings.HasPrefix(tail, "="):
		j++
	}
	assigned := j > separator
	j = skip(rest, j, blank)
	// A type may stand between a name and its value.
	if typeEnd := skip(rest, j, letter); isKeyword(rest[j:typeEnd]) && strings.HasPrefix(rest[typeEnd:], " = ") {
		return i + typeEnd + len(" = "), true
	}
	return i + j, assigned
}

// valueElsewhere returns where the value of the name text[start:end] starts, if it is a default in code,
// the next cell of a table or alone on the next line.
func valueElsewhere(text string, start, end int) (int, bool) {
	rest := window(text, end, 120)
	tail := strings.TrimLeft(rest, "\"'`]) \t")
	offset := func(suffix string) int { return end + len(rest) - len(suffix) }
	for _, operator := range [...]string{"||", "??", "or "} {
		if fallback, found := strings.CutPrefix(tail, operator); found && strings.Contains(text[start:end], "_") {
			fallback = strings.TrimLeft(fallback, " ")
			return offset(fallback), at(fallback, 0, quote)
		}
	}
	if cell, found := strings.CutPrefix(tail, "| "); found && follows(text, start, "| ") {
		cell = strings.TrimLeft(cell, " ")
		return offset(cell), kindsIn(cell[:until(cell, 0, blank|newline)])&digit != 0
	}
	if !strings.HasPrefix(tail, ":") && !strings.HasPrefix(tail, "=") || !at(tail, skip(tail, 1, blank), newline) {
		return 0, false
	}
	line := tail[skip(tail, 1, blank|newline):]
	content := strings.TrimRight(line[:until(line, 0, newline)], ", ")
	return offset(line), !strings.ContainsAny(content, ": (") && (at(content, 0, quote) && !at(content, 1, quote) || kindsIn(content)&digit != 0)
}

// value finds the secret that starts at from. With toLineEnd, spaces do not end it.
func value(text string, from int, level sensitivity, toLineEnd bool) Span {
	for from < len(text) && text[from] == escape {
		from = skip(text, from+max(1, escapeLength(text[from:])), blank)
	}
	if level == doubtful {
		for at(text, from, quote) || strings.HasPrefix(text[from:], `\"`) {
			from++
		}
		if end := skip(window(text, from, 256), 0, word|base64|padding); looksGenerated(text[from : from+end]) {
			return Span{from, skip(text, from, word|base64|padding)}
		}
		return Span{}
	}
	if block := blockScalar(text, from); block.End > 0 {
		return block
	}
	if strings.HasPrefix(text[from:], `["`) || strings.HasPrefix(text[from:], "['") {
		from++
	}
	if prefix := skip(text, from, lower); prefix-from == 1 && at(text, prefix, quote) && strings.IndexByte("bfru", text[from]) >= 0 {
		from = prefix
	}
	if opening := skip(text, from, quote); opening > from || strings.HasPrefix(text[from:], `\"`) {
		return quotedValue(text, from)
	}
	if isReference(text, from) {
		return Span{}
	}
	stop := blank | newline
	if toLineEnd {
		stop = newline
	}
	// What closes the string or the list around the value is not part of it.
	end := until(text, from, stop|quote)
	for at(text, end, quote) && at(text, end+1, word) {
		end = until(text, end+1, stop|quote)
	}
	return Span{from, from + len(strings.TrimRight(text[from:end], ",;\\ "))}
}

func quotedValue(text string, from int) Span {
	mark := text[from : from+1]
	if mark == `\` {
		mark = `\"`
	} else if triple := strings.Repeat(mark, 3); strings.HasPrefix(text[from:], triple) {
		mark = triple
	}
	from += len(mark)
	if isPlaceholder(text[from:]) || strings.HasPrefix(text[from:], "-----BEGIN") {
		return Span{}
	}
	end := from
	for end < len(text) && (len(mark) == 3 || !is(text[end], newline)) && !strings.HasPrefix(text[end:], mark) {
		if text[end] == '\\' && !at(text, end+1, newline) {
			end++
		}
		end++
	}
	return Span{from, min(end, len(text))}
}

// blockScalar finds the line after a YAML block indicator at i.
func blockScalar(text string, i int) Span {
	if i == len(text) || text[i] != '|' && text[i] != '>' {
		return Span{}
	}
	end := skip(text, i+1, joiner|base64)
	from := skip(text, end, newline|blank)
	if !at(text, end, newline) || strings.Contains(window(text, from, 24), "-----BEGIN") {
		return Span{}
	}
	return Span{from, until(text, from, newline)}
}

// isReference recognises an unquoted value that is code or a variable, and so no secret itself.
func isReference(text string, from int) bool {
	rest := window(text, from, 120)
	if rest == "" || isPlaceholder(rest) || strings.HasPrefix(rest, "-----BEGIN") || strings.IndexByte("{[(", rest[0]) >= 0 && !at(rest, 1, word) {
		return true
	}
	end := skip(rest, 0, letter|joiner|dot)
	if call := skip(rest, 0, word|dot); strings.HasPrefix(rest[call:], "(") && strings.Contains(rest[:call], ".") {
		end = call
	}
	name, after := rest[:end], rest[end:]
	if after != "" && strings.IndexByte("([", after[0]) >= 0 && end > 0 {
		return !at(text, from-1, padding) || strings.Contains(name, ".")
	}
	ended := after == "" || is(after[0], blank|newline) || strings.IndexByte(",;)}", after[0]) >= 0
	return ended && (isKeyword(name) || strings.HasPrefix(name, "process.env.") || strings.HasPrefix(name, "self.") || strings.HasPrefix(name, "this."))
}

func isPlaceholder(text string) bool {
	if strings.HasPrefix(text, "$") {
		end := skip(text, 1, upper|joiner)
		return strings.HasPrefix(text, "${{") || strings.HasPrefix(text, "$(") || end > 3 && !at(text, end, lower|digit)
	}
	verb := len(text) >= 2 && text[0] == '%' && strings.IndexByte("svqw", text[1]) >= 0 && !at(text, 2, word)
	return verb || strings.HasPrefix(text, "{{")
}

func isKeyword(name string) bool {
	switch name {
	case "string", "String", "str", "bytes", "int", "bool", "boolean", "number", "any", "null", "nil", "None", "undefined",
		"true", "false", "True", "False", "await", "new":
		return true
	}
	return false
}

func looksGenerated(text string) bool {
	kinds := kindsIn(text)
	return len(text) >= 20 && kinds&digit != 0 && kinds&letter != 0 && longestRun(text, letter|digit) >= 12
}
