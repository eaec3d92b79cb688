package excerpt

import (
	"cmp"
	"slices"
	"strings"

	"github.com/jevctx/jevctx/judge"
	"github.com/jevctx/jevctx/judge/call"
	"github.com/jevctx/jevctx/judge/outline"
)

// A draft is a result whose lines the table's rules are marking.
type draft struct {
	call.Result
	lines []outline.Line
	// marks is parallel to the lines.
	marks []mark
	// outlineRoom is how many more bytes the outline of source may take, and definitions are the lines that it could hold.
	outlineRoom int
	definitions []int
	tallies     []judge.Tally
	scratch     *scratch
}

// A mark is what the rules have decided about one line.
type mark struct {
	// parent is the line without which this one could be misread.
	parent int32
	// joined says that the line is of one part with the line before it.
	joined   bool
	required bool
	// ofHost marks the host's own words and a script's labels, and inBlock the lines of a definition or a hunk.
	// Later rules leave both alone.
	ofHost, inBlock bool
}

// newDraft starts from the outline, in which a line depends on what it stands under,
// and keeps the host's words and a script's labels.
func newDraft(result call.Result, lines []outline.Line, space *scratch) *draft {
	d := &draft{Result: result, lines: lines, marks: zeroed(&space.marks, len(lines)), scratch: space}
	// Without the next label, one command's output would read as another's, and an empty one as hidden.
	host := slices.Concat(result.Host, result.Labels)
	slices.SortFunc(host, func(a, b call.Span) int { return cmp.Compare(a.Start, b.Start) })
	for n := range lines {
		for len(host) > 0 && host[0].End <= int(lines[n].Start) {
			host = host[1:]
		}
		if len(host) > 0 && host[0].Start < int(lines[n].End) {
			d.marks[n] = mark{parent: outline.NoParent, required: true, ofHost: true}
			continue
		}
		d.marks[n].parent = lines[n].Parent
		d.marks[n].joined = n > 0 && lines[n-1].Wraps && !d.marks[n-1].ofHost
	}
	return d
}

func (d *draft) body(n int) string { return d.lines[n].Body(d.Text) }

// unnumbered returns a line with its indent and its sign, but without its number.
func (d *draft) unnumbered(n int) string {
	line := d.Text[d.lines[n].Start:d.lines[n].End]
	if d.lines[n].Prefix == outline.Numbered {
		line, _ = outline.CutNumber(line)
	}
	return line
}

// continuesLine reports whether a piece belongs to the line before it, in a block that starts at head.
// An escaped newline starts a line of its own only if the whole block is in a string.
func (d *draft) continuesLine(n, head int) bool {
	return d.lines[n].Role == outline.Continuation || !d.startsLine(n) && !d.lines[head].Piece
}

// startsLine is false for the later pieces of a long line.
func (d *draft) startsLine(n int) bool { return n == 0 || d.Text[d.lines[n].Start-1] == '\n' }

// firstFree returns the first free line that says something, which a rule of dashes does not, or -1.
func (d *draft) firstFree() int {
	for n := range d.lines {
		if d.isFree(n) && strings.Trim(d.body(n), "-=") != "" {
			return n
		}
	}
	return -1
}

// isFree reports whether a line has text that no rule has claimed.
func (d *draft) isFree(n int) bool {
	// A line with terminal escapes is never split, and may be a progress bar of any length.
	const longest = 4 * outline.LongLine
	return !d.isClaimed(n) && d.body(n) != "" && d.lines[n].Size() <= longest
}

func (d *draft) isClaimed(n int) bool { return d.marks[n].ofHost || d.marks[n].inBlock }

// group makes one part of the lines from first up to end, under a parent.
func (d *draft) group(first, end int, parent int32) {
	for n := first; n < end; n++ {
		d.marks[n].parent = parent
		d.marks[n].joined = n > first
	}
	if end < len(d.marks) {
		d.marks[end].joined = false
	}
}

// claim keeps later rules away from the lines from first up to end.
func (d *draft) claim(first, end int) {
	for n := first; n < end; n++ {
		d.marks[n].inBlock = true
	}
}

// tally notes that some lines are each a thing of one kind.
func (d *draft) tally(noun string, lines []int) {
	if len(lines) < 2 {
		return
	}
	starts := make([]int, len(lines))
	for i, n := range lines {
		starts[i] = int(d.lines[n].Start)
	}
	d.tallies = append(d.tallies, judge.Tally{Noun: noun, Starts: starts})
}

// parts turns the marks into parts.
func (d *draft) parts() Parts {
	parts := make(Parts, 0, d.countParts())
	partOf := zeroed(&d.scratch.partOf, len(d.lines))
	for n, m := range d.marks {
		line := &d.lines[n]
		parent := outline.NoParent
		if m.parent != outline.NoParent {
			parent = partOf[m.parent]
		}
		joinsLast := n > 0 && (m.joined || d.fillsPiece(n, parent, parts))
		if !joinsLast {
			parts = append(parts, Part{Span: judge.Span{Start: int(line.Start)}, FirstLine: n, Parent: parent})
		}
		partOf[n] = len(parts) - 1
		part := &parts[partOf[n]]
		part.End = int(line.End)
		part.EndLine = n + 1
		part.Required = part.Required || m.required
	}
	for n := len(parts) - 1; n >= 0; n-- {
		part := &parts[n]
		part.Next = max(part.Next, n+1)
		if part.Parent != outline.NoParent {
			parent := &parts[part.Parent]
			parent.Next = max(parent.Next, part.Next)
			parent.Required = parent.Required || part.Required
		}
	}
	return parts
}

// countParts returns the most parts that the marks can make.
func (d *draft) countParts() int {
	count := 1
	for _, m := range d.marks {
		if !m.joined {
			count++
		}
	}
	return count
}

// fillsPiece reports whether a piece of a long line should join the last part, which is too short to read alone.
// It must not leave that part's block, or each block would come to depend on the one before.
func (d *draft) fillsPiece(n, parent int, parts Parts) bool {
	last := &parts[len(parts)-1]
	if last.Required || d.marks[n].required || d.marks[n].inBlock {
		return false
	}
	isInBlock := parent == last.Parent || parent == len(parts)-1
	return isInBlock && d.Text[last.End-1] != '\n' && last.Size() < outline.LeastPiece
}
