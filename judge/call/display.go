package call

import (
	"cmp"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"
)

// Display returns what a call is about, on one line of at most 300 bytes: its command, its files, or its main argument.
// Paths under the session's folder are shown relative to it.
func Display(tool, arguments, folder string) string {
	subject := subjectOf(tool, arguments)
	if len(folder) > 1 {
		subject = strings.TrimPrefix(subject, "cd "+folder+" && ")
		subject = strings.ReplaceAll(subject, folder+"/", "")
	}
	const longest = 300
	separates := func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }
	words := strings.FieldsFunc(subject[:min(len(subject), longest)], separates)
	return strings.ToValidUTF8(strings.Join(words, " "), "")
}

func subjectOf(tool, arguments string) string {
	c := Parse(tool, arguments)
	switch {
	case c.Action == Edit && len(c.Files) > 0:
		return strings.Join(c.Files, " ")
	case c.Command != "":
		return strings.ReplaceAll(c.Command, "\n", "; ")
	case isCodeMode(tool, c.Text) && firstToolCall(c.Text) != "":
		return firstToolCall(c.Text)
	}
	parsed := gjson.Parse(arguments)
	running := cmp.Or(parsed.Get("session_id").String(), parsed.Get("cell_id").String())
	if c.MayLog && running != "" {
		return "more output of " + running
	}
	for _, name := range mainArguments {
		if value := parsed.Get(name); parsed.IsObject() && value.Exists() {
			return cmp.Or(value.String(), c.Text)
		}
	}
	return c.Text
}

// mainArguments are the paths of the arguments that best say what a call is about, the best first.
var mainArguments = []string{"pattern", "query", "file_path", "filePath", "path", "url", "skill", "command", "description", "@values.0"}

// firstToolCall describes the first call that Codex's JavaScript makes. What follows it only prints its result.
func firstToolCall(script string) string {
	_, rest, _ := strings.Cut(script, "tools.")
	called, _, _ := strings.Cut(rest, ";")
	_, id, _ := strings.Cut(called, "session_id")
	id = strings.TrimLeft(id, `": `)
	digits := strings.TrimSuffix(id, strings.TrimLeftFunc(id, unicode.IsDigit))
	if digits != "" {
		return "more output of " + digits
	}
	return called
}
