package logs

import (
	"bytes"

	"github.com/zeebo/xxh3"
)

// Noise is what a log can lose without telling its reader less: passing tests, progress and exact repeats.
// The rules here err towards saying no, since all else stays while there is room.

const (
	// leastNoise is how many passing tests, or lines of progress, a log must have. A few such lines are its message.
	leastNoise = 8
	// leastRepeat is how many lines must repeat an earlier run that they do not directly follow.
	leastRepeat = 8
	// closingLines is how many lines, such as an exit status, may follow what still counts as the end of a log.
	closingLines = 5
)

// markNoise marks the window's passing tests and progress.
func markNoise(window []piece) {
	var tests, steps int
	for i := range window {
		countIf(&tests, window[i].has(passingTest))
		countIf(&steps, window[i].has(progress))
	}
	var plentiful sign
	if tests >= leastNoise {
		plentiful |= passingTest
	}
	if steps >= leastNoise {
		plentiful |= progress
	}
	afterNoise := false
	for i := range window {
		p := &window[i]
		switch {
		case p.has(overflow):
			p.noise = afterNoise && !p.has(errorLine)
		case p.has(blank):
			p.noise = afterNoise
		case p.has(plentiful), p.has(redrawn) && !p.has(errorLine):
			p.noise = true
		default:
			p.noise = afterNoise && p.has(indented) && isTestMetadata(p.Text)
		}
		afterNoise = p.noise
	}
	for i := 1; i < len(window); i++ {
		if above, p := &window[i-1], &window[i]; !p.noise && above.has(passingTest) && introduces(above, p) {
			above.noise = false
		}
	}
}

// introduces reports whether a test's line says whose output the next line is.
func introduces(test, next *piece) bool {
	isVerdict := next.has(errorLine) && !next.has(indented) // A verdict names its test itself.
	return test.has(testStart) && !isVerdict || indentation(next.Text) > indentation(test.Text)
}

func indentation(line []byte) int {
	text := withoutTimestamp(line)
	return len(text) - len(bytes.TrimLeft(text, " \t"))
}

// markRepeats marks the runs of lines that repeat the ones just before them, or a long run from earlier.
func markRepeats(window []piece, endsLog bool) {
	endRun := func(first, end, distance int) {
		if endsLog && end >= len(window)-closingLines {
			end -= finalState(window, first, end, distance)
		}
		markRun(window[first:end], distance)
	}

	// The run that is under way starts at first, and each of its lines equals the one a distance above it.
	// The distance is zero between runs.
	var first, distance int
	lastSeen := map[uint64]int{}
	for i := range window {
		text := window[i].Text
		if distance > 0 && !bytes.Equal(text, window[i-distance].Text) {
			endRun(first, i, distance)
			distance = 0
		}
		if window[i].noise {
			continue
		}
		hash := xxh3.Hash(text)
		if earlier, seen := lastSeen[hash]; distance == 0 && seen && bytes.Equal(text, window[earlier].Text) {
			first = i
			distance = i - earlier
		}
		lastSeen[hash] = i
	}
	if distance > 0 {
		endRun(first, len(window), distance)
	}
}

// finalState returns how many lines at the end of a repeated run must stay, if the log ends with that run.
// A watched job may end in a state that it had before. Hiding that would leave another state as the last in view.
func finalState(window []piece, first, end, distance int) int {
	if unfinishedRound := (end - first) % distance; unfinishedRound > 0 {
		return unfinishedRound
	}
	if originalIsHidden := window[first-1].noise; originalIsHidden {
		return distance
	}
	return 0
}

// markRun marks a run that repeats the lines a distance above it, if it is long enough.
func markRun(run []piece, distance int) {
	if len(run) < min(leastRepeat, max(2, distance)) {
		return
	}
	if followsOriginal := len(run) >= distance; !followsOriginal {
		run = run[1:] // The reader needs the first line to see what is repeated.
	}
	for i := range run {
		run[i].noise = true
	}
}
