package logs

import (
	"bytes"
	"unicode/utf8"
)

// A sign is something that a line shows.
type sign uint32

const (
	alarm     sign = 1 << iota // announces a failure: "error:", "FAILED", "TypeError:"
	mention                    // has a failure word in passing
	reported                   // says in passing that something failed
	quoted                     // is code, such as a script that CI echoes
	complaint                  // "cannot", "not found", or red text
	warned
	passed  // reports a test that needs no attention
	totals  // "3 passed"
	exited  // gives an exit status other than zero
	located // holds file.ext:line
	indented
	blank
	stamped  // starts with a time
	levelled // starts with a log level
	routine  // starts with a log level or a word of progress
	redrawn  // was overwritten after a carriage return
	overflow // continues a line that was too long for one piece
	passing  // is surely a passing test's line, and says nothing more
	starting // says that a test has started
	progress // is surely a step of a build or a download
	wordless // has only names and numbers in its first fields
)

// shapeFields is how many fields of a line decide its shape.
const shapeFields = 6

// traits are all that scoring needs to know of a line.
type traits struct {
	signs sign
	// lead hashes the line up to its first plain word, and shape its first fields, with names and numbers masked.
	lead, shape uint64
	// wording hashes all the words, and the numbers that are part of a name or a location.
	wording uint64
	// numbers hashes all the numbers.
	numbers uint64
	// terms has a bit for each term of the task that the line holds.
	terms uint64
}

func (t *traits) has(c sign) bool    { return t.signs&c != 0 }
func (t *traits) hasAll(c sign) bool { return t.signs&c == c }

// A reader works out the traits of one line, in one pass.
type reader struct {
	*lexicon
	traits
	text []byte
	// previous is the role of the last word, and plain counts the fields that were single words.
	previous      role
	words, plain  int
	number, zero  bool // the last word was a number, and that number was 0
	exit          bool // the last words were such as "exited with code"
	masked, wide  bool // the last field was masked; the line is not all ASCII
	fields, first int  // first is where the first field starts
}

func (l *lexicon) read(line []byte, red bool) traits {
	line, caretRed := withoutCarets(line)
	text, hasStamp := afterStamp(line)
	for len(text) > 0 && text[len(text)-1] <= ' ' {
		text = text[:len(text)-1]
	}
	r := reader{lexicon: l, text: text}
	r.set(stamped, hasStamp)
	r.set(blank, len(text) == 0)
	for i := 0; i < len(text); {
		if text[i] <= ' ' {
			i++
			continue
		}
		if r.fields == 0 {
			r.first = i
		}
		i = r.field(i)
	}
	if len(text) > 0 {
		r.set(indented, r.first > 0)
		r.opening(text[r.first:])
	}
	r.set(complaint, (red || caretRed) && len(text) > 0)
	if r.wide {
		r.otherScripts()
	}
	if r.has(passed) && !r.hasAll(totals|alarm) {
		r.signs &^= alarm | mention | reported | complaint | warned | exited
	}
	r.set(wordless, r.plain == 0)
	r.signs |= noiseSigns(text, &r.traits)
	return r.traits
}

func (r *reader) set(c sign, when bool) {
	if when {
		r.signs |= c
	}
}

// field reads the run of visible characters at i and returns its end.
func (r *reader) field(i int) int {
	text, start := r.text, i
	var word, others uint64
	words, digits := 0, false
	for i < len(text) && text[i] > ' ' {
		c := text[i]
		if !isLetter(c) && !isDigit(c) {
			if c >= utf8.RuneSelf {
				others = others*131 + uint64(c)
			}
			i++
			continue
		}
		hash, end := scanWord(text, i)
		m := r.find(hash)
		if m.term != 0 {
			r.terms |= 1 << (m.term - 1)
		}
		if isDigit(c) {
			digits = true
			r.numeral(hash, i, end)
		} else {
			if m.role&^filler != 0 {
				r.word(m.role, i, end)
			}
			word, r.wording = hash, mix(r.wording, hash)
			r.exit = m.role&exiting != 0 || r.exit && m.role&status != 0
			r.previous, r.number, r.zero = m.role, false, false
			r.words++
			words++
		}
		i = end
	}
	if others != 0 {
		r.wide, r.wording = true, mix(r.wording, others)
	}
	if r.fields < shapeFields {
		r.outline(word^others, text[start], digits || words > 1)
	}
	return i
}

// outline adds a field to the line's shape. A run of names and numbers counts as one field.
func (r *reader) outline(word uint64, initial byte, variable bool) {
	switch {
	case variable && r.masked:
		return
	case variable:
		r.shape = mix(r.shape, 1)
	case word == 0:
		r.shape = mix(r.shape, uint64(initial))
	default:
		r.shape = mix(r.shape, word)
	}
	if r.plain == 0 {
		r.lead = r.shape
	}
	if !variable && word != 0 {
		r.plain++
	}
	r.masked = variable
	r.fields++
}

func (r *reader) at(i int) byte {
	if i < 0 || i >= len(r.text) {
		return ' '
	}
	return r.text[i]
}

func (r *reader) numeral(hash uint64, start, end int) {
	before := r.at(start - 1)
	location := (before == ':' || before == '(') && r.endsFileName(start-1)
	if location || isLetter(before) || before == '_' {
		r.wording = mix(r.wording, hash)
	}
	r.numbers = mix(r.numbers, hash)
	r.set(located, location)
	r.number = before == ' ' && r.at(end) == ' '
	r.zero = end-start == 1 && r.text[start] == '0' && before != '.' && before != ':'
	r.set(exited, r.exit && r.previous&status != 0 && !r.zero && !isLetter(before))
}

// endsFileName reports whether an extension such as ".go" ends at i.
func (r *reader) endsFileName(i int) bool {
	start := i
	for start > i-5 && isLower(r.at(start-1)) {
		start--
	}
	return start < i && r.at(start-1) == '.'
}

// word notes what a known word says, given its surroundings.
func (r *reader) word(s role, start, end int) {
	before, after := r.at(start-1), r.at(end)
	if joins(after, r.at(end+1)) {
		return
	}
	if isLetter(before) {
		if s&thrown != 0 && isUpper(r.text[start]) {
			r.set(alarm, after == ':' && r.at(end+1) == ' ' || end == len(r.text) && r.fields == 0)
			r.set(mention, after == ' ')
		}
		return
	}
	if joins(before, r.at(start-2)) || before == '-' && r.at(start-2) == '-' && r.at(start-3) == ' ' {
		return
	}
	// A name that a task runner puts before every line does not count as the line's opening.
	capitals, opens := isUpper(r.text[end-1]), r.words == 0 || r.plain == 0 && before == ' '
	r.set(totals, s&counted != 0 && r.number)
	r.set(routine, s&activity != 0 && r.plain == 0)
	r.set(routine|levelled, s&level != 0 && r.plain == 0 && (capitals || before == '['))
	r.set(quoted, s&scripted != 0 && opens && isLower(r.text[start]))
	r.set(warned, s&caution != 0)
	r.set(complaint, s&trouble != 0 || s&lacking != 0 && r.previous&negation != 0)
	if s&success != 0 && r.previous&negation == 0 && !r.number && !r.has(alarm) {
		dotted, short := r.at(start-2) == '.' && r.at(start-3) == '.', end-start == len("ok")
		r.set(passed, dotted || opens && (capitals || short) || capitals && !short && !r.has(complaint))
	}
	r.set(alarm, s&success != 0 && s&lacking != 0 && r.previous&negation != 0 && r.plain == 1) // "not ok"
	r.set(passed, s&underway != 0 && opens && r.fields > 0 && (capitals || after == ':' && r.text[r.first] == '#'))
	if s&failure != 0 && !r.zero && r.previous&negation == 0 && !r.countsNone(end) {
		labelled := after == ':' || after == '[' || after == ']' || after == '!'
		r.signs |= mention
		r.set(reported, s&happened != 0)
		r.set(alarm, capitals || labelled || opens || r.number || before == '.' || r.has(located) && r.plain == 0)
	}
}

// joins reports whether c ties a word into a path, flag or identifier. The character beyond c is next.
func joins(c, beyond byte) bool {
	switch c {
	case '_', '/', '\\':
		return true
	case '-', '.':
		return isLetter(beyond) || isDigit(beyond)
	case ':':
		return beyond == ':'
	}
	return isLetter(c) || isDigit(c)
}

// countsNone reports whether the word that ends at i labels a zero, as in "Failures: 0".
func (r *reader) countsNone(i int) bool {
	rest := bytes.TrimLeft(r.text[i:], ":= ")
	return len(rest) > 0 && rest[0] == '0' && (len(rest) == 1 || rest[1] == ',' || rest[1] == ' ')
}

// opening notes the marks with which test runners start a line.
func (r *reader) opening(text []byte) {
	switch mark, _ := utf8.DecodeRune(text); mark {
	case '✓', '✔', '√', '✅':
		r.signs |= passed
	case '✗', '✘', '✕', '✖', '×', '❌', '●', '⨯':
		r.signs = r.signs&^passed | alarm
	case 'E':
		if startsWithAny(text, "E  ", "E: ") {
			r.signs = r.signs&^passed | alarm
		}
	}
}

func (r *reader) otherScripts() {
	for _, word := range foreignFailures {
		r.set(alarm, bytes.Contains(r.text, []byte(word)))
	}
	for _, term := range r.foreign {
		if bytes.Contains(r.text, term.text) {
			r.terms |= term.bit
		}
	}
}
