package judge

import (
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/jevctx/jevctx/judge/outline"
)

// lineHash fingerprints a line, apart from its number, which differs from one read of a file to the next.
func lineHash(line string) uint64 {
	line, _ = outline.CutNumber(line)
	return xxh3.HashString(strings.TrimRight(line, "\r\n"))
}

// SameOutput reports whether a text is an earlier one again, apart from a few short lines such as a timing or a run's id.
func SameOutput(text, earlier string) bool {
	const mostNovelLines, mostNovelShare = 3, 0.1
	known := map[uint64]bool{}
	for line := range strings.Lines(earlier) {
		known[lineHash(line)] = true
	}
	lines, bytes := 0, 0
	for line := range strings.Lines(text) {
		if !known[lineHash(line)] {
			lines++
			bytes += len(line)
		}
	}
	return lines <= mostNovelLines && float64(bytes) <= mostNovelShare*float64(len(text))
}
