package main

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/jevctx/jevctx/render"
)

type diffCmd struct {
	From string `arg:"" optional:"" name:"rev" help:"Revision whose hidden text to show."`
	To   string `arg:"" optional:"" name:"later" help:"Show instead what changed from the first revision to this one."`
	Stat bool   `xor:"form" help:"One line for each result, without its text."`
	JSON bool   `xor:"form" name:"json" help:"Print JSON."`
}

func (*diffCmd) Help() string {
	return `Lines that start with - are hidden, and lines that start with + came back.

Examples:

  jevctx diff --stat
  jevctx diff fix-parser~1 fix-parser`
}

func (c *diffCmd) Run(e *env) error {
	changes, view, err := c.changes(e)
	if err != nil {
		return err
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
		fmt.Fprintln(w, totalOf(changes))
		return nil
	})
}

func (c *diffCmd) changes(e *env) ([]render.Change, *render.View, error) {
	session, config, err := e.open(c.From, nil)
	if err != nil {
		return nil, nil, err
	}
	if c.To == "" {
		return render.Hidden(session, config)
	}
	laterSession, laterConfig, err := e.open(c.To, nil)
	if err != nil {
		return nil, nil, err
	}
	later := render.NewView(laterSession, laterConfig)
	changes, err := render.Diff(render.NewView(session, config), later)
	return changes, later, err
}

func totalOf(changes []render.Change) string {
	before, after := 0, 0
	for _, change := range changes {
		before, after = before+change.TokensBefore, after+change.TokensAfter
	}
	total := counted(len(changes), "result") + ", " + sizeChange(before, after)
	if slices.ContainsFunc(changes, func(change render.Change) bool { return change.Possible }) {
		total += "; what is marked possible has not been applied, and saves nothing yet"
	}
	return total
}

func reasonOf(change render.Change) string {
	if change.Possible {
		return "possible: " + change.Reason
	}
	return change.Reason
}

func printChanges(w io.Writer, colour palette, changes []render.Change) {
	rows := make([][]string, len(changes))
	for i, change := range changes {
		rows[i] = []string{
			change.ID.Short(), strings.TrimSpace(change.Tool + " " + change.Subject),
			compact(change.TokensBefore) + " →", compact(change.TokensAfter), reasonOf(change),
		}
	}
	printTable(w, []column{{paint: colour.yellow}, {flexible: true}, {right: true}, {right: true, paint: colour.green}, {flexible: true, paint: colour.faint}}, rows)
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
		fmt.Fprintf(w, "%s %s\n", e.out.yellow(change.ID.Short()), e.out.bold(inert(clip(change.Tool+" "+change.Subject, 100))))
		fmt.Fprintf(w, "%s: %s\n", sizeChange(change.TokensBefore, change.TokensAfter), inert(reasonOf(change)))
		if scores != "" {
			fmt.Fprintln(w, e.out.faint(inert(scores)))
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
		for line := range strings.Lines(inert(run.Text)) {
			fmt.Fprintln(w, paint(sign+strings.TrimSuffix(line, "\n")))
		}
	}
}
