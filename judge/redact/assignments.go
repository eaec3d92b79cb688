package redact

import "strings"

// namedValue finds the value given to the name text[start:end].
func namedValue(text string, start, end int, level sensitivity) Span {
	if end == len(text) || atOneOf(text, end, ",;|.)") {
		return Span{}
	}
	if from, found := valueApart(text, start, end); found {
		return valueAt(text, from, level)
	}
	if from, assigned := afterAssignment(text, start, end); assigned {
		return assignedValue(text, start, from, level)
	}
	if !at(text, end, blank) {
		return Span{}
	}
	name := text[start:end]
	from := skip(text, end, blank)
	isFlag := name[0] == '-'
	isSetting := level >= token && isSetWithoutOperator(text, start, name)
	switch {
	case !isFlag && !isSetting:
		return valueInProse(text, from, name, level)
	case strings.HasPrefix(text[from:], "-"):
		return Span{} // Another flag follows.
	}
	return valueAt(text, from, level)
}

// assignedValue finds the value that starts at from, and is assigned to the name at start.
func assignedValue(text string, start, from int, level sensitivity) Span {
	afterTag := text[from-1] == '>' && text[from-2] != '='
	switch {
	case afterTag && follows(text, start, "<", "<key>"):
		return elementContent(text, from, level)
	case afterTag:
		return Span{}
	case level == phrase && text[from-1] != '=':
		// After a bare equals sign, as in a shell or a URL, a space would end the value.
		return secretAt(text, from, newline)
	}
	return valueAt(text, from, level)
}

// elementContent finds the text of an XML element, from its start to the closing tag.
func elementContent(text string, from int, level sensitivity) Span {
	content, _, closed := strings.Cut(window(text, from, 512), "</")
	if !closed || strings.Contains(content, "<") {
		return Span{}
	}
	if level == doubtful && !looksGenerated(content) {
		return Span{}
	}
	return Span{from, from + len(content)}
}

// isSetWithoutOperator reports whether only a space parts the name at start from its value, as in "ENV API_TOKEN x".
func isSetWithoutOperator(text string, start int, name string) bool {
	if isOneOf(name, "requirepass", "masterauth", "bindpw", "rootpw") {
		return true
	}
	if follows(text, start, "config set ", "configure set ") {
		return true
	}
	isVariable := !hasAny(name, lower) && strings.Contains(name, "_")
	return isVariable && follows(text, start, "ENV ", "ARG ", "setenv ", "setx ", "define ", "set ", "set -x ", "set -gx ")
}

// afterAssignment returns where the value starts, if what follows the name text[start:end] assigns one.
func afterAssignment(text string, start, end int) (from int, assigned bool) {
	rest := window(text, end, reach)
	i, quoted := skipNameEnding(rest)

	// Kubernetes and HAR files put the name and the value in separate fields.
	field := strings.TrimLeft(rest[i:], ", \t\r\n\"\\0123456789→")
	if startsWithAny(field, "value:", `value"`) || quoted && strings.HasPrefix(field, "value=") {
		i = skip(rest, len(rest)-len(field)+len("value"), quote)
	}

	tail := rest[i:]
	operator := 0
	switch afterSymbols := strings.TrimLeft(tail, ":?.+="); {
	case strings.HasPrefix(afterSymbols, " "), strings.HasPrefix(tail, "::="):
		operator = len(tail) - len(afterSymbols)
		if !follows(rest, i+operator, "=", ":") {
			return 0, false
		}
	case strings.HasPrefix(tail, "::"):
		return 0, false
	case strings.HasPrefix(tail, "%3D"):
		operator = len("%3D")
	case strings.HasPrefix(rest, ">"):
		return end + 1, true // The name is an XML tag.
	case strings.HasPrefix(tail, "</key>"):
		// In a property list, the next element holds the value.
		i = skip(rest, i+len("</key>"), blank|newline)
		return end + i + len("<string>"), strings.HasPrefix(rest[i:], "<string>")
	case strings.HasPrefix(tail, ","):
		// As in set("password", "x").
		if quoted && at(tail, skip(tail, 1, blank), quote) && isFirstArgument(text, start, end) {
			operator = 1
		}
	case startsWithAny(tail, "=>", ":=", "?=", "=="):
		operator = 2
	case startsWithAny(tail, ":", "="):
		operator = 1
	}
	i = skip(rest, i+operator, blank)

	// A type may stand between a name and its value.
	if typeEnd := skip(rest, i, letter); isKeyword(rest[i:typeEnd]) && strings.HasPrefix(rest[typeEnd:], " = ") {
		return end + typeEnd + len(" = "), true
	}
	return end + i, operator > 0
}

// skipNameEnding measures the quotes, brackets, bold marks, colours and spaces that follow a name.
func skipNameEnding(rest string) (size int, quoted bool) {
	for at(rest, size, quote|blank) || atOneOf(rest, size, "]*\\\x1b") {
		quoted = quoted || is(rest[size], quote)
		size += max(1, escapeLength(rest[size:]))
	}
	return size, quoted
}

// isFirstArgument reports whether the quoted name text[start:end] opens a call or a list.
func isFirstArgument(text string, start, end int) bool {
	opensList := follows(text, start, `["`, "['") && atOneOf(text, end+1, ",")
	return opensList || follows(text, start, `("`, "('")
}

// valueApart returns where the value of the name text[start:end] starts, if it is a default in code,
// the next cell of a table, or alone on the next line.
func valueApart(text string, start, end int) (from int, found bool) {
	rest := window(text, end, reach)
	tail := strings.TrimLeft(rest, "\"'`]) \t")
	offsetOf := func(suffix string) int { return end + len(rest) - len(suffix) }

	for _, operator := range [...]string{"||", "??", "or "} {
		if fallback, found := strings.CutPrefix(tail, operator); found && strings.Contains(text[start:end], "_") {
			fallback = strings.TrimLeft(fallback, " ")
			return offsetOf(fallback), at(fallback, 0, quote)
		}
	}
	if cell, found := strings.CutPrefix(tail, "| "); found && follows(text, start, "| ") {
		cell = strings.TrimLeft(cell, " ")
		return offsetOf(cell), hasAny(upTo(cell, blank|newline), digit)
	}
	operatorEndsLine := startsWithAny(tail, ":", "=") && at(tail, skip(tail, 1, blank), newline)
	if !operatorEndsLine {
		return 0, false
	}
	below := tail[skip(tail, 1, blank|newline):]
	content := strings.TrimRight(upTo(below, newline), ", ")
	isOneWord := !strings.ContainsAny(content, ": (")
	isString := at(content, 0, quote) && !at(content, 1, quote)
	return offsetOf(below), isOneWord && (isString || hasAny(content, digit))
}
