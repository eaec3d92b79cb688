package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/jevctx/jevctx/branch/ingest"
	"github.com/jevctx/jevctx/branch/upkeep"
	"github.com/jevctx/jevctx/objects/hint"
	"github.com/jevctx/jevctx/render/display"
	"github.com/jevctx/jevctx/render/settings"
)

type bundleCmd struct {
	Branches []string `arg:"" optional:"" name:"branch" help:"Branches to bundle. Left out: this folder's latest session."`
	Branch   []string `short:"b" placeholder:"NAME" help:"The same as an argument."`
	All      bool     `help:"Bundle every branch and stored output."`
}

func (*bundleCmd) Help() string {
	return `The bundle holds each session's history, verdicts and decisions, its subagents, and every text that a marker names. 'jevctx import' reads it. It is not encrypted.

Examples:

  jevctx bundle | ssh HOST jevctx import -
  jevctx bundle fix-parser > fix-parser.bundle
  jevctx bundle --all > backup.bundle`
}

func (c *bundleCmd) Run(e *env) error {
	names, err := c.names(e)
	if err != nil {
		return err
	}
	if isTerminal(os.Stdout) {
		return hint.With(errors.New("a bundle is not text, and stdout is a terminal"),
			"add '> FILE', or pipe it to 'jevctx import -'")
	}
	done, err := upkeep.Bundle(e.stdout, e.repo, names, settings.Portable)
	if err := cmp.Or(err, e.stdout.Flush()); err != nil {
		return err
	}
	what := display.Counted(len(done.Branches), "branch")
	if len(done.Branches) == 1 {
		what = done.Branches[0]
	}
	outputs := display.Counted(done.Outputs, "stored output")
	e.say("Bundled %s and %s in %s.", what, outputs, humanize.Bytes(uint64(done.Bytes)))
	if len(done.Withheld) > 0 {
		e.say("These branch settings stay on this machine: %s.", strings.Join(done.Withheld, ", "))
	}
	return nil
}

// names returns the full names of the branches to bundle, or none for all.
func (c *bundleCmd) names(e *env) ([]string, error) {
	names := slices.Concat(c.Branches, c.Branch)
	if c.All && len(names) > 0 {
		return nil, hint.With(errors.New("--all takes no branch"), "leave out one or the other")
	}
	if !c.All && len(names) == 0 {
		names = []string{""} // The folder's latest session.
	}
	for i, name := range names {
		tip, err := e.repo.FindBranch(name, e.folder)
		if err != nil {
			return nil, err
		}
		names[i] = tip.Name
	}
	return names, nil
}

// importBundles imports those of the files that are bundles, and returns the others.
func (c *importCmd) importBundles(ctx context.Context, e *env, files []ingest.File) (transcripts []ingest.File, _ error) {
	how := upkeep.Import{Allowed: settings.Portable, Name: c.Branch, Folder: e.folder}
	for _, file := range files {
		bundle, err := file.OpenIfStartsWith(upkeep.BundleMagic)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file.Label, err)
		}
		if bundle == nil {
			transcripts = append(transcripts, file)
			continue
		}
		done, err := how.Run(ctx, e.repo.Store, bundle)
		_ = bundle.Close()
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file.Label, err)
		}
		c.reportBundle(e, file.Path, done)
	}
	return transcripts, nil
}

func (c *importCmd) reportBundle(e *env, path string, done *upkeep.Imported) {
	printing := !c.Quiet && !c.JSON
	for _, arrival := range done.Branches {
		report := importReport{
			Path: path, Branch: arrival.Name, Commit: arrival.Head, Changed: arrival.Commits > 0, Added: arrival.Added,
			TokensBefore: arrival.TokensRaw, TokensAfter: arrival.Tokens,
		}
		what := "nothing new"
		if report.Changed {
			what = display.Counted(arrival.Added, "new message") + " in " + display.Counted(arrival.Commits, "commit")
		}
		if arrival.DivergedFrom != "" {
			report.Reason = "it has diverged from " + arrival.DivergedFrom
			what += "; " + display.Inert(report.Reason)
		}
		c.bundled = append(c.bundled, report)
		if printing {
			fmt.Fprintln(e.stdout, e.title(report), what)
		}
	}
	if printing && (done.Outputs > 0 || len(done.Branches) == 0) {
		fmt.Fprintln(e.stdout, display.Counted(done.Outputs, "new stored output"))
	}
}
