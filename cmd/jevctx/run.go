package main

import (
	"context"
	"os"
	"strings"
)

type runCmd struct {
	Flags   outputFlags `embed:""`
	Command []string    `arg:"" passthrough:"partial" help:"The program and its arguments. No shell reads them."`
}

func (*runCmd) Help() string {
	return `The command's stdout and stderr are pruned as one stream and printed when it ends. It gets stdin and signals, and jevctx exits with its status.

Examples:

  jevctx run -- go test -v ./...
  jevctx run --task "fix the login test" -- npm test`
}

func (c *runCmd) Run(ctx context.Context, e *env) error {
	argv := c.Command
	if argv[0] == "--" {
		argv = argv[1:]
	}
	if len(argv) == 0 {
		return errNoInput
	}
	pruner, command, err := c.Flags.prepare(e, strings.Join(argv, " "))
	if err != nil {
		return err
	}
	pruned, status, err := pruner.Run(ctx, os.Stdout, e.stdin, argv, command)
	err = e.reportPruned(pruned, err)
	if status == 0 {
		return err
	}
	if err != nil {
		e.complain("error", err)
	}
	return exitStatus(status)
}
