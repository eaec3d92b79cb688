package main

import (
	"cmp"
	"fmt"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/render"
	"github.com/jevctx/jevctx/render/display"
	"github.com/jevctx/jevctx/render/plan"
	"github.com/jevctx/jevctx/render/settings"
)

type statusCmd struct {
	revisionArg
	JSON bool `name:"json" help:"Print JSON."`
}

func (*statusCmd) Help() string {
	return `Token counts are estimates.

Examples:

  jevctx status
  jevctx status fix-parser --json`
}

// A fact is one line of status: a label and text for people, and fields for JSON. Either part may be empty.
type fact struct {
	label, text string
	fields      map[string]any
}

// A statusSection contributes facts about a session.
type statusSection func(*env, *branch.Session, settings.Settings) ([]fact, error)

func (c *statusCmd) Run(e *env) error {
	session, config, err := e.open(c.Rev, nil)
	if err != nil {
		return err
	}
	var rows [][]string
	fields := map[string]any{}
	for _, section := range []statusSection{sessionStatus, contextStatus, savingsStatus, jevStatus, hostStatus} {
		facts, err := section(e, session, config)
		if err != nil {
			return err
		}
		for _, fact := range facts {
			if fact.text != "" {
				rows = append(rows, []string{fact.label, fact.text})
			}
			for name, value := range fact.fields {
				fields[name] = value
			}
		}
	}
	if c.JSON {
		return e.printJSON(fields)
	}
	printTable(e.stdout, []column{{paint: e.out.faint}, {wraps: true}}, rows)
	return nil
}

func sessionStatus(_ *env, s *branch.Session, config settings.Settings) ([]fact, error) {
	model := s.Context().Model
	source := fmt.Sprintf("%s (%s, %s", cmp.Or(s.Source.Path, "a pipe"), s.Source.Format, display.Counted(len(s.Records), "message"))
	if model != "" {
		source += ", " + model
	}
	return []fact{
		{"branch", cmp.Or(s.Name, "none") + " at " + s.Head.Short(), map[string]any{"branch": s.Name, "commit": s.Head}},
		{"source", source + ")", map[string]any{"source": s.Source, "messages": len(s.Records), "model": model}},
		{"mode", config.Mode + ", judge " + config.Judge, map[string]any{"mode": config.Mode, "judge": config.Judge}},
	}, nil
}

func contextStatus(_ *env, s *branch.Session, config settings.Settings) ([]fact, error) {
	changes, view, err := plan.Hidden(s, config)
	if err != nil {
		return nil, err
	}
	applied := render.NewView(s, config)
	after := applied.Tokens()
	before, hidden := after, 0
	for _, change := range changes {
		if !change.Possible {
			before, hidden = before+change.TokensBefore-change.TokensAfter, hidden+1
		}
	}
	facts := []fact{{
		"context", display.SizeChange(before, after) + ", estimated; " + display.Counted(hidden, "result") + " shortened",
		map[string]any{"tokens_before": before, "tokens_after": after, "hidden": hidden},
	}}
	if possible := len(changes) - hidden; possible > 0 {
		facts = append(facts, fact{
			"possible", display.SizeChange(after, view.Tokens()) + " from " + display.Counted(possible, "result") + "; not applied, so not saved",
			map[string]any{"tokens_possible": view.Tokens()},
		})
	}
	if dropped := len(applied.DroppedThinking()); dropped > 0 {
		facts = append(facts, fact{
			"thinking", display.Counted(dropped, "signed block") + " left out, since what preceded them changed",
			map[string]any{"thinking_dropped": dropped},
		})
	}
	return facts, nil
}
