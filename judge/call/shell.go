package call

import (
	"slices"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"
)

// longestScript bounds the parser's work, and with it how deeply it recurses.
const longestScript = 64 << 10

// A stage is one simple command of a pipeline.
type stage struct {
	words []string
	// input is the file that it reads with "<".
	input string
	// redirected says that its output goes to a file.
	redirected bool
}

// addScript notes what a shell script does.
func (c *Call) addScript(script string) {
	script = strings.TrimSpace(script)
	if script == "" {
		// The call waits for more output of a command that an earlier call started.
		c.MayLog = true
		return
	}
	if c.Command != "" {
		c.Command += "\n"
	}
	c.Command += script
	c.addPatch(script)
	c.addPrintedHeadings(script)
	c.addPipelines(script)
}

// addArgv notes a command that comes as a list of words.
func (c *Call) addArgv(words []string) {
	if program, arguments := unwrap(words); scriptOf(program, arguments) != "" {
		c.addScript(scriptOf(program, arguments))
		return
	}
	c.Command = strings.Join(words, " ")
	c.addPatch(strings.Join(words, "\n"))
	c.addPipeline([]stage{{words: words}})
}

// parsers are used again, since a new one is larger than most scripts' trees.
var parsers = sync.Pool{New: func() any { return syntax.NewParser() }}

func (c *Call) addPipelines(script string) {
	script = script[:min(len(script), longestScript)]
	parser := parsers.Get().(*syntax.Parser)
	file, err := parser.Parse(strings.NewReader(script), "")
	parsers.Put(parser)
	if err != nil {
		c.addRoughly(script)
		return
	}
	c.addStatements(file, script, nil)
}

// addStatements visits each pipeline under a node. The later stages are those that the node's output is piped into.
func (c *Call) addStatements(root syntax.Node, script string, later []stage) {
	syntax.Walk(root, func(node syntax.Node) bool {
		statement, isStatement := node.(*syntax.Stmt)
		if !isStatement {
			// What a substitution prints does not reach the result.
			_, isWord := node.(*syntax.Word)
			return !isWord
		}
		switch command := statement.Cmd.(type) {
		case *syntax.CallExpr:
			c.addPipeline(append([]stage{stageOf(statement, script)}, later...))
			return false
		case *syntax.ForClause:
			c.addLoop(command, script)
		case *syntax.BinaryCmd:
			if command.Op == syntax.Pipe || command.Op == syntax.PipeAll {
				stages := append([]stage{stageOf(command.Y, script)}, later[:min(len(later), longestPipeline)]...)
				c.addStatements(command.X, script, stages)
				return false
			}
		}
		return true
	})
}

const longestPipeline = 16

// addLoop notes the words of a loop, which may be the files that its body shows.
func (c *Call) addLoop(clause *syntax.ForClause, script string) {
	loop, listsWords := clause.Loop.(*syntax.WordIter)
	if !listsWords {
		return
	}
	if c.loops == nil {
		c.loops = map[string][]string{}
	}
	words := wordsOf(loop.Items, script)
	c.loops["$"+loop.Name.Value] = words
	c.loops["${"+loop.Name.Value+"}"] = words
}

// loopedFiles returns the files that the variables of loops stand for, among a program's arguments.
func (c *Call) loopedFiles(arguments []string) []string {
	var files []string
	for _, argument := range arguments {
		files = append(files, c.loops[argument]...)
	}
	return slices.DeleteFunc(files, func(word string) bool { return !isFile(word) })
}

// stageOf returns a stage without words for a loop or a block.
func stageOf(statement *syntax.Stmt, script string) stage {
	var s stage
	if command, simple := statement.Cmd.(*syntax.CallExpr); simple {
		s.words = wordsOf(command.Args, script)
	}
	for _, redirect := range statement.Redirs {
		switch redirect.Op {
		case syntax.RdrIn:
			s.input = unquote(redirect.Word.Parts, script, false)
		case syntax.RdrOut, syntax.AppOut, syntax.RdrAll, syntax.AppAll:
			s.redirected = s.redirected || redirect.N == nil || redirect.N.Value == "1"
		}
	}
	return s
}

func wordsOf(written []*syntax.Word, script string) []string {
	words := make([]string, len(written))
	for i, word := range written {
		words[i] = unquote(word.Parts, script, false)
	}
	return words
}

// unquote leaves expansions as they are written, and backslashes too, which may belong to a Windows path.
func unquote(parts []syntax.WordPart, script string, quoted bool) string {
	var text strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			if quoted {
				text.WriteString(strings.ReplaceAll(part.Value, `\"`, `"`))
			} else {
				text.WriteString(strings.ReplaceAll(part.Value, `\ `, " "))
			}
		case *syntax.SglQuoted:
			text.WriteString(part.Value)
		case *syntax.DblQuoted:
			text.WriteString(unquote(part.Parts, script, true))
		default:
			text.WriteString("$")
			start := min(int(part.Pos().Offset()), len(script))
			end := min(int(part.End().Offset()), len(script))
			text.WriteString(strings.TrimPrefix(script[start:end], "$"))
		}
	}
	return text.String()
}

// addRoughly reads a script that is not Bash, such as PowerShell, by its separators alone.
func (c *Call) addRoughly(script string) {
	script, _, _ = strings.Cut(script, "<<")
	endsPipeline := func(r rune) bool { return strings.ContainsRune("\n;&(){}", r) }
	for pipeline := range strings.FieldsFuncSeq(strings.ReplaceAll(script, "||", ";"), endsPipeline) {
		var stages []stage
		for part := range strings.SplitSeq(pipeline, "|") {
			words := strings.Fields(part)
			for i := range words {
				words[i] = strings.Trim(words[i], `"'`)
			}
			stages = append(stages, stage{words: words, redirected: slices.Contains(words, ">")})
		}
		c.addPipeline(stages)
	}
}

// filtering is what the later stages of a pipeline do to the output of its first.
type filtering struct {
	// picked says that a filter chose lines, and cut that head or tail took an end.
	picked, cut bool
	redirected  bool
	// firstLine is the line of the input at which the output starts, or 0 if that is not known.
	firstLine int
}

func (f *filtering) add(later stage) {
	program, arguments := unwrap(later.words)
	switch program {
	case "cat", "tee", "nl", "out-string":
	case "head", "tail", "select-object":
		f.cut = true
	default:
		f.picked = true
	}
	if start := firstLine(program, arguments); start == 0 || f.firstLine == 0 {
		f.firstLine = 0
	} else {
		f.firstLine += start - 1
	}
	f.redirected = f.redirected || later.redirected
}

// addPipeline notes a pipeline, whose first stage says what it does. The others only pass its output on, or pick from it.
func (c *Call) addPipeline(stages []stage) {
	program, arguments := unwrap(stages[0].words)
	if isSilent(program) && len(stages) == 1 {
		if !stages[0].redirected {
			c.addLabels(program, arguments)
			c.addsLines = c.addsLines || printsLine(program)
		}
		return
	}
	output := filtering{redirected: stages[0].redirected, firstLine: firstLine(program, arguments)}
	for _, later := range stages[1:] {
		output.add(later)
	}
	if script := scriptOf(program, arguments); script != "" {
		c.addPipelines(script)
		c.picks = c.picks || output.picked
		c.Shows = c.Shows || output.picked
		return
	}
	action := programAction(program, arguments)
	if output.redirected && action != Check {
		action = Run
	}
	c.add(action)
	showsFiles := action == Read || action == Search || action == Diff
	runs := action == Run || action == Check
	prints := runs && !isSilent(program)
	c.runs = c.runs || prints || action == Fetch
	switch {
	case output.redirected:
	case output.picked, showsFiles, program == "jevctx":
		c.Shows = true
		c.picks = c.picks || runs
	case prints:
		c.MayLog = true
	}
	if action == Read {
		c.addRead(output.firstLine)
		c.Files = append(c.Files, c.loopedFiles(arguments)...)
		isWhole := showsWholeFile(program, arguments) && !output.picked && !output.cut
		c.Partial = c.Partial || !isWhole
	}
	if action == Search {
		isPlain := func(argument string) bool { return !strings.Contains(argument, "*") }
		c.globs = append(c.globs, slices.DeleteFunc(slices.Clone(arguments), isPlain)...)
		c.addTerms(arguments)
	}
	if showsFiles {
		c.Files = append(c.Files, filesOf(program, arguments, stages[0].input)...)
	}
}
