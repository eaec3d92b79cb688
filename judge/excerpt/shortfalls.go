package excerpt

import (
	"strings"

	"github.com/jevctx/jevctx/judge/call"
	"github.com/jevctx/jevctx/judge/outline"
)

// keepShortfalls keeps the lines which say that a result is less than was asked for.
// Without them, what a tool left out or could not read would seem to be in a gap.
func (d *draft) keepShortfalls() {
	const edgeLines, mostRefusals = 3, 3
	refusals, warned := 0, false
	for n := range d.lines {
		line := &d.lines[n]
		isToolsOwn := line.Prefix == outline.Bare && line.Indent == 0 && !line.Piece
		if !isToolsOwn || !d.isFree(n) {
			continue
		}
		isAtEdge := n < edgeLines || n >= len(d.lines)-edgeLines
		switch {
		case isAtEdge && line.Role != outline.Comment && call.SaysCut(d.body(n)):
			d.keepAlone(n)
		case refusals < mostRefusals && isRefusal(d.body(n)):
			d.keepAlone(n)
			refusals++
		case !warned && warnsOfFailure(d.body(n)):
			d.keepAlone(n)
			warned = true
		}
	}
}

// keepPostscript keeps a few lines that follow a numbered file. They have no numbers, so a host or a hook put them there.
func (d *draft) keepPostscript() {
	const longest = 600
	if d.Kinds.Has(call.CommandOutput | call.Rows | call.Patch) {
		return
	}
	for n := len(d.lines) - 1; n >= 0 && len(d.Text)-int(d.lines[n].End) <= longest; n-- {
		if d.lines[n].Prefix != outline.Numbered {
			continue
		}
		for after := n + 1; after < len(d.lines); after++ {
			if d.isFree(after) && d.startsLine(after) {
				d.keepAlone(after)
			}
		}
		return
	}
}

// keepAlone keeps a line that is no part of the text around it.
func (d *draft) keepAlone(n int) {
	d.marks[n].required = true
	if !d.marks[n].joined {
		d.marks[n].parent = outline.NoParent
	}
}

// isRefusal reports whether a line ends in the words by which a shell or the system refuses a program or a file.
func isRefusal(line string) bool {
	switch line[strings.LastIndexByte(line, ':')+1:] {
	case " No such file or directory", " No such file or directory (os error 2)", " Permission denied", " Is a directory",
		" Operation not permitted", " command not found":
		return true
	}
	return strings.HasPrefix(line, "zsh:") || strings.HasPrefix(line, "(eval):") || strings.HasPrefix(line, "fatal: ")
}

// warnsOfFailure reports whether a line is a warning that a step was not done, which a good ending would hide.
func warnsOfFailure(line string) bool {
	const longestLabel = 32
	at := strings.Index(line[:min(len(line), longestLabel)], "arning: ")
	if at < 0 {
		return false
	}
	return startsWithAny(strings.ToLower(line[at+len("arning: "):]), []string{"couldn't ", "could not ", "failed ", "unable to "})
}
