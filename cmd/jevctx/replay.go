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
	"time"

	"github.com/jevctx/jevctx/branch/ingest"
	"github.com/jevctx/jevctx/cmd/jevctx/internal/replay"
	pages "github.com/jevctx/jevctx/cmd/jevctx/internal/report"
	"github.com/jevctx/jevctx/hooks"
	"github.com/jevctx/jevctx/objects/hint"
	"github.com/jevctx/jevctx/render/display"
	"github.com/jevctx/jevctx/render/settings"
)

type replayCmd struct {
	Paths []string `arg:"" optional:"" name:"path" help:"A transcript, a folder of them, or - for stdin. Left out: your latest sessions in each agent."`
	Last  uint     `default:"20" placeholder:"N" help:"With no path, how many of each agent's latest sessions to replay; 0 is all. The default is 20."`
	JSON  bool     `name:"json" help:"Print JSON."`
	HTML  string   `name:"html" placeholder:"FILE" help:"Also write the report as a page, with a chart."`

	Judge     string `group:"Settings" placeholder:"JUDGE" help:"local, or jev, which sends the sessions to Jev."`
	Threshold string `group:"Settings" placeholder:"P,..." help:"Thresholds to compare, from one set of verdicts."`

	Planning planningFlags `embed:""`

	Login    string `group:"Settings" placeholder:"LOGIN" enum:",key,subscription,managed" default:"" help:"Replay Claude Code as on this login: key, which has a five-minute cache, subscription or managed. Left out: your own."`
	Sweeps   string `group:"Settings" placeholder:"WHEN" help:"auto, on, cold or off."`
	KeepWarm bool   `group:"Settings" help:"Renew Claude's cache in pauses, as the proxy can on an API key."`

	Model      string `group:"Settings" placeholder:"MODEL" help:"Run and price every session as this model, or with 'flagship' as its vendor's current one."`
	CacheRead  string `group:"Settings" placeholder:"X" help:"Price of a cache read, as a multiple of input."`
	CacheWrite string `group:"Settings" placeholder:"X" help:"Price of a cache write, as a multiple of input."`
}

func (*replayCmd) Help() string {
	return `Grows each session one request at a time through the same code as the hooks, with no sight of the future and no change to your store.

The bill is the price of whole requests, with the system prompt, thinking and output, starting from the usage that each session recorded. A miss is a request whose real reply used a name, or quoted a line, that was out of view; it is charged one more request and the recalled result. These are estimates, and say nothing of solve rates.

Examples:

  jevctx replay
  jevctx replay sessions/ --threshold 0.1,0.15,0.3 --html replay.html
  jevctx replay --model flagship
  jevctx replay --login key --keep-warm
  jevctx replay session.jsonl --judge jev --json`
}

func (c *replayCmd) Run(ctx context.Context, e *env) error {
	if err := checkPagePath(c.HTML); err != nil {
		return err
	}
	options, err := c.options(e)
	if err != nil {
		return err
	}
	files, err := ingest.Find(c.Paths, len(c.Paths) == 0, e.folder, e.stdin)
	if err != nil {
		return err
	}
	if len(c.Paths) == 0 && c.Last > 0 {
		files = latestOfEach(files, c.Last)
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
		return hint.With(errors.New("none of the files could be replayed"), "'jevctx import --help' names the formats")
	}
	if c.HTML != "" {
		if err := e.writePage(c.HTML, func(w io.Writer) error { return pages.WriteReplay(w, report) }); err != nil || c.HTML == "-" {
			return err
		}
	}
	if c.JSON {
		return e.printJSON(report)
	}
	printReplay(e, report, len(c.Paths) > 0 && len(report.Sessions) > 1)
	return nil
}

// latestOfEach keeps the last so many files of each agent.
func latestOfEach(files []ingest.File, count uint) []ingest.File {
	left := map[string]uint{}
	for _, file := range files {
		left[file.Host]++
	}
	return slices.DeleteFunc(files, func(file ingest.File) bool {
		left[file.Host]--
		return left[file.Host] >= count
	})
}

func (c *replayCmd) options(e *env) (replay.Options, error) {
	flags := c.Planning.with(map[string]string{"cache-read": c.CacheRead, "cache-write": c.CacheWrite, "sweeps": c.Sweeps})
	if c.KeepWarm {
		flags["keep-warm"] = "on"
	}
	layers, err := e.layers(flags)
	if err != nil {
		return replay.Options{}, err
	}
	config, err := layers.Resolve(nil)
	if err != nil {
		return replay.Options{}, err
	}
	user, err := c.user(e, config)
	if err != nil {
		return replay.Options{}, err
	}
	// Old sessions go to Jev only on the word of the flag.
	layers = layers.With("judge", cmp.Or(c.Judge, settings.JudgeLocal))
	options := replay.Options{Layers: layers, User: user, Model: c.Model, Own: len(c.Paths) == 0}
	options.ShortCache = replay.Login(c.Login) == replay.APIKey && config.CacheTTL == 0
	for threshold := range strings.SplitSeq(c.Threshold, ",") {
		if _, err := layers.With("threshold", threshold).Resolve(nil); err != nil {
			return options, err
		}
		options.Thresholds = append(options.Thresholds, strings.TrimSpace(threshold))
	}
	return options, nil
}

// user finds out what the user has set up.
func (c *replayCmd) user(e *env, config settings.Settings) (replay.User, error) {
	user := replay.User{Login: replay.Login(c.Login)}
	// Only an API key has the short cache, or renewals.
	shortCache := c.Planning.CacheTTL != "" && config.CacheTTL > 0 && config.CacheTTL < time.Hour
	if user.Login == "" && (shortCache || c.KeepWarm) {
		user.Login = replay.APIKey
	}
	store := e.repo.Store.Dir()
	user.Login = cmp.Or(user.Login, replay.Login(hooks.ClaudeLogin(store)))
	user.DeferredTokens = hooks.DeferredToolTokens(store, config)
	installed, err := hooks.Installed(store)
	if err != nil {
		return replay.User{}, fmt.Errorf("find the agents that have jevctx: %w", err)
	}
	user.Installed = installed
	switch {
	case config.Mode != settings.ModeOn:
		user.Resume = "jevctx config mode on"
	case config.Judge == settings.JudgeNone:
		user.Resume = "jevctx config judge local"
	}
	return user, nil
}

func printReplay(e *env, report *replay.Report, listSessions bool) {
	own := report.Own()
	for _, agent := range report.Agents {
		printAgent(e, agent, agent.Rows[own])
	}
	fmt.Fprintln(e.stdout, e.out.faint("These are estimates at list prices. A subscription is not billed this way."))
	fmt.Fprintln(e.stdout, e.out.faint("A miss is a reply that used hidden text. The saving is net of fetching it back.")+"\n")

	numbers := append([]column{{flexible: true}}, slices.Repeat([]column{{right: true}}, 5)...)
	if listSessions {
		rows := [][]string{{"session", "requests", "bill", "tokens", "misses", "rewrites"}}
		for _, session := range report.Sessions {
			row := session.Rows[own]
			rows = append(rows, []string{
				filepath.Base(session.Name), fmt.Sprint(session.Requests),
				fmt.Sprintf("%.2f", row.Bill), fmt.Sprintf("%.2f", row.Tokens), fmt.Sprint(row.Misses), fmt.Sprint(row.Rewrites),
			})
		}
		printTable(e.stdout, numbers, rows)
		fmt.Fprintln(e.stdout)
	}
	rows := [][]string{{"relative to no pruning", "bill", "tokens", "misses", "rewrites", "worst session"}}
	for _, row := range report.Total {
		rows = append(rows, []string{
			row.Policy, fmt.Sprintf("%.2f", row.Bill), fmt.Sprintf("%.2f", row.Tokens),
			fmt.Sprintf("%.1f%%", row.MissPercent), fmt.Sprint(row.Rewrites), fmt.Sprintf("%.2f", row.Worst),
		})
	}
	printTable(e.stdout, numbers, rows)
}

func printAgent(e *env, agent *replay.Agent, own replay.Row) {
	fmt.Fprintf(e.stdout, "%s: %s, %s\n", e.out.bold(agent.Title), display.Counted(agent.Sessions, "session"), display.Counted(agent.Requests, "request"))
	var rows [][]string
	for _, line := range agent.Describe(own) {
		rows = append(rows, []string{"  " + line[0], line[1]})
	}
	printTable(e.stdout, []column{{paint: e.out.faint}, {wraps: true}}, rows)
	fmt.Fprintln(e.stdout)
}
