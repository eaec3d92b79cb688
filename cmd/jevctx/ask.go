package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/jevctx/jevctx/branch/ingest/stream"
	"github.com/jevctx/jevctx/hooks/ask"
	"github.com/jevctx/jevctx/hooks/ask/schema"
	"github.com/jevctx/jevctx/objects/hint"
	"github.com/jevctx/jevctx/render/settings"
)

type askCmd struct {
	Decision string `arg:"" enum:"rerank,search,supervise,pick" help:"rerank, search, supervise or pick."`
	File     string `arg:"" optional:"" default:"-" help:"The arguments, as a JSON object. By default, stdin."`
	Schema   bool   `help:"Print the JSON Schema of the arguments instead."`
	Judge    string `group:"Settings" placeholder:"JUDGE" help:"local or jev."`
	JSON     bool   `name:"json" hidden:"" help:"The result is always JSON."`
}

func (*askCmd) Help() string {
	return `JSON in, JSON out. Without Jev, a result is a cautious fallback with the status "fail_open", and pick fails.

  rerank     which passages help:  query, candidates [{id, text}]
  search     is the search done:   question, results [{id, title, url, snippet}]
  supervise  what a job needs:     goal, output, quiet_seconds, exit_status
  pick       which option fits:    question, options [{id, description}]

Examples:

  jevctx ask rerank passages.json
  echo '{"goal":"build","output":"Overwrite? [y/N]"}' | jevctx ask supervise
  jevctx ask search --schema`
}

func (c *askCmd) Run(ctx context.Context, e *env) error {
	decisions := ask.Decisions()
	decision := decisions[slices.IndexFunc(decisions, func(d ask.Decision) bool { return d.Name == c.Decision })]
	if c.Schema {
		return e.printJSON(decision.Schema)
	}
	if c.File == "-" && isTerminal(e.stdin) {
		return hint.With(errors.New("no arguments to read"), "name a JSON file or pipe one in; --schema lists the fields")
	}
	judge, _, err := e.askJudge(map[string]string{"judge": c.Judge})
	if err != nil {
		return err
	}
	input, err := stream.Open(c.File, e.stdin)
	if err != nil {
		return err
	}
	defer input.Close()
	arguments, err := io.ReadAll(io.LimitReader(input, schema.MaxBytes+1))
	if err != nil {
		return fmt.Errorf("read the arguments: %w", err)
	}
	result, err := decision.Decide(ctx, judge, arguments)
	if err != nil {
		return err
	}
	defer e.tidy()
	return e.printJSON(result)
}

// askJudge returns the judge that the user's settings choose, under the given flags.
func (e *env) askJudge(flags map[string]string) (ask.Judge, settings.Settings, error) {
	layers, err := e.layers(flags)
	if err != nil {
		return ask.Judge{}, settings.Settings{}, err
	}
	config, err := layers.Resolve(nil)
	if err != nil {
		return ask.Judge{}, config, err
	}
	return ask.NewJudge(e.repo.Store, layers, config), config, nil
}
