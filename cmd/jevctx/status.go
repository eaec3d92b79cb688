package main

import (
	"github.com/jevctx/jevctx/hooks"
	"github.com/jevctx/jevctx/hooks/status"
	"github.com/jevctx/jevctx/render/settings"
)

type statusCmd struct {
	revisionArg
	JSON bool `name:"json" help:"Print JSON."`
}

func (*statusCmd) Help() string {
	return `Sizes are estimates of the whole request.

Examples:

  jevctx status
  jevctx status fix-parser --json`
}

func (c *statusCmd) Run(e *env) error {
	session, config, err := e.open(c.Rev, nil)
	if err != nil {
		return err
	}
	layers, err := settings.Load()
	if err != nil {
		return err
	}
	st, err := status.Of(session, config, layers)
	if err != nil {
		return err
	}
	hooks.AddHostState(st, e.repo.Store.Dir(), session.Source)
	if c.JSON {
		if err := st.AddFloor(session, config); err != nil {
			return err
		}
		return e.printJSON(st.Fields)
	}
	printTable(e.stdout, []column{{paint: e.out.faint}, {wraps: true}}, append(st.Lines, st.Details...))
	return nil
}
