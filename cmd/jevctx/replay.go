package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/objects"
	"github.com/jevctx/jevctx/render/display"
	"github.com/jevctx/jevctx/render/replay"
	pages "github.com/jevctx/jevctx/render/report"
	"github.com/jevctx/jevctx/render/settings"
)

type replayCmd struct {
	Paths []string `arg:"" optional:"" name:"path" help:"A transcript, a folder of them, or - for stdin. Left out: your latest sessions in any agent."`
	Last  uint     `default:"20" placeholder:"N" help:"With no path, how many of the latest sessions to replay; 0 is all. The default is 20."`
	JSON  bool     `name:"json" help:"Print JSON."`
	HTML  string   `name:"html" placeholder:"FILE" help:"Also write a page that plots bill against misses."`

	Judge     string `group:"Settings" placeholder:"JUDGE" help:"local, or jev, which sends the sessions to Jev."`
	Threshold string `group:"Settings" placeholder:"P,..." help:"Thresholds to compare, from one set of verdicts."`

	Planning planningFlags `embed:""`

	CacheRead  string `group:"Settings" placeholder:"X" help:"Price of a cache read, as a multiple of input."`
	CacheWrite string `group:"Settings" placeholder:"X" help:"Price of a cache write, as a multiple of input."`
}

func (*replayCmd) Help() string {
	return `Grows each session one request at a time through the same code as the hooks, with no sight of the future and no change to your store.

The bill is the price of the history's tokens, cache included, relative to no pruning. A miss is a request whose real reply used a name, or quoted a line, that was out of view; it is charged one more request and the recalled result. These are estimates, and say nothing of solve rates.

Examples:

  jevctx replay
  jevctx replay sessions/ --threshold 0.1,0.15,0.3 --html replay.html
  jevctx replay session.jsonl --judge jev --json`
}

func (c *replayCmd) Run(ctx context.Context, e *env) error {
	options, err := c.options(e)
	if err != nil {
		return err
	}
	files, err := branch.Gather(c.Paths, len(c.Paths) == 0, e.folder, e.stdin)
	if err != nil {
		return err
	}
	if len(c.Paths) == 0 && c.Last > 0 {
		files = files[uint(len(files))-min(uint(len(files)), c.Last):]
	}
	bar := e.progress(len(files), "replaying")
	options.Done = func() { _ = bar.Add(1) }
	report, err := replay.Run(ctx, files, options)
	if err != nil {
		return err
	}
	if len(files) == 1 && len(report.Skipped) == 1 {
		return fmt.Errorf("%s: %w", report.Skipped[0].Name, report.Skipped[0].Err)
	}
	for _, skipped := range report.Skipped {
		e.say("skipped %s: %s", skipped.Name, skipped.Reason)
	}
	if len(report.Sessions) == 0 {
		return objects.WithHint(errors.New("none of the files could be replayed"), "'jevctx import --help' names the formats")
	}
	if c.HTML != "" {
		if err := e.writePage(c.HTML, func(w io.Writer) error { return pages.WriteReplay(w, report) }); err != nil || c.HTML == "-" {
			return err
		}
	}
	if c.JSON {
		return e.printJSON(report)
	}
	printReplay(e, report)
	return nil
}

func (c *replayCmd) options(e *env) (replay.Options, error) {
	// Old sessions go to Jev only on the word of the flag.
	engine, err := e.engine(c.Planning.with(map[string]string{
		"judge": cmp.Or(c.Judge, settings.JudgeLocal), "cache-read": c.CacheRead, "cache-write": c.CacheWrite,
	}))
	if err != nil {
		return replay.Options{}, err
	}
	options := replay.Options{Layers: engine.Layers}
	for threshold := range strings.SplitSeq(c.Threshold, ",") {
		if _, err := engine.Layers.With("threshold", threshold).Resolve(nil); err != nil {
			return options, err
		}
		options.Thresholds = append(options.Thresholds, strings.TrimSpace(threshold))
	}
	return options, nil
}

func printReplay(e *env, report *replay.Report) {
	numbers := func(count int) []column {
		return append([]column{{flexible: true}}, slices.Repeat([]column{{right: true}}, count)...)
	}
	own := slices.IndexFunc(report.Total, func(row replay.Row) bool { return !row.Baseline })
	if len(report.Sessions) > 1 {
		rows := [][]string{{"session", "requests", "bill", "tokens", "misses", "rewrites"}}
		for _, session := range report.Sessions {
			row := session.Rows[own]
			rows = append(rows, []string{
				filepath.Base(session.Name), fmt.Sprint(session.Requests),
				fmt.Sprintf("%.2f", row.Bill), fmt.Sprintf("%.2f", row.Tokens), fmt.Sprint(row.Misses), fmt.Sprint(row.Rewrites),
			})
		}
		printTable(e.stdout, numbers(5), rows)
		fmt.Fprintln(e.stdout)
	}
	rows := [][]string{{display.Counted(len(report.Sessions), "session") + ", " + display.Counted(report.Requests, "request"), "bill", "tokens", "misses", "rewrites", "worst"}}
	for _, row := range report.Total {
		rows = append(rows, []string{
			row.Policy, fmt.Sprintf("%.2f", row.Bill), fmt.Sprintf("%.2f", row.Tokens),
			fmt.Sprintf("%.1f%%", row.MissPercent), fmt.Sprint(row.Rewrites), fmt.Sprintf("%.2f", row.Worst),
		})
	}
	printTable(e.stdout, numbers(5), rows)
	fmt.Fprintln(e.stdout, "\n"+e.out.faint("Bill and tokens are estimates, relative to no pruning. Worst is the highest bill of any session."))
	if dropped := report.Total[own].ThinkingDropped; dropped > 0 {
		fmt.Fprintf(e.stdout, "Sweeps between turns left out %s.\n", display.Counted(dropped, "signed thinking block"))
	}
	if fee := report.Total[own].Fee; fee > 0 {
		fmt.Fprintf(e.stdout, "Jev charged $%.4f, which the bill leaves out.\n", fee)
	}
}
