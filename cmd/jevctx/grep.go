package main

import (
	"fmt"
	"io"
	"regexp"

	"github.com/jevctx/jevctx/objects"
	"github.com/jevctx/jevctx/render"
	"github.com/jevctx/jevctx/render/display"
)

type grepCmd struct {
	Pattern    string `arg:"" help:"A regular expression, in Go's syntax."`
	Rev        string `arg:"" optional:"" help:"Revision to search."`
	IgnoreCase bool   `short:"i" help:"Ignore case."`
	Fixed      bool   `short:"F" help:"Take the pattern as plain text."`
	Hidden     bool   `help:"Only lines that the model cannot see."`
	JSON       bool   `name:"json" help:"Print JSON."`
}

func (*grepCmd) Help() string {
	return `Each match gives the id and line number that 'jevctx show' takes. The exit status is 1 if nothing matches.

Examples:

  jevctx grep 'FAIL: Test\w+'
  jevctx grep -i --hidden timeout fix-parser`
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
		return objects.WithHint(err, "add -F to search for plain text")
	}
	session, config, err := e.open(c.Rev, nil)
	if err != nil {
		return err
	}
	matches := []render.Match{}
	err = render.NewView(session, config).Grep(pattern, func(match render.Match) bool {
		if match.Hidden || !c.Hidden {
			matches = append(matches, match)
		}
		return true
	})
	switch {
	case err != nil:
		return err
	case c.JSON:
		err = e.printJSON(matches)
	default:
		err = e.page(func(w io.Writer) error { return printMatches(w, e.out, pattern, matches) })
	}
	if err == nil && len(matches) == 0 {
		return exitStatus(1)
	}
	return err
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
		if _, err := fmt.Fprintf(w, "%s:%s %s %s\n", colour.yellow(match.ID.Short()), colour.green(fmt.Sprint(match.Line)), colour.faint("("+from+")"), text); err != nil {
			return err
		}
	}
	return nil
}
