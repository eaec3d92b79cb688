// Command jevctx is git for a coding agent's context.
package main

import (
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

type globalFlags struct {
	Store   string      `help:"Folder of the store (or set JEVCTX_STORE)." placeholder:"DIR"`
	Version versionFlag `help:"Print the version."`
}

type cli struct {
	Global globalFlags `embed:""`

	Sessions sessionCommands `embed:"" group:"Sessions"`
	Jev      jevCommands     `embed:"" group:"Jev"`
	Output   outputCommands  `embed:"" group:"Command output"`
	Savings  savingsCommands `embed:"" group:"Savings"`
	Skills   skillCommands   `embed:"" group:"Skills and decisions"`
	Hosts    hostCommands    `embed:"" group:"Agents"`
	Upkeep   storeCommands   `embed:"" group:"Upkeep"`
	Setup    setupCommands   `embed:"" group:"Setup"`
}

type sessionCommands struct {
	Import  importCmd  `cmd:"" help:"Add what is new in a transcript, judge it and prune."`
	Render  renderCmd  `cmd:"" help:"Print the pruned context."`
	Status  statusCmd  `cmd:"" help:"Show a session's mode, size, savings and last error."`
	Log     logCmd     `cmd:"" help:"List commits, with the reason for each sweep or wait."`
	Diff    diffCmd    `cmd:"" help:"Show what is hidden, or what changed, and why."`
	Show    showCmd    `cmd:"" help:"Print an original text, or any other object."`
	Grep    grepCmd    `cmd:"" help:"Search a session, hidden text included."`
	Restore restoreCmd `cmd:"" help:"Bring hidden text back and pin it."`
	Hide    hideCmd    `cmd:"" help:"Hide results by choice."`
	Branch  branchCmd  `cmd:"" help:"List, fork or forget branches."`
	Export  exportCmd  `cmd:"" help:"Print a transcript exactly as it was imported."`
}

type setupCommands struct {
	Config     configCmd     `cmd:"" help:"Show or change settings."`
	Completion completionCmd `cmd:"" help:"Print a shell's completion script."`
}

const description = `git for a coding agent's context: import a session, render it smaller, and see or undo every decision.

A REV is a branch, a commit id, or either with ~N. Left out, it is the latest session of the current folder. Ids and branch names may be shortened.`

// An exitStatus ends the program with that status and no message.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

func main() {
	deferFirstCollection()
	e := newEnv()
	err := run(e, os.Args[1:])
	if status := exitStatus(0); errors.As(err, &status) {
		os.Exit(int(status))
	} else if err != nil {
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
			if _, isCommand := field.Tag.Lookup("cmd"); isCommand && strings.ToLower(field.Name) == name {
				return newParser(&root.Global, kong.DynamicCommand(name, field.Tag.Get("help"), "", command.Addr().Interface()))
			}
		}
	}
	return newParser(root)
}

func run(e *env, args []string) error {
	if len(args) == 0 || args[0] == "help" {
		args = append(args[min(1, len(args)):], "--help")
	}
	var root cli
	if args[0] == completeCommand {
		complete(e, newParser(&root).Model, args[1:])
		return e.stdout.Flush()
	}
	command, err := parserFor(&root, args[0]).Parse(args)
	if err != nil {
		return usageError{err}
	}
	e.useStore(root.Global.Store)
	err = command.Run(e)
	if flushErr := e.stdout.Flush(); err == nil {
		err = flushErr
	}
	return err
}

type usageError struct{ error }

func (e usageError) Hint() string {
	command := "jevctx"
	if parse := new(kong.ParseError); errors.As(e.error, &parse) && parse.Context != nil && parse.Context.Selected() != nil {
		command = parse.Context.Selected().FullPath()
	}
	return "run '" + command + " --help'"
}

// deferFirstCollection lets the heap reach 32 MB before the collector first runs. Most calls end sooner.
func deferFirstCollection() {
	usual := debug.SetGCPercent(800)
	runtime.AddCleanup(new([32]byte), func(percent int) { debug.SetGCPercent(percent) }, usual)
}
