package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/jevctx/jevctx/judge/jev"
	"github.com/jevctx/jevctx/objects"
	"github.com/jevctx/jevctx/objects/hint"
	"github.com/jevctx/jevctx/render"
	"github.com/jevctx/jevctx/render/display"
	"github.com/jevctx/jevctx/render/sessions"
	"github.com/jevctx/jevctx/render/settings"
)

type judgeCmd struct {
	revisionArg
	Again   bool `help:"Score everything afresh for the current task, and bring back what now matters."`
	Preview bool `help:"Print the requests that Jev would be sent, one to a line, and send nothing."`
	JSON    bool `name:"json" help:"Print JSON."`

	Settings settingFlags `embed:""`
}

func (*judgeCmd) Help() string {
	return `Scores what has no verdict yet and sweeps at once, even if that rewrites a warm prompt cache. A new threshold reuses Jev's stored scores. It also ends a pause of Jev.

Examples:

  jevctx judge
  jevctx judge --threshold 0.3
  jevctx judge fix-parser --again
  jevctx judge --preview | jq .state`
}

type judgeReport struct {
	Branch       string          `json:"branch"`
	Commit       objects.ID      `json:"commit"`
	Judge        string          `json:"judge"`
	Changed      bool            `json:"changed"`
	TokensBefore int             `json:"tokens_before"`
	TokensAfter  int             `json:"tokens_after"`
	Changes      []render.Change `json:"changes"`
	Warning      string          `json:"warning,omitempty"`
}

func (c *judgeCmd) Run(ctx context.Context, e *env) error {
	manager, err := e.sessions(c.Settings.values())
	if err != nil {
		return err
	}
	session, config, err := e.open(c.Rev, c.Settings.values())
	switch {
	case err != nil:
		return err
	case c.Preview:
		bodies, endpoint, err := manager.PreviewJev(session, config, c.Again)
		if err == nil {
			printPreview(e, bodies, endpoint)
		}
		return err
	case session.Name == "":
		return hint.With(fmt.Errorf("%s is not the tip of a branch", c.Rev), "fork it with 'jevctx branch NAME "+c.Rev+"', and judge that")
	case config.Mode == settings.ModeOff:
		return hint.With(errors.New("the mode is off, so nothing is judged"), "run 'jevctx config mode on'")
	case config.Judge == settings.JudgeNone:
		return hint.With(errors.New("the judge is none"), "add --judge local, or run 'jevctx config judge local'")
	}
	defer e.tidy()
	before := render.NewView(session, config).Tokens()
	sweep := manager.SweepNow
	if c.Again {
		sweep = manager.Rejudge
	}
	outcome, err := sweep(ctx, sessions.Update{Branch: session.Name, Loaded: session})
	if err != nil {
		return err
	}
	e.warnAbout(session.Name, outcome)
	report := judgeReport{
		Branch: session.Name, Commit: outcome.Session.Head, Judge: config.Judge, Changed: outcome.Saved,
		TokensBefore: before, TokensAfter: outcome.View().Tokens(), Changes: orEmpty(outcome.Changes()),
	}
	if warning := errors.Join(outcome.Warnings...); warning != nil {
		report.Warning = warning.Error()
	}
	if c.JSON {
		report.Changes = withoutThinking(report.Changes)
		if err := render.NameSubjects(outcome.Session, report.Changes); err != nil {
			return err
		}
		return e.printJSON(report)
	}
	return printJudged(e, report, outcome)
}

func printJudged(e *env, report judgeReport, outcome *sessions.Outcome) error {
	size := outcome.Size
	if len(outcome.Plan.Changes) == 0 {
		size = render.MeasureChange(outcome.View(), outcome.View())
	}
	fmt.Fprintf(e.stdout, "[%s %s] %s changed, %s\n", e.out.green(display.Inert(report.Branch)), e.out.yellow(report.Commit.Short()),
		render.CountChanges(report.Changes), size)
	if outcome.Saved {
		e.repo.Close()
		commit, err := e.repo.ReadCommit(report.Commit)
		if err != nil {
			return err
		}
		judged, err := describeVerdicts(e, commit)
		if err != nil {
			return err
		}
		if judged != "" {
			fmt.Fprintln(e.stdout, display.Inert(judged))
		}
	}
	if outcome.Settings.Mode == settings.ModeObserve || outcome.Session.Source.NoSweeps {
		e.say("Sweeps are not applied to this session; 'jevctx diff' shows what one would hide.")
	}
	return printLargest(e, outcome.Session, report.Changes)
}

func printPreview(e *env, bodies [][]byte, endpoint string) {
	fee := 0.0
	for _, body := range bodies {
		fee += jev.EstimateFee(body)
		if isTerminal(os.Stdout) {
			body = []byte(display.Inert(string(body)))
		}
		fmt.Fprintf(e.stdout, "%s\n", body)
	}
	if len(bodies) == 0 {
		e.say("Nothing would be sent: no eligible result lacks a verdict.")
		return
	}
	e.say("Nothing was sent. With Jev as the judge, %s would go to %s, for about %s at its list price.", display.Counted(len(bodies), "request"), endpoint, display.Dollars(fee))
}
