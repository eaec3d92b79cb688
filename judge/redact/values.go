package redact

import "strings"

// valueAt finds the value that starts at from, and belongs to a name of this sensitivity.
func valueAt(text string, from int, level sensitivity) Span {
	if level == doubtful {
		return generatedAt(text, from)
	}
	return tokenAt(text, from)
}

// generatedAt finds the value that starts at from, if it looks generated.
func generatedAt(text string, from int) Span {
	from = skipColours(text, from)
	for at(text, from, quote) || strings.HasPrefix(text[from:], `\"`) {
		from++
	}
	const kinds = word | base64 | equals
	start := window(text, from, 256)
	if !looksGenerated(start[:skip(start, 0, kinds)]) {
		return Span{}
	}
	return Span{from, skip(text, from, kinds)}
}

// tokenAt finds the word or quoted string that starts at from.
func tokenAt(text string, from int) Span { return secretAt(text, from, blank|newline) }

// secretAt finds the value that starts at from. Unless it is quoted, it ends at a byte of the kinds in stop.
func secretAt(text string, from int, stop class) Span {
	from = skipColours(text, from)
	if block := blockScalar(text, from); block.End > 0 {
		return block
	}
	if startsWithAny(text[from:], `["`, "['") {
		from++
	}
	if atOneOf(text, from, "bfru") && at(text, from+1, quote) {
		from++ // As in Python's b"x".
	}
	if at(text, from, quote) || strings.HasPrefix(text[from:], `\"`) {
		return quotedValue(text, from)
	}
	if isReference(text, from) {
		return Span{}
	}
	// What closes the string or the list around the value is not part of it.
	end := until(text, from, stop|quote)
	for at(text, end, quote) && at(text, end+1, word) {
		end = until(text, end+1, stop|quote)
	}
	return Span{from, from + len(strings.TrimRight(text[from:end], ",;\\ "))}
}

func skipColours(text string, i int) int {
	for i < len(text) && text[i] == escape {
		i = skip(text, i+max(1, escapeLength(text[i:])), blank)
	}
	return i
}

// quotedValue finds the content of the string whose opening quote is at from.
func quotedValue(text string, from int) Span {
	mark := text[from : from+1]
	if mark == `\` {
		mark = `\"`
	} else if triple := strings.Repeat(mark, 3); strings.HasPrefix(text[from:], triple) {
		mark = triple
	}
	from += len(mark)
	if isPlaceholder(text[from:]) || opensKey(text[from:]) {
		return Span{}
	}
	multiline := len(mark) == 3
	end := from
	for end < len(text) && !strings.HasPrefix(text[end:], mark) {
		if !multiline && is(text[end], newline) {
			break
		}
		if text[end] == '\\' && !at(text, end+1, newline) {
			end++
		}
		end++
	}
	return Span{from, min(end, len(text))}
}

// opensKey recognises a PEM block. That is left to [privateKey], which keeps its first and last lines readable.
func opensKey(text string) bool { return strings.HasPrefix(text, "-----BEGIN") }

// blockScalar finds the line after a YAML block indicator at i.
func blockScalar(text string, i int) Span {
	if !atOneOf(text, i, "|>") {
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
	rest := window(text, from, reach)
	if rest == "" || isPlaceholder(rest) || opensKey(rest) {
		return true
	}
	if atOneOf(rest, 0, "{[(") && !at(rest, 1, word) {
		return true
	}
	// Only a method's name may hold digits, as in base64.b64encode(raw).
	if end := skip(rest, 0, word|dot); atOneOf(rest, end, "(") && strings.Contains(rest[:end], ".") {
		return true
	}
	end := skip(rest, 0, letter|joiner|dot)
	name := rest[:end]
	if name != "" && atOneOf(rest, end, "([") {
		// Code has a space before a call. A shell's or a URL's value has none.
		return !at(text, from-1, equals) || strings.Contains(name, ".")
	}
	standsAlone := end == len(rest) || atOneOf(rest, end, " \t\r\n,;)}")
	return standsAlone && (isKeyword(name) || startsWithAny(name, "process.env.", "self.", "this."))
}

// isPlaceholder recognises the start of a variable, a template or a format's verb.
func isPlaceholder(text string) bool {
	switch {
	case startsWithAny(text, "${{", "$(", "{{"):
		return true
	case strings.HasPrefix(text, "$"):
		end := skip(text, 1, upper|joiner)
		return end > 3 && !at(text, end, lower|digit)
	}
	return strings.HasPrefix(text, "%") && atOneOf(text, 1, "svqw") && !at(text, 2, word)
}

func isKeyword(name string) bool {
	switch name {
	case "string", "String", "str", "bytes", "int", "bool", "boolean", "number", "any",
		"null", "nil", "None", "undefined", "true", "false", "True", "False", "await", "new":
		return true
	}
	return false
}
