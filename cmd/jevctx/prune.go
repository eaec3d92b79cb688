package main

import (
	"context"
	"os"

	"github.com/jevctx/jevctx/branch/ingest/stream"
	"github.com/jevctx/jevctx/render/output"
)

type pruneCmd struct {
	File     string      `arg:"" optional:"" default:"-" help:"A log, which may be compressed. By default, stdin."`
	Flags    outputFlags `embed:""`
	Command  string      `placeholder:"LINE" help:"The command that printed it."`
	ExitCode *int        `placeholder:"N" help:"The status with which that command ended."`
}

func (*pruneCmd) Help() string {
	return `Passing tests, progress and exact repeats are hidden. Other lines go only if the rest does not fit the budget. Each gap is marked with its line numbers. Short output, source, diffs, JSON, documents and binary data pass through untouched.

Examples:

  jevctx prune ci.log --task "why did the build fail"
  gh run view --log | jevctx prune --budget 2000`
}

func (c *pruneCmd) Run(ctx context.Context, e *env) error {
	if c.File == "-" && isTerminal(e.stdin) {
		return errNoInput
	}
	pruner, command, err := c.Flags.prepare(e, c.Command)
	if err != nil {
		return err
	}
	if c.ExitCode != nil {
		command.Exit = output.ExitWith(*c.ExitCode)
	}
	input, err := stream.Open(c.File, e.stdin)
	if err != nil {
		return err
	}
	defer input.Close()
	return e.reportPruned(pruner.Copy(ctx, os.Stdout, input, command))
}
