package index

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/jevctx/jevctx/objects/hint"
	"github.com/jevctx/jevctx/objects/internal/field"
	"github.com/jevctx/jevctx/objects/internal/files"
	"github.com/jevctx/jevctx/objects/internal/logfile"
)

// A Draft is the contents of an index that is yet to be saved.
type Draft struct {
	// Damaged says that a directory in this stretch of the log cannot be read.
	Damaged bool

	index  Index
	places []place
	refs   map[string][]byte
}

// A place says which frame lists an id.
type place struct {
	// id is the first bytes, as a number that sorts like them.
	id    uint64
	frame int64
}

// Gather reads the frames between two offsets of a log.
func Gather(log *logfile.Log, generation int, from, to int64) (*Draft, error) {
	d := &Draft{index: Index{Generation: generation, From: from}, refs: map[string][]byte{}}
	end, err := log.Scan(from, to, d.add)
	if err != nil {
		return nil, fmt.Errorf("index the log: %w", err)
	}
	d.index.To = end
	d.index.Entries = len(d.places) + len(d.refs)
	return d, nil
}

func (d *Draft) add(f *logfile.Frame) {
	for _, e := range f.Entries {
		d.places = append(d.places, place{binary.BigEndian.Uint64(e.ID[:]), f.Offset})
	}
	// A deletion must be kept for as long as an older index may hold the ref.
	isOldest := d.index.From == logfile.Start
	for _, ref := range f.Refs {
		if ref.Value == nil && isOldest {
			delete(d.refs, ref.Name)
		} else {
			d.refs[ref.Name] = bytes.Clone(ref.Value)
		}
	}
	d.Damaged = d.Damaged || f.BadDirectory
}

// Entries counts the ids and refs.
func (d *Draft) Entries() int { return d.index.Entries }

// Refs counts the refs.
func (d *Draft) Refs() int { return len(d.refs) }

// pairs returns the keys and values, sorted.
func (d *Draft) pairs() (pairs []pair) {
	slices.SortFunc(d.places, func(a, b place) int { return cmp.Compare(a.id, b.id) })
	keySize := d.index.keySize()
	var id [8]byte
	for _, p := range d.places {
		binary.BigEndian.PutUint64(id[:], p.id)
		inKey := id[:keySize]
		if len(pairs) == 0 || !bytes.Equal(pairs[len(pairs)-1].key[1:], inKey) {
			pairs = append(pairs, pair{key: append([]byte{idKey}, inKey...)})
		}
		last := &pairs[len(pairs)-1]
		last.value = append(last.value, id[keySize:idSize]...)
		last.value = field.AppendNumber(last.value, p.frame-d.index.From)
	}
	for _, ref := range logfile.SortedRefs(d.refs) {
		pairs = append(pairs, pair{append([]byte{refKey}, ref.Name...), field.AppendValue(nil, ref.Value)})
	}
	return append(pairs, pair{key: []byte{lastKey}})
}

// Save writes the index into a folder. It gets its name only once it is whole.
func (d *Draft) Save(system files.System, folder string) error {
	scratch, err := os.MkdirTemp(folder, files.ScratchPrefix)
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	if err := writeTable(scratch, d.pairs()); err != nil {
		return fmt.Errorf("write an index: %w", err)
	}
	checksum, err := sumTable(scratch)
	if err != nil {
		return fmt.Errorf("read a new index back: %w", err)
	}
	x := d.index
	name := fmt.Sprintf(nameFormat, x.Generation, x.From, x.To, x.Entries, checksum)
	return system.Rename(scratch, filepath.Join(folder, name))
}

// ErrNoRoom says that an index was not saved, since the disk might have filled up meanwhile.
var ErrNoRoom = hint.With(errors.New("the store's disk is nearly full"), "free some space there, then try again")

func needRoom(path string, size int64) error {
	free, err := freeSpace(path)
	if err != nil {
		return fmt.Errorf("measure the free space: %w", err)
	}
	if free < uint64(size) {
		return fmt.Errorf("%w: %d MB are needed and %d are free", ErrNoRoom, size/1e6+1, free/1e6)
	}
	return nil
}
