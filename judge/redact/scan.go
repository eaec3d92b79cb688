package redact

import (
	"slices"
	"strings"
)

const (
	// decodings is how often a text is decoded and scanned again.
	// Two reach JSON that is quoted inside JSON, as in a call that posts some.
	decodings = 2
	// shortestKnown keeps a placeholder key for a local server, such as "x", from masking ordinary text.
	shortestKnown = 8
)

// Find returns the secrets in text, in order and without overlaps.
// They include each occurrence of a known one, which need not look like a secret.
func Find(text string, known ...string) []Span {
	all := scan(text, decodings)
	for _, secret := range known {
		if len(secret) >= shortestKnown {
			all = append(all, occurrences(text, secret)...)
		}
	}
	slices.SortFunc(all, func(a, b Span) int { return a.Start - b.Start })
	var joined []Span
	for _, secret := range all {
		joined = appendJoined(joined, secret)
	}
	return joined
}

func occurrences(text, secret string) []Span {
	var found []Span
	for end := 0; ; {
		i := strings.Index(text[end:], secret)
		if i < 0 {
			return found
		}
		end += i + len(secret)
		found = append(found, Span{end - len(secret), end})
	}
}

// appendJoined appends a secret, joined with the last ones if it touches them.
func appendJoined(secrets []Span, secret Span) []Span {
	if secret.empty() {
		return secrets
	}
	for n := len(secrets); n > 0 && secrets[n-1].End >= secret.Start; n-- {
		secret.Start = min(secret.Start, secrets[n-1].Start)
		secret.End = max(secret.End, secrets[n-1].End)
		secrets = secrets[:n-1]
	}
	return append(secrets, secret)
}

// scan returns the secrets of text, and those that show once it is decoded, in any order.
func scan(text string, decodings int) []Span {
	s := scanner{text: text}
	for i := 0; i < len(text); {
		i = s.step(i)
	}
	s.maskKubernetesSecret()
	secrets := slices.Concat(s.passed, s.elsewhere)
	if decodings == 0 {
		return secrets
	}
	if decoded, changed := decode(text); changed {
		for _, secret := range scan(decoded.text, decodings-1) {
			secrets = append(secrets, decoded.originalSpan(secret))
		}
	}
	return secrets
}

// A scanner goes through a text once, from its start to its end.
type scanner struct {
	text string
	// passed holds the secrets that the scan has stepped over, in order.
	passed []Span
	// elsewhere holds those that it found by looking ahead or back, such as the cells below a table's header.
	elsewhere []Span
	// searched says how far each kind of search has read. Reading nothing twice keeps the time linear.
	searched struct{ random, key, sameLine, linesBelow, record, table int }
	// escapeEnd is the end of the last escape, which is no part of an address.
	escapeEnd int
}

// step looks for a secret that is announced at i, and returns where to look next.
func (s *scanner) step(i int) int {
	text := s.text
	if is(text[i], word) {
		return s.stepWord(i, skip(text, i, word))
	}
	switch text[i] {
	case '@':
		if secret := dsnPassword(text, s.escapeEnd, i); secret.End > 0 {
			return s.stepOver(secret, i) + len("@")
		}
		return s.stepOver(email(text, s.escapeEnd, i), i+1)
	case ':':
		if secret := urlPassword(text, i); secret.End > 0 {
			return min(len(text), s.stepOver(secret, i)+len("@"))
		}
		return s.stepOver(postgresPassword(text, i), i+1)
	case '$':
		return s.stepOver(passwordHash(text, i), i+1)
	case '\\', '%', escape:
		s.escapeEnd = i + max(1, escapeLength(text[i:]))
		return s.escapeEnd
	}
	return i + 1
}

// stepWord is step for the word text[start:end].
func (s *scanner) stepWord(start, end int) int {
	text := s.text
	if text[start:end] == "-----END" && strings.Contains(window(text, end, 32), "PRIVATE KEY") {
		s.passed = appendJoined(s.passed, lastKeyLine(text, start))
		return end
	}
	secret := s.secretByForm(start, end)
	if secret.End == 0 {
		secret = flagPassword(text, start, end)
	}
	if secret.End == 0 {
		secret = secretArgument(text, start, end)
	}
	if secret.End == 0 {
		secret = s.secretByName(start, end)
	}
	return s.stepOver(secret, end)
}

// secretByForm finds a secret that starts with the word text[start:end], and needs no name to be known.
func (s *scanner) secretByForm(start, end int) Span {
	text := s.text
	first := text[start:end]
	if is(first[0], digit) {
		if card := cardNumber(text, start); !card.empty() {
			return card
		}
	}
	isKeyHeader := strings.HasSuffix(first, "-BEGIN") || first == "Private-Lines"
	if isKeyHeader && start >= s.searched.key {
		body := privateKey(text, end)
		s.searched.key = body.End
		if longestRun(body.in(text), word|base64) >= 16 {
			return body
		}
	}
	if secret := vendorToken(text, start); !secret.empty() {
		return secret
	}
	if start >= s.searched.random {
		runEnd := skip(text, end, word|base64)
		s.searched.random = runEnd
		if looksRandom(text[start:runEnd]) {
			return Span{start, skip(text, runEnd, equals)}
		}
	}
	if looksRandom(first) {
		return Span{start, end}
	}
	return Span{}
}

// secretByName returns the value that follows the word text[start:end], if that names a secret.
// It also masks values that stand farther away: in a table, a record or a sentence.
func (s *scanner) secretByName(start, end int) Span {
	text := s.text
	if marksRecordSecret(text, start, end) {
		s.maskMarkedRecord(start, end)
	}
	level := sensitivityAt(text, start, end)
	var secret Span
	if level != harmless {
		secret = namedValue(text, start, end, level)
	}
	if level == phrase && secret.End == 0 {
		secret = endOfSentence(text, end)
	}
	if level >= token {
		s.maskTable(start)
		s.maskRecord(start, end)
	}
	if secret.End == 0 {
		if announcesSecret(text, start, end, level) {
			s.maskNearName(start, end)
		}
		return secret
	}
	// A plan of Terraform's shows the old value and the new.
	const arrow = `" -> "`
	if strings.HasPrefix(text[secret.End:], arrow) {
		s.mask(quotedValue(text, secret.End+len(arrow)-1))
	}
	return secret
}

// stepOver records a secret and returns its end. If the secret is empty, it returns next.
func (s *scanner) stepOver(secret Span, next int) int {
	if secret.empty() {
		return next
	}
	s.passed = appendJoined(s.passed, secret)
	return s.passed[len(s.passed)-1].End
}

// mask records a secret that is not where the scan stands.
func (s *scanner) mask(secret Span) {
	if !secret.empty() {
		// A search that is bounded in bytes may have stopped inside a character.
		s.elsewhere = append(s.elsewhere, wholeCharacters(s.text, secret))
	}
}
