package logs

import "bytes"

// This file knows how common tools word a passing test and a step of progress.

// noiseSigns says whether a line, without its timestamp, reports a passing test or progress.
func noiseSigns(text []byte, t *traits) sign {
	if t.has(errorLine | failedExit) {
		return 0
	}
	const mostLabels = 3
	for range mostLabels + 1 {
		text = trimStart(text)
		switch {
		case len(text) == 0:
			return 0
		case startsWithAny(text, "=== RUN ", "=== PAUSE ", "=== CONT ", "=== NAME ", "# Subtest: ", "[ RUN  "):
			return passingTest | testStart
		case startsWithAny(text, "--- PASS: "):
			return passingTest
		case opensWithPass(text):
			if hasMeasurement(text) || containsAny(text, "# SKIP", "# skip", "# TODO", " skipped") {
				return 0
			}
			return passingTest
		case opensWithProgress(text):
			if reportsTrouble(text, t) {
				return 0
			}
			return progress
		case endsWithPass(text):
			return passingTest
		}
		label := labelSize(text)
		if label == 0 {
			break
		}
		text = text[label:]
	}
	return 0
}

// reportsTrouble tells "Downloading a.tar failed" from "Compiling anyhow-error v1.0".
func reportsTrouble(text []byte, t *traits) bool {
	if t.has(saysFailed|warning) || t.hasAll(complaint|errorWord) {
		return true
	}
	return t.has(complaint|errorWord) && count(text, " ") > 3
}

// labelSize measures what a task runner or a logger puts before a line.
func labelSize(text []byte) int {
	field, _ := cutField(text)
	switch {
	case text[0] == '[': // "[INFO]", "[ 3/80]"
		return bytes.IndexByte(text, ']') + 1
	case text[0] == '#' && madeOf(field, "#"+digits), // "#7"
		isDigit(text[0]) && madeOf(field, "./"+digits),  // "0.52"
		lastByte(field) == ':' && count(field, ":") > 1, // "web:test:"
		startsWithAny(text, "go: ", "remote: ", "INFO "):
		return len(field)
	}
	return 0
}

var passOpenings = []string{
	"ok ", "ok\t", "✓ ", "✔ ", "√ ", "PASS ", "PASS: ", "PASSED ", "Passed ", "(pass) ", "[       OK ]", "[PASS]",
}

func opensWithPass(text []byte) bool {
	if text[0] == '?' {
		return endsWithAny(text, "[no test files]")
	}
	// Code has lines such as "ok := f()".
	return startsWithAny(text, passOpenings...) && !startsWithAny(text[len("ok "):], "=", ":= ", "&& ")
}

func endsWithPass(text []byte) bool {
	if endsWithAny(text, "%]") {
		// pytest ends a line with how far it has got. Before that may stand a file's tests, one dot each.
		percent := max(0, bytes.LastIndexByte(text, '['))
		text = bytes.TrimRight(text[:percent], " ")
		if dots := lastField(text); len(dots) > 0 && madeOf(dots, ".") {
			return true
		}
	}
	switch lastByte(text) {
	case 'k', 'K':
		return endsWithAny(text, "... ok", "...ok", "... OK", "...OK", ".. ok")
	case 'D':
		return endsWithAny(text, " PASSED") && containsAny(text, "::", " > ")
	case '.':
		return madeOf(text, ".") && len(text) > len("...")
	case 'c':
		return endsWithAny(text, " sec") && containsAny(text, "..   Passed ")
	}
	if startsWithAny(text, "Start ") { // CTest's "Start 12: name"
		fields := bytes.Fields(text)
		return len(fields) == 3 && lastByte(fields[1]) == ':'
	}
	return startsWithAny(text, "Tests run: ") && containsAny(text, "Failures: 0, Errors: 0, Skipped: 0, Time elapsed")
}

// hasMeasurement reports whether a line that starts as a pass also gives a figure other than a duration:
// a share, a named value or a column.
func hasMeasurement(text []byte) bool {
	for i := 1; i < len(text); i++ {
		if text[i] == '%' && isDigit(text[i-1]) && byteAt(text, i+1) != ']' {
			return true
		}
		if !isDigit(text[i]) || !startsValue(text, i) {
			continue
		}
		field, _ := cutField(text[i:])
		_, isDuration := seconds(field)
		isInName := containsAny(field, "]", ")", "›") || containsAny(text, "[")
		if !isDuration && !isInName {
			return true
		}
	}
	return false
}

// startsValue reports whether text[i] follows a name or starts a column.
func startsValue(text []byte, i int) bool {
	if text[i-1] == ' ' {
		// The number just after "ok" only counts the tests.
		return i > len("PASS: ") && isOneOf(text[i-2], " :|")
	}
	return text[i-1] == '=' || text[i-1] == '\t'
}

var (
	progressOpenings = []string{
		"Building C object ", "Building CXX object ", "Built target ",
		"Preparing to unpack ", "Selecting previously unselected ", "Setting up ",
		"Requirement already satisfied: ", "Using cached ", "Progress (", "Progress: ",
		"Receiving objects: ", "Resolving deltas: ", "Counting objects: ", "Compressing objects: ", "Updating files: ",
	}
	dockerLayerStates = []string{
		"Pulling fs layer", "Waiting", "Verifying Checksum", "Download complete", "Pull complete", "Already exists",
	}
)

// opensWithProgress knows the words of builds and downloads.
// It leaves out those that may report a change, such as "creating" and "deleting".
func opensWithProgress(text []byte) bool {
	if !isLetter(text[0]) {
		return startsWithAny(text, "━━")
	}
	first, rest := cutField(text)
	switch string(first) {
	case "Compiling", "compiling", "Downloading", "downloading", "Downloaded", "Unpacking", "Linking",
		"Extracting", "extracting", "Collecting", "CC", "CXX":
		subject := bytes.TrimSpace(rest)
		setsVariable := startsWithAny(subject, "=", ":=", "?=")
		return len(rest) > 0 && count(subject, " ") <= 10 && !setsVariable
	case "Checking", "Fresh", "Documenting":
		_, version, _ := bytes.Cut(rest, []byte(" v"))
		return isDigit(byteAt(version, 0))
	case "Fetching", "fetching":
		return count(rest, " ") <= 1
	}
	isApt := startsWithAny(first, "Get:", "Hit:") && isDigit(byteAt(first, len("Get:")))
	isLayer := len(first) == len("0123456789ab:") && lastByte(first) == ':' && startsWithAny(rest, dockerLayerStates...)
	return isApt || isLayer || startsWithAny(text, progressOpenings...)
}

// isTestMetadata recognises the block that TAP puts under each test.
func isTestMetadata(line []byte) bool {
	text := bytes.TrimSpace(withoutTimestamp(line))
	isFence := string(text) == "---" || string(text) == "..."
	return isFence || startsWithAny(text, "duration_ms: ", "type: 'test'", "type: 'suite'", "1..")
}
