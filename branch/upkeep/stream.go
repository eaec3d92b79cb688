package upkeep

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"iter"

	"github.com/jevctx/jevctx/objects"
)

// mostHeld bounds the bytes of objects that are in memory together, as a store is read or written.
const mostHeld = 8 << 20

// inChunks cuts items into runs of at most mostHeld bytes. A larger item is a run by itself.
func inChunks[T any](items []T, sizeOf func(T) int64) iter.Seq[[]T] {
	return func(yield func([]T) bool) {
		start := 0
		var size int64
		for i, item := range items {
			size += sizeOf(item)
			if size <= mostHeld || i == start {
				continue
			}
			if !yield(items[start:i]) {
				return
			}
			start = i
			size = sizeOf(item)
		}
		if start < len(items) {
			yield(items[start:])
		}
	}
}

// An objectVisitor is given an object's bytes, which it can read until it returns.
type objectVisitor func(objects.ID, io.Reader) error

// eachObject visits objects in order. It holds few at a time, and streams a long one.
func eachObject(store *objects.Snapshot, inventory *objects.Inventory, ids []objects.ID, visit objectVisitor) error {
	sizeOf := func(id objects.ID) int64 { return inventory.Objects[id].Size }
	for chunk := range inChunks(ids, sizeOf) {
		if err := visitChunk(store, chunk, visit); err != nil {
			return err
		}
	}
	return nil
}

func visitChunk(store *objects.Snapshot, ids []objects.ID, visit objectVisitor) error {
	if len(ids) == 1 {
		data, err := store.OpenText(ids[0])
		if err != nil {
			return err
		}
		return cmp.Or(visit(ids[0], data), data.Close())
	}
	held, err := store.GetAll(ids)
	if err != nil {
		return err
	}
	for i, id := range ids {
		if err := visit(id, bytes.NewReader(held[i])); err != nil {
			return err
		}
	}
	return nil
}

// putText adds a text of any length to a batch.
func putText(store *objects.Store, batch *objects.Batch, text io.Reader) (id objects.ID, size int64, err error) {
	writer := store.NewText()
	size, readErr := io.Copy(writer, text)
	id, err = writer.Finish(batch)
	return id, size, cmp.Or(readErr, err)
}

// A batchWriter writes any amount of objects to a store, a batch at a time.
type batchWriter struct {
	store *objects.Store
	batch objects.Batch
	size  int64
}

// put adds an object of a known size to the batch.
func (w *batchWriter) put(kind objects.Type, size int64, data io.Reader) (objects.ID, error) {
	w.size += size + recordCost
	if kind == objects.Text && size > mostHeld {
		id, _, err := putText(w.store, &w.batch, data)
		return id, err
	}
	held := make([]byte, size)
	if _, err := io.ReadFull(data, held); err != nil {
		return objects.ID{}, err
	}
	return w.batch.Put(kind, held), nil
}

func (w *batchWriter) flushIfFull(ctx context.Context) error {
	if w.size < mostHeld {
		return nil
	}
	return w.flush(ctx)
}

func (w *batchWriter) flush(ctx context.Context) error {
	err := w.store.Write(ctx, &w.batch)
	w.batch = objects.Batch{}
	w.size = 0
	// Indexing what was written spares every process, this one too, from holding its list of ids. It can fail harmlessly.
	_ = w.store.Tidy()
	return err
}
