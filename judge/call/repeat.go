package call

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"
)

// SafeToRepeat reports whether the call is known to change nothing that matters if it is made again.
// Whatever is not known may have charged a card or dropped a table, so it is not safe.
func (c *Call) SafeToRepeat() bool {
	switch {
	case c.mayWrite:
		return false
	case c.Does(Run):
		return onlyReads(c.Command)
	}
	return c.Does(Read, Search, List, Diff, Fetch)
}

// onlyReads reports whether every command of a script is safe to repeat, those inside substitutions too.
func onlyReads(script string) bool {
	if script == "" || len(script) > longestScript {
		return false
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return false
	}
	safe := true
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Redirect:
			safe = safe && !writesFile(node, script)
		case *syntax.CallExpr:
			safe = safe && commandOnlyReads(wordsOf(node.Args, script))
		}
		return safe
	})
	return safe
}

func writesFile(redirect *syntax.Redirect, script string) bool {
	target := unquote(redirect.Word.Parts, script, false)
	switch redirect.Op {
	case syntax.RdrIn, syntax.DplIn, syntax.Hdoc, syntax.DashHdoc, syntax.WordHdoc:
		return false
	case syntax.DplOut:
		return !isNumber(target)
	}
	return target != "/dev/null"
}

func commandOnlyReads(words []string) bool {
	program, arguments := unwrap(words)
	if script := scriptOf(program, arguments); script != "" {
		return onlyReads(script)
	}
	switch program {
	case "sed":
		return sedOnlyPrints(arguments)
	case "make", "npm", "pnpm", "yarn", "bun":
		return onlyChecks(arguments)
	}
	writingOptions, known := readers[program]
	if !known {
		writingOptions, known = readers[program+" "+subcommand(arguments)]
	}
	writes := func(argument string) bool {
		return slices.ContainsFunc(writingOptions, func(option string) bool { return strings.HasPrefix(argument, option) })
	}
	return known && !slices.ContainsFunc(arguments, writes)
}

// readers are the programs that only look at things, each with the options that would make it do more.
// Test runners and compilers are among them, since they are made to be run again and again.
var readers = map[string][]string{
	"": nil, "cd": nil, "pwd": nil, "echo": nil, "printf": nil, "true": nil, "test": nil, "[": nil, "which": nil,
	"cat": nil, "head": nil, "tail": nil, "nl": nil, "wc": nil, "cut": nil, "tr": nil, "jq": nil, "diff": nil,
	"ls": nil, "stat": nil, "du": nil, "df": nil, "ps": nil, "printenv": nil, "grep": nil, "egrep": nil, "fgrep": nil,
	"rg":   {"--pre"},
	"sort": {"-o", "--output"},
	"tree": {"-o"},
	"find": {"-delete", "-exec", "-ok", "-fprint", "-fls"},
	"fd":   {"-x", "-X", "--exec"},

	"git diff": {"--output"}, "git show": {"--output"}, "git log": {"--output"},
	"git status": nil, "git blame": nil, "git grep": nil, "git shortlog": nil,
	"git ls-files": nil, "git ls-tree": nil, "git rev-parse": nil, "git cat-file": nil,
	"kubectl get": nil, "kubectl describe": nil, "kubectl logs": nil, "docker ps": nil, "docker logs": nil,

	"go test": {"-update"}, "go vet": nil, "go build": nil, "go doc": nil, "go list": nil,
	"cargo test": nil, "cargo check": nil, "cargo build": nil, "cargo clippy": {"--fix"},
	"pytest": {"--snapshot-update"}, "mypy": nil, "pyright": nil, "tsc": nil,
	"jest": {"-u", "--update"}, "vitest": {"-u", "--update"}, "eslint": {"--fix"}, "ruff check": {"--fix"},
}

// onlyChecks reports whether a task runner is given one task, of those that by convention only build or test.
func onlyChecks(arguments []string) bool {
	task := strings.TrimPrefix(strings.Join(arguments, " "), "run ")
	return slices.Contains([]string{"build", "test", "check", "lint", "typecheck"}, task)
}

var linesToPrint = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^([0-9$,]+p;?)+$`) })

// sedOnlyPrints accepts only "sed -n RANGEp FILE...", since sed's other commands can write files and run programs.
func sedOnlyPrints(arguments []string) bool {
	if len(arguments) < 2 || arguments[0] != "-n" || !linesToPrint().MatchString(arguments[1]) {
		return false
	}
	return !slices.ContainsFunc(arguments[2:], func(argument string) bool { return strings.HasPrefix(argument, "-") })
}
