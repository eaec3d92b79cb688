package logs

import (
	"bytes"
	"unicode/utf8"
)

// A sign is something that a line shows.
type sign uint32

const (
	// Signs of trouble.
	errorLine  sign = 1 << iota // announces a failure: "error:", "FAILED", "TypeError:"
	errorWord                   // has a word of failure somewhere
	saysFailed                  // says somewhere that something did fail
	complaint                   // "cannot", "not found"
	warning
	failedExit // gives an exit status other than zero
	scriptLine // is code that only speaks of a failure, such as a script that CI echoes

	// Signs of routine.
	looksPassed // seems to report a test that needs no attention
	passingTest // is surely a passing test's line, and says nothing more
	testStart   // says that a test has started
	progress    // is surely a step of a build or a download
	routine     // starts with a log level or a word of progress

	// Signs of form.
	totals      // "3 passed"
	hasLocation // holds file.ext:line
	indented
	blank
	timestamped  // starts with a time
	logLevel     // starts with a log level
	noPlainWords // has only names and numbers in its first fields
	redrawn      // was overwritten after a carriage return
	overflow     // continues a line that was too long for one piece
)

// shapeFields is how many fields of a line decide its shape.
const shapeFields = 6

// traits are all that scoring needs to know of a line.
// Its hashes say which lines are alike. For "Compiling serde_json v1.0 at build.rs:12" they are of:
//
//	prefix   Compiling
//	shape    Compiling * at *
//	wording  compiling serde json v 1 at build rs 12
//	numbers  1 0 12
type traits struct {
	signs sign
	// prefix hashes the line up to its first plain word, and shape its first fields. Both mask names and numbers.
	prefix, shape uint64
	// wording hashes all the words, and the numbers that are part of a name or a location.
	wording uint64
	// numbers hashes all the numbers.
	numbers uint64
	// terms has a bit for each term of the task that the line holds.
	terms uint64
}

// has reports whether the line shows any of these signs.
func (t *traits) has(signs sign) bool { return t.signs&signs != 0 }

func (t *traits) hasAll(signs sign) bool { return t.signs&signs == signs }

func (t *traits) set(signs sign, when bool) {
	if when {
		t.signs |= signs
	}
}

// A lineReader works out the traits of one line, in one pass.
// A field is a run of visible characters. It is plain if it is a single word without digits.
type lineReader struct {
	*lexicon
	traits
	text []byte
	// indent is where the first field starts.
	indent int
	// words counts the words so far. shapedFields counts the fields in the shape, and plainFields its plain ones.
	words, shapedFields, plainFields int

	// What came just before the reader's place.
	previous              role
	afterCount, afterZero bool
	afterExit             bool // words such as "exited with code"
	afterMasked           bool // a field that the shape masks

	notASCII bool
}

func (l *lexicon) read(line []byte) traits {
	line = withoutCarets(line)
	text := withoutTimestamp(line)
	r := lineReader{lexicon: l}
	r.set(timestamped, len(text) < len(line))
	text = trimEnd(text)
	r.text = text
	r.indent = skipRange(text, 0, 0, ' ')
	r.set(blank, len(text) == 0)
	r.set(indented, r.indent > 0)
	for i := r.indent; i < len(text); i = skipRange(text, i, 0, ' ') {
		i = r.readField(i)
	}
	r.readMark(text[r.indent:])
	if r.notASCII {
		r.readOtherScripts()
	}
	// A passing test may have any words in its name.
	if r.has(looksPassed) && !r.hasAll(totals|errorLine) {
		r.signs &^= errorLine | errorWord | saysFailed | complaint | warning | failedExit
	}
	r.set(noPlainWords, r.plainFields == 0)
	r.signs |= noiseSigns(text[r.indent:], &r.traits)
	return r.traits
}

func (r *lineReader) at(i int) byte { return byteAt(r.text, i) }

// readField reads the field that starts at start, and returns its end.
func (r *lineReader) readField(start int) int {
	text := r.text
	var lastWord, otherScript uint64 // hashes
	var words, numbers int
	i := start
	for i < len(text) && text[i] > ' ' {
		c := text[i]
		if !isLetter(c) && !isDigit(c) {
			if c >= utf8.RuneSelf {
				otherScript = otherScript*131 + uint64(c)
			}
			i++
			continue
		}
		hash, end := scanWord(text, i)
		known := r.find(hash)
		if known.term != 0 {
			r.terms |= 1 << (known.term - 1)
		}
		if isDigit(c) {
			r.readNumber(hash, i, end)
			numbers++
		} else {
			if known.role.is(^filler) {
				r.readKnownWord(known.role, i, end)
			}
			r.passWord(hash, known.role)
			lastWord = hash
			words++
		}
		i = end
	}
	if otherScript != 0 {
		r.notASCII = true
		r.wording = mix(r.wording, otherScript)
	}
	if r.shapedFields < shapeFields {
		r.addToShape(lastWord^otherScript, text[start], numbers > 0 || words > 1)
	}
	return i
}

// passWord moves the reader past a word.
func (r *lineReader) passWord(hash uint64, role role) {
	r.wording = mix(r.wording, hash)
	r.afterExit = role.is(exiting) || r.afterExit && role.is(status)
	r.previous = role
	r.afterCount = false
	r.afterZero = false
	r.words++
}

// addToShape adds a field by its word or, if it has none, by its first byte. A run of masked fields counts as one.
func (r *lineReader) addToShape(word uint64, first byte, masked bool) {
	switch {
	case masked && r.afterMasked:
		return
	case masked:
		r.shape = mix(r.shape, 1)
	case word == 0:
		r.shape = mix(r.shape, uint64(first))
	default:
		r.shape = mix(r.shape, word)
	}
	if r.plainFields == 0 {
		r.prefix = r.shape
	}
	countIf(&r.plainFields, !masked && word != 0)
	r.afterMasked = masked
	r.shapedFields++
}

func (r *lineReader) readNumber(hash uint64, start, end int) {
	before := r.at(start - 1)
	isLineNumber := (before == ':' || before == '(') && r.endsFileName(start-1)
	if isLineNumber || isLetter(before) || before == '_' {
		r.wording = mix(r.wording, hash)
	}
	r.numbers = mix(r.numbers, hash)
	r.set(hasLocation, isLineNumber)
	r.afterCount = before == ' ' && r.at(end) == ' '
	r.afterZero = string(r.text[start:end]) == "0" && before != '.' && before != ':'
	isStatus := r.afterExit && r.previous.is(status) && !isLetter(before)
	r.set(failedExit, isStatus && !r.afterZero)
}

// endsFileName reports whether an extension such as ".go" ends at i.
func (r *lineReader) endsFileName(i int) bool {
	start := i
	for start > i-5 && isLower(r.at(start-1)) {
		start--
	}
	return start < i && r.at(start-1) == '.'
}

// readMark notes the marks with which test runners start a line.
func (r *lineReader) readMark(text []byte) {
	failed := false
	switch mark, _ := utf8.DecodeRune(text); mark {
	case '✓', '✔', '√', '✅':
		r.signs |= looksPassed
	case '✗', '✘', '✕', '✖', '×', '❌', '●', '⨯':
		failed = true
	case 'E':
		failed = startsWithAny(text, "E  ", "E: ")
	}
	if failed {
		r.signs &^= looksPassed
		r.signs |= errorLine
	}
}

func (r *lineReader) readOtherScripts() {
	r.set(errorLine, containsAny(r.text, foreignFailures[:]...))
	for _, term := range r.foreign {
		if bytes.Contains(r.text, term.text) {
			r.terms |= term.bit
		}
	}
}
