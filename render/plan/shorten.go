package plan

import (
	"fmt"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/judge"
	"github.com/jevctx/jevctx/judge/call"
	"github.com/jevctx/jevctx/judge/excerpt"
	"github.com/jevctx/jevctx/judge/outline"
	"github.com/jevctx/jevctx/objects"
	"github.com/jevctx/jevctx/render/internal/marker"
)

func (p *planner) advice(id objects.ID) string { return marker.Advice(hostOf(p.Session), id) }

// hostOf returns the host to which a session's markers give advice.
func hostOf(s *branch.Session) string {
	if s.Source.NoRecall {
		return marker.NoRecall
	}
	return s.Source.Host
}

// Shortened returns the decision to show only some spans of an item, or none.
func Shortened(s *branch.Session, item *branch.Item, text string, kept []judge.Span, cause branch.Cause, reason string) branch.Decision {
	// Nothing here knows that the item's call is safe to repeat, so a model without recall is not told to.
	host := s.Source.Host
	if s.Source.NoRecall {
		host = ""
	}
	c := cutter{Result: call.Result{Text: text, Failed: item.Failed}}
	decision := c.shorten(item.Key(), kept, marker.Advice(host, item.ID))
	decision.Cause = cause
	decision.Reason = reason
	return decision
}

// cutTo returns the decision to keep what a judge selected of a result, or to show it whole if the cut would save too little.
func (p *planner) cutTo(index int, selection judge.Selection) branch.Decision {
	item := &p.items[index]
	standing := p.standing(index)
	c := cutter{Result: selection.Result, tallies: selection.Tallies}
	id := item.ID
	whole, saved := p.Session.Outputs[item.CallID]
	wasShortened := whole.Replaced || standing.Hides()
	if saved && whole.ID != id && wasShortened {
		// The marker names the full output, whose lines have other numbers.
		id = whole.ID
	} else {
		c.numberGaps(p.call(index))
	}
	decision := c.shorten(item.Key(), selection.Kept, p.advice(id))
	switch {
	case standing.Cause == branch.Admission && decision.Tokens >= standing.Tokens:
		return standing
	case decision.Tokens+max(markerTokens, item.Tokens/8) > item.Tokens:
		return branch.Decision{Action: branch.Clear, Cause: p.cause(), Reason: "likely to be needed"}
	}
	decision.Cause = p.cause()
	decision.Reason = selection.Reason
	return decision
}

// showsNothingChosen reports whether a shortened result is down to what every excerpt of it keeps,
// and that holds no reminder or rule which the host appended.
func showsNothingChosen(s *branch.Session, index int, decision branch.Decision) bool {
	item := &s.Items()[index]
	texts, err := s.Texts(index, s.CallOf(index))
	if err != nil {
		// The result then stays as it is.
		return false
	}
	made := call.Parse(item.Tool, texts[1])
	c := cutter{Result: made.Classify(texts[0], item.Failed)}
	mustStay := func(span call.Span) bool {
		return span.Start > 0 && !call.OnlyDescribesResult(texts[0][span.Start:span.End])
	}
	if slices.ContainsFunc(c.Host, mustStay) {
		return false
	}
	least := c.shorten(item.Key(), excerpt.Least(c.Result).Kept, "")
	return countKept(decision.Kept) <= countKept(least.Kept)
}

// A cutter goes through a result, keeping some spans and putting a marker for each gap.
type cutter struct {
	call.Result
	tallies []judge.Tally
	// numbered writes the marker for whole lines. It is nil where markers give no numbers.
	numbered func(lines branch.LineRange) string
	// at is the next byte, and newlines counts those before it.
	at, newlines int
	out          strings.Builder
	kept         []branch.LineRange
	// hiddenLines and hiddenBytes add up the gaps. cutsLine says that one starts or ends inside a line.
	hiddenLines, hiddenBytes int
	cutsLine                 bool
}

// numberGaps lets markers give the numbers that recall takes, unless a reader could take them for a file's when they are not.
// They then give the file's own, in another form, if those are known. Lines that show their own numbers need none.
func (c *cutter) numberGaps(made *call.Call) {
	header := 0
	if len(c.Host) > 0 && c.Host[0].Start == 0 {
		header = c.Host[0].End
	}
	if showsNumbers(c.Text[header:]) {
		return
	}
	numbers := branch.LineNumbers(c.Text)
	showsFiles := made.Does(call.Read, call.Search, call.Diff) || len(made.Files) > 0 || c.Kinds.Has(call.Source|call.Patch)
	countsFromOne := !showsFiles || c.FirstLine == 1
	switch {
	case header == 0 && numbers == nil && countsFromOne:
		c.numbered = func(lines branch.LineRange) string { return marker.Lines(lines.First, lines.Last) }
	case header == 0 && numbers != nil && numbers[0] == c.FirstLine:
		c.numbered = func(lines branch.LineRange) string {
			return marker.Lines(numbers[lines.First-1], numbers[lines.Last-1])
		}
	case numbers == nil && c.FirstLine > 0 && c.Kinds == call.Source:
		firstLine := c.FirstLine - strings.Count(c.Text[:header], "\n")
		fileEnd := c.fileEnd()
		c.numbered = func(lines branch.LineRange) string {
			if c.at >= fileEnd {
				return marker.Gap
			}
			return marker.Before(firstLine + lines.Last)
		}
	}
}

// showsNumbers looks at a text's second line, and for numbers in a margin such as "12 | " at its middle one.
func showsNumbers(text string) bool {
	const widestMargin = 64
	_, second, _ := strings.Cut(text, "\n")
	if _, isNumbered := outline.CutNumber(second); isNumbered {
		return true
	}
	_, middle, _ := strings.Cut(text[len(text)/2:], "\n")
	margin, _, hasBar := strings.Cut(middle[:min(len(middle), widestMargin)], " |")
	if !hasBar {
		return false
	}
	_, err := strconv.Atoi(strings.TrimSpace(margin))
	return err == nil
}

// fileEnd returns where the text ends, without the host's closing notice and the blank lines before that.
func (c *cutter) fileEnd() int {
	text := c.Text
	if last := len(c.Host) - 1; last >= 0 && c.Host[last].End == len(text) {
		text = text[:c.Host[last].Start]
	}
	return len(strings.TrimRight(text, "\r\n"))
}

// shorten returns the decision to show only some spans, which are in order and do not overlap.
// There can be thousands of gaps in a context, so the first line explains and a gap's marker is short.
func (c *cutter) shorten(key branch.Key, kept []judge.Span, advice string) branch.Decision {
	const gapBytes = 24
	size := gapBytes
	for _, span := range kept {
		size += span.End - span.Start + gapBytes
	}
	c.out.Grow(size)
	c.kept = slices.Grow(c.kept, len(kept))
	for _, span := range kept {
		c.hide(span.Start)
		c.keep(span.End)
	}
	c.hide(len(c.Text))
	shown := marker.Hid(c.describeHidden()+describeTallies(c.tallies, kept)+c.describeTerms(), advice)
	if len(kept) > 0 {
		shown += "\n" + strings.TrimSuffix(c.out.String(), "\n")
	}
	return branch.Decision{Key: key, Action: branch.Shorten, Shown: shown, Tokens: branch.EstimateTokens(shown), Kept: c.kept}
}

// describeHidden says how much of how much is gone. The host's own lines are not counted, so a list's total is its rows.
func (c *cutter) describeHidden() string {
	lines := branch.CountLines(c.Text)
	for _, span := range c.Host {
		lines -= branch.CountLines(c.Text[span.Start:span.End])
	}
	what := fmt.Sprintf("%d of %d lines", c.hiddenLines, lines)
	if c.cutsLine {
		what = fmt.Sprintf("%d of %d bytes", c.hiddenBytes, len(c.Text))
	}
	// One long row and a gap would read as a list of one. A list in an escaped string has more rows than lines.
	isListOfLines := c.Kinds.Has(call.Rows) && lines > max(1, strings.Count(c.Text, `\n`))
	if c.cutsLine && isListOfLines {
		what += fmt.Sprintf(" in %d lines", lines)
	}
	if c.Failed {
		what += " of a failure"
	}
	return what
}

// describeTallies says how many things of each kind are gone, as in ", with 6 of 8 records".
func describeTallies(tallies []judge.Tally, kept []judge.Span) string {
	const most = 4
	var counts []string
	for _, tally := range tallies {
		hidden := len(tally.Starts)
		for _, span := range kept {
			hidden -= sort.SearchInts(tally.Starts, span.End) - sort.SearchInts(tally.Starts, span.Start)
		}
		total := strconv.Itoa(len(tally.Starts))
		if tally.Cut {
			total += "+"
		}
		if hidden > 0 && len(counts) < most {
			counts = append(counts, fmt.Sprintf("%d of %s %s", hidden, total, tally.Noun))
		}
	}
	if counts == nil {
		return ""
	}
	return ", with " + strings.Join(counts, " and ")
}

// describeTerms names the terms of a search that occur only in the gaps. They would seem to have no match.
func (c *cutter) describeTerms() string {
	if len(c.kept) == 0 {
		return ""
	}
	shown := c.out.String()
	var unseen []string
	for _, term := range c.Terms {
		if !strings.Contains(shown, term) && strings.Contains(c.Text, term) {
			unseen = append(unseen, term)
		}
	}
	if unseen == nil {
		return ""
	}
	return ", some with " + strings.Join(unseen, "|")
}

func (c *cutter) atLineStart(at int) bool {
	return at == 0 || at == len(c.Text) || c.Text[at-1] == '\n'
}

// advance passes over the text up to end, and returns it with the lines that it touches.
func (c *cutter) advance(end int) (string, branch.LineRange) {
	passed := c.Text[c.at:end]
	lines := branch.LineRange{First: c.newlines + 1, Last: c.newlines + branch.CountLines(passed)}
	c.at = end
	c.newlines += strings.Count(passed, "\n")
	return passed, lines
}

// keep shows the text up to end, and notes the lines that it holds whole.
func (c *cutter) keep(end int) {
	startsLine := c.atLineStart(c.at)
	text, lines := c.advance(end)
	c.out.WriteString(text)
	if !startsLine {
		lines.First++
	}
	if !c.atLineStart(end) {
		lines.Last--
	}
	if lines.First <= lines.Last {
		c.kept = append(c.kept, lines)
	}
}

// hide puts a marker, on a line of its own, for any text up to end.
func (c *cutter) hide(end int) {
	if end == c.at {
		return
	}
	if !c.atLineStart(c.at) {
		c.out.WriteByte('\n')
	}
	isWholeLines := c.atLineStart(c.at) && c.atLineStart(end)
	text, lines := c.advance(end)
	c.hiddenLines += branch.CountLines(text)
	c.hiddenBytes += len(text)
	if isWholeLines {
		c.out.WriteString(c.markerFor(text, lines) + "\n")
	} else {
		c.cutsLine = true
		c.out.WriteString(marker.Gap + "\n")
	}
}

func (c *cutter) markerFor(hidden string, lines branch.LineRange) string {
	// The counts of a diff that the host cut short would read as those of the whole change.
	if c.Kinds.Has(call.Patch) && !c.IsCutAt(c.at) {
		if added, removed := excerpt.Changes(hidden); added+removed > 0 {
			if excerpt.EndsInsideHunk(hidden) {
				return marker.SomeChanges(added, removed)
			}
			return marker.Changes(added, removed)
		}
	}
	if c.numbered == nil {
		return marker.Gap
	}
	return c.numbered(lines)
}

func countKept(kept []branch.LineRange) int {
	lines := 0
	for _, run := range kept {
		lines += run.Last - run.First + 1
	}
	return lines
}
