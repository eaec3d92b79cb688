package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/cmd/jevctx/internal/report"
	"github.com/jevctx/jevctx/hooks/status"
	"github.com/jevctx/jevctx/render"
	"github.com/jevctx/jevctx/render/display"
	"github.com/jevctx/jevctx/render/plan"
	"github.com/jevctx/jevctx/render/settings"
)

type diffCmd struct {
	revisionArg
	To       string `arg:"" optional:"" name:"later" help:"Show instead what changed from the first revision to this one."`
	Stat     bool   `xor:"form" help:"One line for each result, without its text."`
	JSON     bool   `xor:"form" name:"json" help:"Print JSON."`
	Thinking bool   `help:"With --json, list dropped thinking too. The other forms always show it."`
	HTML     string `xor:"form" name:"html" placeholder:"FILE" help:"Write a page with a chart and the whole conversation."`
}

func (*diffCmd) Help() string {
	return `Lines that start with - are hidden, and lines that start with + came back. A line that is partly hidden is shown in its parts.

Examples:

  jevctx diff --stat
  jevctx diff fix-parser~1 fix-parser
  jevctx diff --html session.html`
}

func (c *diffCmd) Run(ctx context.Context, e *env) error {
	if err := checkPagePath(c.HTML); err != nil {
		return err
	}
	earlier, session, config, err := c.open(e)
	if err != nil {
		return err
	}
	if earlier != nil {
		if warning := report.UnrelatedWarning(earlier.Session, session); warning != "" {
			e.complain("warning", errors.New(warning))
		}
	}
	if c.HTML != "" {
		revision := report.Revision{Session: session, Settings: config, Earlier: earlier}
		return e.writeSessionPage(ctx, c.HTML, cmp.Or(c.To, c.Rev), revision)
	}
	var changes []render.Change
	view := render.NewView(session, config)
	if earlier == nil {
		changes, view, err = plan.Hidden(session, config)
	} else {
		changes, err = render.Diff(earlier, view)
	}
	if err != nil {
		return err
	}
	if c.JSON {
		if !c.Thinking {
			changes = withoutThinking(changes)
		}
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
		fmt.Fprintln(w, status.TotalSince(earlier, changes, view, config))
		return nil
	})
}

// withoutThinking leaves the changes that have a marker, which is what readers of the JSON expect.
func withoutThinking(changes []render.Change) []render.Change {
	return slices.DeleteFunc(changes, func(change render.Change) bool { return change.Thinking })
}

// open returns the session to show, with its settings. Given two revisions, it also returns the view of the first.
func (c *diffCmd) open(e *env) (earlier *render.View, session *branch.Session, config settings.Settings, err error) {
	session, config, err = e.open(c.Rev, nil)
	if err == nil && c.To != "" {
		earlier = render.NewView(session, config)
		session, config, err = e.open(c.To, nil)
	}
	return earlier, session, config, err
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
		verdict, err := view.DescribeVerdict(change.Verdict)
		if err != nil {
			return err
		}
		title := display.Clip(change.Tool+" "+change.Subject, 100, true)
		fmt.Fprintln(w, e.out.yellow(change.ID.Short()), e.out.bold(display.Inert(title)))
		sizes := display.SizeChange(change.TokensBefore, change.TokensAfter)
		fmt.Fprintf(w, "%s: %s\n", sizes, display.Inert(status.Reason(change)))
		if verdict != "" {
			fmt.Fprintln(w, e.out.faint(display.Inert(verdict)))
		}
		for _, run := range patches[i] {
			printRun(w, e.out, run)
		}
		fmt.Fprintln(w)
	}
	return nil
}

func printRun(w io.Writer, colour palette, run render.Run) {
	if run.WasVisible == run.Visible {
		if run.Visible {
			printSigned(w, " ", run.Text, "\n")
		}
		return
	}
	place := fmt.Sprintf("@@ %d-%d @@", run.First, run.Last)
	if run.Part {
		place = fmt.Sprintf("@@ part of %d @@", run.First)
	}
	fmt.Fprintln(w, colour.cyan(place))
	// Painting a stand-in for the line gives what goes on either side of each, so that no line need be copied.
	pattern := colour.red("-LINE")
	if run.Visible {
		pattern = colour.green("+LINE")
	}
	before, after, _ := strings.Cut(pattern, "LINE")
	printSigned(w, before, run.Text, after+"\n")
}

// printSigned prints each line of a text between two strings.
func printSigned(w io.Writer, before, text, after string) {
	for line := range strings.Lines(display.Inert(text)) {
		_, _ = io.WriteString(w, before)
		_, _ = io.WriteString(w, strings.TrimSuffix(line, "\n"))
		_, _ = io.WriteString(w, after)
	}
}
