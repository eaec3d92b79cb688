package transcript

import (
	"bytes"
	"strconv"
	"time"
)

// A value is a node of a tree. The zero value is missing, and every method accepts it,
// so that paths can be followed without checks.
type value struct {
	t *tree
	i uint32
}

func (v value) span() byteRange {
	if v.t == nil {
		return byteRange{}
	}
	n := &v.t.nodes[v.i]
	return byteRange{int(n.start), int(n.end)}
}

func (v value) raw() []byte {
	if v.t == nil {
		return nil
	}
	return v.span().in(v.t.data)
}

// member returns the span of a value together with its key, if it has one.
func (v value) member() byteRange {
	span := v.span()
	if v.t != nil && v.t.nodes[v.i].keyEnd > 0 {
		span.Start = int(v.t.nodes[v.i].key)
	}
	return span
}

// key returns the key of an object's value, still escaped.
func (v value) key() []byte {
	n := &v.t.nodes[v.i]
	if n.keyEnd == 0 {
		return nil
	}
	return v.t.data[n.key+1 : n.keyEnd-1]
}

// lead returns the value's first byte, which tells its type.
func (v value) lead() byte {
	if v.t == nil {
		return 0
	}
	return v.t.data[v.t.nodes[v.i].start]
}

func (v value) isString() bool { return v.lead() == '"' }
func (v value) isObject() bool { return v.lead() == '{' }
func (v value) isArray() bool  { return v.lead() == '[' }
func (v value) isTrue() bool   { return v.lead() == 't' }
func (v value) isNull() bool   { return v.lead() == 'n' }

// exists reports whether the value is neither missing nor null.
func (v value) exists() bool { return v.t != nil && !v.isNull() }

// hasMembers reports whether the value is an object that is not empty.
func (v value) hasMembers() bool { return v.isObject() && v.t.nodes[v.i].next > v.i+1 }

// hasText reports whether the value is a string that is not empty.
func (v value) hasText() bool { return len(v.inner()) > 0 }

// children yields the elements of an array or the values of an object.
func (v value) children(yield func(value) bool) {
	if v.t == nil {
		return
	}
	nodes := v.t.nodes
	for i := v.i + 1; i < nodes[v.i].next; i = nodes[i].next {
		if !yield(value{v.t, i}) {
			return
		}
	}
}

// elements yields the elements of an array, and nothing for any other value.
func (v value) elements(yield func(value) bool) {
	if v.isArray() {
		v.children(yield)
	}
}

// oneOrMany yields the elements of an array, or an object itself. Google's APIs take an object for a list of one.
func (v value) oneOrMany(yield func(value) bool) {
	if v.isObject() {
		yield(v)
		return
	}
	v.elements(yield)
}

// onlyMember returns the value of an object that has exactly one member.
func (v value) onlyMember() value {
	if !v.hasMembers() || v.t.nodes[v.i+1].next != v.t.nodes[v.i].next {
		return value{}
	}
	return value{v.t, v.i + 1}
}

func (v value) first() value {
	for element := range v.elements {
		return element
	}
	return value{}
}

// length counts the elements of an array.
func (v value) length() (count int) {
	for range v.elements {
		count++
	}
	return count
}

// get returns an object's value for a key. As in the hosts, the last of a repeated key counts.
func (v value) get(key string) (found value) {
	if !v.isObject() {
		return found
	}
	nodes := v.t.nodes
	end := nodes[v.i].next
	quotedLength := len(key) + 2
	for i := v.i + 1; i < end; i = nodes[i].next {
		n := &nodes[i]
		if int(n.keyEnd-n.key) == quotedLength && string(v.t.data[n.key+1:n.keyEnd-1]) == key {
			found = value{v.t, i}
		}
	}
	return found
}

// either returns the value of the first key that exists.
func (v value) either(keys ...string) value {
	for _, key := range keys {
		if found := v.get(key); found.exists() {
			return found
		}
	}
	return value{}
}

// inner returns what is between a string's quotes, still escaped.
func (v value) inner() []byte {
	if !v.isString() {
		return nil
	}
	raw := v.raw()
	return raw[1 : len(raw)-1]
}

func (v value) is(word string) bool { return string(v.inner()) == word }

func (v value) isOneOf(words ...string) bool {
	inner := v.inner()
	for _, word := range words {
		if string(inner) == word {
			return true
		}
	}
	return false
}

func (v value) startsWith(prefixes ...string) bool {
	inner := v.inner()
	for _, prefix := range prefixes {
		if len(inner) >= len(prefix) && string(inner[:len(prefix)]) == prefix {
			return true
		}
	}
	return false
}

func (v value) endsWith(suffix string) bool { return bytes.HasSuffix(v.inner(), []byte(suffix)) }

// str returns a decoded string, or "" for any other value.
func (v value) str() string { return unescape(v.inner()) }

// integer returns a number without its fraction, or zero for any other value.
func (v value) integer() int64 {
	if v.lead() != '-' && !isDigit(v.lead()) {
		return 0
	}
	whole, _, _ := bytes.Cut(v.raw(), []byte("."))
	n, err := strconv.ParseInt(string(whole), 10, 64)
	if err != nil {
		return 0
	}
	return n
}

// count returns a number of tokens, bounded so that sums cannot overflow.
func (v value) count() int { return int(min(max(v.integer(), 0), 1<<28)) }

// dollars returns a price, or zero for anything that cannot be one.
func (v value) dollars() float64 {
	if !isDigit(v.lead()) {
		return 0
	}
	price, err := strconv.ParseFloat(string(v.raw()), 64)
	if err != nil {
		return 0
	}
	return price
}

// millis returns an RFC 3339 time, or a number of milliseconds, as Unix milliseconds.
func (v value) millis() int64 {
	if !v.isString() {
		return v.integer()
	}
	var t time.Time
	if t.UnmarshalText(v.inner()) != nil {
		return 0
	}
	return t.UnixMilli()
}
