package logs

import (
	"slices"
	"strings"
	"sync"
	"unicode"
)

const (
	// lastLines bounds what is kept of a log's end, and enoughOfEnd is the bytes of a last line that spare the one before it.
	lastLines, enoughOfEnd = 2, 80
	// mostTotals bounds the passing and the failing totals each, and mostAlike those of one tool, so that they leave room for another's.
	mostTotals, mostAlike = 5, 2
)

var generalLexicon = sync.OnceValue(func() *lexicon { return newLexicon("") })

// An Ending says how a command ended. Its lists hold indexes of lines, in order.
type Ending struct {
	// Lines are those that must stay: the last ones, the totals, the exit status, the first and the last error, each failed hook,
	// the last word of success after those, the last job that is listed as unfinished,
	// and how each job ended that an earlier refresh lists as unfinished.
	Lines []int
	// These are all the lines of their kinds. Without their number, the few that stay would read as the only ones.
	Errors, Warnings, Totals, Unfinished []int
}

// FindEnding reads a command's output. A pipe hides the exit status, so the lines decide and failed only adds to them.
func FindEnding(lines []string, failed bool) Ending {
	r := endingReader{jobs: map[string]listing{}}
	for i, line := range slices.Backward(lines) {
		if strings.ContainsFunc(line, isWordy) {
			r.read(i, line)
		}
	}
	// Tests that pass often log the errors that they provoke.
	passed := !failed && len(r.failing)+len(r.exits) == 0
	if passed && r.errorsAreLogged {
		r.errors = nil
		r.outerErrors = nil
	}
	kept := slices.Concat(r.last, firstOf(r.exits), r.outerErrors, r.success, fewOf(r.passing), fewOf(r.failing))
	kept = slices.Concat(kept, firstOf(r.unfinished), r.settled, r.failedHooks)
	slices.Sort(kept)
	slices.Reverse(r.errors)
	slices.Reverse(r.warnings)
	slices.Reverse(r.totals)
	slices.Reverse(r.unfinished)
	return Ending{Lines: slices.Compact(kept), Errors: r.errors, Warnings: r.warnings, Totals: r.totals, Unfinished: r.unfinished}
}

// An endingReader sorts a log's lines, from the last to the first.
type endingReader struct {
	last, exits, success, unfinished []int
	errors, warnings, totals         []int
	passing, failing                 []totalsLine
	failedHooks                      []int
	// outerErrors are the last error and the first.
	outerErrors []int
	// errorsAreLogged says that a logger wrote every error, and that passing totals follow them.
	errorsAreLogged bool
	// jobs holds the last listing of each job, and settled those that end a job which was listed as unfinished.
	jobs      map[string]listing
	settled   []int
	lastBytes int
	buffer    []byte
}

// A listing is a line that gives a job's state.
type listing struct {
	index    int
	hasEnded bool
}

type totalsLine struct {
	index int
	// prefix is the same for the lines that one tool prints.
	prefix uint64
}

func (r *endingReader) read(i int, line string) {
	if strings.Contains(line, "\x1b") {
		line = WithoutEscapes(line)
	}
	isLast := r.lastBytes < enoughOfEnd && len(r.last) < lastLines
	if isLast {
		r.last = append(r.last, i)
		r.lastBytes += len(line)
	}
	r.buffer = append(r.buffer[:0], line...)
	t := generalLexicon().read(r.buffer)
	// Half the lines of a verbose run only announce a test.
	if t.has(testStart) {
		return
	}
	isOutdated := r.noteJob(i, line)
	switch isTotals := sumsUp(line, &t); {
	case t.has(scriptLine):
	case isFailedHook(line):
		r.failedHooks = append(r.failedHooks, i)
		r.addError(i, isLast, false)
	case isTotals && t.has(errorLine|saysFailed):
		r.failing = append(r.failing, totalsLine{i, t.prefix})
		r.totals = append(r.totals, i)
	case isTotals && reportsRun(line, &t):
		r.passing = append(r.passing, totalsLine{i, t.prefix})
		r.totals = append(r.totals, i)
	case t.has(failedExit):
		r.exits = append(r.exits, i)
	case reportsError(line, &t):
		r.addError(i, isLast, t.has(logLevel|timestamped))
	case r.lacksVerdict() && reportsSuccess(line, &t):
		r.success = []int{i}
	case !isOutdated && isUnfinished(line):
		r.unfinished = append(r.unfinished, i)
	case reportsWarning(line, &t):
		r.warnings = append(r.warnings, i)
	}
}

// noteJob reports whether a later line lists the same job, as each refresh of a watched run does.
func (r *endingReader) noteJob(i int, line string) bool {
	job := jobOf(line)
	if job == "" {
		return false
	}
	last, isListed := r.jobs[job]
	switch {
	case !isListed:
		r.jobs[job] = listing{i, !isUnfinished(line)}
	case last.hasEnded && isUnfinished(line):
		// If only this line were in view, the job would seem to be running still.
		r.settled = append(r.settled, last.index)
	}
	return isListed
}

// lacksVerdict reports whether no line so far says how the command went.
func (r *endingReader) lacksVerdict() bool {
	return r.success == nil && r.outerErrors == nil && r.totals == nil
}

func (r *endingReader) addError(i int, isLast, isLogged bool) {
	r.errors = append(r.errors, i)
	switch {
	case isLast:
		// It stays anyway, and a closing "FAIL" does not say what failed.
	case r.outerErrors == nil:
		r.outerErrors = []int{i}
		r.errorsAreLogged = isLogged && len(r.passing) > 0
	case !isLogged:
		r.outerErrors = []int{r.outerErrors[0], i}
		r.errorsAreLogged = false
	}
}

// fewOf returns the indexes of the first few totals.
func fewOf(totals []totalsLine) []int {
	var few []int
	alike := map[uint64]int{}
	for _, line := range totals {
		alike[line.prefix]++
		if alike[line.prefix] <= mostAlike && len(few) < mostTotals {
			few = append(few, line.index)
		}
	}
	return few
}

func firstOf(indexes []int) []int { return indexes[:min(len(indexes), 1)] }

func isWordy(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
