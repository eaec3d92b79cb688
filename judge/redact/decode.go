package redact

import (
	"sort"
	"strconv"
	"strings"
	"unicode/utf8"
)

// A decodedText is a copy of a text in which secrets are easier to find. Its colours are gone, the escapes of a JSON
// string are undone, and other languages' words for "password" are in English.
// Any of those can stand between a secret and the name that gives it away.
type decodedText struct {
	text, original string
	shifts         []shift
}

// A shift says that from an offset of the decoded text on, the original is so many bytes ahead.
type shift struct{ from, by int }

type replacement struct{ old, new string }

// replacements lists what decoding replaces, by its first byte.
var replacements = func() (table [256][]replacement) {
	add := func(r replacement) { table[r.old[0]] = append(table[r.old[0]], r) }
	for _, r := range [...]replacement{
		{`\"`, `"`},
		{`\\`, `\`},
		{`\/`, "/"},
		{`\n`, "\n"},
		{`\r`, "\r"},
		{`\t`, "\t"},
		{`\u003c`, "<"},
		{`\u003e`, ">"},
		{`\u0026`, "&"},
		{`\u0027`, "'"},
		{`\u003d`, "="},
		{`\u0040`, "@"},
		{"：", ":"},
		{"\u00a0", " "},
		{"密码是", " password: "},
		{"密码为", " password: "},
		{"密码", " password"},
		{"密碼", " password"},
		{"パスワード", " password"},
		{"비밀번호", " password"},
		{"пароль", "password"},
		{"Пароль", "password"},
		{"contraseña", "password"},
		{"Contraseña", "password"},
		{"de passe", "password"},
	} {
		add(r)
		// Some encoders of JSON escape all that is not ASCII.
		if !isASCII(r.old) {
			add(replacement{strings.Trim(strconv.QuoteToASCII(r.old), `"`), r.new})
		}
	}
	return table
}()

// decode returns false if there is nothing in text to decode.
func decode(text string) (decodedText, bool) {
	var out strings.Builder
	var shifts []shift
	copied := 0
	for i := 0; i < len(text); {
		size, meaning := decodeFirst(text[i:])
		if size == 0 {
			i++
			continue
		}
		out.WriteString(text[copied:i])
		out.WriteString(meaning)
		i += size
		copied = i
		shifts = append(shifts, shift{from: out.Len(), by: i - out.Len()})
	}
	if copied == 0 {
		return decodedText{}, false
	}
	out.WriteString(text[copied:])
	return decodedText{text: out.String(), original: text, shifts: shifts}, true
}

// decodeFirst returns how many bytes at the start of text are to be replaced, and with what.
func decodeFirst(text string) (size int, meaning string) {
	if text[0] == escape {
		return escapeLength(text), ""
	}
	const controlInJSON = `\u001b[`
	if strings.HasPrefix(text, controlInJSON) {
		return controlEnd(text, len(controlInJSON)), ""
	}
	for _, r := range replacements[text[0]] {
		if strings.HasPrefix(text, r.old) {
			return len(r.old), r.new
		}
	}
	return 0, ""
}

// originalSpan returns the characters of the original that a span of the decoded text came from.
func (d decodedText) originalSpan(span Span) Span {
	start := d.originalOffset(span.Start)
	end := d.originalOffset(span.End - 1)
	if end < len(d.original) {
		size, _ := decodeFirst(d.original[end:])
		end += max(1, size)
	}
	return wholeCharacters(d.original, Span{start, end})
}

func (d decodedText) originalOffset(offset int) int {
	next := sort.Search(len(d.shifts), func(i int) bool { return d.shifts[i].from > offset })
	if next > 0 {
		offset += d.shifts[next-1].by
	}
	return min(offset, len(d.original))
}

const escape = 0x1b

// escapeLength measures a terminal, backslash or percent escape, whose last letter must not join the next word.
func escapeLength(text string) int {
	switch {
	case len(text) < 3:
		return 0
	case text[0] == escape && text[1] == '[':
		return controlEnd(text, 2)
	case text[0] == '\\' && atOneOf(text, 1, "nrt"):
		return 2
	case text[0] == '%' && atOneOf(text, 1, "23") && is(text[2], digit|letter):
		return 3
	}
	return 0
}

// controlEnd returns the end of the terminal control whose parameters start at i.
func controlEnd(text string, i int) int {
	for i < len(text)-1 && (is(text[i], digit) || text[i] == ';') {
		i++
	}
	if i < len(text) && text[i] < utf8.RuneSelf {
		i++
	}
	return min(i, len(text))
}
