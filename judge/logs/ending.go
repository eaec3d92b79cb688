package logs

import (
	"slices"
	"strings"
	"sync"
	"unicode"
)

const (
	// lastLines and mostTotals bound what is kept of a log's end, and of its passing and its failing totals each.
	lastLines, mostTotals = 2, 3
	// enoughOfEnd is the bytes of a last line that spare the one before it.
	enoughOfEnd = 80
	// longestTotals is the most bytes of a line that counts as totals. A longer one only mentions a count.
	longestTotals = 200
)

var generalLexicon = sync.OnceValue(func() *lexicon { return newLexicon("") })

// Ending returns the indexes, in order, of the lines that say how a command ended: its last lines, its totals,
// its exit status, its first and last error, and the last job that it lists as unfinished.
//
// A pipe hides the exit status, so the lines decide and failed only adds to them.
func Ending(lines []string, failed bool) []int {
	var last, passing, failing, exits, errors, unfinished []int
	errorIsLogged := false
	lastBytes := 0
	var buffer []byte
	for i, line := range slices.Backward(lines) {
		if !strings.ContainsFunc(line, isWordy) {
			continue
		}
		if strings.Contains(line, "\x1b") {
			line = WithoutEscapes(line)
		}
		if lastBytes < enoughOfEnd {
			last = appendUpTo(last, i, lastLines)
			lastBytes += len(line)
		}
		buffer = append(buffer[:0], line...)
		t := generalLexicon().read(buffer)
		isTotals := len(line) <= longestTotals && (t.has(totals) || labelsTotals(line))
		switch {
		case t.has(scriptLine):
		case isTotals && t.has(errorLine):
			failing = appendUpTo(failing, i, mostTotals)
		case isTotals && !strings.Contains(line, " 0 passed") && !t.has(routine|testStart):
			passing = appendUpTo(passing, i, mostTotals)
		case t.has(failedExit):
			exits = appendUpTo(exits, i, 1)
		case slices.Contains(last, i):
			// It stays anyway, and a closing "FAIL" does not say what failed.
		case t.has(errorLine) || hasField(line, failedStates):
			isLogged := t.has(logLevel | timestamped)
			if errors == nil {
				errors = []int{i}
				errorIsLogged = isLogged && len(passing) > 0
			} else if !isLogged {
				// The last error alone would read as the only one.
				errors = []int{errors[0], i}
				errorIsLogged = false
			}
		case unfinished == nil && hasField(line, unfinishedStates):
			unfinished = []int{i}
		}
	}
	// Tests that pass often log the errors that they provoke.
	if errorIsLogged && !failed && len(failing)+len(exits) == 0 {
		errors = nil
	}
	ending := slices.Concat(last, passing, failing, exits, errors, unfinished)
	slices.Sort(ending)
	return slices.Compact(ending)
}

// labelsTotals finds the totals of .NET, Maven and Gradle, which put no number before a word.
func labelsTotals(line string) bool {
	return strings.Contains(line, ", Total:") || strings.Contains(line, "Tests run:") || strings.Contains(line, "BUILD SUCCESS")
}

func isWordy(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

func appendUpTo(indexes []int, index, most int) []int {
	if len(indexes) >= most {
		return indexes
	}
	return append(indexes, index)
}

// The states in which a table or a JSON value lists a job.
var (
	failedStates     = []string{"fail", "failed", "failure", "cancelled", "timed_out"}
	unfinishedStates = []string{"pending", "queued", "in_progress", "running"}
)

// hasField reports whether one of some words is a whole cell of a table with tabs, or a whole string value in JSON.
func hasField(line string, words []string) bool {
	for _, separator := range []string{"\t", `"`} {
		before, rest, found := strings.Cut(line, separator)
		for found {
			isValue := separator == "\t" || strings.HasSuffix(strings.TrimSpace(before), ":")
			before, rest, found = strings.Cut(rest, separator)
			if isValue && slices.ContainsFunc(words, func(word string) bool { return strings.EqualFold(before, word) }) {
				return true
			}
		}
	}
	return false
}
