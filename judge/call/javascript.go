package call

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// isCodeMode reports whether a script is JavaScript that calls Codex's tools. Other agents name a plain shell "exec".
func isCodeMode(tool, script string) bool {
	if tool != "exec" {
		return false
	}
	return strings.Contains(script, "await ") || strings.Contains(script, "text(") || strings.HasPrefix(script, "// @exec")
}

// A token is a name, a punctuation mark or the value of a string literal.
type token struct {
	text     string
	isString bool
}

// addJavaScript notes the tools that a script calls, and the commands that it gives to shells.
// It follows a variable that is set to a literal, and evaluates nothing else.
func (c *Call) addJavaScript(script string) {
	tokens := tokenize(script)
	is := func(i int, texts ...string) bool {
		inRange := i >= 0 && i < len(tokens)
		return inRange && !tokens[i].isString && slices.Contains(texts, tokens[i].text)
	}
	variables := map[string]string{}
	var loose []string
	unresolved := false
	for i, t := range tokens {
		isKey := is(i-1, "{", ",") && is(i+1, ":", ",", "}")
		isArgument := is(i-1, "[", ",", "(") && !is(i-2, "text")
		opensOutput := is(i-2, "text") && is(i-1, "(")
		isPrinted := t.isString && (opensOutput || is(i-1, "+"))
		switch {
		case t.isString && strings.HasPrefix(strings.TrimSpace(t.text), "*** Begin Patch"):
			c.addPatch(t.text)
		case isPrinted && is(i+1, "+"):
			// A value fills in the rest of the last line.
			c.addPrinted(t.text + "$")
		case isPrinted:
			c.addPrinted(t.text)
		case t.isString && is(i-1, "="):
			variables[tokens[max(0, i-2)].text] = t.text
		case isKey && (t.text == "cmd" || t.text == "command"):
			value := t
			if is(i+1, ":") && i+2 < len(tokens) {
				value = tokens[i+2]
			}
			if !value.isString {
				value.text = variables[value.text]
			}
			if value.text != "" {
				c.addScript(value.text)
			}
			unresolved = unresolved || value.text == ""
		case t.isString && isArgument && strings.Contains(t.text, " "):
			loose = append(loose, t.text)
		case is(i-2, "tools") && is(i-1, "."):
			action := ToolAction(t.text)
			c.add(action)
			c.MayLog = c.MayLog || t.text == "write_stdin"
			c.Shows = c.Shows || !slices.Contains([]Action{Run, Plan, Edit}, action)
		}
	}
	// The commands are then in a list that the script loops over, or are passed to a function of its own.
	if unresolved {
		for _, command := range loose {
			c.addScript(command)
		}
	}
}

func tokenize(script string) []token {
	var tokens []token
	for script != "" {
		switch first := script[0]; {
		case first <= ' ':
			script = script[1:]
		case strings.HasPrefix(script, "//"):
			_, script, _ = strings.Cut(script, "\n")
		case strings.HasPrefix(script, "/*"):
			_, script, _ = strings.Cut(script, "*/")
		case first == '"' || first == '\'' || first == '`':
			var value string
			value, script = cutString(script)
			tokens = append(tokens, token{value, true})
		default:
			end := strings.IndexFunc(script, func(r rune) bool { return !inName(r) })
			if end < 0 {
				end = len(script)
			}
			// A punctuation mark is a token of one byte.
			end = max(1, end)
			tokens = append(tokens, token{text: script[:end]})
			script = script[end:]
		}
	}
	return tokens
}

func inName(r rune) bool {
	isAlphanumeric := unicode.IsLetter(r) || unicode.IsDigit(r)
	return r == '_' || r < utf8.RuneSelf && isAlphanumeric
}

// cutString decodes the literal that starts a script. A quote that its line leaves open, as in a regular expression, ends there.
func cutString(script string) (value, rest string) {
	var text strings.Builder
	for i, quote := 1, script[0]; i < len(script); i++ {
		switch b := script[i]; {
		case b == quote, b == '\n' && quote != '`':
			return text.String(), script[i+1:]
		case b == '\\' && i+1 < len(script):
			i++
			if escape := strings.IndexByte("nrt", script[i]); escape >= 0 {
				text.WriteByte("\n\r\t"[escape])
			} else {
				text.WriteByte(script[i])
			}
		default:
			text.WriteByte(b)
		}
	}
	return text.String(), ""
}
