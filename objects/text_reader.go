package objects

import (
	"bytes"
	"errors"
	"io"

	"github.com/klauspost/compress/zstd"
	"github.com/zeebo/blake3"

	"github.com/jevctx/jevctx/objects/internal/logfile"
)

// OpenText reads an object of any length in bounded memory. Its stored bytes are checked before
// the first is returned, and its hash at the end. The reader outlives the snapshot.
func (s *Snapshot) OpenText(id ID) (io.ReadCloser, error) {
	long, err := read(s, func(c contents) (io.ReadCloser, error) { return c.openLong(id) })
	if long != nil || err != nil {
		return long, err
	}
	object, err := s.Get(id)
	if err != nil {
		return nil, err
	}
	return io.NopCloser(bytes.NewReader(object.Data)), nil
}

// isLong reports whether a pack is one object that is better streamed than held.
func isLong(p *logfile.Pack) bool { return p.Count == 1 && p.Size > longTextSize }

func (s *diskSnapshot) openLong(id ID) (io.ReadCloser, error) {
	place, err := s.locate(id)
	if place == nil || !isLong(place.Pack) {
		return nil, err
	}
	err = s.tryCopies(id, func(e *logfile.Entry) (bool, error) {
		place = e
		return e.Pack.Sound(s.log)
	})
	if err != nil || !isLong(place.Pack) {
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

// A longReader inflates and hashes an object as it is read.
type longReader struct {
	id      ID
	decoder *zstd.Decoder
	hash    *blake3.Hasher
	// source, if set, is closed with the reader.
	source *reader
}

func newLongReader(log io.ReaderAt, e *logfile.Entry) (*longReader, error) {
	decoder, err := zstd.NewReader(e.Pack.Section(log))
	if err != nil {
		return nil, objectError(e.ID, err)
	}
	return &longReader{id: e.ID, decoder: decoder, hash: newHash(Type(e.Kind))}, nil
}

func (r *longReader) Read(data []byte) (int, error) {
	n, err := r.decoder.Read(data)
	_, _ = r.hash.Write(data[:n])
	switch {
	case err == nil:
		return n, nil
	case errors.Is(err, ErrRead):
		return n, objectError(r.id, err)
	case errors.Is(err, io.EOF) && ID(r.hash.Sum(nil)) == r.id:
		return n, io.EOF
	}
	return n, objectError(r.id, ErrCorrupt)
}

func (r *longReader) Close() error {
	r.decoder.Close()
	if r.source != nil {
		r.source.close()
	}
	return nil
}
