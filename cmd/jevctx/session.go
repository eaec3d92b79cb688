package main

import (
	"errors"
	"strings"

	"github.com/jevctx/jevctx/objects/hint"
)

// revisionArg is how a command takes its session: as its last argument, or with the flag that every such command has.
type revisionArg struct {
	Rev    string `arg:"" optional:"" help:"The session, or an earlier revision of it."`
	Branch string `short:"b" placeholder:"REV" help:"The same as the argument."`
}

// AfterApply moves the flag's value to Rev. A bare ~N counts from it.
func (a *revisionArg) AfterApply() error {
	// To render, this is a request on stdin, and the flag names its branch.
	if a.Rev == "-" {
		return nil
	}
	if a.Branch != "" && a.Rev != "" && !strings.HasPrefix(a.Rev, "~") {
		return hint.With(errors.New("the session is given twice"), "leave out the argument or --branch")
	}
	a.Rev = a.Branch + a.Rev
	a.Branch = ""
	return nil
}

// cutSession returns the session that the flag names, or else the last of several arguments, if that is one.
func (e *env) cutSession(args []string, flag string) (rest []string, session string) {
	if last := len(args) - 1; last > 0 && flag == "" {
		if _, err := e.repo.FindBranch(args[last], e.folder); err == nil {
			return args[:last], args[last]
		}
	}
	return args, flag
}
