package logs

import (
	"bytes"

	"github.com/jevctx/jevctx/objects/bom"
)

// withoutTimestamp returns what follows a line's leading timestamp, or all of a line that has none.
// A CI service may put the names of a job and a step, each ending in a tab, before the timestamp.
func withoutTimestamp(line []byte) []byte {
	rest := line
	for range 3 {
		if startsWithAny(rest, bom.Mark) {
			rest = rest[len(bom.Mark):]
		}
		if size := timestampSize(rest); size > 0 {
			return rest[size:]
		}
		tab := bytes.IndexByte(rest, '\t')
		if tab <= 0 {
			break
		}
		rest = rest[tab+1:]
	}
	return line
}

// timestampSize measures a time of day, with an optional date before it, brackets around it and a space after it.
func timestampSize(text []byte) int {
	i := 0
	if byteAt(text, 0) == '[' {
		i++
	}
	if !isDigit(byteAt(text, i)) {
		return 0
	}
	if startsWithDate(text[i:]) {
		i += len("2006-01-02T")
	}
	if !startsWithTime(text[i:]) {
		return 0
	}
	i += len("15:04:05")
	for inFractionOrZone(text, i) {
		i++
	}
	if i < len(text) && text[i] == ' ' {
		i++
	}
	return i
}

func startsWithDate(text []byte) bool {
	return len(text) > len("2006-01-02T") && isOneOf(text[4], "-/") && text[7] == text[4]
}

func startsWithTime(text []byte) bool {
	hasColons := len(text) >= len("15:04:05") && text[2] == ':' && text[5] == ':'
	if !hasColons {
		return false
	}
	return isDigit(text[0]) && isDigit(text[3]) && isDigit(text[7])
}

// inFractionOrZone reports whether text[i] belongs to a timestamp's ending, such as ".123Z]" or ",5+01:00".
func inFractionOrZone(text []byte, i int) bool {
	c := byteAt(text, i)
	if c == ',' {
		return isDigit(byteAt(text, i+1))
	}
	return isDigit(c) || isOneOf(c, "+-./:Z]")
}
