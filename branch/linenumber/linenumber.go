// Package linenumber reads the number that a host's read tool, cat -n, nl or grep -n puts before a line.
package linenumber

// Arrow is the separator that Claude Code's Read puts after a number.
const Arrow = '→'

// A Prefix is the start of a numbered line, such as "  12→", "12\t", "12|", "12:" or "12-".
type Prefix struct {
	// Number has this many Digits. It is meaningless if they are too many for an int.
	Number, Digits int
	// Separator follows the number. It is zero if the line ends there, as an empty line that lost its tab does.
	Separator rune
	// Size counts the bytes, with the padding and the separator.
	Size int
}

// Parse returns the prefix that a line may start with. A date or a time looks the same, which is the caller's to judge.
func Parse[T ~string | ~[]byte](line T) (p Prefix, found bool) {
	at := 0
	for at < len(line) && line[at] == ' ' {
		at++
	}
	for ; at < len(line) && line[at]-'0' < 10; at++ {
		p.Number = 10*p.Number + int(line[at]-'0')
		p.Digits++
	}
	if p.Digits == 0 {
		return Prefix{}, false
	}
	p.Size = at
	rest := line[at:]
	if len(rest) == 0 || string(rest) == "\n" {
		return p, true
	}
	switch rest[0] {
	case '\t', '|', ':', '-':
		p.Separator = rune(rest[0])
		p.Size++
		return p, true
	}
	const arrow = string(Arrow)
	if len(rest) < len(arrow) || string(rest[:len(arrow)]) != arrow {
		return Prefix{}, false
	}
	p.Separator = Arrow
	p.Size += len(arrow)
	return p, true
}
