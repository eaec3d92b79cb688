package plan

import (
	"fmt"
	"strings"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/judge"
	"github.com/jevctx/jevctx/judge/call"
	"github.com/jevctx/jevctx/objects"
	"github.com/jevctx/jevctx/render/internal/marker"
)

func (p *planner) advice(id objects.ID) string { return marker.Advice(hostOf(p.Session), id) }

// Shortened returns the decision to show only some spans of an item, or none.
func Shortened(s *branch.Session, item *branch.Item, text string, kept []judge.Span, cause branch.Cause, reason string) branch.Decision {
	// Nothing here knows that the item's call is safe to repeat, so a model without recall is not told to.
	host := s.Source.Host
	if s.Source.NoRecall {
		host = ""
	}
	decision := newCutter(text).shorten(item, kept, marker.Advice(host, item.ID))
	decision.Cause, decision.Reason = cause, reason
	return decision
}

// cutTo returns the decision to keep some spans of a result, or to show it whole if the cut would save too little to be worth a marker.
func (p *planner) cutTo(index int, kept []judge.Span, reason string) branch.Decision {
	item, cause := &p.items[index], p.cause()
	cutter, id := newCutter(p.texts[index]), item.ID
	if whole, saved := p.Session.Outputs[item.CallID]; saved && whole.ID != id && (whole.Replaced || p.standing(index).Hides()) {
		cutter.excerpt, id = true, whole.ID
	} else if len(kept) > 0 {
		cutter.number(p.call(index))
	}
	decision := cutter.shorten(item, kept, p.advice(id))
	standing := p.standing(index)
	switch {
	case standing.Cause == branch.Admission && !isPointer(standing) && decision.Tokens >= standing.Tokens:
		return standing
	case decision.Tokens+max(markerTokens, item.Tokens/8) > item.Tokens:
		return branch.Decision{Action: branch.Clear, Cause: cause, Reason: "likely to be needed"}
	}
	decision.Cause, decision.Reason = cause, reason
	return decision
}

// A cutter goes through a text, keeping some spans and putting markers for others.
type cutter struct {
	text string
	// excerpt says that the text is itself part of the one that can be recalled.
	excerpt bool
	// numberOf gives the number by which a line is recalled. It is nil where markers give none.
	numberOf func(line int) int
	// at is the next byte, and line its line.
	at, line int
	out      strings.Builder
	kept     []branch.LineRange
	// fragments says that part of a line was kept.
	fragments bool
}

func newCutter(text string) *cutter { return &cutter{text: text, line: 1} }

// shorten returns the decision to show only some spans of an item, which are in order and do not overlap.
// There can be thousands of gaps in a context, so the first line explains and a gap's marker is short.
func (c *cutter) shorten(item *branch.Item, kept []judge.Span, advice string) branch.Decision {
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
	return c.decision(item, marker.Hid(what, advice))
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

// gap marks the text up to end as hidden. At the start, the heading does that.
func (c *cutter) gap(end int) {
	// Nobody recalls a few lines by their numbers, and lines that show their own need none.
	const leastNumbered = 5
	start := c.at
	switch lines := c.skip(end); {
	case start == 0 && c.atLineStart(end):
	case c.numberOf == nil || !c.atLineStart(start) || !c.atLineStart(end) || lines.Last-lines.First+1 < leastNumbered || showsNumber(c.text[start:]):
		c.mark(marker.Gap)
	default:
		c.mark(marker.Lines(c.numberOf(lines.First), c.numberOf(lines.Last)))
	}
}

func showsNumber(line string) bool {
	line = strings.TrimLeft(line, " ")
	return line != "" && line[0] >= '0' && line[0] <= '9'
}

// number lets markers give the numbers that recall takes, unless the reader could take them for a file's when they are not.
func (c *cutter) number(made *call.Call) {
	switch numbers := branch.LineNumbers(c.text); {
	case numbers == nil && (made.FirstLine == 1 || !made.Does(call.Read, call.Search, call.Diff)):
		c.numberOf = func(line int) int { return line }
	case numbers != nil && numbers[0] == made.FirstLine:
		c.numberOf = func(line int) int { return numbers[line-1] }
	}
}

func (c *cutter) mark(line string) {
	if written := c.out.String(); written != "" && !strings.HasSuffix(written, "\n") {
		c.out.WriteByte('\n')
	}
	c.out.WriteString(line + "\n")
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

// hostOf returns the host to which a session's markers give advice.
func hostOf(s *branch.Session) string {
	if s.Source.NoRecall {
		return marker.NoRecall
	}
	return s.Source.Host
}
