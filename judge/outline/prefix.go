package outline

import (
	"strings"

	"github.com/jevctx/jevctx/branch/linenumber"
)

// A Prefix is what a tool put before a line of a file. The numbers are inputs of the local judge's model.
type Prefix uint8

// The prefixes.
const (
	Bare     Prefix = iota
	Numbered        // "12:"
	Located         // "main.go:12:"
	Added           // "+"
	Removed         // "-"
)

// CutNumber removes a leading line number, as in "  12→", "12\t", "12:" and "12-".
func CutNumber(line string) (rest string, found bool) {
	prefix, _ := linenumber.Parse(line)
	rest = line[prefix.Size:]
	mayJoinNumbers := prefix.Separator == ':' || prefix.Separator == '-'
	isTimeOrDate := mayJoinNumbers && rest != "" && isDigit(rest[0])
	if prefix.Separator == 0 || isTimeOrDate {
		return line, false
	}
	return rest, true
}

// cutPrefix returns a line as its file has it, without the line number, location or diff sign before it.
func cutPrefix(line string) (string, Prefix) {
	if rest, found := CutNumber(line); found {
		// OpenCode puts a space after the colon.
		if strings.HasSuffix(line[:len(line)-len(rest)], ":") {
			rest = strings.TrimPrefix(rest, " ")
		}
		return rest, Numbered
	}
	switch {
	case strings.HasPrefix(line, "+"):
		return line[1:], Added
	case strings.HasPrefix(line, "-") && !strings.HasPrefix(line, "- "):
		return line[1:], Removed
	}
	for i := 0; i+2 < len(line) && inPath(line[i]); i++ {
		separator := line[i+1]
		if (separator == ':' || separator == '-') && isDigit(line[i+2]) {
			if rest, found := CutNumber(line[i+2:]); found {
				return rest, Located
			}
		}
	}
	return line, Bare
}

// leadingNumber returns the number that a line starts with, or 0.
func leadingNumber(content string) int {
	number := 0
	for _, c := range []byte(strings.TrimLeft(content, " ")) {
		if !isDigit(c) {
			break
		}
		number = 10*number + int(c-'0')
	}
	return number
}

// cutIndent removes leading spaces and tabs, which may be escaped, and returns their width.
func cutIndent(text string, escaped bool) (rest string, width int) {
	const tab = 4
	for text != "" {
		switch {
		case text[0] == ' ':
			width++
		case text[0] == '\t':
			width += tab
		case escaped && strings.HasPrefix(text, `\t`):
			width += tab
			text = text[1:]
		default:
			return text, width
		}
		text = text[1:]
	}
	return "", width
}

// trimEnd is quicker than [strings.TrimRight], which builds a set of its characters for every line.
func trimEnd(text string) string {
	for text != "" && text[len(text)-1] <= ' ' {
		text = text[:len(text)-1]
	}
	return text
}

func isDigit(c byte) bool { return c-'0' < 10 }
func isUpper(c byte) bool { return c-'A' < 26 }

func inPath(c byte) bool {
	switch c {
	case '_', '.', '/', '-':
		return true
	}
	return isDigit(c) || isUpper(c&^0x20)
}
