package logs

import (
	"bytes"
	"slices"

	"github.com/zeebo/xxh3"
)

// Noise is what a log can lose without telling its reader less: passing tests, progress and exact repeats.
// The rules here err towards saying no, since all else stays while there is room.

const (
	// leastNoise is how many passing tests, or lines of progress, a log must have. A few such lines are its message.
	leastNoise = 8
	// leastRepeat is how many lines must repeat an earlier run that they do not directly follow.
	leastRepeat = 8
)

// markNoise finds the window's noise. Repeats count only if asked for, since a file that is shown beside a log may repeat itself.
func markNoise(w []piece, repeats bool) {
	tests, steps := 0, 0
	for i := range w {
		tally(&tests, w[i].has(passing))
		tally(&steps, w[i].has(progress))
	}
	for i := range w {
		p := &w[i]
		after := i > 0 && w[i-1].noise
		switch {
		case p.has(overflow):
			p.noise = after && !p.has(alarm)
		case p.has(blank):
			p.noise = after
		default:
			p.noise = p.has(passing) && tests >= leastNoise || p.has(progress) && steps >= leastNoise ||
				p.has(redrawn) && !p.has(alarm) || after && p.has(indented) && isTestMetadata(p.Text)
		}
	}
	// The line that starts a test says whose output follows it.
	for i := 1; i < len(w); i++ {
		if above, p := &w[i-1], &w[i]; !p.noise && above.has(passing) {
			verdict := p.has(alarm) && !p.has(indented)
			above.noise = above.noise && (verdict || !above.has(starting)) && indentation(p.Text) <= indentation(above.Text)
		}
	}
	if repeats {
		markRepeats(w)
	}
}

func indentation(line []byte) int {
	text, _ := afterStamp(line)
	return len(text) - len(bytes.TrimLeft(text, " \t"))
}

// markRepeats marks the runs of lines that repeat the ones just before them, or a long run from earlier.
func markRepeats(w []piece) {
	latest := map[uint64]int{}
	// The run that is under way starts at first, and its lines equal those a distance above.
	first, distance := 0, 0
	end := func(last int) {
		length := last - first
		if length < distance {
			// The reader needs the first line to see what is repeated.
			first++
		}
		for i := first; distance > 0 && (length >= leastRepeat || length >= max(2, distance)) && i < last; i++ {
			w[i].noise = true
		}
	}
	for i := range w {
		if w[i].noise {
			if distance > 0 && !bytes.Equal(w[i].Text, w[i-distance].Text) {
				end(i)
				distance = 0
			}
			continue
		}
		hash := xxh3.Hash(w[i].Text)
		if distance == 0 || !bytes.Equal(w[i].Text, w[i-distance].Text) {
			end(i)
			first, distance = i, 0
			if earlier, seen := latest[hash]; seen && bytes.Equal(w[i].Text, w[earlier].Text) {
				distance = i - earlier
			}
		}
		latest[hash] = i
	}
	end(len(w))
}

// noiseSigns says whether a line, without its timestamp, reports a passing test or progress.
func noiseSigns(text []byte, t *traits) sign {
	if t.has(alarm | exited) {
		return 0
	}
	for range 4 {
		text = bytes.TrimLeft(text, " \t")
		switch {
		case len(text) == 0:
			return 0
		case startsWithAny(text, "=== RUN ", "=== PAUSE ", "=== CONT ", "=== NAME ", "# Subtest: ", "[ RUN  "):
			return passing | starting
		case startsWithAny(text, "--- PASS: "):
			return passing
		case opensWithPass(text):
			if hasMeasurement(text) || containsAny(text, "# SKIP", "# skip", "# TODO", " skipped") {
				return 0
			}
			return passing
		case opensWithProgress(text):
			if t.has(reported|warned) || t.has(complaint) && t.has(mention) || bytes.Count(text, []byte(" ")) > 3 && t.has(complaint|mention) {
				return 0
			}
			return progress
		case endsWithPass(text):
			return passing
		}
		label := labelSize(text)
		if label == 0 {
			break
		}
		text = text[label:]
	}
	return 0
}

// labelSize measures what a task runner or logger puts before a line: "[INFO]", "[ 3/80]", "#7", "0.52" or "web:test:".
func labelSize(text []byte) int {
	if text[0] == '[' {
		return bytes.IndexByte(text, ']') + 1
	}
	field, _, _ := bytes.Cut(text, []byte(" "))
	if text[0] == '#' && len(bytes.Trim(field, "#0123456789")) == 0 || isDigit(text[0]) && len(bytes.Trim(field, "./0123456789")) == 0 ||
		field[len(field)-1] == ':' && bytes.Count(field, []byte(":")) > 1 || startsWithAny(text, "go: ", "remote: ", "INFO ") {
		return len(field)
	}
	return 0
}

func opensWithPass(text []byte) bool {
	return startsWithAny(text, "ok ", "ok\t", "✓ ", "✔ ", "√ ", "PASS ", "PASS: ", "PASSED ", "Passed ", "(pass) ", "[       OK ]", "[PASS]") &&
		!startsWithAny(text[3:], "=", ":= ", "&& ") ||
		text[0] == '?' && bytes.HasSuffix(text, []byte("[no test files]"))
}

func endsWithPass(text []byte) bool {
	if bytes.HasSuffix(text, []byte("%]")) {
		text = bytes.TrimRight(text[:max(0, bytes.LastIndexByte(text, '['))], " ")
		// A file's tests, one dot each.
		if dots := lastField(text); len(dots) > 0 && len(bytes.Trim(dots, ".")) == 0 {
			return true
		}
	}
	if len(text) == 0 {
		return false
	}
	switch text[len(text)-1] {
	case 'k', 'K':
		return endsWithAny(text, "... ok", "...ok", "... OK", "...OK", ".. ok")
	case 'D':
		return bytes.HasSuffix(text, []byte(" PASSED")) && containsAny(text, "::", " > ")
	case '.':
		return len(bytes.Trim(text, ".")) == 0 && len(text) > len("...")
	case 'c':
		return bytes.HasSuffix(text, []byte(" sec")) && containsAny(text, "..   Passed ")
	}
	return startsWithAny(text, "Tests run: ") && containsAny(text, "Failures: 0, Errors: 0, Skipped: 0, Time elapsed") ||
		startsWithAny(text, "Start ") && len(bytes.Fields(text)) == 3 && bytes.HasSuffix(bytes.Fields(text)[1], []byte(":"))
}

// hasMeasurement reports whether a line that starts as a pass also gives a figure other than a duration: a share, a named value or a column.
func hasMeasurement(text []byte) bool {
	for i := 1; i < len(text); i++ {
		switch c := text[i]; {
		case c == '%' && isDigit(text[i-1]) && !bytes.HasPrefix(text[i:], []byte("%]")):
			return true
		case isDigit(c) && (text[i-1] == '=' || text[i-1] == '\t' || i > 6 && text[i-1] == ' ' && bytes.IndexByte([]byte(" :|"), text[i-2]) >= 0):
			field, _, _ := bytes.Cut(text[i:], []byte(" "))
			if _, isDuration := seconds(field); !isDuration && !containsAny(field, "]", ")", "›") && bytes.Count(text, []byte("[")) == 0 {
				return true
			}
		}
	}
	return false
}

// opensWithProgress knows the words of builds and downloads. It leaves out those that may report a change, such as "creating" and "deleting".
func opensWithProgress(text []byte) bool {
	if !isLetter(text[0]) {
		return startsWithAny(text, "━━")
	}
	word, rest, _ := bytes.Cut(text, []byte(" "))
	switch string(word) {
	case "Compiling", "compiling", "Downloading", "downloading", "Downloaded", "Unpacking", "Linking", "Extracting", "extracting", "Collecting", "CC", "CXX":
		return len(rest) > 0 && bytes.Count(bytes.TrimSpace(rest), []byte(" ")) <= 10 && !startsWithAny(bytes.TrimSpace(rest), "=", ":=", "?=")
	case "Checking", "Fresh", "Documenting":
		_, version, _ := bytes.Cut(rest, []byte(" v"))
		return len(version) > 0 && isDigit(version[0])
	case "Fetching", "fetching":
		return bytes.Count(rest, []byte(" ")) <= 1
	}
	return startsWithAny(text, "Building C object ", "Building CXX object ", "Built target ", "Preparing to unpack ", "Selecting previously unselected ", "Setting up ",
		"Requirement already satisfied: ", "Using cached ", "Progress (", "Progress: ", "Receiving objects: ", "Resolving deltas: ", "Counting objects: ",
		"Compressing objects: ", "Updating files: ") ||
		startsWithAny(text, "Get:", "Hit:") && len(word) > 4 && isDigit(word[4]) ||
		len(word) == 13 && word[12] == ':' && startsWithAny(rest, "Pulling fs layer", "Waiting", "Verifying Checksum", "Download complete", "Pull complete", "Already exists")
}

// isTestMetadata recognises the block that TAP puts under each test.
func isTestMetadata(text []byte) bool {
	text, _ = afterStamp(text)
	text = bytes.TrimSpace(text)
	return string(text) == "---" || string(text) == "..." || startsWithAny(text, "duration_ms: ", "type: 'test'", "type: 'suite'", "1..")
}

func endsWithAny(text []byte, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(s string) bool { return len(text) >= len(s) && string(text[len(text)-len(s):]) == s })
}
