package redact

// A class is a set of kinds of byte.
type class uint16

const (
	lower class = 1 << iota
	upper
	digit
	joiner
	base64
	padding
	dot
	blank
	newline
	quote

	letter = lower | upper
	word   = letter | digit | joiner
)

var classes = func() (table [256]class) {
	for kind, members := range [...]string{
		"abcdefghijklmnopqrstuvwxyz", "ABCDEFGHIJKLMNOPQRSTUVWXYZ", "0123456789", "_-", "+/", "=", ".", " \t", "\r\n", "\"'`",
	} {
		for _, c := range []byte(members) {
			table[c] = 1 << kind
		}
	}
	return table
}()

func is(c byte, kinds class) bool { return classes[c]&kinds != 0 }

// at reports whether text has a byte of these kinds at i.
func at(text string, i int, kinds class) bool { return i >= 0 && i < len(text) && is(text[i], kinds) }

// skip returns the first offset from i on whose byte is not of these kinds.
func skip(text string, i int, kinds class) int {
	for i < len(text) && is(text[i], kinds) {
		i++
	}
	return i
}

// until returns the first offset from i on whose byte is of these kinds.
func until(text string, i int, kinds class) int {
	for i < len(text) && !is(text[i], kinds) {
		i++
	}
	return i
}

// kindsIn returns the kinds of byte that text holds.
func kindsIn(text string) (kinds class) {
	for i := range len(text) {
		kinds |= classes[text[i]]
	}
	return kinds
}

// window returns at most size bytes of text from i on, which bounds a search ahead.
func window(text string, i, size int) string { return text[i:min(len(text), i+size)] }
