package logs

import "bytes"

// A word is a word of the vocabulary, where it stands in a line.
type word struct {
	role       role
	start, end int
	// capitals says that it is written as "FAILED" is, and opens that it starts the line's message.
	capitals, opens bool
}

// readKnownWord notes what the word text[start:end] says, given its surroundings.
func (r *lineReader) readKnownWord(role role, start, end int) {
	before := r.at(start - 1)
	if joins(r.at(end), r.at(end+1)) {
		return
	}
	if isLetter(before) {
		if role.is(exceptionName) && isUpper(r.text[start]) {
			r.readException(end)
		}
		return
	}
	isLongFlag := before == '-' && r.at(start-2) == '-' && r.at(start-3) == ' '
	if isLongFlag || joins(before, r.at(start-2)) {
		return
	}

	// A name that a task runner puts before every line does not count as the line's opening.
	isEarly := r.plainFields == 0
	w := word{role: role, start: start, end: end}
	w.capitals = isUpper(r.text[end-1])
	w.opens = r.words == 0 || isEarly && before == ' '

	r.set(totals, role.is(counted) && r.afterCount)
	r.set(routine, role.is(activity) && isEarly)
	if role.is(level) && isEarly {
		r.set(routine|logLevel, w.capitals || before == '[')
	}
	r.set(scriptLine, role.is(keyword) && w.opens && isLower(r.text[start]))
	r.set(warning, role.is(caution))
	r.set(complaint, role.is(trouble) || role.is(negated) && r.previous.is(negation))
	switch {
	case role.is(success):
		r.readSuccess(w)
	case role.is(failure):
		r.readFailure(w)
	case role.is(underway) && w.opens && r.shapedFields > 0:
		// As in "=== RUN" and "# Subtest:".
		r.set(looksPassed, w.capitals || r.at(end) == ':' && r.text[r.indent] == '#')
	}
}

// readException reads a name such as TypeError, which ends at end.
func (r *lineReader) readException(end int) {
	hasMessage := r.at(end) == ':' && r.at(end+1) == ' '
	standsAlone := end == len(r.text) && r.shapedFields == 0
	r.set(errorLine, hasMessage || standsAlone)
	r.set(errorWord, r.at(end) == ' ')
}

func (r *lineReader) readSuccess(w word) {
	isOK := w.end-w.start == len("ok")
	switch {
	case r.previous.is(negation):
		r.set(errorLine, isOK && r.plainFields == 1) // TAP's "not ok"
	case r.afterCount, r.has(errorLine):
		// "3 passed" is a total, and an error may quote "200 OK".
	case r.at(w.start-2) == '.' && r.at(w.start-3) == '.':
		r.signs |= looksPassed // "test_total ... ok"
	case isOK:
		r.set(looksPassed, w.opens)
	case w.capitals:
		r.set(looksPassed, w.opens || !r.has(complaint))
	}
}

func (r *lineReader) readFailure(w word) {
	if r.afterZero || r.previous.is(negation) || r.labelsZero(w.end) {
		return
	}
	r.signs |= errorWord
	r.set(saysFailed, w.role.is(didFail))

	standsOut := w.capitals || w.opens || r.afterCount
	isLabel := isOneOf(r.at(w.end), ":[]!") || r.at(w.start-1) == '.'
	followsLocation := r.has(hasLocation) && r.plainFields == 0
	r.set(errorLine, standsOut || isLabel || followsLocation)
}

// labelsZero reports whether the word that ends at i labels a zero, as in "Failures: 0".
func (r *lineReader) labelsZero(i int) bool {
	rest := bytes.TrimLeft(r.text[i:], ":= ")
	return byteAt(rest, 0) == '0' && isOneOf(byteAt(rest, 1), ", ")
}

// joins reports whether c ties a word into a path, flag or identifier. The character on its other side is beyond.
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
