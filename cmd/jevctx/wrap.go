package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/jevctx/jevctx/hooks/proxy"
	"github.com/jevctx/jevctx/hooks/wrap"
	"github.com/jevctx/jevctx/objects/hint"
)

type wrapCmd struct {
	Command []string `arg:"" passthrough:"partial" help:"The agent and its arguments. No shell reads them."`
}

func (*wrapCmd) Help() string {
	return `The agent's requests pass through a private proxy that ends with it. Codex, Gemini CLI, Copilot CLI and Qwen Code also get the recall tools; any other program is pointed at the proxy by OPENAI_BASE_URL, ANTHROPIC_BASE_URL and their like. Each request still ends up where it would have. The agent gets the terminal and signals, and jevctx exits with its status, after one line on what was saved. No setting is changed, but Gemini CLI has an extension for the run.

Claude Code gets the plugin of 'jevctx install claude' for this run, which chooses its own route.

Examples:

  jevctx wrap codex
  jevctx wrap codex resume --last
  jevctx wrap gemini
  jevctx wrap -- python agent.py`
}

func (c *wrapCmd) Run(ctx context.Context, e *env) error {
	argv := c.Command
	if argv[0] == "--" {
		argv = argv[1:]
	}
	if len(argv) == 0 {
		return hint.With(errors.New("there is nothing to run"), "use 'jevctx wrap codex' or 'jevctx wrap -- COMMAND'")
	}
	binary, err := os.Executable()
	if err != nil {
		return fmt.Errorf("find jevctx's own path: %w", err)
	}
	// Codex gives an MCP server few of its variables, so the store is named even if it is the usual one.
	store, err := filepath.Abs(e.repo.Store.Dir())
	if err != nil {
		return fmt.Errorf("find the store: %w", err)
	}
	// The screen is the agent's, so only the last trouble is told, and only at the end.
	var trouble error
	config := wrap.Config{
		Proxy: proxy.Config{Store: store, Folder: e.folder, Warn: func(err error) { trouble = err }},
		MCP:   []string{binary, "mcp", "--store", store},
	}
	boundGarbage()
	result, err := wrap.Run(ctx, config, argv)
	if trouble != nil {
		e.complain("warning", trouble)
	}
	if err != nil {
		e.complain("error", err)
	}
	if result.Summary != "" {
		e.say("jevctx: %s", result.Summary)
	}
	if result.Status == 0 {
		return nil
	}
	return exitStatus(result.Status)
}
