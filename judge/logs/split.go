package logs

import (
	"bytes"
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

// nextPiece appends the first piece of raw to dst, without its terminal escapes,
// and returns how much of raw it took and whether any of it was red.
// A piece ends after a newline, after a carriage return that redraws the line, or when it is full.
func nextPiece(dst, raw []byte) (out []byte, n int, red bool) {
	if end := bytes.IndexByte(raw[:min(len(raw), pieceText)], '\n'); end >= 0 {
		body := bytes.TrimSuffix(raw[:end], []byte{'\r'})
		if bytes.IndexByte(body, escape) < 0 && bytes.IndexByte(body, '\r') < 0 {
			return append(dst, raw[:end+1]...), end + 1, false
		}
	}
	full := len(dst) + pieceText
	for n < len(raw) && n < pieceBytes && len(dst) < full {
		if size := escapeSize(raw[n:]); size > 0 {
			red = red || isRed(raw[n:n+size])
			n += size
			continue
		}
		start, limit := n, min(len(raw), n+full-len(dst))
		for n++; raw[n-1] >= ' ' && n < limit && raw[n] >= ' '; {
			n++
		}
		dst = append(dst, raw[start:n]...)
		if raw[n-1] == '\n' || raw[n-1] == '\r' && !endsLine(raw[n:]) {
			return dst, n, red
		}
	}
	for range utf8.UTFMax - 1 {
		if n < len(raw) && !utf8.RuneStart(raw[n]) {
			dst, n = append(dst, raw[n]), n+1
		}
	}
	return dst, n, red
}

// endsLine reports whether the text after a carriage return draws nothing over the line.
func endsLine(rest []byte) bool {
	return len(rest) == 0 || rest[0] == '\n' || rest[0] == '\r'
}

// escapeSize returns the length of the ECMA-48 sequence that starts raw, or zero.
func escapeSize(raw []byte) int {
	if len(raw) < 2 || raw[0] != escape {
		return 0
	}
	raw = raw[:min(len(raw), escapeBytes)]
	i, lowestFinal := 1, byte('0')
	switch raw[1] {
	case ']':
		for i = 2; i < len(raw) && raw[i] >= ' '; {
			i++
		}
		if bytes.HasPrefix(raw[i:], []byte("\a")) {
			return i + 1
		}
		if bytes.HasPrefix(raw[i:], []byte("\x1b\\")) {
			return i + 2
		}
		return 2
	case '[':
		for i, lowestFinal = 2, '@'; i < len(raw) && raw[i] >= '0' && raw[i] <= '?'; {
			i++
		}
	}
	for i < len(raw) && raw[i] >= ' ' && raw[i] <= '/' {
		i++
	}
	if i < len(raw) && raw[i] >= lowestFinal && raw[i] <= '~' {
		return i + 1
	}
	return 0
}

func isRed(sequence []byte) bool {
	if len(sequence) < 5 || bytes.Contains(sequence, []byte("8;")) { // 38; and 48; start a palette colour
		return false
	}
	switch string(sequence[len(sequence)-3:]) {
	case "31m", "91m", "41m":
		return true
	}
	return false
}

// withoutCarets drops escapes that were spelled out as "^[", as some tools do to make a log safe to print.
// They are text, so they stay in what is kept, but they must not hide the words beside them.
func withoutCarets(text []byte) (plain []byte, red bool) {
	if bytes.IndexByte(text, '^') < 0 || !bytes.Contains(text, []byte("^[[")) {
		return text, false
	}
	plain, _, red = nextPiece(nil, bytes.ReplaceAll(text, []byte("^["), []byte{escape}))
	return plain, red
}

// afterStamp returns what follows a line's leading timestamp, and whether it had one.
// A CI service may put job and step names, each ending in a tab, before the stamp.
func afterStamp(text []byte) ([]byte, bool) {
	rest := text
	for range 3 {
		rest = bytes.TrimPrefix(rest, []byte("\ufeff"))
		if n := stampSize(rest); n > 0 {
			return rest[n:], true
		}
		tab := bytes.IndexByte(rest, '\t')
		if tab <= 0 {
			break
		}
		rest = rest[tab+1:]
	}
	return text, false
}

// stampSize measures a time of day, with an optional date before it, brackets around it and a space after it.
func stampSize(text []byte) int {
	i := 0
	if len(text) > 0 && text[0] == '[' {
		i++
	}
	if len(text) > i+11 && isDigit(text[i]) && (text[i+4] == '-' || text[i+4] == '/') && text[i+7] == text[i+4] {
		i += len("2006-01-02T")
	}
	if len(text) < i+8 || text[i+2] != ':' || text[i+5] != ':' || !isDigit(text[i]) || !isDigit(text[i+3]) || !isDigit(text[i+7]) {
		return 0
	}
	for i += 8; i < len(text) && (text[i] >= '+' && text[i] <= ':' || text[i] == 'Z' || text[i] == ']'); {
		if text[i] == ',' && (i+1 == len(text) || !isDigit(text[i+1])) {
			break
		}
		i++
	}
	if i < len(text) && text[i] == ' ' {
		i++
	}
	return i
}

func isDigit(c byte) bool  { return c-'0' < 10 }
func isLower(c byte) bool  { return c-'a' < 26 }
func isUpper(c byte) bool  { return c-'A' < 26 }
func isLetter(c byte) bool { return isLower(c | 0x20) }

// WithoutEscapes returns a text without its terminal escapes.
func WithoutEscapes(text string) string {
	var plain []byte
	for raw, n := []byte(text), 0; len(raw) > 0; raw = raw[n:] {
		plain, n, _ = nextPiece(plain, raw)
	}
	return string(plain)
}
