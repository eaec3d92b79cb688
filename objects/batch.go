package objects

import (
	"bytes"
	"fmt"

	"github.com/jevctx/jevctx/objects/internal/logfile"
)

// A Batch is a set of changes for [Store.Write]. The zero Batch is empty and ready to use.
type Batch struct {
	objects  []logfile.Object
	size     int
	seen     map[ID]bool
	long     []*longText
	links    []logfile.Entry
	refs     []Ref
	expected []Ref
	needed   []ID
	// noGCSince, if set, is a snapshot whose log must still be the store's.
	noGCSince *Snapshot
}

// Put adds an object and returns its id. The batch keeps data, which must not change afterwards.
func (b *Batch) Put(kind Type, data []byte) ID {
	id := Sum(kind, data)
	b.PutSummed(id, kind, data)
	return id
}

// PutSummed is [Batch.Put] for a caller that already has id from [Sum].
func (b *Batch) PutSummed(id ID, kind Type, data []byte) {
	if b.seen[id] {
		return
	}
	b.markSeen(id)
	b.objects = append(b.objects, logfile.Object{ID: id, Kind: byte(kind), Data: data})
	b.size += len(data)
}

func (b *Batch) markSeen(id ID) {
	if b.seen == nil {
		b.seen = map[ID]bool{}
	}
	b.seen[id] = true
}

// Link records that the text named id lives inside another object, so that it need not be stored twice.
func (b *Batch) Link(id, container ID) {
	b.links = append(b.links, logfile.NewLink(id, container))
}

// SetRef sets a ref, or deletes it if value is nil.
func (b *Batch) SetRef(name string, value []byte) {
	b.refs = append(b.refs, Ref{Name: name, Value: bytes.Clone(value)})
}

// Expect makes the write fail with [ErrConflict] unless the ref holds old or, if old is nil, is absent.
func (b *Batch) Expect(name string, old []byte) {
	b.expected = append(b.expected, Ref{Name: name, Value: bytes.Clone(old)})
}

// Need makes the write fail with [ErrConflict] if gc has taken an object since the caller saw it.
func (b *Batch) Need(id ID) { b.needed = append(b.needed, id) }

// ExpectNoGC makes the write fail with [ErrConflict] if any gc has finished since a snapshot was taken.
// It stands for a [Batch.Need] of everything that was in the store then, or has been written since.
func (b *Batch) ExpectNoGC(since *Snapshot) { b.noGCSince = since }

func (b *Batch) checkSizes() error {
	for _, ref := range b.refs {
		if len(ref.Name) > logfile.MaxRefName || len(ref.Value) > logfile.MaxRefValue {
			return fmt.Errorf("ref %.40q is past the limit of 4 KiB for a name or 128 KiB for a value", ref.Name)
		}
	}
	return nil
}

// closeSpools frees the disk space of the long texts.
func (b *Batch) closeSpools() {
	for _, text := range b.long {
		_ = text.spool.Close()
	}
}

// entries counts the objects and links.
func (b *Batch) entries() int { return len(b.objects) + len(b.long) + len(b.links) }

func (b *Batch) empty() bool { return b.entries()+len(b.refs) == 0 }

func (b *Batch) checkExpected(store contents) error {
	if b.noGCSince != nil && b.noGCSince.repacks != store.repacks() {
		return fmt.Errorf("the store was repacked: %w", ErrConflict)
	}
	for _, want := range b.expected {
		values, err := store.refs(want.Name, wholeName)
		if err != nil {
			return err
		}
		if !logfile.SameValue(values[want.Name], want.Value) {
			return fmt.Errorf("%s: %w", want.Name, ErrConflict)
		}
	}
	for _, id := range b.needed {
		has, err := store.has(id)
		if err != nil {
			return err
		}
		if !has && !b.seen[id] {
			return objectError(id, ErrConflict)
		}
	}
	return nil
}
