package main

import (
	"github.com/jevctx/jevctx/judge/ask"
	"github.com/jevctx/jevctx/render/settings"
)

type skillCommands struct {
	Skills skillsCmd `cmd:"" help:"List, search or load an agent's skills."`
	Ask    askCmd    `cmd:"" help:"Put a typed decision to Jev: rerank, search, supervise or pick."`
	MCP    mcpCmd    `cmd:"" name:"mcp" help:"Serve recall and the other tools to an MCP client."`
}

// askJudge returns the judge that the user's settings choose, under the given flags.
func (e *env) askJudge(flags map[string]string) (ask.Judge, settings.Settings, error) {
	engine, err := e.engine(flags)
	if err != nil {
		return ask.Judge{}, settings.Settings{}, err
	}
	config, err := engine.Layers.Resolve(nil)
	if err != nil {
		return ask.Judge{}, config, err
	}
	return engine.AskJudge(config), config, nil
}
