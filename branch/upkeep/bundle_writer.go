package upkeep

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"

	"github.com/klauspost/compress/zstd"
	"github.com/zeebo/blake3"

	"github.com/jevctx/jevctx/branch/ingest/stream"
	"github.com/jevctx/jevctx/objects"
	"github.com/jevctx/jevctx/objects/hint"
)

var errTooLarge = hint.With(errors.New("a bundle holds at most 4 GiB, once decompressed"),
	"put the branches in several bundles")

// A bundleWriter writes the file around the records.
type bundleWriter struct {
	out     io.Writer
	hash    *blake3.Hasher
	encoder *zstd.Encoder
	// written counts the file's bytes, and cost what its records count for against a reader's limit.
	written byteCount
	cost    int64
}

func newBundleWriter(out io.Writer) (*bundleWriter, error) {
	w := &bundleWriter{hash: blake3.New()}
	w.out = io.MultiWriter(out, w.hash, &w.written)
	if _, err := io.WriteString(w.out, bundleLine); err != nil {
		return nil, err
	}
	var err error
	w.encoder, err = zstd.NewWriter(w.out, zstd.WithWindowSize(bundleWindow), zstd.WithEncoderCRC(false))
	return w, err
}

func (w *bundleWriter) copyRecord(kind objects.Type, size int64, data io.Reader) error {
	w.cost += size + recordCost
	if w.cost > stream.MaxSize {
		return errTooLarge
	}
	if _, err := w.encoder.Write(binary.AppendUvarint([]byte{byte(kind)}, uint64(size))); err != nil {
		return err
	}
	// The encoder's own ReadFrom would end a block at each record.
	_, err := io.Copy(struct{ io.Writer }{w.encoder}, data)
	return err
}

func (w *bundleWriter) writeRecord(kind objects.Type, data []byte) error {
	return w.copyRecord(kind, int64(len(data)), bytes.NewReader(data))
}

// finish ends a bundle whose branches take so much work to load.
func (w *bundleWriter) finish(work int64) error {
	if err := w.encoder.Close(); err != nil {
		return err
	}
	leastSize := max((w.cost-freeBytes)/bytesPerByte, (work-freeWork)/workPerByte)
	if missing := leastSize - int64(w.written); missing > 0 {
		if err := w.pad(missing); err != nil {
			return err
		}
	}
	_, err := w.out.Write(w.hash.Sum(nil))
	return err
}

// pad writes zeros that zstd passes over.
func (w *bundleWriter) pad(size int64) error {
	skippable := zstd.Header{Skippable: true, SkippableSize: uint32(size)}
	header, err := skippable.AppendTo(nil)
	if err != nil {
		return err
	}
	_, err = w.out.Write(append(header, make([]byte, size)...))
	return err
}

// A byteCount is a writer that only counts.
type byteCount int64

func (c *byteCount) Write(data []byte) (int, error) {
	*c += byteCount(len(data))
	return len(data), nil
}
