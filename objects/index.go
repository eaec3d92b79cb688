package objects

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/dgraph-io/badger/v4"
	"github.com/dgraph-io/badger/v4/options"
	"github.com/zeebo/xxh3"
)

// An index is a Badger database of the refs and ids in one stretch of a log. It is written
// once and only read from then on, so any number of processes share it and a crash cannot tear it.
type index struct {
	path       string
	generation int
	from, to   int64
	// entries weighs the index when upkeep chooses what to merge.
	entries  int
	checksum uint64

	db   *badger.DB
	txn  *badger.Txn
	keys *badger.Iterator
}

const indexName = "index-%d-%d-%d-%d-%x"

// The keys of an index.
const (
	// idKey and the start of an id map to a list of more id bytes, each with its frame's offset.
	idKey = 'i'
	// refKey and a name map to the ref's value.
	refKey = 'r'
	// lastKey ends every index. Badger reports a damaged block as the end of the keys; this tells the two apart.
	lastKey = 'z'
)

// idIndexSize is how much of each id an index holds. The frame's directory has the rest.
const idIndexSize = 5

func parseIndexName(root, name string) *index {
	if !strings.HasPrefix(name, "index-") {
		return nil
	}
	x := &index{path: filepath.Join(root, name)}
	if _, err := fmt.Sscanf(name, indexName, &x.generation, &x.from, &x.to, &x.entries, &x.checksum); err != nil || x.to <= x.from {
		return nil
	}
	return x
}

// chainIndexes picks the indexes that cover the log end to end from its start, in the longest steps.
func chainIndexes(root string, generation int, names []string) []*index {
	longest := map[int64]*index{}
	for _, name := range names {
		if x := parseIndexName(root, name); x != nil && x.generation == generation {
			if other := longest[x.from]; other == nil || x.to > other.to {
				longest[x.from] = x
			}
		}
	}
	var chain []*index
	for x := longest[logStart]; x != nil; x = longest[x.to] {
		chain = append(chain, x)
	}
	return chain
}

func indexOptions(path string) badger.Options {
	return badger.DefaultOptions(path).WithLogger(nil).WithMetricsEnabled(false).WithBypassLockGuard(true).
		WithCompression(options.None).WithBlockCacheSize(0).WithBloomFalsePositive(0).WithNumCompactors(0).
		WithDetectConflicts(false).WithChecksumVerificationMode(options.OnBlockRead)
}

// sumIndex sums what Badger reads while it opens, where damage would panic beyond our reach:
// its small files, and the last block and block list of its table.
func sumIndex(path string) (uint64, error) {
	parts, err := os.ReadDir(path)
	if err != nil {
		return 0, err
	}
	hash := xxh3.New()
	buffer := make([]byte, 32<<10)
	for _, file := range parts {
		in, err := os.Open(filepath.Join(path, file.Name()))
		if err != nil {
			return 0, err
		}
		size, err := in.Seek(0, io.SeekEnd)
		if err == nil {
			fmt.Fprintln(hash, file.Name(), size)
			_, err = io.CopyBuffer(hash, io.NewSectionReader(in, max(0, size-size/32-16<<10), size), buffer)
		}
		if err = errors.Join(err, in.Close()); err != nil {
			return 0, err
		}
	}
	return hash.Sum64(), nil
}

var errBadIndex = errors.New("damaged index")

func (x *index) open() error {
	if checksum, err := sumIndex(x.path); err != nil || checksum != x.checksum {
		return errors.Join(errBadIndex, err)
	}
	db, err := badger.OpenManaged(indexOptions(x.path).WithReadOnly(true))
	if err != nil {
		return err
	}
	x.db, x.txn = db, db.NewTransactionAt(1, false)
	x.keys = x.txn.NewIterator(badger.IteratorOptions{})
	return nil
}

func (x *index) close() {
	if x.db != nil {
		x.keys.Close()
		x.txn.Discard()
		_ = x.db.Close()
		x.db = nil
	}
}

// discard removes an index, if it may. Upkeep builds another from the log.
func (x *index) discard() {
	x.close()
	_ = removeWhole(x.path)
}

// scan visits the keys that start with prefix, for as long as visit wants more.
func (x *index) scan(prefix []byte, visit func(key, value []byte) (more bool)) (err error) {
	// Badger slices a block by the lengths in it before it verifies them.
	defer func() {
		if recover() != nil {
			err = errBadIndex
		}
	}()
	if x.db == nil {
		if err := x.open(); err != nil {
			return err
		}
	}
	for x.keys.Seek(prefix); x.keys.Valid(); x.keys.Next() {
		item := x.keys.Item()
		if !bytes.HasPrefix(item.Key(), prefix) {
			return nil
		}
		more := false
		if err := item.Value(func(value []byte) error { more = visit(item.Key(), value); return nil }); err != nil || !more {
			return err
		}
	}
	return errBadIndex
}

// frames returns the offsets of the frames that may list an id with the prefix.
func (x *index) frames(prefix []byte) ([]int64, error) {
	prefix = prefix[:min(len(prefix), idIndexSize)]
	split := min(len(prefix), x.keySize())
	var offsets []int64
	err := x.scan(append([]byte{idKey}, prefix[:split]...), func(_, value []byte) bool {
		// Most lookups miss, which a search tells sooner than decoding does.
		if !bytes.Contains(value, prefix[split:]) {
			value = nil
		}
		for in := (decoder{data: value}); in.more(); {
			if rest, offset := in.fixed(idIndexSize-x.keySize()), in.number(); bytes.HasPrefix(rest, prefix[split:]) {
				offsets = append(offsets, x.from+offset)
			}
		}
		return split < x.keySize()
	})
	return offsets, err
}

// keySize is how many bytes of an id go in its key: enough to keep the lists short, and few enough to share keys.
// The threshold is part of the store's format.
func (x *index) keySize() int {
	if x.entries < 1<<18 {
		return 1
	}
	return 2
}

func (x *index) refs(name string, exact bool) (map[string][]byte, error) {
	found := map[string][]byte{}
	err := x.scan(append([]byte{refKey}, name...), func(key, value []byte) bool {
		if !exact || len(key) == 1+len(name) {
			found[string(key[1:])] = (&decoder{data: bytes.Clone(value)}).value()
		}
		return !exact
	})
	return found, err
}
