// Package index finds refs and ids in a log without reading all of it. It alone imports Badger.
//
// An index is a Badger database of one stretch of a log. It is written once and only read from then on, so any number
// of processes share it and a crash cannot tear it. It holds nothing that the log does not, so a bad one is just dropped.
package index

import (
	"bytes"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/jevctx/jevctx/objects/internal/field"
	"github.com/jevctx/jevctx/objects/internal/logfile"
)

// An Index covers the frames between two offsets of a log. It opens at its first use, and is for one goroutine at a time.
type Index struct {
	Path string
	// Generation numbers the log.
	Generation int
	From, To   int64
	// Entries counts its ids and refs.
	Entries int

	checksum uint64
	table    *table
}

// An index's folder is named for all of its fields.
const (
	namePrefix = "index-"
	nameFormat = namePrefix + "%d-%d-%d-%d-%x"
)

// The first byte of each key.
const (
	// idKey and the start of an id map to a list of more id bytes, each with its frame's offset.
	idKey = 'i'
	// refKey and a name map to the ref's value.
	refKey = 'r'
	// lastKey ends every index. Badger reports a damaged block as the end of the keys; this tells the two apart.
	lastKey = 'z'
)

// idSize is how much of each id an index holds. The frame's directory has the rest.
const idSize = 5

// keySize is how many of those bytes go in the key: enough to keep the lists short, and few enough to share keys.
// The threshold is part of the store's format.
func (x *Index) keySize() int {
	if x.Entries < 1<<18 {
		return 1
	}
	return 2
}

// Named returns the index with a name in a folder, or nil if the name is no index's.
func Named(folder, name string) *Index {
	if !strings.HasPrefix(name, namePrefix) {
		return nil
	}
	x := &Index{Path: filepath.Join(folder, name)}
	_, err := fmt.Sscanf(name, nameFormat, &x.Generation, &x.From, &x.To, &x.Entries, &x.checksum)
	if err != nil || x.To <= x.From {
		return nil
	}
	return x
}

// Chain picks from a folder's names the indexes that cover a log end to end from its start, in the longest steps.
func Chain(folder string, generation int, names []string) []*Index {
	longest := map[int64]*Index{}
	for _, name := range names {
		x := Named(folder, name)
		if x == nil || x.Generation != generation {
			continue
		}
		if other := longest[x.From]; other == nil || x.To > other.To {
			longest[x.From] = x
		}
	}
	var chain []*Index
	for x := longest[logfile.Start]; x != nil; x = longest[x.To] {
		chain = append(chain, x)
	}
	return chain
}

// Close frees the index's files. The next use opens them again.
func (x *Index) Close() {
	if x.table != nil {
		x.table.close()
		x.table = nil
	}
}

// Frames returns the offsets of the frames that may list an id with the prefix.
func (x *Index) Frames(prefix []byte) (offsets []int64, err error) {
	prefix = prefix[:min(len(prefix), idSize)]
	inKey := prefix[:min(len(prefix), x.keySize())]
	inList := prefix[len(inKey):]
	manyKeys := len(inKey) < x.keySize()
	err = x.scan(append([]byte{idKey}, inKey...), func(_, list []byte) bool {
		// Most lookups miss, which a search tells sooner than decoding does.
		if !bytes.Contains(list, inList) {
			return manyKeys
		}
		in := field.Decoder{Rest: list}
		for in.More() {
			listed := in.Bytes(idSize - x.keySize())
			offset := in.Number()
			if bytes.HasPrefix(listed, inList) {
				offsets = append(offsets, x.From+offset)
			}
		}
		return manyKeys
	})
	return offsets, err
}

// Refs returns the refs that start with name or, if exact, equal it. A deleted one may be there as nil.
func (x *Index) Refs(name string, exact bool) (map[string][]byte, error) {
	found := map[string][]byte{}
	err := x.scan(append([]byte{refKey}, name...), func(key, value []byte) bool {
		if !exact || len(key) == 1+len(name) {
			in := field.Decoder{Rest: bytes.Clone(value)}
			found[string(key[1:])] = in.Value()
		}
		return !exact
	})
	return found, err
}

// Check reads the whole index.
func (x *Index) Check() error {
	return x.scan(nil, func(key, _ []byte) bool { return key[0] != lastKey })
}

// scan visits the keys that start with prefix, for as long as visit wants more.
func (x *Index) scan(prefix []byte, visit func(key, value []byte) (more bool)) (err error) {
	// Badger slices a block by the lengths in it before it verifies them.
	defer func() {
		if recover() != nil {
			err = errDamaged
		}
	}()
	if x.table == nil {
		x.table, err = openTable(x.Path, x.checksum)
		if err != nil {
			return fmt.Errorf("open %s: %w", x.Path, err)
		}
	}
	return x.table.scan(prefix, visit)
}
