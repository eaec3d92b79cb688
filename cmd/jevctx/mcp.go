package main

import (
	"context"
	"os"

	"github.com/jevctx/jevctx/hooks/mcp"
)

type mcpCmd struct{}

func (*mcpCmd) Help() string {
	return `Speaks MCP on stdin and stdout. 'jevctx install' sets it up for Claude Code and Codex; give any other client this command.

It always offers recall and recall_search. The setting skills=search adds skill_search and skill_load, and judge=jev the four jev_ tools.

Example:

  claude mcp add --scope user jevctx -- jevctx mcp`
}

func (*mcpCmd) Run(ctx context.Context, e *env) error {
	if isTerminal(e.stdin) {
		e.say("waiting for an MCP client on stdin; press Ctrl-C to stop")
	}
	warn := func(err error) { e.complain("warning", err) }
	server := mcp.Server{Store: e.repo.Store.Dir(), Folder: e.folder, Version: version(), Warn: warn}
	return server.Serve(ctx, e.stdin, os.Stdout)
}
