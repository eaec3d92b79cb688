package objects

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/dgraph-io/badger/v4"
	"github.com/dgraph-io/badger/v4/pb"
	"github.com/dgraph-io/ristretto/v2/z"

	"github.com/jevctx/jevctx/objects/hint"
	"github.com/jevctx/jevctx/objects/internal/files"
)

// An indexBuilder gathers the contents of an index.
type indexBuilder struct {
	index
	places []place
	values map[string][]byte
	// flawed says that the log has damage in this stretch.
	flawed bool
}

// A place says which frame lists an id.
type place struct {
	// id is the first bytes, as a number that sorts like them.
	id    uint64
	frame int64
}

// gatherIndex reads a stretch of a log.
func gatherIndex(log logFile, generation int, from, to int64) (*indexBuilder, error) {
	x := &indexBuilder{index: index{generation: generation, from: from}, values: map[string][]byte{}}
	var err error
	x.to, err = log.scan(from, to, func(f *frame) {
		for _, e := range f.entries {
			x.places = append(x.places, place{binary.BigEndian.Uint64(e.id[:]), f.offset})
		}
		for _, ref := range f.refs {
			// A deletion must be kept for as long as an older index may hold the ref.
			if x.values[ref.Name] = bytes.Clone(ref.Value); ref.Value == nil && from == logStart {
				delete(x.values, ref.Name)
			}
		}
		x.flawed = x.flawed || f.unlisted
	})
	x.entries = len(x.places) + len(x.values)
	return x, err
}

// pairs returns Badger's keys and values, sorted.
func (x *indexBuilder) pairs() []*pb.KV {
	slices.SortFunc(x.places, func(a, b place) int { return cmp.Compare(a.id, b.id) })
	var pairs []*pb.KV
	split := x.keySize()
	var id [8]byte
	for _, p := range x.places {
		binary.BigEndian.PutUint64(id[:], p.id)
		if len(pairs) == 0 || !bytes.Equal(pairs[len(pairs)-1].Key[1:], id[:split]) {
			pairs = append(pairs, &pb.KV{Key: append([]byte{idKey}, id[:split]...)})
		}
		last := pairs[len(pairs)-1]
		last.Value = binary.AppendUvarint(append(last.Value, id[split:idIndexSize]...), uint64(p.frame-x.from))
	}
	for _, ref := range sortedRefs(x.values) {
		pairs = append(pairs, &pb.KV{Key: append([]byte{refKey}, ref.Name...), Value: appendValue(nil, ref.Value)})
	}
	return append(pairs, &pb.KV{Key: []byte{lastKey}})
}

// saveIndex builds the database in a scratch folder, and gives it its name only once it is whole.
func (d *disk) saveIndex(x *indexBuilder) error {
	stream := z.NewBuffer(64<<10, "index")
	defer func() { _ = stream.Release() }()
	for _, pair := range x.pairs() {
		pair.Version = 1
		badger.KVToBuffer(pair, stream)
	}
	size := 3*int64(stream.LenNoPadding()) + 64<<10
	// Badger writes through memory maps, where a full disk is a crash and not an error.
	if err := needRoom(d.root, size+16<<20); err != nil {
		return err
	}
	scratch, err := os.MkdirTemp(d.root, files.ScratchPrefix)
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	if err := writeDatabase(scratch, stream, size); err != nil {
		return err
	}
	if x.checksum, err = sumIndex(scratch); err != nil {
		return err
	}
	path := d.path(fmt.Sprintf(indexName, x.generation, x.from, x.to, x.entries, x.checksum))
	return d.files.Rename(scratch, path)
}

// writeDatabase writes a database of one table, which holds the values too.
func writeDatabase(path string, stream *z.Buffer, tableSize int64) error {
	options := indexOptions(path).WithBaseTableSize(tableSize).WithMemTableSize(1 << 20).
		WithValueThreshold(maxRefSize + 1<<10).WithValueLogFileSize(1 << 20)
	options.TableSizeMultiplier = 1
	db, err := badger.OpenManaged(options)
	if err != nil {
		return err
	}
	writer := db.NewStreamWriter()
	if err = writer.Prepare(); err == nil {
		err = errors.Join(writer.Write(stream), writer.Flush())
	}
	if err := errors.Join(err, db.Close()); err != nil {
		return err
	}
	written, err := os.ReadDir(path)
	for _, file := range written {
		// Only a writer needs these two, and they are larger than most indexes.
		if name := file.Name(); name == "DISCARD" || filepath.Ext(name) == ".vlog" {
			err = errors.Join(err, os.Remove(filepath.Join(path, name)))
		} else {
			err = errors.Join(err, os.Chmod(filepath.Join(path, name), 0o600))
		}
	}
	return err
}

var errNoRoom = hint.With(errors.New("the store's disk is nearly full"), "free some space there, then try again")

func needRoom(path string, size int64) error {
	free, err := freeSpace(path)
	if err == nil && free < uint64(size) {
		return fmt.Errorf("%w: %d MB are needed and %d are free", errNoRoom, size/1e6+1, free/1e6)
	}
	return err
}
