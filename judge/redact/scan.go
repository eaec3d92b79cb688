package redact

import (
	"slices"
	"sort"
	"strings"
	"unicode/utf8"
)

// Find returns the secrets in text, in order and without overlaps.
// They include each occurrence of a known one, which need not look like a secret.
func Find(text string, known ...string) []Span {
	all := scan(text, readings)
	for _, secret := range known {
		for from := 0; len(secret) >= shortestKnown; {
			i := strings.Index(text[from:], secret)
			if i < 0 {
				break
			}
			from += i + len(secret)
			all = append(all, Span{from - len(secret), from})
		}
	}
	slices.SortFunc(all, func(a, b Span) int { return a.Start - b.Start })
	var joined scanner
	for _, secret := range all {
		joined.mark(secret, 0)
	}
	return joined.found
}

// readings reaches JSON that is quoted inside JSON, as in a call that posts some.
const readings = 2

// scan looks at text as it stands, and then at so many readings of it, each of the one before.
func scan(text string, readings int) []Span {
	s := scanner{text: text}
	for i := 0; i < len(text); {
		i = s.step(i)
	}
	s.kubernetesSecret()
	s.found = append(s.found, s.others...)
	if readings > 0 && text != "" {
		plain := read(text)
		for _, secret := range scan(plain.text, readings-1) {
			s.found = append(s.found, plain.origin(secret, text))
		}
	}
	return s.found
}

// shortestKnown keeps a placeholder key for a local server, such as "x", from masking ordinary text.
const shortestKnown = 8

type scanner struct {
	text  string
	found []Span
	// others are the secrets that were found away from where the scan stands, in any order.
	others []Span
	// These say how far each kind of search has read, so that nothing is read twice.
	randomChecked, keyChecked, proseChecked, belowChecked, recordChecked, tableChecked int
	// escapeEnd is the end of the last escape, which is no part of an address.
	escapeEnd int
}

// step looks for a secret that is announced at i, and returns where to look next.
func (s *scanner) step(i int) int {
	text := s.text
	switch c := text[i]; {
	case is(c, word):
		return s.word(i)
	case c == '@':
		if secret := dsnPassword(text, s.escapeEnd, i); secret.End > 0 {
			return s.mark(secret, i) + len("@")
		}
		return s.mark(email(text, s.escapeEnd, i), i+1)
	case c == ':':
		if secret := urlPassword(text, i); secret.End > 0 {
			return min(len(text), s.mark(secret, i)+len("@"))
		}
		return s.mark(postgresPassword(text, i), i+1)
	case c == '$':
		return s.mark(passwordHash(text, i), i+1)
	case c == '\\' || c == '%' || c == escape:
		s.escapeEnd = i + max(1, escapeLength(text[i:]))
		return s.escapeEnd
	}
	return i + 1
}

func (s *scanner) word(start int) int {
	text := s.text
	end := skip(text, start, word)
	if end-start >= 13 || is(text[start], digit) {
		if secret := cardNumber(text, start); secret.End > 0 {
			return s.mark(secret, end)
		}
	}
	if start >= s.keyChecked && (strings.HasSuffix(text[start:end], "-BEGIN") || text[start:end] == "Private-Lines") {
		body := privateKey(text, end)
		if s.keyChecked = body.End; longestRun(text[body.Start:body.End], word|base64) >= 16 {
			return s.mark(body, end)
		}
	}
	if text[start:end] == "-----END" && strings.Contains(window(text, end, 32), "PRIVATE KEY") {
		s.mark(lastKeyLine(text, start), end)
		return end
	}
	if secret := vendorToken(text, start); secret.End > 0 {
		return s.mark(secret, end)
	}
	if start >= s.randomChecked {
		s.randomChecked = skip(text, end, word|base64)
		if looksRandom(text[start:s.randomChecked]) {
			return s.mark(Span{start, skip(text, s.randomChecked, padding)}, end)
		}
	}
	if looksRandom(text[start:end]) {
		return s.mark(Span{start, end}, end)
	}
	if secret := commandPassword(text, start, end); secret.End > 0 {
		return s.mark(secret, end)
	}
	if secret := argument(text, start, end); secret.End > 0 {
		return s.mark(secret, end)
	}
	if marksRecord(text, start, end) {
		s.markedRecord(start, end)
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
		s.inTable(start)
		s.inRecord(start, end)
	}
	if secret.End == 0 && announcesSecret(text, start, end, level) {
		s.nearName(start, end)
	}
	// A plan of Terraform's shows the old value and the new.
	if rest, changes := strings.CutPrefix(text[secret.End:], `" -> "`); changes && secret.End > 0 {
		s.add(quotedValue(text, len(text)-len(rest)-1))
	}
	return s.mark(secret, end)
}

func (s *scanner) add(secret Span) { s.addIf(true, secret) }

func (s *scanner) addIf(sure bool, secret Span) {
	if !sure || secret.End <= secret.Start {
		return
	}
	// A search that is bounded in bytes may have stopped inside a character.
	for secret.Start > 0 && !utf8.RuneStart(s.text[secret.Start]) {
		secret.Start--
	}
	for secret.End < len(s.text) && !utf8.RuneStart(s.text[secret.End]) {
		secret.End++
	}
	s.others = append(s.others, secret)
}

// mark records a secret, joined with any that it overlaps. The zero Span is none.
func (s *scanner) mark(secret Span, next int) int {
	if secret.End <= secret.Start {
		return next
	}
	for n := len(s.found); n > 0 && s.found[n-1].End >= secret.Start; n-- {
		secret.Start = min(secret.Start, s.found[n-1].Start)
		secret.End = max(secret.End, s.found[n-1].End)
		s.found = s.found[:n-1]
	}
	s.found = append(s.found, secret)
	return secret.End
}

func firstEndingAfter(secrets []Span, offset int) int {
	return sort.Search(len(secrets), func(i int) bool { return secrets[i].End > offset })
}
