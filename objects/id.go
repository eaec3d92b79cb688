package objects

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"iter"
	"sync"
	"unsafe"

	"github.com/zeebo/blake3"
)

// A Type says what an object holds. Its value is the first byte that is hashed.
type Type byte

// The object types.
const (
	// Message is one transcript record.
	Message Type = 'm'
	// Gap is the bytes between two records.
	Gap Type = 'g'
	// Text is the text of a tool result or a command's output.
	Text    Type = 't'
	Verdict Type = 'v'
	Commit  Type = 'c'
)

// An Object is a type and its bytes.
type Object struct {
	Type Type
	Data []byte
}

// An ID names an object. The zero ID names none.
type ID [32]byte

// ShortLength is the number of hex digits that markers and listings show.
const ShortLength = 12

// Sum returns the id of an object.
func Sum(kind Type, data []byte) ID {
	hash := hashes.Get().(*blake3.Hasher)
	defer hashes.Put(hash)
	hash.Reset()
	_, _ = hash.Write([]byte{byte(kind)})
	_, _ = hash.Write(data)
	var id ID
	hash.Sum(id[:0])
	return id
}

// SumText returns the id of a text, without copying it.
func SumText(text string) ID { return Sum(Text, unsafe.Slice(unsafe.StringData(text), len(text))) }

// hashes are reused because each is larger than most objects.
var hashes = sync.Pool{New: func() any { return blake3.New() }}

// IsZero reports whether id names no object.
func (id ID) IsZero() bool { return id == ID{} }

func (id ID) String() string { return hex.EncodeToString(id[:]) }

// Short returns the abbreviation that people and models see.
func (id ID) Short() string { return hex.EncodeToString(id[:ShortLength/2]) }

// MarshalText encodes id in hex.
func (id ID) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, id[:]), nil }

// UnmarshalText decodes a whole id from hex.
func (id *ID) UnmarshalText(text []byte) error {
	if len(text) != hex.EncodedLen(len(id)) {
		return fmt.Errorf("id %q is not %d hex digits", text, hex.EncodedLen(len(id)))
	}
	_, err := hex.Decode(id[:], text)
	return err
}

// newHash returns a hash that, given an object's bytes, sums to its id.
func newHash(kind Type) *blake3.Hasher {
	hash := blake3.New()
	_, _ = hash.Write([]byte{byte(kind)})
	return hash
}

// withPrefix yields the ids in a map that start with prefix, each with its value.
func withPrefix[T any](values map[ID]T, prefix []byte) iter.Seq2[ID, T] {
	return func(yield func(ID, T) bool) {
		if len(prefix) == len(ID{}) {
			if value, ok := values[ID(prefix)]; ok {
				yield(ID(prefix), value)
			}
			return
		}
		for id, value := range values {
			if bytes.HasPrefix(id[:], prefix) && !yield(id, value) {
				return
			}
		}
	}
}
