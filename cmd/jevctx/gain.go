package main

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/render"
	"github.com/jevctx/jevctx/render/display"
)

type gainCmd struct {
	Rev   string  `arg:"" optional:"" help:"One revision. Left out: every branch, and the output of prune and run."`
	Price float64 `placeholder:"USD" default:"3" help:"Price of a million uncached input tokens, to turn tokens into dollars."`
	JSON  bool    `name:"json" help:"Print JSON."`
}

func (*gainCmd) Help() string {
	return `Prices every request that was sent after a decision, with and without it. Previews, and sweeps that a host cannot apply, save nothing. A loss is shown as a negative saving. Token counts are estimates.

Examples:

  jevctx gain
  jevctx gain fix-parser --price 5 --json`
}

func (c *gainCmd) Validate() error {
	if !(c.Price > 0) || math.IsInf(c.Price, 0) {
		return errors.New("--price must be a number above zero")
	}
	return nil
}

func (c *gainCmd) Run(e *env) error {
	gain, err := c.sum(e)
	switch {
	case err != nil:
		return err
	case c.JSON:
		return e.printJSON(gain)
	}
	rows := [][]string{{"", "requests", "without", "sent", "rewrites", "recalls", "net saving", ""}}
	row := func(name string, s render.Savings) {
		rows = append(rows, []string{
			name, fmt.Sprint(s.Requests), display.Compact(s.RawTokens), display.Compact(s.SentTokens), fmt.Sprint(s.Rewrites), fmt.Sprint(s.Recalls),
			display.Compact(int(math.Round(s.Net))), fmt.Sprintf("%.0f%%", 100*s.Share()),
		})
	}
	for _, session := range slices.Backward(gain.Sessions) {
		if session.Net != 0 {
			row(session.Branch, session.Savings)
		}
	}
	if gain.Outputs.Net != 0 {
		row("command output", gain.Outputs)
	}
	if len(rows) > 1 {
		printTable(e.stdout, append([]column{{flexible: true}}, slices.Repeat([]column{{right: true}}, 7)...), rows)
		fmt.Fprintln(e.stdout)
	}
	summary := [][]string{{"saved", netSaving(gain.Total)}}
	if gain.Total.Net != 0 {
		summary = append(summary, []string{"worth", fmt.Sprintf("$%.2f, estimated, at $%g for a million input tokens (--price)", gain.Total.Net*c.Price/1e6, c.Price)})
	}
	if recorded := recordedInput(gain.Total.Recorded); recorded != "" {
		summary = append(summary, []string{"recorded", recorded})
	}
	printTable(e.stdout, []column{{paint: e.out.faint}, {}}, summary)
	if gain.Total.Net == 0 {
		e.say("'jevctx replay' shows what pruning would have saved on past sessions")
	}
	return nil
}

func (c *gainCmd) sum(e *env) (*render.Gain, error) {
	gain := render.NewGain(c.Price)
	add := func(revision string) error {
		defer e.repo.Refresh()
		session, config, err := e.open(revision, nil)
		if err != nil {
			return err
		}
		return gain.AddSession(session, config)
	}
	if c.Rev != "" {
		return gain, add(c.Rev)
	}
	tips, err := e.repo.Branches("")
	if err != nil {
		return nil, err
	}
	bar := e.progress(len(tips), "adding up")
	// Oldest first, so that what a fork shares is credited to its parent.
	for _, tip := range slices.Backward(tips) {
		if err := add(tip.Name); err != nil {
			return nil, err
		}
		_ = bar.Add(1)
	}
	outputs, err := branch.Outputs(e.repo.Snapshot())
	gain.AddOutputs(outputs)
	return gain, err
}
