package redact

import (
	"sort"
	"strconv"
	"strings"
	"unicode/utf8"
)

// A reading is a text as its reader takes it: without colours, with the escapes of a JSON string undone,
// and with "password" in English. Any of those can stand between a secret and the name that gives it away.
type reading struct {
	text string
	// Each shift says that from this offset of the reading on, the original is so many bytes ahead.
	shifts []shift
}

type shift struct{ from, by int }

// spellings lists what is read as what, by first byte.
var spellings = func() (table [256][][2]string) {
	for _, spelling := range [...][2]string{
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
		// Some encoders of JSON escape all that is not ASCII.
		forms := []string{spelling[0]}
		if utf8.RuneCountInString(spelling[0]) < len(spelling[0]) {
			forms = append(forms, strings.Trim(strconv.QuoteToASCII(spelling[0]), `"`))
		}
		for _, form := range forms {
			table[form[0]] = append(table[form[0]], [2]string{form, spelling[1]})
		}
	}
	return table
}()

// read returns an empty reading if the text reads as it stands.
func read(text string) (r reading) {
	var out strings.Builder
	copied := 0
	for i := 0; i < len(text); {
		size, meaning := respell(text[i:])
		if size == 0 {
			i++
			continue
		}
		out.WriteString(text[copied:i])
		out.WriteString(meaning)
		i += size
		copied, r.shifts = i, append(r.shifts, shift{out.Len(), i - out.Len()})
	}
	if copied > 0 {
		out.WriteString(text[copied:])
	}
	r.text = out.String()
	return r
}

// respell measures what starts text, if it is read as something else.
func respell(text string) (size int, meaning string) {
	if text[0] == escape {
		return escapeLength(text), ""
	}
	const inJSON = `\u001b`
	if strings.HasPrefix(text, inJSON+"[") {
		return controlEnd(text, len(inJSON+"[")), ""
	}
	for _, spelling := range spellings[text[0]] {
		if strings.HasPrefix(text, spelling[0]) {
			return len(spelling[0]), spelling[1]
		}
	}
	return 0, ""
}

// origin returns the bytes of the original that a span of the reading came from, in whole characters.
func (r reading) origin(span Span, original string) Span {
	locate := func(offset int) int {
		next := sort.Search(len(r.shifts), func(i int) bool { return r.shifts[i].from > offset })
		if next > 0 {
			offset += r.shifts[next-1].by
		}
		return min(offset, len(original))
	}
	start, last := locate(span.Start), locate(span.End-1)
	end := min(last+1, len(original))
	if last < len(original) {
		size, _ := respell(original[last:])
		end = last + max(1, size)
	}
	for start > 0 && start < len(original) && !utf8.RuneStart(original[start]) {
		start--
	}
	for end < len(original) && !utf8.RuneStart(original[end]) {
		end++
	}
	return Span{start, end}
}

const escape = 0x1b

// escapeLength measures a terminal, backslash or percent escape, whose last letter must not join the next word.
func escapeLength(text string) int {
	switch {
	case len(text) < 3:
		return 0
	case text[0] == escape && text[1] == '[':
		return controlEnd(text, 2)
	case text[0] == '\\' && strings.IndexByte("nrt", text[1]) >= 0:
		return 2
	case text[0] == '%' && (text[1] == '2' || text[1] == '3') && is(text[2], digit|letter):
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
