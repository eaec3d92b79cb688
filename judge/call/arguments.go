package call

import (
	"strings"

	"github.com/tidwall/gjson"
)

// arguments are what a call's arguments say, under whichever names its host gives them.
type arguments struct {
	// texts are all the strings, and identity the values that can change the result.
	texts, identity []string
	files           []string
	// script is a command or a patch. scriptIsList says that it came as a list of words.
	script       []string
	scriptIsList bool
	// partial and firstLine describe a read, as they do in a [Call].
	partial   bool
	firstLine int
	// namesAgents says that the call lists subagents, and mayWrite that it is an HTTP request other than GET.
	namesAgents, mayWrite bool
}

func readArguments(raw string) arguments {
	args := arguments{firstLine: 1}
	if gjson.Valid(raw) {
		args.walk("", gjson.Parse(raw), false)
	} else {
		args.add("", gjson.Result{Type: gjson.String, Str: raw}, false)
	}
	return args
}

// walk adds each value under the name of the innermost field that holds it.
func (a *arguments) walk(key string, value gjson.Result, inList bool) {
	if value.Type != gjson.JSON {
		a.add(key, value, inList)
		return
	}
	value.ForEach(func(name, child gjson.Result) bool {
		if name.Type == gjson.String {
			a.walk(name.Str, child, false)
		} else {
			a.walk(key, child, true)
		}
		return true
	})
}

func (a *arguments) add(key string, value gjson.Result, inList bool) {
	text := value.String()
	if value.Type == gjson.String {
		a.texts = append(a.texts, text)
	}
	switch key {
	case "description", "timeout", "timeout_ms", "yield_time_ms", "max_output_tokens", "justification":
		return
	case "file_path", "filePath", "path", "paths", "notebook_path":
		a.files = append(a.files, text)
	case "offset", "start_line", "startLine", "view_range":
		a.partial = a.partial || value.Type != gjson.Null
		endsRange := inList && len(a.identity) > 0 && isNumber(a.identity[len(a.identity)-1])
		if !endsRange {
			a.firstLine = max(1, int(value.Int()))
		}
	case "limit", "end_line", "endLine", "head":
		a.partial = a.partial || value.Type != gjson.Null
	case "tail":
		a.partial = true
		a.firstLine = 0
	case "command", "cmd", "input", "code", "patchText", "":
		a.script = append(a.script, text)
		a.scriptIsList = inList
	case "method":
		a.mayWrite = !strings.EqualFold(text, "GET")
	case "ids", "targets":
		a.namesAgents = true
	}
	a.identity = append(a.identity, text)
}
