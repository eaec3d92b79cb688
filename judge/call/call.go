// Package call says what a tool call does and what its result is, whichever agent's tool or shell command it uses.
//
// [Parse] looks at the tool's name and arguments, and runs nothing. [Call.Classify] then looks at the result.
// No other package knows a host's tools or its wording.
package call

import (
	"path"
	"slices"
	"strings"
)

// An Action is one thing that a call does. The numbers are inputs of the local judge's model, so add new ones at the end.
type Action uint8

// The actions.
const (
	Other    Action = iota
	Run             // runs a program that we know nothing about
	Check           // tests, builds or lints
	Fetch           // gets a web page, a web search or another remote answer
	List            // lists files, commits or processes
	Search          // searches files
	Diff            // shows changes
	Read            // shows a file
	Report          // returns what a subagent found
	Edit            // changes a file
	Plan            // keeps a todo list, or finds tools and skills
	Recall          // fetches text that jevctx hid
	Question        // asks the user something, or to approve a plan
	Skill           // loads a skill
)

// precedence orders the actions by which of them best describes a script that does several.
var precedence = []Action{Recall, Question, Skill, Plan, Edit, Report, Read, Diff, Search, List, Fetch, Check, Run}

// Instructs reports whether the action's result holds instructions or state that apply from then on.
// An agent follows those without quoting them, so nothing would prompt it to recall them.
func (a Action) Instructs() bool { return a == Plan || a == Question || a == Skill }

// A Call is what a tool's name and arguments say about it.
type Call struct {
	// Action is the main thing that the call does. [Call.Does] knows the rest.
	Action Action
	// Files are the files that the call reads, searches or edits.
	Files []string
	// Partial says that a read covers a range and not the whole file.
	Partial bool
	// FirstLine is the line of the file at which a single read starts, from 1. It is 0 where that is not known.
	// Line numbers in the result outrank it, since some hosts have counted offsets from 0.
	FirstLine int
	// Identity is the same for calls that ask for the same thing. An edit has none.
	Identity string
	// Text is the string values of the arguments, one to a line.
	Text string
	// Command is the script that a shell runs, without the JavaScript that Codex may wrap it in.
	Command string
	// MayLog says that the result may hold a log: a program runs, and the caller does not pick from its output.
	MayLog bool
	// Shows says that the result holds something that the caller chose to see: a file, a search, a diff or a filter's output.
	// Both are true of "cat a.go && go test".
	Shows bool

	// actions has a bit for each action of the call, and reads counts the commands that show a file.
	actions uint16
	reads   int
	// runs says that a program runs, or ran earlier, whose output is no file, search, list or diff.
	runs bool
	// picks says that the caller chose which lines of a log to see.
	picks bool
	// addsLines says that the script prints lines of its own, which shift those of a file.
	addsLines bool
	// isJavaScript says that Codex runs a script, which prints what its tools return as it likes.
	isJavaScript bool
	// mayWrite says that the call can do more than its action and command show.
	mayWrite bool
	// labels are the lines that the script prints itself.
	labels []label
	// globs are the patterns by which a search may name its files.
	globs []string
	// terms are the alternatives in the patterns of its searches.
	terms []string
	// loops gives the words that a loop's variable stands for, by the ways to write it.
	loops map[string][]string
}

// Parse classifies a call. The arguments are JSON or, for a free-form tool, plain text.
func Parse(tool, rawArguments string) Call {
	args := readArguments(rawArguments)
	c := Call{Files: args.files, Partial: args.partial, Text: strings.Join(args.texts, "\n"), mayWrite: args.mayWrite}
	action := ToolAction(tool)
	// Codex has used one name for waiting on a script and on subagents.
	if tool == "wait" && args.namesAgents {
		action = Report
	}
	switch script := strings.Join(args.script, "\n"); {
	case action == Run && isCodeMode(tool, script):
		c.mayWrite = true
		c.isJavaScript = true
		c.addJavaScript(script)
	case action == Run && args.scriptIsList:
		c.addArgv(args.script)
	case action == Run:
		c.addScript(script)
	case action == Edit && script == "view", action == Read:
		c.addRead(args.firstLine)
	default:
		c.add(action)
		c.addPatch(script)
	}
	if action == Run {
		c.add(Run)
	}
	c.finish()
	if c.Action != Edit {
		c.Identity = tool + "\x00" + strings.Join(args.identity, "\x00")
	}
	return c
}

// Shell classifies a shell's command line. An empty one may be anything.
func Shell(command string) Call {
	var c Call
	c.add(Run)
	c.addScript(command)
	c.finish()
	return c
}

func (c *Call) add(action Action) { c.actions |= 1 << action }

func (c *Call) addRead(firstLine int) {
	c.add(Read)
	c.Shows = true
	c.FirstLine = firstLine
	c.reads++
}

// addPatch notes the files of a patch in Codex's format, if the text holds one.
func (c *Call) addPatch(text string) {
	if !strings.Contains(text, "*** Begin Patch") {
		return
	}
	c.add(Edit)
	for line := range strings.Lines(text) {
		if header, file, found := strings.Cut(line, " File: "); found && strings.HasPrefix(header, "*** ") {
			c.Files = append(c.Files, strings.TrimSpace(file))
		}
	}
}

func (c *Call) finish() {
	if i := slices.IndexFunc(precedence, func(action Action) bool { return c.Does(action) }); i >= 0 {
		c.Action = precedence[i]
	}
	c.Files = slices.Compact(c.Files)
	// Some read tools take lines after the name, as in "a.go:10-20".
	readsOneFile := c.reads == 1 && len(c.Files) == 1 && !strings.Contains(BaseName(c.Files[0]), ":")
	printsMore := c.MayLog || c.addsLines || c.Does(Search, Diff, List)
	if !readsOneFile || printsMore {
		c.FirstLine = 0
	}
	c.runs = c.runs || c.MayLog
	if c.Does(Recall) || c.picks || slices.ContainsFunc(c.Files, isLog) {
		c.MayLog = false
	}
}

func isLog(file string) bool {
	return slices.Contains([]string{".log", ".out", ".txt", ".tap"}, path.Ext(file))
}

// Does reports whether any part of the call does one of the actions.
func (c *Call) Does(actions ...Action) bool {
	return slices.ContainsFunc(actions, func(action Action) bool { return c.actions&(1<<action) != 0 })
}

// OnlyEdits reports whether the result is no more than the answer to an edit.
func (c *Call) OnlyEdits() bool { return c.Does(Edit) && !c.MayLog && !c.Shows }

// Names reports whether the call names a file.
func (c *Call) Names(file string) bool {
	return slices.ContainsFunc(c.Files, func(own string) bool { return sameFile(own, file) })
}

// BaseName returns the last part of a path from any system.
func BaseName(file string) string { return file[strings.LastIndexAny(file, `/\`)+1:] }

// sameFile reports whether two paths, either of which may be relative, can name one file.
func sameFile(a, b string) bool {
	a = strings.TrimPrefix(a, "./")
	b = strings.TrimPrefix(b, "./")
	if len(a) < len(b) {
		a, b = b, a
	}
	rest, found := strings.CutSuffix(a, b)
	return found && BaseName(rest) == ""
}

func isNumber(word string) bool { return word != "" && strings.Trim(word, "0123456789") == "" }
