package main

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"time"

	"github.com/jevctx/jevctx/branch"
	pages "github.com/jevctx/jevctx/cmd/jevctx/internal/report"
	"github.com/jevctx/jevctx/render/display"
	"github.com/jevctx/jevctx/render/gain"
)

type gainCmd struct {
	revisionArg
	By    string   `placeholder:"GROUP" help:"One row for each day, project, model or agent."`
	Since string   `placeholder:"AGE" help:"Only requests since then, as in 30d, 12h or 2026-03-01."`
	Price *float64 `placeholder:"USD" help:"Price of a million uncached input tokens, in place of each model's list price."`
	JSON  bool     `xor:"form" name:"json" help:"Print JSON."`
	HTML  string   `xor:"form" name:"html" placeholder:"FILE" help:"Write a page with charts. It has every grouping, unless --by picks one."`

	since time.Time
}

func (*gainCmd) Help() string {
	return `Prices each request that an agent sent, once, as it was and as it would have been without jevctx. Imported sessions count as spent, but only what is known to have been sent pruned saves anything. The saving is net of cache rewrites, recalls and Jev's fee, and a loss is shown as negative. It is an estimate.

Examples:

  jevctx gain
  jevctx import --all && jevctx gain --by day --since 30d
  jevctx gain --html gain.html
  jevctx gain fix-parser --price 5 --json`
}

var groupings = []gain.Grouping{gain.ByDay, gain.ByProject, gain.ByModel, gain.ByAgent}

func (c *gainCmd) Validate() error {
	if c.Price != nil && (!(*c.Price > 0) || math.IsInf(*c.Price, 0)) {
		return errors.New("--price must be a number above zero")
	}
	if c.By != "" && !slices.Contains(groupings, gain.Grouping(c.By)) {
		return fmt.Errorf("--by is %q, but must be day, project, model or agent", c.By)
	}
	if c.Since == "" {
		return nil
	}
	var err error
	c.since, err = parseSince(c.Since)
	return err
}

// parseSince reads a date, which starts at local midnight, or an age.
func parseSince(text string) (time.Time, error) {
	if date, err := time.ParseInLocation(time.DateOnly, text, time.Local); err == nil {
		return date, nil
	}
	var age ageFlag
	if age.UnmarshalText([]byte(text)) != nil {
		return time.Time{}, fmt.Errorf("--since is %q, but must be an age such as 30d or a date such as 2026-03-01", text)
	}
	return time.Now().Add(-*age.Duration), nil
}

func (c *gainCmd) Run(e *env) error {
	if err := checkPagePath(c.HTML); err != nil {
		return err
	}
	sum, outputs, err := c.sum(e)
	if err != nil {
		return err
	}
	report := sum.Report(outputs)
	if c.HTML != "" {
		page := pages.Gain{Summary: c.summaryRows(report)}
		for _, by := range groupings {
			if c.By == "" || c.By == string(by) {
				sum.By = by
				page.Reports = append(page.Reports, sum.Report(outputs))
			}
		}
		return e.writePage(c.HTML, func(w io.Writer) error { return pages.WriteGain(w, page) })
	}
	if c.JSON {
		return e.printJSON(report)
	}
	printTable(e.stdout, []column{{paint: e.out.faint}, {wraps: true}}, c.summaryRows(report))
	if rows := gainRows(report); len(rows) > 1 {
		fmt.Fprintln(e.stdout)
		printTable(e.stdout, append([]column{{flexible: true}}, slices.Repeat([]column{{right: true}}, 4)...), rows)
	}
	if report.Total.Net == 0 {
		e.say("'jevctx replay' shows what pruning would have saved on past sessions")
	}
	return nil
}

// sum collects the sessions to report on, and the stored outputs that go with them.
func (c *gainCmd) sum(e *env) (*gain.Sum, []branch.Output, error) {
	sum := &gain.Sum{Since: c.since, By: gain.Grouping(c.By)}
	if c.Price != nil {
		sum.Price = *c.Price
	}
	if c.Rev != "" {
		session, config, err := e.open(c.Rev, nil)
		if err != nil {
			return nil, nil, err
		}
		return sum, nil, sum.Add(session, config)
	}
	layers, err := e.layers(nil)
	if err != nil {
		return nil, nil, err
	}
	if err := sum.AddStore(e.repo, layers); err != nil {
		return nil, nil, err
	}
	outputs, err := branch.Outputs(e.repo.Snapshot())
	if err != nil {
		return nil, nil, fmt.Errorf("list the stored outputs: %w", err)
	}
	return sum, outputs, nil
}

func (c *gainCmd) summaryRows(report *gain.Report) [][]string {
	total := report.Total
	rows := [][]string{{"saved", total.String()}}
	if total.SpentDollars == 0 {
		return rows
	}
	spent := display.Dollars(total.SpentDollars) + " on " + display.Counted(total.Requests, "request")
	if !report.Since.IsZero() {
		spent += " since " + report.Since.Format("2006-01-02 15:04")
	}
	rows = append(rows, []string{"spent", spent}, []string{"at", c.describePrices(report)})
	if renewals := total.DescribeRenewals(); renewals != "" {
		rows = append(rows, []string{"keep-warm", renewals})
	}
	if recorded := total.DescribeRecorded(); recorded != "" {
		rows = append(rows, []string{"recorded", recorded})
	}
	return rows
}

func (c *gainCmd) describePrices(report *gain.Report) string {
	flatPrice := fmt.Sprintf("$%g for a million input tokens", report.Price)
	prices := "list prices"
	if c.Price != nil {
		prices = flatPrice
	} else if report.Total.Unpriced > 0 || report.Outputs.Net != 0 {
		prices += ", or " + flatPrice + " where the model is not known (--price)"
	}
	return prices + "; a subscription is not billed this way"
}

// gainRows gives a row to each group or, without a grouping, to each session that saved or lost anything.
func gainRows(report *gain.Report) [][]string {
	rows := [][]string{{string(report.By), "saved", "", "spent", "requests"}}
	add := func(name string, s gain.Savings) {
		rows = append(rows, []string{
			name, display.Dollars(s.NetDollars), gain.Percent(s.Share()), display.Dollars(s.SpentDollars), fmt.Sprint(s.Requests),
		})
	}
	for _, group := range report.Groups {
		add(group.Name, group.Savings)
	}
	if report.By != "" {
		return rows
	}
	for _, session := range slices.Backward(report.Sessions) {
		if session.Net != 0 {
			add(session.Branch, session.Savings)
		}
	}
	if report.Outputs.Net != 0 {
		add("command output", report.Outputs)
	}
	return rows
}

// gainPrimer returns what lets a bulk import spare the next gain its work.
func (e *env) gainPrimer() (*gain.Primer, error) {
	layers, err := e.layers(nil)
	if err != nil {
		return nil, err
	}
	config, err := layers.Resolve(nil)
	if err != nil {
		return nil, err
	}
	return gain.NewPrimer(e.repo.Store, config), nil
}
