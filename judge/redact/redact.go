// Package redact masks secrets in text that is about to leave the machine.
//
// It finds keys, tokens, passwords, private keys, e-mail addresses and card
// numbers in one pass, with nothing to compile at start-up. Where it is unsure
// it masks. Redact a whole text before cutting it up: half a secret may no
// longer look like one.
//
// A secret gives itself away in one of three ways:
//
//	by its form       ghp_1a2B…, a private key, a card number    tokens.go, addresses.go
//	by its name       password=x, a record, a table, a sentence  names.go and the files that it calls
//	by its receiver   mysql -px, setPassword("x")                arguments.go
//
// Most functions here take the whole text and an offset, and return a [Span]. An empty span means that they found none.
package redact

import (
	"sort"
	"strings"
	"unicode/utf8"
)

// Mask stands in for each secret.
const Mask = "[REDACTED]"

// A Span is the range of bytes that a secret occupies.
type Span struct{ Start, End int }

func (s Span) empty() bool { return s.End <= s.Start }

func (s Span) in(text string) string { return text[s.Start:s.End] }

// Text masks the secrets in text, and any that are already known. Every line break stays, so line numbers still hold.
func Text(text string, known ...string) string {
	return Slice(text, Find(text, known...), 0, len(text))
}

// Slice returns text[start:end] with the secrets masked, even those that the range cuts.
// The secrets are what [Find] returned for the whole text.
func Slice(text string, secrets []Span, start, end int) string {
	var out strings.Builder
	first := sort.Search(len(secrets), func(i int) bool { return secrets[i].End > start })
	for _, secret := range secrets[first:] {
		if secret.Start >= end {
			break
		}
		from, to := max(secret.Start, start), min(secret.End, end)
		out.WriteString(text[start:from])
		for line := range strings.Lines(text[from:to]) {
			content := strings.TrimRight(line, "\r\n")
			if content != "" {
				out.WriteString(Mask)
			}
			out.WriteString(line[len(content):])
		}
		start = to
	}
	if out.Len() == 0 {
		return text[start:end]
	}
	out.WriteString(text[start:end])
	return out.String()
}

// Clip redacts text and then shortens it to at most limit characters, keeping its start and its end.
func Clip(text string, limit int) string {
	text = Text(text)
	if utf8.RuneCountInString(text) <= limit {
		return text
	}
	if limit < 1 {
		return ""
	}
	return head(text, limit/2) + "…" + tail(text, (limit-1)/2)
}

// Head redacts text and then returns at most its first limit characters.
func Head(text string, limit int) string { return head(Text(text), limit) }

// Tail redacts text and then returns at most its last limit characters.
func Tail(text string, limit int) string { return tail(Text(text), limit) }

func head(text string, count int) string {
	for i := range text {
		if count <= 0 {
			return text[:i]
		}
		count--
	}
	return text
}

func tail(text string, count int) string {
	start := len(text)
	for ; count > 0 && start > 0; count-- {
		_, size := utf8.DecodeLastRuneInString(text[:start])
		start -= size
	}
	return text[start:]
}
