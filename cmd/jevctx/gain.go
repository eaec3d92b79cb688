package main

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/render/display"
	"github.com/jevctx/jevctx/render/gain"
)

type gainCmd struct {
	revisionArg
	Price *float64 `placeholder:"USD" help:"Price of a million uncached input tokens, in place of each model's list price."`
	JSON  bool     `name:"json" help:"Print JSON."`
}

func (*gainCmd) Help() string {
	return `Prices each request that an agent sent, once, as it was and as it would have been without jevctx. Only what is known to have been sent pruned saves anything, so imports and previews do not. The saving is net of cache rewrites, recalls and Jev's fee, and a loss is shown as negative. It is an estimate.

Examples:

  jevctx gain
  jevctx gain fix-parser --price 5 --json`
}

func (c *gainCmd) Validate() error {
	if c.Price != nil && (!(*c.Price > 0) || math.IsInf(*c.Price, 0)) {
		return errors.New("--price must be a number above zero")
	}
	return nil
}

func (c *gainCmd) Run(e *env) error {
	report, err := c.sum(e)
	switch {
	case err != nil:
		return err
	case c.JSON:
		return e.printJSON(report)
	}
	rows := [][]string{{"", "requests", "rewrites", "recalls", "without", "with", "saved", ""}}
	row := func(name string, s gain.Savings) {
		if s.Net != 0 {
			rows = append(rows, []string{
				name, fmt.Sprint(s.Requests), fmt.Sprint(s.Rewrites), fmt.Sprint(s.Recalls), display.Dollars(s.RawDollars),
				display.Dollars(s.RawDollars - s.NetDollars), display.Dollars(s.NetDollars), fmt.Sprintf("%.0f%%", 100*s.Share()),
			})
		}
	}
	for _, session := range slices.Backward(report.Sessions) {
		row(session.Branch, session.Savings)
	}
	row("command output", report.Outputs)
	if len(rows) > 1 {
		printTable(e.stdout, append([]column{{flexible: true}}, slices.Repeat([]column{{right: true}}, 7)...), rows)
		fmt.Fprintln(e.stdout)
	}
	total := report.Total
	summary := [][]string{{"saved", total.String()}}
	if total.Net != 0 {
		prices := "list prices"
		if c.Price != nil {
			prices = fmt.Sprintf("$%g for a million input tokens", report.Price)
		} else if total.Unpriced > 0 || report.Outputs.Net != 0 {
			prices += fmt.Sprintf(", or $%g for a million input tokens where the model is not known (--price)", report.Price)
		}
		summary = append(summary, []string{"at", prices + "; a subscription is not billed this way"})
	}
	if recorded := total.DescribeRecorded(); recorded != "" {
		summary = append(summary, []string{"recorded", recorded})
	}
	printTable(e.stdout, []column{{paint: e.out.faint}, {wraps: true}}, summary)
	if total.Net == 0 {
		e.say("'jevctx replay' shows what pruning would have saved on past sessions")
	}
	return nil
}

func (c *gainCmd) sum(e *env) (*gain.Report, error) {
	var sum gain.Sum
	if c.Price != nil {
		sum.Price = *c.Price
	}
	if c.Rev != "" {
		session, config, err := e.open(c.Rev, nil)
		if err == nil {
			err = sum.Add(session, config)
		}
		return sum.Report(nil), err
	}
	manager, err := e.sessions(nil)
	if err != nil {
		return nil, err
	}
	tips, err := e.repo.Branches("")
	if err != nil {
		return nil, err
	}
	bar := e.progress(len(tips), "adding up")
	// Oldest first, so that what a fork shares is credited to its parent.
	for _, tip := range slices.Backward(tips) {
		session, err := e.repo.Open(tip.Name)
		if err != nil {
			return nil, err
		}
		config, err := manager.ConfigOf(session)
		if err == nil {
			err = sum.Add(session, config)
		}
		if err != nil {
			return nil, err
		}
		_ = bar.Add(1)
	}
	outputs, err := branch.Outputs(e.repo.Snapshot())
	return sum.Report(outputs), err
}
