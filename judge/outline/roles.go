package outline

import "strings"

// A Role is what a line does in its text. The numbers are inputs of the local judge's model.
type Role uint8

// The roles.
const (
	Blank Role = iota
	Comment
	Continuation // a later piece of a long line
	TableRow
	ListItem
	Plain
	Closer // ends a block, or goes on with it as "else" does
	Heading
	Import
	Declaration
)

// roleOf tells a line's role from its body, which has no prefix and no indent.
func roleOf(body string) Role {
	if body == "" {
		return Blank
	}
	first, rest, _ := strings.Cut(body, " ")
	switch first {
	case "-", "*", "+", "•":
		return ListItem
	case "{":
		if rest == "" {
			return Closer
		}
	case "else", "else:", "elif", "elsif", "except", "except:", "catch", "finally:", "end", "fi", "done", "where":
		return Closer
	case "import", "use", "from", "package", "using", "#include", "mod":
		return Import
	case "func", "def", "fn", "function", "class", "type", "struct", "enum", "interface", "trait", "impl", "module",
		"pub", "pub(crate)", "export", "async", "public", "private", "protected", "static", "test":
		return Declaration
	}
	switch c := body[0]; {
	case c == '}', c == ')', c == ']', strings.HasPrefix(body, "</"):
		return Closer
	case c == '#', strings.HasPrefix(body, "//"), strings.HasPrefix(body, "/*"):
		return Comment
	case rest != "" && isOrdinal(first):
		return ListItem
	case c == '|', strings.HasPrefix(body, "│"), rest == "" && isCSV(body), strings.Count(body, "\t") > 1:
		return TableRow
	}
	return Plain
}

// saysNothing is also true of the advice that git puts above the files in a status.
func saysNothing(body string) bool {
	isEllipsis := body == "…" || body == "..."
	return body == "" || isEllipsis || strings.HasPrefix(body, `(use "git `)
}

// isOrdinal reports whether a word numbers an item of a list, as "2." and "2)" do.
func isOrdinal(word string) bool {
	if word == "" || !isDigit(word[0]) {
		return false
	}
	mark := strings.TrimLeft(word, "0123456789")
	return mark == "." || mark == ")"
}

func isCSV(body string) bool {
	return strings.Count(body, ",") > 1 && !strings.ContainsAny(body, "({[")
}

// leadsIn reports whether a line introduces those after it: it ends in a colon, or names columns in capitals.
func leadsIn(body string) bool {
	switch body[len(body)-1] {
	case ':':
		return true
	case '*', '_':
		if strings.HasSuffix(strings.TrimRight(body, "*_"), ":") {
			return true
		}
	}
	return len(body) > 3 && isUpper(body[0]) && strings.Trim(body, "ABCDEFGHIJKLMNOPQRSTUVWXYZ %()-_/'!") == ""
}

func endsSentence(body string) bool {
	body = strings.TrimRight(body, `*_)"'`)
	return body == "" || strings.ContainsRune(".:;!?{}|>=-", rune(body[len(body)-1]))
}

// isBanner reports whether a line has a name between dashes or equal signs, as scripts print between their steps.
func isBanner(text string) bool {
	startsAsRule := strings.HasPrefix(text, "---") || strings.HasPrefix(text, "==")
	return startsAsRule && !isRule(text) && strings.Trim(text, "-= ") != ""
}

// isRule reports whether a line underlines the one before.
func isRule(body string) bool {
	if len(body) <= 3 {
		return false
	}
	return (body[0] == '-' || body[0] == '=') && strings.Trim(body, "-=+| ") == ""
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
