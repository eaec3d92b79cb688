package objects

import (
	"bytes"
	"io"

	"github.com/klauspost/compress/zstd"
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
type TextWriter struct {
	newSpool func() (files.File, error)
	// filling is the piece that Write adds to.
	filling []byte
	// size and hash cover the pieces that have been spilled. Before the first, hash is nil.
	size int64
	hash *blake3.Hasher
	// failure is why no more can be spilled.
	failure error

	// compressing runs one task at a time, which owns the fields below.
	compressing task.Group
	// spilled is the piece before the one that is filling, until the spool has it.
	spilled    []byte
	spool      files.File
	compressed []byte
	sum        *xxh3.Hasher
	stored     int64
	err        error
}

// NewText returns a writer for one text.
func (s *Store) NewText() *TextWriter { return &TextWriter{newSpool: s.newSpool} }

// Write takes all of the data even if it fails, so that [TextWriter.Replay] loses none.
func (w *TextWriter) Write(data []byte) (int, error) {
	total := len(data)
	for w.newSpool != nil && w.failure == nil && len(w.filling)+len(data) > longTextSize {
		room := longTextSize - len(w.filling)
		w.filling = append(w.filling, data[:room]...)
		data = data[room:]
		w.spill()
	}
	w.filling = append(w.filling, data...)
	return total, w.failure
}

// Err returns the failure that Write has met, if any.
func (w *TextWriter) Err() error { return w.failure }

// spill starts to compress the piece that is full, while the next one fills.
func (w *TextWriter) spill() {
	if w.hash == nil {
		w.hash = newHash(Text)
		w.sum = xxh3.New()
		w.spool, w.err = w.newSpool()
	}
	_, _ = w.hash.Write(w.filling)
	w.size += int64(len(w.filling))
	w.awaitSpilled()
	if w.failure == nil {
		w.filling, w.spilled = w.spilled, w.filling
		w.compressing.Go(w.compressSpilled)
	}
}

func (w *TextWriter) awaitSpilled() {
	w.compressing.Wait()
	w.failure = writeError(w.err)
}

func (w *TextWriter) compressSpilled() {
	w.compressed = logfile.Quick.Compress(w.compressed[:0], w.spilled)
	_, _ = w.sum.Write(w.compressed)
	_, w.err = w.spool.WriteAt(w.compressed, w.stored)
	if w.err == nil {
		w.stored += int64(len(w.compressed))
		w.spilled = w.spilled[:0]
	}
}

// Finish adds the text to a batch and returns its id. Nothing may be written after it.
func (w *TextWriter) Finish(batch *Batch) (ID, error) {
	if w.hash == nil {
		return batch.Put(Text, w.filling), nil
	}
	w.spill()
	w.awaitSpilled()
	if w.failure != nil {
		return ID{}, w.failure
	}
	id := ID(w.hash.Sum(nil))
	pack := logfile.Pack{Stored: w.stored, Sum: w.sum.Sum64(), Count: 1, Size: w.size, Source: w.spool}
	batch.markSeen(id)
	batch.long = append(batch.long, &longText{id, pack, w.spool})
	return id, nil
}

// Replay returns all that was written. It works after any failure, until the text is stored or discarded.
func (w *TextWriter) Replay() io.Reader {
	w.compressing.Wait()
	held := io.MultiReader(bytes.NewReader(w.spilled), bytes.NewReader(w.filling))
	if w.stored == 0 {
		return held
	}
	// Only an invalid option can fail. With no goroutines of its own, the decoder need not be closed.
	spooled, _ := zstd.NewReader(io.NewSectionReader(w.spool, 0, w.stored), zstd.WithDecoderConcurrency(1))
	return io.MultiReader(spooled, held)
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
