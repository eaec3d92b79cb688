package objects

import (
	"bytes"
	"errors"
	"io"
	"os"

	"github.com/klauspost/compress/zstd"
	"github.com/zeebo/blake3"
	"github.com/zeebo/xxh3"

	"github.com/jevctx/jevctx/objects/internal/files"
	"github.com/jevctx/jevctx/objects/task"
)

// longTextSize is the size past which a text is streamed rather than held.
const longTextSize = 1 << 20

// A longText is a compressed text that waits in a scratch file for its batch to be written.
type longText struct {
	id   ID
	pack pack
}

// A TextWriter stores a [Text] of any length in bounded memory.
//
// Write never fails, so it cannot stop the command whose output it copies; Finish reports what went wrong.
type TextWriter struct {
	disk    *disk
	pending []byte
	size    int64
	hash    *blake3.Hasher

	// A goroutine at a time compresses one piece to the spool while the next piece fills.
	busy   task.Group
	spare  []byte
	spool  files.File
	packed []byte
	sum    *xxh3.Hasher
	stored int64
	err    error
}

// NewText returns a writer for one text.
func (s *Store) NewText() *TextWriter { return &TextWriter{disk: s.disk} }

func (w *TextWriter) Write(data []byte) (int, error) {
	total := len(data)
	for w.disk != nil && len(w.pending)+len(data) > longTextSize {
		room := longTextSize - len(w.pending)
		w.pending, data = append(w.pending, data[:room]...), data[room:]
		w.spill()
	}
	w.pending = append(w.pending, data...)
	return total, nil
}

func (w *TextWriter) spill() {
	if w.hash == nil {
		w.hash, w.sum = newHash(Text), xxh3.New()
		w.spool, w.err = w.disk.newSpool()
	}
	piece := w.pending
	_, _ = w.hash.Write(piece)
	w.size += int64(len(piece))
	w.busy.Wait()
	w.pending, w.spare = w.spare[:0], piece
	w.busy.Go(func() {
		if w.err == nil {
			w.packed = quickPacking.encoder().EncodeAll(piece, w.packed[:0])
			_, w.err = io.MultiWriter(io.NewOffsetWriter(w.spool, w.stored), w.sum).Write(w.packed)
			w.stored += int64(len(w.packed))
		}
	})
}

// newSpool returns a file that goes when it is closed or collected.
func (d *disk) newSpool() (files.File, error) {
	if err := d.makeFolder(); err != nil {
		return nil, err
	}
	file, err := files.Scratch(d.files, d.root)
	if err == nil {
		_ = os.Remove(file.Name())
	}
	return file, err
}

// Finish adds the text to a batch and returns its id. The writer must not be used again.
func (w *TextWriter) Finish(batch *Batch) (ID, error) {
	if w.hash == nil {
		return batch.Put(Text, w.pending), nil
	}
	w.spill()
	w.busy.Wait()
	if w.err != nil {
		if w.spool != nil {
			_ = w.spool.Close()
		}
		return ID{}, writeError(w.err)
	}
	id := ID(w.hash.Sum(nil))
	batch.long = append(batch.long, &longText{id, pack{stored: w.stored, count: 1, size: w.size, sum: w.sum.Sum64(), source: w.spool}})
	return id, nil
}

// OpenText reads an object of any length in bounded memory. Its stored bytes are checked before
// the first is returned, and its hash at the end. The reader outlives the snapshot.
func (s *Snapshot) OpenText(id ID) (io.ReadCloser, error) {
	long, err := readDisk(s, func(s *diskSnapshot) (io.ReadCloser, error) { return s.openLong(id) })
	if long != nil || err != nil && !errors.Is(err, errInMemory) {
		return long, err
	}
	object, err := s.Get(id)
	if err != nil {
		return nil, err
	}
	return io.NopCloser(bytes.NewReader(object.Data)), nil
}

// long reports whether the entry is a pack of its own that is better streamed than held.
func (e *entry) long() bool { return e.pack.count == 1 && e.size > longTextSize }

// openLong returns nil for an object that is not long.
func (s *diskSnapshot) openLong(id ID) (io.ReadCloser, error) {
	place, err := s.locate(id)
	if place == nil || !place.long() {
		return nil, err
	}
	if err := s.tryCopies(id, func(e *entry) (bool, error) { place = e; return e.pack.sound(s.log) }); err != nil || !place.long() {
		return nil, err
	}
	text, err := newLongReader(s.log, place)
	if err != nil {
		return nil, err
	}
	// The log stays open for as long as the text does, even if gc replaces it.
	s.users.Add(1)
	text.source = s.reader
	return text, nil
}

type longReader struct {
	id      ID
	decoder *zstd.Decoder
	hash    *blake3.Hasher
	source  *reader
}

func newLongReader(log io.ReaderAt, e *entry) (*longReader, error) {
	decoder, err := zstd.NewReader(io.NewSectionReader(log, e.pack.offset, e.pack.stored))
	return &longReader{id: e.id, decoder: decoder, hash: newHash(e.kind)}, err
}

func (r *longReader) Read(data []byte) (int, error) {
	n, err := r.decoder.Read(data)
	_, _ = r.hash.Write(data[:n])
	if err != nil && !errors.Is(err, ErrRead) && (!errors.Is(err, io.EOF) || ID(r.hash.Sum(nil)) != r.id) {
		err = objectError(r.id, ErrCorrupt)
	}
	return n, err
}

func (r *longReader) Close() error {
	r.decoder.Close()
	if r.source != nil {
		r.source.close()
	}
	return nil
}
