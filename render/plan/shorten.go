package plan

import (
	"fmt"
	"strings"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/judge/local"
	"github.com/jevctx/jevctx/objects"
	"github.com/jevctx/jevctx/render/internal/marker"
)

func (p *planner) advice(id objects.ID) string { return marker.Advice(p.Session.Source.Host, id) }

// Shortened returns the decision to show only some spans of an item, or none.
func Shortened(item *branch.Item, text string, kept []branch.Scored, cause branch.Cause, reason string) branch.Decision {
	decision := newCutter(text).shorten(item, kept, marker.Advice("", item.ID))
	decision.Cause, decision.Reason = cause, reason
	return decision
}

// A cutter goes through a text, keeping some spans and putting markers for others.
type cutter struct {
	text string
	// excerpt says that the text is itself part of the one that can be recalled, so its line numbers would mislead.
	excerpt bool
	// at is the next byte, and line its line.
	at, line int
	out      strings.Builder
	kept     []branch.LineRange
	// fragments says that part of a line was kept.
	fragments bool
}

func newCutter(text string) *cutter { return &cutter{text: text, line: 1} }

// shorten returns the decision to show only some spans of an item, which are in order and do not overlap.
// There can be thousands of gaps in a context, so the first line explains and a gap's marker only gives its lines.
func (c *cutter) shorten(item *branch.Item, kept []branch.Scored, advice string) branch.Decision {
	for _, span := range kept {
		if span.Start > c.at {
			c.gap(span.Start)
		}
		c.keep(span.End)
	}
	if c.at > 0 && c.at < len(c.text) {
		c.gap(len(c.text))
	}
	var what string
	switch hidden := item.Lines - countKept(c.kept); {
	case c.fragments || c.excerpt:
		what = "parts"
	case hidden == 1:
		what = "1 line"
	default:
		what = fmt.Sprintf("%d lines", hidden)
	}
	if item.Failed {
		what += " of a failure"
	}
	return c.decision(item, fmt.Sprintf("[jevctx hid %s: %s]", what, advice))
}

func (c *cutter) atLineStart(at int) bool {
	return at == 0 || at == len(c.text) || c.text[at-1] == '\n'
}

// skip passes over the text up to end, and returns the lines that it touches.
func (c *cutter) skip(end int) branch.LineRange {
	passed := c.text[c.at:end]
	lines := branch.LineRange{First: c.line, Last: c.line + branch.CountLines(passed) - 1}
	c.at, c.line = end, c.line+strings.Count(passed, "\n")
	return lines
}

func (c *cutter) keep(end int) {
	start := c.at
	c.out.WriteString(c.text[start:end])
	lines := c.skip(end)
	if !c.atLineStart(start) {
		lines.First, c.fragments = lines.First+1, true
	}
	if !c.atLineStart(end) {
		lines.Last, c.fragments = lines.Last-1, true
	}
	if lines.First <= lines.Last {
		c.kept = append(c.kept, lines)
	}
}

func (c *cutter) gap(end int) {
	start := c.at
	lines := c.skip(end)
	switch {
	case c.excerpt || !c.atLineStart(start) || !c.atLineStart(end):
		c.mark("[jevctx ...]")
	case start == 0 || c.numberedAround(start, end):
	case lines.First == lines.Last:
		c.mark(fmt.Sprintf("[jevctx %d]", lines.First))
	default:
		c.mark(fmt.Sprintf("[jevctx %d-%d]", lines.First, lines.Last))
	}
}

// numberedAround reports whether the lines on both sides of a gap carry numbers, which show the gap better than a marker.
func (c *cutter) numberedAround(start, end int) bool {
	before := c.text[strings.LastIndexByte(c.text[:start-1], '\n')+1 : start]
	return local.Numbered(before) && local.Numbered(c.text[end:])
}

func (c *cutter) mark(marker string) {
	if written := c.out.String(); written != "" && !strings.HasSuffix(written, "\n") {
		c.out.WriteByte('\n')
	}
	c.out.WriteString(marker + "\n")
}

func (c *cutter) decision(item *branch.Item, heading string) branch.Decision {
	shown := strings.TrimSuffix(heading+"\n"+c.out.String(), "\n")
	return branch.Decision{Key: item.Key(), Action: branch.Shorten, Shown: shown, Tokens: branch.EstimateTokens(shown), Kept: c.kept}
}

func countKept(kept []branch.LineRange) int {
	lines := 0
	for _, run := range kept {
		lines += run.Last - run.First + 1
	}
	return lines
}
