package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/ingest"
	"github.com/jevctx/jevctx/hooks/status"
	"github.com/jevctx/jevctx/judge/jev"
	"github.com/jevctx/jevctx/objects"
	"github.com/jevctx/jevctx/objects/hint"
	"github.com/jevctx/jevctx/render"
	"github.com/jevctx/jevctx/render/display"
	"github.com/jevctx/jevctx/render/sessions"
)

type importCmd struct {
	Paths  []string `arg:"" optional:"" name:"path" help:"A transcript, a folder of them, a bundle, or - for stdin. Left out: this folder's latest session in any agent."`
	Branch string   `short:"b" placeholder:"NAME" help:"Branch to import into. Left out, the session names it."`
	All    bool     `help:"Import every session of every agent."`
	Quiet  bool     `short:"q" help:"Print only errors and warnings."`
	JSON   bool     `name:"json" help:"Print JSON."`

	Settings settingFlags `embed:""`

	// bundled reports on the branches that came in bundles.
	bundled []importReport
}

func (*importCmd) Help() string {
	return `Reads Pi, Claude Code, Codex and OpenCode sessions, and OpenAI, Anthropic, Gemini or Bedrock Converse requests, plain or as .gz or .zst, and what 'jevctx bundle' writes. An unchanged file changes nothing.

Examples:

  jevctx import
  jevctx import session.jsonl --branch fix-parser
  jevctx import --all`
}

// An importReport is what became of one transcript.
type importReport struct {
	Path         string     `json:"path,omitempty"`
	Branch       string     `json:"branch"`
	Commit       objects.ID `json:"commit"`
	Changed      bool       `json:"changed"`
	Added        int        `json:"messages_added"`
	TokensBefore int        `json:"tokens_before"`
	TokensAfter  int        `json:"tokens_after"`
	Reason       string     `json:"reason,omitempty"`
	BrokenLines  []int      `json:"broken_lines,omitempty"`
}

func (c *importCmd) Run(ctx context.Context, e *env) error {
	manager, err := e.sessions(c.Settings.values())
	if err != nil {
		return err
	}
	files, err := ingest.Find(c.Paths, c.All, e.folder, e.stdin)
	if err != nil {
		return err
	}
	if c.Branch != "" && len(files) > 1 {
		return hint.With(fmt.Errorf("--branch names one branch, but there are %d files", len(files)),
			"import them one at a time, or let each session name its branch")
	}
	defer e.tidy()
	files, err = c.importBundles(ctx, e, files)
	if err != nil {
		return err
	}
	switch {
	case len(files) == 0 && c.JSON:
		return e.printJSON(orEmpty(c.bundled))
	case len(files) == 0:
		return nil
	case len(files) == 1 && !files[0].Bulk:
		return c.importOne(ctx, e, manager, files[0])
	}
	return c.importMany(ctx, e, manager, files)
}

func reportOf(file ingest.File, outcome *sessions.Outcome) importReport {
	s := outcome.Session
	return importReport{
		Path:         file.Path,
		Branch:       s.Name,
		Commit:       s.Head,
		Changed:      outcome.Saved,
		Added:        outcome.Imported.Added,
		TokensBefore: s.Size(nil),
		TokensAfter:  outcome.View().Tokens(),
		Reason:       outcome.Plan.Reason,
		BrokenLines:  outcome.Imported.BrokenLines,
	}
}

func (e *env) title(report importReport) string {
	return fmt.Sprintf("[%s %s]", e.out.green(display.Inert(report.Branch)), e.out.yellow(report.Commit.Short()))
}

// warnAbout prints what went wrong without stopping an import.
func (e *env) warnAbout(label string, outcome *sessions.Outcome) {
	if broken := outcome.Imported.BrokenLines; len(broken) > 0 {
		e.complain("warning", fmt.Errorf("%s: %s not a valid record: kept, but passed over", label, linesAre(broken)))
	}
	if parent := outcome.Imported.MissingParent; parent != "" {
		e.complain("warning", hint.With(
			fmt.Errorf("%s: it was forked from session %s, whose file was not found, "+
				"so the earlier messages are missing", label, parent),
			"import that session, then delete this branch and import it again"))
	}
	for _, warning := range outcome.Warnings {
		if failure, ofJev := errors.AsType[*jev.Error](warning); ofJev {
			if e.jevFailures[failure.Cause] {
				continue
			}
			e.jevFailures[failure.Cause] = true
		}
		e.complain("warning", warning)
	}
}

// linesAre starts a sentence about some lines, as in "lines 3, 7 are".
func linesAre(numbers []int) string {
	if len(numbers) == 1 {
		return fmt.Sprintf("line %d is", numbers[0])
	}
	const most = 10
	var listed []string
	for _, number := range numbers[:min(len(numbers), most)] {
		listed = append(listed, strconv.Itoa(number))
	}
	list := strings.Join(listed, ", ")
	if len(numbers) > most {
		list += fmt.Sprintf(" and %d more", len(numbers)-most)
	}
	return "lines " + list + " are"
}

func (c *importCmd) importOne(ctx context.Context, e *env, manager *sessions.Manager, file ingest.File) error {
	outcome, err := manager.ImportFile(ctx, file, c.Branch)
	if err != nil {
		return err
	}
	e.warnAbout(file.Label, outcome)
	report := reportOf(file, outcome)
	switch {
	case c.Quiet:
		return nil
	case c.JSON:
		return e.printJSON(append(c.bundled, report))
	case outcome.Imported.Proxied:
		e.say("The proxy keeps this session's branch, so the file was left out. " +
			"To store it too, give it a branch with --branch.")
	case outcome.Imported.Unfinished:
		e.say("The last line is half-written, and waits for the next import.")
	}
	title := e.title(report)
	if !report.Changed {
		fmt.Fprintln(e.stdout, title, "nothing new")
		return nil
	}
	var how string
	switch outcome.Imported.Op {
	case branch.OpRewrite:
		how = " in a rewritten transcript"
	case branch.OpFork:
		how = " in a fork"
	}
	fmt.Fprintf(e.stdout, "%s %s%s\n", title, display.Counted(report.Added, "new message"), how)
	summary := outcome.View().Measure().String()
	if report.Reason != "" {
		summary += "; " + display.Inert(report.Reason)
	}
	fmt.Fprintln(e.stdout, summary)
	return printLargest(e, outcome.Session, outcome.Changes())
}

// printLargest lists the changes that saved the most.
func printLargest(e *env, s *branch.Session, changes []render.Change) error {
	const most = 8
	if len(changes) == 0 {
		return nil
	}
	changes = status.FoldThinking(changes)
	largest := largestOf(changes, most)
	if err := render.NameSubjects(s, largest); err != nil {
		return err
	}
	fmt.Fprintln(e.stdout)
	printChanges(e.stdout, e.out, largest)
	if len(changes) > most {
		fmt.Fprintf(e.stdout, "and %d more\n", len(changes)-most)
	}
	fmt.Fprintln(e.stdout, e.out.faint("\n'jevctx diff' shows the hidden lines; 'jevctx restore ID' brings them back."))
	return nil
}

// largestOf returns the few changes that saved the most, the earlier of equal ones first.
func largestOf(changes []render.Change, most int) []render.Change {
	saving := func(change *render.Change) int { return change.TokensBefore - change.TokensAfter }
	// A change is too large to move about cheaply.
	order := make([]*render.Change, len(changes))
	for i := range changes {
		order[i] = &changes[i]
	}
	slices.SortStableFunc(order, func(a, b *render.Change) int { return cmp.Compare(saving(b), saving(a)) })
	var largest []render.Change
	for _, change := range order[:min(len(order), most)] {
		largest = append(largest, *change)
	}
	return largest
}

func (c *importCmd) importMany(ctx context.Context, e *env, manager *sessions.Manager, files []ingest.File) error {
	var reports []importReport
	var failed, skipped, changed, before, after int
	primer, err := e.gainPrimer()
	if err != nil {
		return err
	}
	defer primer.Save()
	bar := e.progress(len(files), "importing")
	manager.ImportFiles(ctx, files, c.Branch, func(i int, outcome *sessions.Outcome, err error) {
		switch file := files[i]; {
		case file.Bulk && branch.NotATranscript(err):
			skipped++
			if !c.Quiet {
				_ = bar.Clear()
				e.say("skipped %v", err)
			}
		case err != nil:
			failed++
			_ = bar.Clear()
			e.complain("error", err)
		default:
			e.warnAbout(file.Label, outcome)
			primer.Add(outcome.Session, outcome.Settings)
			report := reportOf(file, outcome)
			reports = append(reports, report)
			before += report.TokensBefore
			after += report.TokensAfter
			if report.Changed {
				changed++
			}
		}
		_ = bar.Add(1)
	})
	slices.SortFunc(reports, func(a, b importReport) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Branch, b.Branch))
	})
	if c.JSON {
		if err := e.printJSON(orEmpty(append(c.bundled, reports...))); err != nil {
			return err
		}
	} else if !c.Quiet && len(reports) > 0 {
		fmt.Fprintf(e.stdout, "%s, %d with new messages, %s\n",
			display.Counted(len(reports), "session"), changed, display.SizeChange(before, after))
	}
	switch {
	case failed > 0:
		return fmt.Errorf("%d of %d files could not be imported", failed, len(files))
	case skipped == len(files):
		return hint.With(errors.New("none of the files is a transcript"), "'jevctx import --help' names the formats")
	}
	return nil
}
