// Command jevctx is git for a coding agent's context.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"reflect"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/alecthomas/kong"
)

const description = `git for a coding agent's context: import a session, render it smaller, and see or undo every decision.

A REV is a branch, a session id, an imported file or a commit id, with ~N for an earlier commit. Left out, it is the latest session of the current folder. Ids and branch names may be shortened.`

// An exitStatus ends the program with that status and no message.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

func main() {
	deferFirstCollection()
	e := newEnv()
	err := run(e, os.Args[1:])
	var status exitStatus
	if errors.As(err, &status) {
		os.Exit(int(status))
	}
	if err != nil {
		e.complain("error", err)
		os.Exit(1)
	}
}

func newParser(root any, more ...kong.Option) *kong.Kong {
	return kong.Must(root, append(more,
		kong.Name("jevctx"), kong.Description(description),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, NoExpandSubcommands: true, WrapUpperBound: 100}),
		kong.BindTo(context.Background(), (*context.Context)(nil)))...)
}

// parserFor returns a parser that knows only the named command, or all of them if there is none by that name.
// Building them all would take a tenth of a hook's time.
func parserFor(root *cli, name string) *kong.Kong {
	for _, group := range reflect.ValueOf(root).Elem().Fields() {
		for field, command := range group.Fields() {
			_, isCommand := field.Tag.Lookup("cmd")
			if isCommand && strings.ToLower(field.Name) == name {
				only := kong.DynamicCommand(name, field.Tag.Get("help"), "", command.Addr().Interface())
				return newParser(&root.Global, only)
			}
		}
	}
	return newParser(root)
}

// commandIn returns the argument that should name the command: the first, or the one after the store.
func commandIn(args []string) string {
	switch {
	case len(args) > 2 && args[0] == "--store":
		return args[2]
	case len(args) > 1 && strings.HasPrefix(args[0], "--store="):
		return args[1]
	}
	return args[0]
}

func run(e *env, args []string) error {
	if len(args) == 0 {
		args = []string{"--help"}
	}
	if args[0] == "help" {
		args = append(args[1:], "--help")
	}
	var root cli
	if args[0] == completeCommand {
		complete(e, newParser(&root).Model, args[1:])
		return e.stdout.Flush()
	}
	command, err := parserFor(&root, commandIn(args)).Parse(args)
	if err != nil {
		return usageError{err}
	}
	e.useStore(root.Global.Store)
	err = command.Run(e)
	flushErr := e.stdout.Flush()
	return cmp.Or(err, flushErr)
}

// A usageError is a command line that does not parse.
type usageError struct{ error }

func (e usageError) Hint() string {
	command := "jevctx"
	var parse *kong.ParseError
	if errors.As(e.error, &parse) && parse.Context != nil && parse.Context.Selected() != nil {
		command = parse.Context.Selected().FullPath()
	}
	return "run '" + command + " --help'"
}

// deferFirstCollection lets the heap reach 32 MB before the collector first runs. Most calls end sooner.
func deferFirstCollection() {
	usual := debug.SetGCPercent(800)
	// Nothing refers to this array, so the first collection frees it, and that puts the usual setting back.
	runtime.AddCleanup(new([32]byte), func(percent int) { debug.SetGCPercent(percent) }, usual)
}
