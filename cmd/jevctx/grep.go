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
	pattern, err := c.compile()
	if err != nil {
		return err
	}
	matches := []render.Match{}
	searchErr := c.search(e, pattern, func(match render.Match) bool {
		if match.Hidden || !c.Hidden {
			matches = append(matches, match)
		}
		return true
	})
	// What was found is printed even if a part of the store could not be searched.
	switch {
	case searchErr != nil && len(matches) == 0:
		return searchErr
	case c.JSON:
		err = e.printJSON(matches)
	default:
		err = e.page(func(w io.Writer) error { return printMatches(w, e.out, pattern, matches) })
	}
	if err == nil && len(matches) == 0 {
		return exitStatus(1)
	}
	return cmp.Or(searchErr, err)
}

func (c *grepCmd) compile() (*regexp.Regexp, error) {
	expression := c.Pattern
	if c.Fixed {
		expression = regexp.QuoteMeta(expression)
	}
	if c.IgnoreCase {
		expression = "(?i)" + expression
	}
	pattern, err := regexp.Compile(expression)
	if err != nil {
		return nil, hint.With(err, "add -F to search for plain text")
	}
	return pattern, nil
}

func (c *grepCmd) search(e *env, pattern *regexp.Regexp, found func(render.Match) bool) error {
	switch {
	case c.All && c.Rev != "":
		return hint.With(errors.New("--all takes no session"), "leave out one or the other")
	case c.All:
		return render.GrepAll(e.repo, pattern, func(match render.Match) { found(match) })
	}
	session, config, err := e.open(c.Rev, nil)
	if c.Rev == "" && errors.Is(err, branch.ErrNoSession) {
		searched, outputsErr := searchFolderOutputs(e, nil, pattern, found)
		if searched == 0 && outputsErr == nil {
			return hint.With(err, "add --all to search every session and stored output, or run 'jevctx import'")
		}
		return outputsErr
	}
	if err != nil {
		return err
	}
	err = render.NewView(session, config).Grep(pattern, found)
	if err == nil && c.Rev == "" {
		_, err = searchFolderOutputs(e, session, pattern, found)
	}
	return err
}

// searchFolderOutputs searches and counts the outputs stored in this folder, but for those that a session holds.
func searchFolderOutputs(e *env, session *branch.Session, pattern *regexp.Regexp, found func(render.Match) bool) (int, error) {
	outputs, err := branch.OutputsIn(e.repo.Snapshot(), e.folder, session)
	if err != nil {
		return 0, err
	}
	for _, output := range outputs {
		if err := render.GrepText(e.repo, output.ID, pattern, found); err != nil {
			return 0, err
		}
	}
	return len(outputs), nil
}

func printMatches(w io.Writer, colour palette, pattern *regexp.Regexp, matches []render.Match) error {
	for _, match := range matches {
		place := colour.yellow(match.ID.Short()) + ":" + colour.green(fmt.Sprint(match.Line))
		if match.Branch != "" {
			place = colour.cyan(match.Branch) + " " + place
		}
		from := display.Inert(match.From)
		if match.Hidden {
			from += ", hidden"
		}
		text := display.Inert(match.Text)
		if colour {
			text = pattern.ReplaceAllStringFunc(text, colour.red)
		}
		if _, err := fmt.Fprintln(w, place, colour.faint("("+from+")"), text); err != nil {
			return err
		}
	}
	return nil
}
