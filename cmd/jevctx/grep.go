package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/objects/hint"
	"github.com/jevctx/jevctx/render"
	"github.com/jevctx/jevctx/render/display"
)

type grepCmd struct {
	Pattern string `arg:"" help:"A regular expression, in Go's syntax."`
	revisionArg
	All        bool `short:"a" help:"Search every session and stored output."`
	IgnoreCase bool `short:"i" help:"Ignore case."`
	Fixed      bool `short:"F" help:"Take the pattern as plain text."`
	Hidden     bool `help:"Only lines that the model cannot see."`
	JSON       bool `name:"json" help:"Print JSON."`
}

func (*grepCmd) Help() string {
	return `Each match gives the id and line number that 'jevctx show' takes. The exit status is 1 if nothing matches.

Examples:

  jevctx grep 'FAIL: Test\w+'
  jevctx grep -i --hidden timeout fix-parser
  jevctx grep --all ECONNREFUSED`
}

func (c *grepCmd) Run(e *env) error {
	expression := c.Pattern
	if c.Fixed {
		expression = regexp.QuoteMeta(expression)
	}
	if c.IgnoreCase {
		expression = "(?i)" + expression
	}
	pattern, err := regexp.Compile(expression)
	if err != nil {
		return hint.With(err, "add -F to search for plain text")
	}
	matches := []render.Match{}
	searchErr := c.search(e, pattern, func(match render.Match) bool {
		if match.Hidden || !c.Hidden {
			matches = append(matches, match)
		}
		return true
	})
	switch {
	case searchErr != nil && len(matches) == 0:
	case c.JSON:
		err = e.printJSON(matches)
	default:
		err = e.page(func(w io.Writer) error { return printMatches(w, e.out, pattern, matches) })
	}
	if err = cmp.Or(searchErr, err); err == nil && len(matches) == 0 {
		return exitStatus(1)
	}
	return err
}

func (c *grepCmd) search(e *env, pattern *regexp.Regexp, found func(render.Match) bool) error {
	switch {
	case c.All && c.Rev != "":
		return hint.With(errors.New("--all takes no session"), "leave out one or the other")
	case c.All:
		return render.GrepAll(e.repo, pattern, func(match render.Match) { found(match) })
	}
	session, config, err := e.open(c.Rev, nil)
	if err == nil {
		err = render.NewView(session, config).Grep(pattern, found)
	}
	if c.Rev != "" || err != nil && !errors.Is(err, branch.ErrNoSession) {
		return err
	}
	outputs, listErr := branch.OutputsIn(e.repo.Snapshot(), e.folder, session)
	if len(outputs) == 0 && listErr == nil && err != nil {
		return hint.With(err, "add --all to search every session and stored output, or run 'jevctx import'")
	}
	for i := 0; i < len(outputs) && listErr == nil; i++ {
		listErr = render.GrepText(e.repo, outputs[i].ID, pattern, found)
	}
	return listErr
}

func printMatches(w io.Writer, colour palette, pattern *regexp.Regexp, matches []render.Match) error {
	for _, match := range matches {
		from, text := display.Inert(match.From), display.Inert(match.Text)
		if match.Hidden {
			from += ", hidden"
		}
		if colour {
			text = pattern.ReplaceAllStringFunc(text, colour.red)
		}
		where := ""
		if match.Branch != "" {
			where = colour.cyan(match.Branch) + " "
		}
		if _, err := fmt.Fprintf(w, "%s%s:%s %s %s\n", where, colour.yellow(match.ID.Short()), colour.green(fmt.Sprint(match.Line)), colour.faint("("+from+")"), text); err != nil {
			return err
		}
	}
	return nil
}
