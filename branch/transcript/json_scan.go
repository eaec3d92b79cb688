package transcript

import (
	"encoding/binary"
	"errors"
	"math/bits"
	"sync"
)

// outlineDepth is the deepest level at which any format keeps something that we read.
const outlineDepth = 8

var (
	errSyntax    = errors.New("invalid JSON")
	errTruncated = errors.New("unfinished JSON")
)

// A tree holds the position of each value in a JSON text, found and validated in one pass.
// JSON libraries either decode every string or scan nested values once per level;
// a hook can afford neither.
type tree struct {
	data []byte
	// nodes are in document order, so a container's first child follows it.
	nodes []node
	// depth is the deepest level that gets nodes.
	depth int
	// pos is where scanning stopped, and err why, if it failed.
	pos int
	err error
}

// A node is the position of a value and of its quoted key. next is the index after its descendants.
type node struct{ key, keyEnd, start, end, next uint32 }

var trees = sync.Pool{New: func() any { return new(tree) }}

// scan reads the JSON value at the start of data. The caller releases the tree.
func scan(data []byte, depth int) *tree {
	t := trees.Get().(*tree)
	*t = tree{data: data, nodes: t.nodes[:0], depth: depth}
	end := t.value(skipSpace(data, 0), 0, byteRange{})
	if t.err == nil {
		t.pos = end
	}
	return t
}

func (t *tree) release() {
	t.data = nil
	trees.Put(t)
}

// root returns the scanned value, which is missing after an error.
func (t *tree) root() value {
	if t.err != nil {
		return value{}
	}
	return value{t, 0}
}

// only is like root, but the value is also missing if anything follows it.
func (t *tree) only() value {
	if skipSpace(t.data, t.pos) < len(t.data) {
		return value{}
	}
	return t.root()
}

func (t *tree) fail(at int) int {
	if at >= len(t.data) {
		return t.stop(len(t.data), errTruncated)
	}
	return t.stop(at, errSyntax)
}

func (t *tree) stop(at int, err error) int {
	t.pos = at
	t.err = err
	return -1
}

// at returns the byte at i, or zero past the end.
func (t *tree) at(i int) byte {
	if uint(i) < uint(len(t.data)) {
		return t.data[i]
	}
	return 0
}

// value scans the value at i. Like the methods below, it returns the end, or -1 after an error.
func (t *tree) value(i, depth int, key byteRange) int {
	index := len(t.nodes)
	if depth <= t.depth {
		if index == maxValues {
			return t.stop(i, errTooManyValues)
		}
		t.nodes = append(t.nodes, node{key: uint32(key.Start), keyEnd: uint32(key.End), start: uint32(i)})
	}
	switch t.at(i) {
	case '"':
		i = t.quoted(i)
	case '{':
		i = t.container(i, depth, '}')
	case '[':
		i = t.container(i, depth, ']')
	case 't':
		i = t.word(i, "true")
	case 'f':
		i = t.word(i, "false")
	case 'n':
		i = t.word(i, "null")
	default:
		i = t.number(i)
	}
	if depth <= t.depth {
		t.nodes[index].end = uint32(i)
		t.nodes[index].next = uint32(len(t.nodes))
	}
	return i
}

func (t *tree) container(i, depth int, closer byte) int {
	if depth >= maxDepth {
		return t.stop(i, errTooDeep)
	}
	i = skipSpace(t.data, i+1)
	if t.at(i) == closer {
		return i + 1
	}
	for {
		var key byteRange
		if closer == '}' {
			if t.at(i) != '"' {
				return t.fail(i)
			}
			key = byteRange{i, t.quoted(i)}
			if key.End < 0 {
				return -1
			}
			i = skipSpace(t.data, key.End)
			if t.at(i) != ':' {
				return t.fail(i)
			}
			i = skipSpace(t.data, i+1)
		}
		i = t.value(i, depth+1, key)
		if i < 0 {
			return -1
		}
		i = skipSpace(t.data, i)
		switch t.at(i) {
		case ',':
			i = skipSpace(t.data, i+1)
		case closer:
			return i + 1
		default:
			return t.fail(i)
		}
	}
}

// specialBytes sets the high bit of the first of eight bytes that is a quote, a backslash or a control character.
// Subtracting n from a byte below n wraps it round, and so sets a high bit that the byte did not have.
func specialBytes(word uint64) uint64 {
	const (
		eachByte = 0x0101010101010101
		highBits = 0x8080808080808080
	)
	quotes := (word ^ eachByte*'"') - eachByte
	backslashes := (word ^ eachByte*'\\') - eachByte
	controls := word - eachByte*' '
	return (quotes | backslashes | controls) &^ word & highBits
}

// quoted scans a string. Strings are most of a transcript, so it passes plain text eight bytes at a time.
func (t *tree) quoted(i int) int {
	data := t.data
	i++
	for {
		for i+8 <= len(data) {
			if found := specialBytes(binary.LittleEndian.Uint64(data[i:])); found != 0 {
				i += bits.TrailingZeros64(found) / 8
				break
			}
			i += 8
		}
		switch c := t.at(i); {
		case c == '"':
			return i + 1
		case c == '\\':
			i = t.escape(i + 1)
			if i < 0 {
				return -1
			}
		case c < ' ':
			return t.fail(i)
		default:
			i++
		}
	}
}

func (t *tree) escape(i int) int {
	switch t.at(i) {
	case 'n', '"', '\\', 't', 'r', '/', 'b', 'f':
		return i + 1
	case 'u':
		for j := i + 1; j <= i+4; j++ {
			if !isHexDigit(t.at(j)) {
				return t.fail(j)
			}
		}
		return i + 5
	}
	return t.fail(i)
}

func (t *tree) word(i int, word string) int {
	for j := range len(word) {
		if t.at(i+j) != word[j] {
			return t.fail(i + j)
		}
	}
	return i + len(word)
}

func (t *tree) number(i int) int {
	if t.at(i) == '-' {
		i++
	}
	if t.at(i) == '0' {
		i++
	} else {
		i = t.digits(i)
	}
	if t.at(i) == '.' {
		i = t.digits(i + 1)
	}
	if t.at(i) == 'e' || t.at(i) == 'E' {
		i++
		if t.at(i) == '+' || t.at(i) == '-' {
			i++
		}
		i = t.digits(i)
	}
	return i
}

func (t *tree) digits(start int) int {
	i := start
	for isDigit(t.at(i)) {
		i++
	}
	if i == start {
		return t.fail(i)
	}
	return i
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isHexDigit(c byte) bool {
	const lowerCaseBit = 0x20
	lower := c | lowerCaseBit
	return isDigit(c) || 'a' <= lower && lower <= 'f'
}

func isSpace(c byte) bool {
	const spaces uint64 = 1<<' ' | 1<<'\n' | 1<<'\r' | 1<<'\t'
	return c <= ' ' && spaces&(1<<c) != 0
}

func skipSpace(data []byte, i int) int {
	for i < len(data) && isSpace(data[i]) {
		i++
	}
	return i
}
