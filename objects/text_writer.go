package objects

import (
	"github.com/zeebo/blake3"
	"github.com/zeebo/xxh3"

	"github.com/jevctx/jevctx/objects/internal/files"
	"github.com/jevctx/jevctx/objects/internal/logfile"
	"github.com/jevctx/jevctx/objects/task"
)

// longTextSize is the size past which a text is streamed rather than held.
const longTextSize = 1 << 20

// A longText is a compressed text that waits in a spool for its batch to be written.
type longText struct {
	id    ID
	pack  logfile.Pack
	spool files.File
}

// A TextWriter stores a [Text] of any length in bounded memory. A long one goes piece by piece into a scratch file,
// its spool.
//
// Write never fails, so it cannot stop the command whose output it copies; Finish reports what went wrong.
type TextWriter struct {
	newSpool func() (files.File, error)
	// filling is the piece that Write adds to, and spilled the one before it.
	filling, spilled []byte
	// size and hash cover the pieces that have been spilled. Before the first, hash is nil.
	size int64
	hash *blake3.Hasher

	// compressing runs one task at a time, which owns the fields below.
	compressing task.Group
	spool       files.File
	compressed  []byte
	sum         *xxh3.Hasher
	stored      int64
	err         error
}

// NewText returns a writer for one text.
func (s *Store) NewText() *TextWriter { return &TextWriter{newSpool: s.newSpool} }

func (w *TextWriter) Write(data []byte) (int, error) {
	total := len(data)
	for w.newSpool != nil && len(w.filling)+len(data) > longTextSize {
		room := longTextSize - len(w.filling)
		w.filling = append(w.filling, data[:room]...)
		data = data[room:]
		w.spill()
	}
	w.filling = append(w.filling, data...)
	return total, nil
}

// spill starts to compress the piece that is full, while the next one fills.
func (w *TextWriter) spill() {
	if w.hash == nil {
		w.hash = newHash(Text)
		w.sum = xxh3.New()
		w.spool, w.err = w.newSpool()
	}
	_, _ = w.hash.Write(w.filling)
	w.size += int64(len(w.filling))
	w.compressing.Wait()
	w.filling, w.spilled = w.spilled[:0], w.filling
	w.compressing.Go(w.compressSpilled)
}

func (w *TextWriter) compressSpilled() {
	if w.err != nil {
		return
	}
	w.compressed = logfile.Quick.Compress(w.compressed[:0], w.spilled)
	_, _ = w.sum.Write(w.compressed)
	_, w.err = w.spool.WriteAt(w.compressed, w.stored)
	w.stored += int64(len(w.compressed))
}

// Finish adds the text to a batch and returns its id. The writer must not be used again.
func (w *TextWriter) Finish(batch *Batch) (ID, error) {
	if w.hash == nil {
		return batch.Put(Text, w.filling), nil
	}
	w.spill()
	w.compressing.Wait()
	if w.err != nil {
		w.Discard()
		return ID{}, writeError(w.err)
	}
	id := ID(w.hash.Sum(nil))
	pack := logfile.Pack{Stored: w.stored, Sum: w.sum.Sum64(), Count: 1, Size: w.size, Source: w.spool}
	batch.markSeen(id)
	batch.long = append(batch.long, &longText{id, pack, w.spool})
	return id, nil
}

// Discard frees the disk space of a text that has not been written to the store, and never will be.
func (w *TextWriter) Discard() {
	w.compressing.Wait()
	if w.spool != nil {
		_ = w.spool.Close()
	}
}

func (d *disk) newSpool() (files.File, error) {
	if err := d.makeFolder(); err != nil {
		return nil, err
	}
	return files.Unnamed(d.files, d.root)
}
