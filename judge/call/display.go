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
	c := Parse(tool, arguments)
	subject := strings.ReplaceAll(c.Command, "\n", "; ")
	if c.Action == Edit && len(c.Files) > 0 {
		subject = strings.Join(c.Files, " ")
	}
	if subject == "" && isCodeMode(tool, c.Text) {
		_, called, _ := strings.Cut(c.Text, "tools.")
		// What follows the call only prints its result.
		subject, _, _ = strings.Cut(called, ";")
		if _, id, found := strings.Cut(subject, "session_id"); found {
			if id = strings.TrimLeft(id, `": `); id != "" && unicode.IsDigit(rune(id[0])) {
				subject = "more output of " + strings.TrimSuffix(id, strings.TrimLeftFunc(id, unicode.IsDigit))
			}
		}
	}
	if running := cmp.Or(gjson.Get(arguments, "session_id").String(), gjson.Get(arguments, "cell_id").String()); subject == "" && c.MayLog && running != "" {
		subject = "more output of " + running
	}
	if parsed := gjson.Parse(arguments); subject == "" && parsed.IsObject() {
		for _, name := range []string{"pattern", "query", "file_path", "filePath", "path", "url", "skill", "command", "description", "@values.0"} {
			if value := parsed.Get(name); value.Exists() {
				subject = value.String()
				break
			}
		}
	}
	subject = cmp.Or(subject, c.Text)
	if len(folder) > 1 {
		subject = strings.TrimPrefix(subject, "cd "+folder+" && ")
		subject = strings.ReplaceAll(subject, folder+"/", "")
	}
	const longest = 300
	words := strings.FieldsFunc(subject[:min(len(subject), longest)], func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
	return strings.ToValidUTF8(strings.Join(words, " "), "")
}
