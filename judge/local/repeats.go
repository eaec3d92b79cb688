package local

import (
	"strings"

	"github.com/zeebo/xxh3"
)

// A Repeat is a run of whole lines that an earlier text also has, in the same order and between the same two lines.
type Repeat struct {
	Span
	// Source is the index of the earlier text.
	Source int
}

// lineHash fingerprints a line, apart from its number, which differs from one read of a file to the next.
func lineHash(line string) uint64 {
	line, _ = cutNumber(line)
	return xxh3.HashString(strings.TrimRight(line, "\r\n"))
}

func lineHashes(text string) []uint64 {
	hashes := make([]uint64, 0, strings.Count(text, "\n")+1)
	for line := range strings.Lines(text) {
		hashes = append(hashes, lineHash(line))
	}
	return hashes
}

// FindRepeats returns the runs of at least least bytes in text that one of the sources has too.
func FindRepeats(text string, sources []string, least int) []Repeat {
	type place struct{ source, line int }
	// Trying only a few places for each line keeps the work linear in texts that repeat themselves.
	const mostPlaces = 8
	lines := lineHashes(text)
	places := make(map[uint64][]place, len(lines))
	for _, hash := range lines {
		places[hash] = nil
	}
	earlier := make([][]uint64, len(sources))
	for source := len(sources) - 1; source >= 0; source-- {
		earlier[source] = lineHashes(sources[source])
		for line, hash := range earlier[source] {
			if found, wanted := places[hash]; wanted && len(found) < mostPlaces {
				places[hash] = append(found, place{source, line})
			}
		}
	}
	starts := make([]int, 1, len(lines)+1)
	for line := range strings.Lines(text) {
		starts = append(starts, starts[len(starts)-1]+len(line))
	}
	var repeats []Repeat
	for at := 0; at < len(lines); {
		var best place
		longest := 0
		for _, p := range places[lines[at]] {
			other, length := earlier[p.source][p.line:], 0
			for length < len(other) && at+length < len(lines) && other[length] == lines[at+length] {
				length++
			}
			if length > longest {
				best, longest = p, length
			}
		}
		if longest > 2 && starts[at+longest-1]-starts[at+1] >= least {
			repeats = append(repeats, Repeat{Span{starts[at+1], starts[at+longest-1]}, best.source})
			at += longest - 1
		}
		at++
	}
	return repeats
}

// SameOutput reports whether a text is an earlier one again, apart from a few short lines such as a timing or a run's id.
func SameOutput(text, earlier string) bool {
	const mostNovelLines, mostNovelShare = 3, 0.1
	known := map[uint64]bool{}
	for _, hash := range lineHashes(earlier) {
		known[hash] = true
	}
	lines, bytes := 0, 0
	for line := range strings.Lines(text) {
		if !known[lineHash(line)] {
			lines, bytes = lines+1, bytes+len(line)
		}
	}
	return lines <= mostNovelLines && float64(bytes) <= mostNovelShare*float64(len(text))
}
