package transcript

import (
	"bytes"
	"encoding/json"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/tidwall/pretty"
)

// escapedText returns the text of a JSON string or list of parts, still escaped and without quotes.
// The text of an object is its JSON.
func escapedText(raw []byte) []byte {
	if len(raw) == 0 {
		return nil
	}
	if raw[0] == '"' {
		return raw[1 : len(raw)-1]
	}
	if raw[0] == '{' {
		return escape(string(compact(raw)))
	}
	t := scan(raw, 2)
	defer t.release()
	var texts [][]byte
	for part := range t.root().elements {
		if text := part.get("text"); text.isString() {
			texts = append(texts, text.inner())
		} else if isTextPart(part) {
			texts = append(texts, escape(string(compact(part.get("json").raw()))))
		}
	}
	if len(texts) == 1 {
		return texts[0]
	}
	return bytes.Join(texts, []byte(`\n`))
}

// isTextPart reports whether a part of a result is text, or JSON that the model reads as text.
func isTextPart(part value) bool {
	return part.get("text").isString() || part.get("json").exists() && !part.get("type").exists()
}

// unescape decodes the inside of a valid JSON string. Half a surrogate pair becomes U+FFFD.
// encoding/json would scan the string again, and replace the invalid UTF-8 that a text's id must cover.
func unescape(s []byte) string {
	i := bytes.IndexByte(s, '\\')
	if i < 0 {
		return string(s)
	}
	var out strings.Builder
	out.Grow(len(s))
	for i >= 0 {
		out.Write(s[:i])
		r, length := decodeEscape(s[i:])
		out.WriteRune(r)
		s = s[i+length:]
		i = bytes.IndexByte(s, '\\')
	}
	out.Write(s)
	return out.String()
}

// decodeEscape returns the character that s starts with an escape of, and the escape's length.
func decodeEscape(s []byte) (r rune, length int) {
	switch s[1] {
	case 'n':
		return '\n', 2
	case 't':
		return '\t', 2
	case 'r':
		return '\r', 2
	case 'b':
		return '\b', 2
	case 'f':
		return '\f', 2
	case 'u':
		return decodeUnicodeEscape(s)
	}
	return rune(s[1]), 2
}

func decodeUnicodeEscape(s []byte) (r rune, length int) {
	const unitLength = len(`\u0000`)
	r = codeUnit(s)
	if !utf16.IsSurrogate(r) {
		return r, unitLength
	}
	r = utf16.DecodeRune(r, codeUnit(s[unitLength:]))
	if r == unicode.ReplacementChar {
		return r, unitLength
	}
	return r, 2 * unitLength
}

// codeUnit returns the value of the \u escape that s starts with, or zero.
func codeUnit(s []byte) rune {
	if !bytes.HasPrefix(s, []byte(`\u`)) {
		return 0
	}
	n, _ := strconv.ParseUint(string(s[2:6]), 16, 16) // The scanner has checked the digits.
	return rune(n)
}

// quote encodes text as a JSON string.
func quote(text string) []byte {
	var out bytes.Buffer
	out.Grow(len(text) + len(text)/8 + 3)
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // A string always encodes, and a buffer never fails.
	return out.Bytes()[:out.Len()-1]
}

// escape is like quote, without the quotation marks.
func escape(text string) []byte {
	quoted := quote(text)
	return quoted[1 : len(quoted)-1]
}

// wellFormed repairs what providers refuse in a string: invalid UTF-8, and the half of a
// surrogate pair that a host leaves when it truncates text.
func wellFormed(escaped []byte) []byte {
	mayHaveSurrogate := bytes.Contains(escaped, []byte(`\ud`)) || bytes.Contains(escaped, []byte(`\uD`))
	if utf8.Valid(escaped) && !mayHaveSurrogate {
		return escaped
	}
	return escape(unescape(escaped))
}

func isBlank(escaped []byte) bool {
	// The first byte nearly always settles it.
	if len(escaped) > 0 && isVisibleASCII(escaped[0]) && escaped[0] != '\\' {
		return false
	}
	return strings.TrimSpace(unescape(escaped)) == ""
}

func isVisibleASCII(c byte) bool { return ' ' < c && c <= '~' }

// compact returns a JSON value without white space or invalid UTF-8.
func compact(raw []byte) []byte {
	raw = pretty.Ugly(raw)
	if utf8.Valid(raw) {
		return raw
	}
	return bytes.ToValidUTF8(raw, []byte("\ufffd"))
}

// fill returns a template of JSON syntax with a value in place of each %.
func fill(template string, values ...[]byte) []byte { return appendFilled(nil, template, values) }

func appendFilled(out []byte, template string, values [][]byte) []byte {
	for _, value := range values {
		before, after, _ := strings.Cut(template, "%")
		out = append(out, before...)
		out = append(out, value...)
		template = after
	}
	return append(out, template...)
}
