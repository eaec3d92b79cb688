package redact

import "strings"

const (
	// reach is how far from a name such as "password" a word on the same line may be its value.
	reach = 120
	// linesBelow is how many of the following lines may hold it.
	linesBelow = 3
)

// valueInProse finds a secret that follows its name at from: in a sentence, a .netrc or an authorization scheme.
func valueInProse(text string, from int, name string, level sensitivity) Span {
	m := mention{name: name, level: level}
	for _, verb := range [...]string{"is now ", "is ", "is: ", "was ", "to "} {
		if strings.HasPrefix(text[from:], verb) {
			from += len(verb)
			m.stated = verb != "to "
			break
		}
	}
	m.before = text[max(0, from-160):from]
	m.rest = window(text, from, 256)
	if m.givesSecret() {
		return tokenAt(text, from)
	}
	return generatedAt(text, from)
}

// A mention is the name of a secret with a word after it, which may or may not be its value.
type mention struct {
	name  string
	level sensitivity
	// stated says that a verb such as "is" stands between the two.
	stated bool
	// before is the text up to the word, and rest the text from the word on.
	before, rest string
}

func (m mention) givesSecret() bool {
	next := strings.TrimRight(upTo(m.rest, blank|newline), ".,;:)")
	switch {
	case m.isQuoted(), m.isNetrc():
		return true
	case m.level == phrase && m.givesPlainWord(next):
		return true
	case strings.EqualFold(m.name, "bearer"):
		return m.isUnlikeProse(next) || len(next) >= 16 || hasAny(next, joiner)
	case m.name == "Basic":
		return len(next) >= 12 && hasAny(next, digit|equals)
	}
	return m.level >= token && m.isUnlikeProse(next)
}

// isQuoted recognises: the secret is "open sesame".
func (m mention) isQuoted() bool {
	expectsValue := m.level == phrase || m.level == token && m.stated
	return expectsValue && at(m.rest, 0, quote) && !at(m.rest, 1, blank)
}

func (m mention) isNetrc() bool {
	return m.name == "password" && strings.Contains(m.before, "machine ") && strings.Contains(m.before, "login ")
}

// givesPlainWord recognises "my password is swordfish" and "Log in with password swordfish".
func (m mention) givesPlainWord(next string) bool {
	if isStateOfPassword(next) {
		return false
	}
	nameStart := max(0, strings.LastIndex(m.before, m.name))
	if m.stated {
		return follows(m.before, nameStart, "my ", "My ", "our ", "admin ", "root ", "wifi ", "new ", "default ")
	}
	endsLine := next == strings.TrimRight(upTo(m.rest, newline), ". ")
	return endsLine && follows(m.before, nameStart, "with ") && !isOneOf(next, "authentication", "login", "protection")
}

func (m mention) isUnlikeProse(next string) bool {
	if m.level == phrase {
		return len(next) >= 6 && hasAny(next, digit)
	}
	return len(next) >= 12 && hasAny(next, digit) && hasAny(next, letter)
}

// isStateOfPassword recognises the words with which a sentence such as "my password is wrong" goes on.
func isStateOfPassword(word string) bool {
	if len(word) < 5 || endsWithAny(word, "ed", "ing", "ly") {
		return true
	}
	return isOneOf(word, "wrong", "empty", "blank", "invalid", "valid", "correct", "incorrect",
		"still", "never", "always", "shown", "different", "reset")
}

// endOfSentence finds the last word of a line such as "The password for the database is swordfish".
// The name ends at i.
func endOfSentence(text string, i int) Span {
	line, _, _ := strings.Cut(upTo(window(text, i, reach), newline), `"`)
	line = strings.TrimRight(line, ". ")
	start := strings.LastIndexByte(line, ' ') + 1
	last := line[start:]
	isQualified := startsWithAny(line, " for ", " of ", " (", " has been ")
	if !isQualified || !follows(line, start, ": ", " is ", "-> ", "set to ", "changed to ") {
		return Span{}
	}
	if isStateOfPassword(last) || isPlaceholder(last) || strings.ContainsAny(last, "\"'`()%{}") {
		return Span{}
	}
	return Span{i + start, i + len(line)}
}

// maskNearName masks what looks like a password near the name text[start:end], however the sentence is worded.
func (s *scanner) maskNearName(start, end int) {
	lineEnd := end + len(upTo(window(s.text, end, reach), newline))
	s.maskOnSameLine(start, lineEnd)
	s.maskOnLinesBelow(lineEnd)
}

func (s *scanner) maskOnSameLine(nameStart, lineEnd int) {
	text := s.text
	from := max(s.searched.sameLine, nameStart-reach)
	if from < nameStart {
		from += strings.LastIndexAny(text[from:nameStart], "\r\n") + 1
	}
	for next := nextWord(text, from); next.Start < lineEnd; next = nextWord(text, next.End) {
		s.searched.sameLine = next.End
		candidate := passwordPart(text, next)
		// The name itself may be a password, as Secret123 is.
		holdsName := next.Start <= nameStart && nameStart < next.End
		isMereName := holdsName && !isDecorated(candidate.in(text))
		isCut := next.Start == from && at(text, from-1, letter|digit)
		if !isMereName && !isCut && looksLikePassword(candidate.in(text)) {
			s.mask(candidate)
		}
	}
}

// isDecorated reports whether a word holds a symbol or ends in several digits.
func isDecorated(word string) bool {
	digits := len(word) - skipBack(word, len(word), digit)
	return digits >= 2 || strings.ContainsAny(word, symbols)
}

// maskOnLinesBelow masks only the passwords that stand alone: in quotes, in a cell or at the end of a line.
func (s *scanner) maskOnLinesBelow(lineEnd int) {
	text := s.text
	end := lineEnd
	for n := 0; n < linesBelow && at(text, end, newline); n++ {
		rest := window(text, end, reach)
		end += until(rest, skip(rest, 0, newline), newline)
	}
	from := max(lineEnd, s.searched.linesBelow)
	if from >= end {
		return
	}
	for next := nextWord(text, from); next.Start < end; next = nextWord(text, next.End) {
		s.searched.linesBelow = next.End
		rest := text[next.End:]
		isLast := rest == "" || at(rest, skip(rest, 0, blank), newline) || strings.HasPrefix(rest, "</")
		isString := at(text, next.Start-1, quote) && at(rest, 0, quote) && !atOneOf(rest, 1, ":")
		if !isLast && !isString {
			continue
		}
		candidate := passwordPart(text, next)
		if word := candidate.in(text); looksLikePassword(word) && isUnlikeIdentifier(word, isLast) {
			s.mask(candidate)
		}
	}
}

// isUnlikeIdentifier tells a password from the many names in code that end in digits, such as result2 and Block256.
func isUnlikeIdentifier(word string, endsLine bool) bool {
	if hasDigitInsideWord(word) || strings.ContainsAny(word, symbols) {
		return true
	}
	return endsLine && !hasAny(word, upper) && longestRun(word, digit) > 1
}

// nextWord returns the next run of the characters that a password in a sentence may hold.
func nextWord(text string, i int) Span {
	endsWord := func(i int) bool {
		return is(text[i], blank|newline|quote) || atOneOf(text, i, ",;:=()[]{}<>|\\\x1b")
	}
	for limit := min(i+reach, len(text)); i < limit && endsWord(i); {
		i += max(1, escapeLength(text[i:]))
	}
	end := i
	for end < len(text) && end-i < 2*reach && !endsWord(end) {
		end++
	}
	return Span{i, end}
}

// passwordPart returns the part of a word that may be a password: "x" of "admin/x.", and nothing of a function or a field.
func passwordPart(text string, span Span) Span {
	isFunction := atOneOf(text, span.End, "(")
	isField := at(text, span.End, equals) && at(text, span.End+1, word|quote)
	if isFunction || isField {
		return Span{}
	}
	candidate := strings.TrimRight(span.in(text), ".")
	span.End = span.Start + len(candidate)
	user, password, found := strings.Cut(candidate, "/")
	isUser := user != "" && hasOnly(user, letter)
	if found && isUser && !strings.ContainsAny(password, "/.") {
		span.Start += len(user) + len("/")
	}
	return span
}
