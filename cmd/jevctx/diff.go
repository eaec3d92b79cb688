package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/jevctx/jevctx/render"
	"github.com/jevctx/jevctx/render/cost"
	"github.com/jevctx/jevctx/render/display"
	"github.com/jevctx/jevctx/render/gain"
	"github.com/jevctx/jevctx/render/plan"
	"github.com/jevctx/jevctx/render/report"
	"github.com/jevctx/jevctx/render/settings"
	"github.com/jevctx/jevctx/render/status"
)

type diffCmd struct {
	revisionArg
	To   string `arg:"" optional:"" name:"later" help:"Show instead what changed from the first revision to this one."`
	Stat bool   `xor:"form" help:"One line for each result, without its text."`
	JSON bool   `xor:"form" name:"json" help:"Print JSON."`
	HTML string `xor:"form" name:"html" placeholder:"FILE" help:"Write a page with a chart and the whole conversation."`
}

func (*diffCmd) Help() string {
	return `Lines that start with - are hidden, and lines that start with + came back.

Examples:

  jevctx diff --stat
  jevctx diff fix-parser~1 fix-parser
  jevctx diff --html session.html`
}

func (c *diffCmd) Run(e *env) error {
	changes, view, config, err := c.changes(e)
	if err != nil {
		return err
	}
	if c.HTML != "" {
		return c.writePage(e, changes, view, config)
	}
	if c.JSON {
		return e.printJSON(orEmpty(changes))
	}
	if len(changes) == 0 {
		e.say("%s", map[bool]string{true: "Nothing is hidden.", false: "No decision changed."}[c.To == ""])
		return nil
	}
	return e.page(func(w io.Writer) error {
		if c.Stat {
			printChanges(w, e.out, changes)
		} else if err := printPatches(w, e, view, changes); err != nil {
			return err
		}
		fmt.Fprintln(w, status.Total(changes, view, config))
		return nil
	})
}

// changes returns what to show, with the view and settings of the later revision.
func (c *diffCmd) changes(e *env) (changes []render.Change, view *render.View, config settings.Settings, err error) {
	session, config, err := e.open(c.Rev, nil)
	if err != nil {
		return nil, nil, config, err
	}
	if c.To == "" {
		changes, view, err = plan.Hidden(session, config)
		return changes, view, config, err
	}
	earlier := render.NewView(session, config)
	if session, config, err = e.open(c.To, nil); err != nil {
		return nil, nil, config, err
	}
	view = render.NewView(session, config)
	changes, err = render.Diff(earlier, view)
	return changes, view, config, err
}

func (c *diffCmd) writePage(e *env, changes []render.Change, view *render.View, config settings.Settings) error {
	ledger, err := gain.Ledger(view.Session, config)
	if err != nil {
		return err
	}
	page := report.Session{View: view, Changes: changes, Scores: make([]string, len(changes)), Ledger: ledger, Sent: cost.NewMeter(view.Session, config).ViewSent()}
	if page.Savings, err = gain.Of(view.Session, config); err != nil {
		return err
	}
	for i, change := range changes {
		if page.Scores[i], err = describeScores(e, change.Verdict); err != nil {
			return err
		}
	}
	return e.writePage(c.HTML, page.Write)
}

func printChanges(w io.Writer, colour palette, changes []render.Change) {
	printTable(w, []column{{paint: colour.yellow}, {flexible: true}, {right: true}, {right: true, paint: colour.green}, {wraps: true, paint: colour.faint}}, status.ChangeRows(changes))
}

func printPatches(w io.Writer, e *env, view *render.View, changes []render.Change) error {
	patches, err := view.Patches(changes)
	if err != nil {
		return err
	}
	for i, change := range changes {
		scores, err := describeScores(e, change.Verdict)
		if err != nil {
			return err
		}
		fmt.Fprintf(w, "%s %s\n", e.out.yellow(change.ID.Short()), e.out.bold(display.Inert(display.Clip(change.Tool+" "+change.Subject, 100, true))))
		fmt.Fprintf(w, "%s: %s\n", display.SizeChange(change.TokensBefore, change.TokensAfter), display.Inert(status.Reason(change)))
		if scores != "" {
			fmt.Fprintln(w, e.out.faint(display.Inert(scores)))
		}
		printPatch(w, e.out, patches[i])
		fmt.Fprintln(w)
	}
	return nil
}

func printPatch(w io.Writer, colour palette, runs []render.Run) {
	for _, run := range runs {
		sign, paint := " ", func(text string) string { return text }
		switch {
		case run.WasVisible && !run.Visible:
			sign, paint = "-", colour.red
		case !run.WasVisible && run.Visible:
			sign, paint = "+", colour.green
		case !run.Visible:
			continue
		}
		if sign != " " {
			fmt.Fprintln(w, colour.cyan(fmt.Sprintf("@@ %d-%d @@", run.First, run.Last)))
		}
		for line := range strings.Lines(display.Inert(run.Text)) {
			fmt.Fprintln(w, paint(sign+strings.TrimSuffix(line, "\n")))
		}
	}
}
