package branch

import (
	"encoding/binary"
	"encoding/json"
	"math"

	"github.com/jevctx/jevctx/objects/task"
)

// A codec reads or writes the cached state, so that one function describes each type's layout.
// Writing only reads the state, which other goroutines may share.
// Every hook call decodes the state, so this uses no reflection and copies no string.
type codec struct {
	reading, failed bool
	in              string
	out             []byte
}

func (c *codec) fail() {
	c.failed = true
	c.in = ""
}

func (c *codec) take(size int) string {
	if size < 0 || size > len(c.in) {
		c.fail()
		return ""
	}
	taken := c.in[:size]
	c.in = c.in[size:]
	return taken
}

func codeNumber[T ~int | ~int64 | ~uint8 | ~uint64](c *codec, n *T) {
	if !c.reading {
		c.out = binary.AppendUvarint(c.out, uint64(*n))
		return
	}
	var value uint64
	for i := 0; i < len(c.in) && i < binary.MaxVarintLen64; i++ {
		value |= uint64(c.in[i]&0x7f) << (7 * i)
		if c.in[i] < 0x80 {
			*n = T(value)
			c.in = c.in[i+1:]
			return
		}
	}
	c.fail()
}

func (c *codec) int(n *int) { codeNumber(c, n) }

func (c *codec) ints(numbers ...*int) {
	for _, n := range numbers {
		codeNumber(c, n)
	}
}

func (c *codec) floats(numbers ...*float64) {
	for _, n := range numbers {
		bits := math.Float64bits(*n)
		codeNumber(c, &bits)
		if c.reading {
			*n = math.Float64frombits(bits)
		}
	}
}

func (c *codec) bools(flags ...*bool) {
	bits := 0
	for i, flag := range flags {
		if *flag {
			bits |= 1 << i
		}
	}
	c.int(&bits)
	if !c.reading {
		return
	}
	for i, flag := range flags {
		*flag = bits&(1<<i) != 0
	}
}

// length codes a count of things that take at least a byte each.
func (c *codec) length(count int) int {
	c.int(&count)
	if c.reading && (count < 0 || count > len(c.in)) {
		c.failed = true
		return 0
	}
	return count
}

func (c *codec) string(s *string) {
	size := c.length(len(*s))
	if c.reading {
		*s = c.take(size)
	} else {
		c.out = append(c.out, *s...)
	}
}

func (c *codec) strings(texts ...*string) {
	for _, s := range texts {
		c.string(s)
	}
}

// json codes a small value whose speed does not matter.
func (c *codec) json(value any) {
	data, err := json.Marshal(value)
	text := string(data)
	c.string(&text)
	if c.reading {
		err = json.Unmarshal([]byte(text), value)
	}
	c.failed = c.failed || err != nil
}

// sizeBytes is the room for a section's size, which is known only once the section is written.
const sizeBytes = 8

// sections codes parts that do not depend on each other. Each starts with its size, so that they can be read at once.
func (c *codec) sections(parts ...func(*codec)) {
	if c.reading {
		c.readSections(parts)
		return
	}
	for _, part := range parts {
		c.out = append(c.out, make([]byte, sizeBytes)...)
		start := len(c.out)
		part(c)
		binary.LittleEndian.PutUint64(c.out[start-sizeBytes:], uint64(len(c.out)-start))
	}
}

func (c *codec) readSections(parts []func(*codec)) {
	const worthAGoroutine = 64 << 10
	var readers []*codec
	var background task.Group
	for _, part := range parts {
		var size [sizeBytes]byte
		copy(size[:], c.take(sizeBytes))
		reader := &codec{reading: true, in: c.take(int(binary.LittleEndian.Uint64(size[:])))}
		readers = append(readers, reader)
		if len(reader.in) < worthAGoroutine {
			part(reader)
		} else {
			background.Go(func() { part(reader) })
		}
	}
	background.Wait()
	for _, reader := range readers {
		c.failed = c.failed || reader.failed
	}
}

func codeSlice[T any](c *codec, slice *[]T, code func(*T)) {
	count := c.length(len(*slice))
	if c.reading && count > 0 {
		// The spare room lets a long list take a turn's records without being copied.
		*slice = make([]T, count, count+count/16)
		// Memory that is read before it is first written costs two page faults instead of one.
		clear(*slice)
	}
	for i := range *slice {
		code(&(*slice)[i])
	}
}

func codeMap[K comparable, V any](c *codec, m *map[K]V, codeKey func(*K), codeValue func(*V)) {
	count := c.length(len(*m))
	var pair, empty struct {
		key   K
		value V
	}
	if !c.reading {
		for pair.key, pair.value = range *m {
			codeKey(&pair.key)
			codeValue(&pair.value)
		}
		return
	}
	*m = make(map[K]V, count)
	for range count {
		pair = empty
		codeKey(&pair.key)
		codeValue(&pair.value)
		(*m)[pair.key] = pair.value
	}
}
