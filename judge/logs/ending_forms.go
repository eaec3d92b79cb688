package logs

import (
	"slices"
	"strings"
)

// This file knows how tools word their totals, their errors and the state of a job.

// longestVerdict is the most bytes of a line that says how a step went. A longer one is more likely prose.
const longestVerdict = 120

// sumsUp reports whether a line gives the totals or the verdict of a run.
func sumsUp(line string, t *traits) bool {
	// A longer line only mentions a count.
	const longest = 200
	switch {
	case len(line) > longest:
		return false
	case t.has(totals), strings.Contains(line, "BUILD SUCCESS"):
		return true
	case t.numbers != 0 && (labelsTotals(line) || listsCounts(line)):
		return true
	}
	// Go gives no totals, but a verdict for each package.
	return strings.HasPrefix(line, "ok  \t") || strings.HasPrefix(line, "FAIL\t")
}

// labelsTotals finds the totals of tools such as .NET, Maven and TAP, which put no number before a word, and those of linters.
func labelsTotals(line string) bool {
	if strings.Contains(line, " pass") && strings.HasSuffix(strings.TrimRight(line, " \r\n"+digits), " pass") {
		return strings.Count(line, " ") == 2
	}
	mayHaveLabel := strings.Contains(line, ":") || strings.Contains(line, "issues found")
	return mayHaveLabel && holdsAny(line, ", Total:", "Tests run:", "Build Summary: ", " issues:", "issues found")
}

func holdsAny(line string, phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(line, phrase) })
}

// reportsRun is false for totals that only announce tests, or that say that none ran.
func reportsRun(line string, t *traits) bool {
	announces := t.has(testStart) || t.has(routine) && !t.has(logLevel)
	return !announces && !holdsAny(line, " 0 passed", "[no tests to run]")
}

// listsCounts reports whether a line is little but counts, as "Plan: 2 to add, 0 to change" and "3/4 steps succeeded; 9 tests" are.
func listsCounts(line string) bool {
	const leastCounts, wordsOfCount, wordsOfLabel = 2, 3, 3
	if !strings.Contains(line, ", ") && !strings.Contains(line, "; ") {
		return false
	}
	counts, words := 0, 0
	followsNumber := false
	for word := range strings.FieldsSeq(line) {
		words++
		countIf(&counts, followsNumber && isLower(word[0]))
		followsNumber = isDigit(word[len(word)-1]) && strings.Trim(word, "(/"+digits) == ""
	}
	return counts >= leastCounts && words <= wordsOfLabel+counts*wordsOfCount
}

// errorOpenings start the errors of git, make and gh, and complaintOpenings those of programs that do not name themselves.
var (
	errorOpenings     = []string{"CONFLICT (", " ! [", "make: *** ", "X "}
	complaintOpenings = []string{"unknown ", "Unknown ", "invalid ", "Invalid ", "Cannot ", "Unable to "}
)

// reportsError also finds the errors that have no word for it.
func reportsError(line string, t *traits) bool {
	opens := func(opening string) bool { return strings.HasPrefix(line, opening) }
	switch {
	case t.has(errorLine), ListsFailure(line), opensFinding(line, "x"), slices.ContainsFunc(errorOpenings, opens):
		return true
	case t.has(warning | indented), !t.has(hasLocation | complaint | saysFailed):
		return false
	case opens("# "), opens("//"):
		return false
	case len(line) > longestVerdict:
	case t.has(saysFailed), strings.Contains(line, " not met"), slices.ContainsFunc(complaintOpenings, opens):
		return true
	}
	source, message, _ := strings.Cut(line, ": ")
	// A program may put its name before the place, as in "vet: cart.go:12:3: undefined: total".
	place, rest, found := strings.Cut(message, ": ")
	mayBeProgram := !strings.Contains(source, " ") && !isRemark(source)
	if mayBeProgram && found && isPlace(place) {
		source = place
		message = rest
	}
	switch {
	case strings.Contains(source, " "), isRemark(source), isRemark(message):
		return false
	case t.has(hasLocation) && strings.Count(source, ":") > 1:
		return true // "cart.go:12:3: declared and not used: total"
	}
	// "cp: cannot stat a.txt", but not "timeout: 30".
	return t.has(complaint) && isLower(line[0]) && strings.Count(message, " ") > 1
}

// opensFinding reports whether a line starts a linter's finding with a sign in place of a word, as those of oxlint and Biome do.
// A sentence or a rule's name follows the sign, which tells it from code.
func opensFinding(line, sign string) bool {
	rest, isIndented := strings.CutPrefix(line, "  ")
	if !isIndented {
		return false
	}
	first, message, _ := strings.Cut(rest, " ")
	if first != sign || message == "" {
		return false
	}
	word, _, _ := strings.Cut(message, " ")
	isSentence := 'A' <= message[0] && message[0] <= 'Z'
	return isSentence || strings.HasSuffix(word, "):")
}

// reportsWarning also finds the warnings that have no word for it.
func reportsWarning(line string, t *traits) bool {
	return t.has(warning) || opensFinding(line, "!") || opensFinding(line, "⚠")
}

// isFailedHook reports whether a line gives a hook's name, a row of dots and its failure, as pre-commit does.
func isFailedHook(line string) bool {
	return strings.HasSuffix(strings.TrimRight(line, " \r\n"), "...Failed")
}

// isPlace reports whether a word gives a file, a line and a column.
func isPlace(word string) bool {
	endsInNumbers := strings.Count(word, ":") == 2 && isDigit(word[len(word)-1])
	mayNameFile := !strings.Contains(word, " ") && strings.Contains(word, ".")
	return endsInNumbers && mayNameFile
}

// isRemark reports whether a text starts with a word by which compilers add to an error.
func isRemark(text string) bool {
	word, _, _ := strings.Cut(text, ":")
	return slices.Contains([]string{"note", "help", "hint", "info"}, word)
}

// reportsSuccess finds lines such as "Build succeeded" and "All checks passed". After an error, they may say that it did no harm.
func reportsSuccess(line string, t *traits) bool {
	if len(line) > longestVerdict || t.has(passingTest) {
		return false
	}
	return strings.TrimSpace(line) == "OK" || holdsAny(line, "ucce", "passed", "complete!", "Finished `")
}

// isUnfinished reports whether a line lists a job that has not ended. gh marks one with a star.
func isUnfinished(line string) bool {
	hasStar := strings.HasPrefix(line, "* ") && strings.Contains(line, " (ID ")
	return hasStar || hasField(line, unfinishedStates) || strings.Contains(line, "IN_PROGRESS")
}

// jobOf returns the id or the name of the job whose state a line of gh gives, if any.
func jobOf(line string) string {
	if _, id, found := strings.Cut(line, "(ID "); found {
		id, _, _ = strings.Cut(id, ")")
		return id
	}
	name, rest, _ := strings.Cut(line, "\t")
	if state, _, _ := strings.Cut(rest, "\t"); state == "pass" || state == "fail" || state == "pending" {
		return name
	}
	return ""
}

// ListsFailure reports whether a row of a table, or a field of JSON or YAML, gives a state of failure.
func ListsFailure(line string) bool {
	line = strings.TrimRight(line, "\r\n")
	return hasField(line, failedStates) || strings.HasSuffix(line, ": Failed")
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
