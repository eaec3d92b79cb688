package local

import "github.com/jevctx/jevctx/judge"

// leastName and leastQuote are the lengths below which a name or a line is too common to be worth looking up.
const leastName, leastQuote = 8, 20

const (
	lowerByte = 1 << iota
	upperByte
	digitByte
	underscoreByte
	separatorByte
	hyphenByte
	letterByte = lowerByte | upperByte
	wordByte   = letterByte | digitByte | underscoreByte
	nameByte   = wordByte | separatorByte | hyphenByte
)

var classes = func() (table [256]uint8) {
	for c := range byte(26) {
		table['a'+c] = lowerByte
		table['A'+c] = upperByte
		table['0'+c%10] = digitByte
	}
	table['_'] = underscoreByte
	table['.'] = separatorByte
	table['/'] = separatorByte
	table['-'] = hyphenByte
	return table
}()

func isDigit(c byte) bool  { return classes[c]&digitByte != 0 }
func isLetter(c byte) bool { return classes[c]&letterByte != 0 }

// EachName visits the code-shaped names in a text: identifiers, paths and ids that nobody could spell without having seen them.
func EachName(text string, visit func(name judge.Span)) {
	for i := 0; i < len(text); i++ {
		if classes[text[i]]&(letterByte|underscoreByte) == 0 {
			continue
		}
		start := i
		for i < len(text) && classes[text[i]]&nameByte != 0 {
			i++
		}
		end := i
		for classes[text[end-1]]&wordByte == 0 {
			end--
		}
		if isName(text[start:end]) {
			visit(judge.Span{Start: start, End: end})
		}
	}
}

func isName(word string) bool {
	if len(word) < leastName {
		return false
	}
	var previous uint8
	for i := range len(word) {
		class := classes[word[i]]
		if class&(digitByte|underscoreByte|separatorByte) != 0 || class == upperByte && previous == lowerByte {
			return true
		}
		previous = class
	}
	return false
}

// eachPart visits the names within a name: what stands between dots and slashes, a path's file, and the paths that it ends with.
func eachPart(name string, visit func(part judge.Span, form form)) {
	start, slash := 0, -1
	for i := range len(name) {
		if classes[name[i]] != separatorByte {
			continue
		}
		if isName(name[start:i]) {
			visit(judge.Span{Start: start, End: i}, inName)
		}
		start = i + 1
		if name[i] == '/' {
			if slash >= 0 {
				visit(judge.Span{Start: slash + 1, End: len(name)}, endOfPath)
			}
			slash = i
		}
	}
	if start > 0 && isName(name[start:]) {
		visit(judge.Span{Start: start, End: len(name)}, inName)
	}
	if slash >= 0 && slash+1 < start && isName(name[slash+1:]) {
		visit(judge.Span{Start: slash + 1, End: len(name)}, inName)
	}
}

// A word is a short hash. Words that share one are not told apart.
type word uint16

const wordBits = 15

// appendWords adds a hash of each word in a text, where a change to upper case starts a word too. Case and endings are ignored.
func appendWords(words []word, text string) []word {
	const leastWord, stem = 3, 6
	for i := 0; i < len(text); i++ {
		if !isLetter(text[i]) {
			continue
		}
		start, hash := i, uint32(0)
		for ; i < len(text) && (i == start || continuesWord(text[i-1], text[i])); i++ {
			if i-start < stem {
				hash = (hash + uint32(text[i]|0x20)) * 0x9E3779B1
			}
		}
		if i-start >= leastWord {
			words = append(words, word(hash>>(32-wordBits)))
		}
		i--
	}
	return words
}

func continuesWord(previous, c byte) bool {
	return classes[c] == lowerByte || classes[c] == upperByte && classes[previous] == upperByte
}
