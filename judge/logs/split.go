package logs

import (
	"bytes"
	"strings"
	"unicode/utf8"
)

const (
	escape = 0x1b
	// pieceText is the most visible text in one piece, so that a huge line can be kept in part.
	pieceText = 1024
	// pieceBytes bounds a piece that is nearly all escapes.
	pieceBytes = 32 << 10
	// escapeBytes bounds one escape, so that an unfinished one cannot swallow the text after it.
	escapeBytes = 2048
	// lookahead is enough input to tell where a piece ends.
	lookahead = pieceBytes + escapeBytes + utf8.UTFMax
)

// appendPiece appends the first piece of raw to dst, without its terminal escapes, and returns how much of raw it took.
// A piece ends after a newline, after a carriage return that redraws the line, or when it is full.
func appendPiece(dst, raw []byte) (out []byte, taken int) {
	// Nearly every line is short and plain.
	if end := bytes.IndexByte(raw[:min(len(raw), pieceText)], '\n'); end >= 0 {
		body := raw[:end]
		if lastByte(body) == '\r' {
			body = body[:end-1]
		}
		if bytes.IndexByte(body, escape) < 0 && bytes.IndexByte(body, '\r') < 0 {
			return append(dst, raw[:end+1]...), end + 1
		}
	}
	full := len(dst) + pieceText
	for taken < min(len(raw), pieceBytes) && len(dst) < full {
		rest := raw[taken:]
		if size := escapeSize(rest); size > 0 {
			taken += size
			continue
		}
		size := runSize(rest[:min(len(rest), full-len(dst))])
		dst = append(dst, rest[:size]...)
		taken += size
		if rest[0] == '\n' || rest[0] == '\r' && redraws(rest[1:]) {
			return dst, taken
		}
	}
	// A full piece takes the rest of its last character.
	for range utf8.UTFMax - 1 {
		if taken < len(raw) && !utf8.RuneStart(raw[taken]) {
			dst = append(dst, raw[taken])
			taken++
		}
	}
	return dst, taken
}

// runSize measures the printable text, or the one control character, that starts raw.
func runSize(raw []byte) int { return max(1, skipRange(raw, 0, ' ', 0xff)) }

// redraws reports whether the text after a carriage return draws over the line.
func redraws(rest []byte) bool { return len(rest) > 0 && rest[0] != '\n' && rest[0] != '\r' }

// escapeSize returns the length of the ECMA-48 sequence that starts raw, or zero.
func escapeSize(raw []byte) int {
	if len(raw) < 2 || raw[0] != escape {
		return 0
	}
	raw = raw[:min(len(raw), escapeBytes)]
	i := 1
	lowestFinal := byte('0')
	switch raw[1] {
	case ']': // a title or a link
		end := skipRange(raw, 2, ' ', 0xff)
		for _, terminator := range [...]string{"\a", "\x1b\\"} {
			if startsWithAny(raw[end:], terminator) {
				return end + len(terminator)
			}
		}
		return 2
	case '[': // a colour or a movement, with its parameters
		i = skipRange(raw, 2, '0', '?')
		lowestFinal = '@'
	}
	i = skipRange(raw, i, ' ', '/')
	if i < len(raw) && raw[i] >= lowestFinal && raw[i] <= '~' {
		return i + 1
	}
	return 0
}

// withoutCarets drops escapes that were spelled out as "^[", as some tools do to make a log safe to print.
// They are text, so they stay in what is kept, but they must not hide the words beside them.
func withoutCarets(text []byte) []byte {
	if bytes.IndexByte(text, '^') < 0 || !bytes.Contains(text, []byte("^[[")) {
		return text
	}
	plain, _ := appendPiece(nil, bytes.ReplaceAll(text, []byte("^["), []byte{escape}))
	return plain
}

// WithoutEscapes returns a text without its terminal escapes.
func WithoutEscapes(text string) string {
	if strings.IndexByte(text, escape) < 0 {
		return text
	}
	var plain []byte
	for raw := []byte(text); len(raw) > 0; {
		var taken int
		plain, taken = appendPiece(plain, raw)
		raw = raw[taken:]
	}
	return string(plain)
}
