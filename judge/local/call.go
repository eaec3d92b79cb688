package local

import (
	"path"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// An Action is what a tool call does, whichever host's tool or shell command does it.
type Action uint8

// The actions. A script that does several things takes the last of them in this list.
const (
	Other Action = iota
	Run
	Check
	Fetch
	List
	Search
	Diff
	Read
	Report
	Edit
	// Standing results hold instructions or state that apply from then on: todo lists, plans, skills and the user's answers.
	Standing
	// Recall fetches text that jevctx hid.
	Recall
)

// A Call is what the judge makes of a tool's name and arguments.
type Call struct {
	Action Action
	// Files are the files that the call names.
	Files []string
	// Partial says that a read covers a range and not the whole file.
	Partial bool
	// Identity is the same for calls that ask for the same thing.
	Identity string
	// Text is the string values of the arguments, one to a line.
	Text string
	// Command is a shell's script.
	Command string
}

// ParseCall classifies a call. The arguments are JSON or, for a free-form tool, plain text.
func ParseCall(tool, arguments string) Call {
	call := Call{Action: ToolAction(tool)}
	var values, identity []string
	script := ""
	visit := func(key string, value gjson.Result) {
		text := value.String()
		if value.Type == gjson.String {
			values = append(values, text)
		}
		switch key {
		case "description", "timeout", "yield_time_ms", "max_output_tokens", "justification":
			return
		case "file_path", "filePath", "path", "notebook_path":
			call.Files = append(call.Files, text)
		case "offset", "limit", "view_range":
			call.Partial = true
		case "command", "cmd", "input", "":
			script += text + "\n"
		}
		identity = append(identity, text)
	}
	if gjson.Valid(arguments) {
		walk("", gjson.Parse(arguments), visit)
	} else {
		visit("", gjson.Result{Type: gjson.String, Str: arguments})
	}
	call.Text = strings.Join(values, "\n")
	switch {
	case strings.Contains(script, "*** Begin Patch"):
		call.Action, call.Files = Edit, patchedFiles(script)
	case strings.HasSuffix(tool, "_editor") && script == "view\n":
		call.Action = Read
	case call.Action == Run:
		call.Command = strings.TrimSpace(script)
		call.readScript(script)
	}
	if call.Action != Edit {
		call.Identity = tool + "\x00" + strings.Join(identity, "\x00")
	}
	return call
}

func walk(key string, value gjson.Result, visit func(string, gjson.Result)) {
	if value.Type != gjson.JSON {
		visit(key, value)
		return
	}
	value.ForEach(func(name, child gjson.Result) bool {
		if name.Type == gjson.String {
			walk(name.Str, child, visit)
		} else {
			walk(key, child, visit)
		}
		return true
	})
}

// ToolAction classifies a tool by its name alone. Every shell is a Run.
func ToolAction(tool string) Action {
	name := strings.ToLower(tool)
	switch name {
	case "read", "read_file", "view", "open", "notebookread":
		return Read
	case "grep", "search", "search_file", "search_dir", "grep_files", "codesearch":
		return Search
	case "glob", "ls", "list", "find", "find_file", "list_dir":
		return List
	case "edit", "multiedit", "write", "notebookedit", "apply_patch", "patch", "create", "insert", "str_replace_editor", "write_file":
		return Edit
	case "bash", "shell", "sh", "powershell", "exec", "exec_command", "shell_command", "local_shell", "execute_bash", "write_stdin", "wait", "bashoutput":
		return Run
	case "agent", "task", "taskoutput", "wait_agent", "close_agent":
		return Report
	case "webfetch", "websearch", "web_search", "fetch":
		return Fetch
	case "update_plan", "exitplanmode", "enterplanmode", "askuserquestion", "question", "request_user_input",
		"taskcreate", "taskupdate", "tasklist", "taskget", "toolsearch", "tool_search":
		return Standing
	}
	switch {
	case strings.Contains(name, "todo"), strings.Contains(name, "skill"):
		return Standing
	case strings.HasPrefix(name, "recall"), strings.Contains(name, "jevctx"):
		return Recall
	}
	return Other
}

// readScript finds what a shell script does from the first word of each of its pipelines.
func (c *Call) readScript(script string) {
	// Codex wraps commands in JavaScript, where they follow "cmd:" and their newlines are escaped.
	script = strings.ReplaceAll(script, `\n`, "\n")
	for _, separator := range []string{"cmd:", `"cmd":`, "&&", "||", ";"} {
		script = strings.ReplaceAll(script, separator, "\n")
	}
	for pipeline := range strings.Lines(script) {
		words := strings.FieldsFunc(pipeline, func(r rune) bool { return r <= ' ' || strings.ContainsRune("\"'`(),", r) })
		for len(words) > 0 && (strings.Contains(words[0], "=") || slices.Contains([]string{"do", "then", "time", "sudo", "env"}, words[0])) {
			words = words[1:]
		}
		if len(words) == 0 {
			continue
		}
		action := commandAction(path.Base(words[0]), words[1:])
		c.Action = max(c.Action, action)
		if action >= Search {
			c.Files = append(c.Files, slices.DeleteFunc(slices.Clone(words[1:]), func(word string) bool { return !isFile(word) })...)
			c.Partial = c.Partial || action == Read && (words[0] != "cat" || slices.Contains(words, "|"))
		}
		if strings.Contains(pipeline, "<<") {
			// A here-document follows, whose lines are not commands.
			return
		}
	}
}

func commandAction(program string, arguments []string) Action {
	has := func(words ...string) bool {
		return slices.ContainsFunc(arguments, func(argument string) bool { return slices.Contains(words, argument) })
	}
	switch program {
	case "jevctx":
		if has("show", "grep") {
			return Recall
		}
	case "cat", "sed", "head", "tail", "nl", "bat", "Get-Content":
		if has(">", ">>", "-i") {
			return Run
		}
		return Read
	case "rg", "grep", "egrep", "ag", "ack", "Select-String":
		if has("--files", "-l") {
			return List
		}
		return Search
	case "ls", "find", "fd", "tree", "wc":
		return List
	case "diff":
		return Diff
	case "git", "jj":
		switch {
		case has("diff", "show") && !has("--stat", "--name-only", "--check"):
			return Diff
		case has("grep", "blame"):
			return Search
		case has("status", "log", "branch", "ls-files", "diff", "show"):
			return List
		}
		return Run
	case "gh", "curl", "wget":
		if has("diff") {
			return Diff
		}
		return Fetch
	case "pytest", "make", "tsc", "jest", "vitest", "eslint", "ruff", "mypy", "golangci-lint", "mvn", "gradle":
		return Check
	}
	if has("test", "build", "lint", "check", "vet", "clippy", "pytest", "tsc", "vitest", "jest", "typecheck") {
		return Check
	}
	return Run
}

func isFile(word string) bool {
	extension := path.Ext(word)
	return len(extension) > 1 && len(extension) <= 6 && isLetter(extension[1]) && !strings.ContainsAny(word, `*|\{$=`)
}

func patchedFiles(patch string) []string {
	var files []string
	for line := range strings.Lines(strings.ReplaceAll(patch, `\n`, "\n")) {
		if header, file, found := strings.Cut(line, " File: "); found && strings.HasPrefix(header, "*** ") {
			files = append(files, strings.TrimSpace(file))
		}
	}
	return files
}

// BaseName returns the last part of a path from any system.
func BaseName(file string) string { return file[strings.LastIndexAny(file, `/\`)+1:] }

// Names reports whether the call names a file.
func (c *Call) Names(file string) bool {
	return slices.ContainsFunc(c.Files, func(own string) bool { return sameFile(own, file) })
}

// ReadsInstructions reports whether the call only loads a skill or a project's instructions, and not in order to edit them.
// The agent follows those without quoting them, so no judge of quotations may cut them.
func (c *Call) ReadsInstructions(edited []string) bool {
	other := func(file string) bool {
		return !slices.Contains([]string{"SKILL.md", "AGENTS.md", "CLAUDE.md"}, BaseName(file))
	}
	return c.Action == Read && len(c.Files) > 0 && !slices.ContainsFunc(c.Files, other) && !slices.ContainsFunc(edited, c.Names)
}

// sameFile reports whether two paths, either of which may be relative, can name one file.
func sameFile(a, b string) bool {
	a, b = strings.TrimPrefix(a, "./"), strings.TrimPrefix(b, "./")
	if len(a) < len(b) {
		a, b = b, a
	}
	rest, found := strings.CutSuffix(a, b)
	return found && BaseName(rest) == ""
}
