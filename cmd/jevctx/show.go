package main

import (
	"io"

	"github.com/jevctx/jevctx/branch"
)

type showCmd struct {
	ID    string `arg:"" name:"id" help:"An id from a marker, diff, grep or log."`
	Lines string `short:"l" placeholder:"A-B" help:"Only these lines, as the text or its markers number them: 40-80, 40- or 40."`
}

func (*showCmd) Help() string {
	return `A file or pipe gets the original byte for byte.

Examples:

  jevctx show 3f2a9c81d0e4
  jevctx show 3f2a --lines 120-180`
}

func (c *showCmd) Run(e *env) error {
	lines, err := branch.ParseLineRange(c.Lines)
	if err != nil {
		return err
	}
	id, err := e.repo.FindID(c.ID)
	if err != nil {
		return err
	}
	return e.verbatim(func(w io.Writer) error { return e.repo.CopyLines(w, id, lines) })
}
