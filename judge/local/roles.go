package local

import "strings"

// A role is what a line does in its text. The numbers are inputs of the model.
type role uint8

const (
	blank role = iota
	comment
	// continuation is a later part of a long line.
	continuation
	tableRow
	listItem
	plain
	// closer ends a block, or goes on with it as "else" does.
	closer
	heading
	importLine
	declaration
)

// roleOf tells a line's role from its body, which has no prefix and no indent.
func roleOf(body string) role {
	if body == "" {
		return blank
	}
	first, rest, _ := strings.Cut(body, " ")
	switch first {
	case "-", "*", "+", "•":
		return listItem
	case "{", "else", "else:", "elif", "elsif", "except", "except:", "catch", "finally:", "end", "fi", "done", "where":
		return closer
	case "import", "use", "from", "package", "using", "#include", "mod":
		return importLine
	case "func", "def", "fn", "function", "class", "type", "struct", "enum", "interface", "trait", "impl", "module",
		"pub", "pub(crate)", "export", "async", "public", "private", "protected", "static", "test":
		return declaration
	}
	switch c := body[0]; {
	case c == '}' || c == ')' || c == ']' || strings.HasPrefix(body, "</"):
		return closer
	case c == '#' || strings.HasPrefix(body, "//") || strings.HasPrefix(body, "/*"):
		return comment
	case isDigit(c) && rest != "" && (strings.TrimLeft(first, "0123456789") == "." || strings.TrimLeft(first, "0123456789") == ")"):
		return listItem
	case c == '|' || c == 0xE2 && strings.HasPrefix(body, "│"), rest == "" && strings.Count(body, ",") > 1 && !strings.ContainsAny(body, "({["), strings.Count(body, "\t") > 1:
		return tableRow
	}
	return plain
}

// leadsIn reports whether a line introduces those after it: it ends in a colon, or names columns in capitals.
func leadsIn(body string) bool {
	if last := body[len(body)-1]; last == ':' || (last == '*' || last == '_') && strings.HasSuffix(strings.TrimRight(body, "*_"), ":") {
		return true
	}
	return len(body) > 3 && classes[body[0]] == upperByte && strings.Trim(body, "ABCDEFGHIJKLMNOPQRSTUVWXYZ %()-_/'!") == ""
}

func endsSentence(body string) bool {
	body = strings.TrimRight(body, `*_)"'`)
	return body == "" || strings.ContainsRune(".:;!?{}|>=-", rune(body[len(body)-1]))
}

// isBanner reports whether a line has a name between dashes or equal signs, as scripts print between their steps.
func isBanner(text string) bool {
	return (strings.HasPrefix(text, "---") || strings.HasPrefix(text, "==")) && !isRule(text) && strings.Trim(text, "-= ") != ""
}

// isRule reports whether a line underlines the one before.
func isRule(body string) bool {
	return len(body) > 3 && (body[0] == '-' || body[0] == '=') && strings.Trim(body, "-=+| ") == ""
}

func isBold(body string) bool {
	return strings.HasPrefix(body, "**") && strings.HasSuffix(strings.TrimSuffix(body, ":"), "**")
}

// isSection reports whether a line starts a section of a TOML or INI file.
func isSection(body string) bool {
	return body[0] == '[' && body[len(body)-1] == ']' && !strings.ContainsAny(body, " ,")
}

func looksLikePath(body string) bool {
	return strings.ContainsAny(body, "./") && !strings.ContainsAny(body, " (")
}

// leadingNumber returns the number that a line starts with, or 0.
func leadingNumber(content string) (number int) {
	for _, c := range []byte(strings.TrimLeft(content, " ")) {
		if !isDigit(c) {
			break
		}
		number = 10*number + int(c-'0')
	}
	return number
}
