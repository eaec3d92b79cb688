package transcript

import (
	"bytes"
	"encoding/json"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/tidwall/pretty"
)

// Text decodes the block's text from the record that holds it.
// A result's text parts are joined by newlines. A call's text is its arguments as compact JSON,
// or the raw input of a custom tool.
func (b Block) Text(record []byte) string {
	raw := b.Value.in(record)
	if b.Kind == Call && len(raw) > 0 && raw[0] != '"' {
		return string(pretty.Ugly(raw))
	}
	return unescape(escapedText(raw))
}

// escapedText returns the text of a JSON string or list of parts, still escaped and without quotes.
func escapedText(raw []byte) []byte {
	if len(raw) == 0 {
		return nil
	}
	if raw[0] == '"' {
		return raw[1 : len(raw)-1]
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
	for ; i >= 0; i = bytes.IndexByte(s, '\\') {
		out.Write(s[:i])
		if s = s[i:]; s[1] != 'u' {
			out.WriteByte("\n\t\"\\\r/\b\f"[strings.IndexByte(`nt"\r/bf`, s[1])])
			s = s[2:]
			continue
		}
		r := codeUnit(s)
		if s = s[6:]; utf16.IsSurrogate(r) {
			if r = utf16.DecodeRune(r, codeUnit(s)); r != unicode.ReplacementChar {
				s = s[6:]
			}
		}
		out.WriteRune(r)
	}
	out.Write(s)
	return out.String()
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
