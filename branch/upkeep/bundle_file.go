package upkeep

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/klauspost/compress/zstd"
	"github.com/zeebo/blake3"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/ingest/stream"
	"github.com/jevctx/jevctx/objects"
	"github.com/jevctx/jevctx/objects/hint"
)

// A bundle is a first line, a zstd stream, and the BLAKE3 hash of both. The stream is records, each a type byte,
// a size and that many bytes: first the manifest, then the objects. docs/store-format.md has the rest.
const (
	bundleMagic  = "jevctx bundle "
	bundleLine   = bundleMagic + "1\n"
	manifestType = objects.Type('j')
	hashSize     = 32
	bundleWindow = 8 << 20
)

// A manifest lists a bundle's roots.
type manifest struct {
	Branches []bundledBranch `json:"branches"`
	Outputs  []branch.Output `json:"outputs"`
}

type bundledBranch struct {
	Name    string     `json:"name"`
	Head    objects.ID `json:"head"`
	Updated time.Time  `json:"updated"`
	Active  time.Time  `json:"active,omitzero"`
}

// A small bundle must not cost much to refuse, so what it may hold depends on its size. Writers pad one that would hold more.
const (
	// The records may take this many bytes, and this many more for each byte of the bundle.
	freeBytes, bytesPerByte = 128 << 20, 200
	// Likewise for the work of loading its branches; see [workOf].
	freeWork, workPerByte = 1 << 30, 2000
	// recordCost is about the memory that holding an object takes beyond its bytes.
	recordCost = 256
)

var errTooLarge = hint.With(errors.New("a bundle holds at most 4 GiB, once decompressed"), "put the branches in several bundles")

// A bundleWriter writes the file around the records.
type bundleWriter struct {
	out     io.Writer
	hash    *blake3.Hasher
	encoder *zstd.Encoder
	// written counts the file's bytes, and held the cost of its records.
	written byteCount
	held    int64
}

func newBundleWriter(out io.Writer) (_ *bundleWriter, err error) {
	w := &bundleWriter{hash: blake3.New()}
	w.out = io.MultiWriter(out, w.hash, &w.written)
	if _, err := io.WriteString(w.out, bundleLine); err != nil {
		return nil, err
	}
	w.encoder, err = zstd.NewWriter(w.out, zstd.WithWindowSize(bundleWindow), zstd.WithEncoderCRC(false))
	return w, err
}

func (w *bundleWriter) record(kind objects.Type, size int64, data io.Reader) error {
	if w.held += size + recordCost; w.held > stream.MaxSize {
		return errTooLarge
	}
	if _, err := w.encoder.Write(binary.AppendUvarint([]byte{byte(kind)}, uint64(size))); err != nil {
		return err
	}
	// The encoder's own ReadFrom would end a block at each record.
	_, err := io.Copy(struct{ io.Writer }{w.encoder}, data)
	return err
}

func (w *bundleWriter) bytes(kind objects.Type, data []byte) error {
	return w.record(kind, int64(len(data)), bytes.NewReader(data))
}

// finish ends a bundle whose branches take so much work to load.
func (w *bundleWriter) finish(work int64) error {
	if err := w.encoder.Close(); err != nil {
		return err
	}
	least := max((w.held-freeBytes)/bytesPerByte, (work-freeWork)/workPerByte)
	if missing := least - int64(w.written); missing > 0 {
		skippable := zstd.Header{Skippable: true, SkippableSize: uint32(missing)}
		header, err := skippable.AppendTo(nil)
		if err != nil {
			return err
		}
		if _, err := w.out.Write(append(header, make([]byte, missing)...)); err != nil {
			return err
		}
	}
	_, err := w.out.Write(w.hash.Sum(nil))
	return err
}

// decodeBundle checks a bundle's hash, and returns its manifest and a batch of its objects, with the size of each.
func decodeBundle(file []byte) (list manifest, contents *objects.Batch, sizes map[objects.ID]int64, _ error) {
	body := file[:max(0, len(file)-hashSize)]
	if sum := blake3.Sum256(body); !bytes.Equal(sum[:], file[len(body):]) {
		return list, nil, nil, hint.With(errors.New("the bundle is cut short or damaged"), "copy it again as a binary file, or make a new one")
	}
	compressed, known := bytes.CutPrefix(body, []byte(bundleLine))
	if !known {
		return list, nil, nil, hint.With(errors.New("the bundle is from a newer jevctx"), "upgrade jevctx")
	}
	decoder, err := zstd.NewReader(bytes.NewReader(compressed), zstd.WithDecoderMaxWindow(bundleWindow), zstd.WithDecoderConcurrency(1))
	if err != nil {
		return list, nil, nil, err
	}
	defer decoder.Close()
	in := recordReader{bufio.NewReader(decoder), min(stream.MaxSize, freeBytes+bytesPerByte*int64(len(file)))}
	first, err := in.next()
	if err == nil && first.Type != manifestType {
		err = errors.New("it has no manifest")
	}
	if err = cmp.Or(err, json.Unmarshal(first.Data, &list)); err != nil {
		return list, nil, nil, malformed(err)
	}
	contents, sizes = &objects.Batch{}, map[objects.ID]int64{}
	for {
		if _, err := in.Peek(1); errors.Is(err, io.EOF) {
			return list, contents, sizes, nil
		}
		object, err := in.next()
		if err == nil && typeNames[object.Type] == "" {
			err = fmt.Errorf("it has an object of type %q", object.Type)
		}
		if err != nil {
			return list, nil, nil, malformed(err)
		}
		sizes[contents.Put(object.Type, object.Data)] = int64(len(object.Data))
	}
}

type recordReader struct {
	*bufio.Reader
	// left is how much more the records may cost.
	left int64
}

func (r *recordReader) next() (objects.Object, error) {
	kind, err := r.ReadByte()
	if err != nil {
		return objects.Object{}, err
	}
	size, err := binary.ReadUvarint(r)
	if err != nil {
		return objects.Object{}, err
	}
	if r.left -= int64(min(size, stream.MaxSize)) + recordCost; r.left < 0 {
		return objects.Object{}, errors.New("it expands further than a bundle of its size may")
	}
	data := make([]byte, size)
	_, err = io.ReadFull(r, data)
	return objects.Object{Type: objects.Type(kind), Data: data}, err
}

// malformed hides its cause's kind, which would read as a fault of the store.
func malformed(cause error) error {
	why, _, _ := strings.Cut(cause.Error(), ": "+objects.ErrCorrupt.Error())
	return hint.With(errors.New("the bundle is malformed: "+why), "nothing was imported; make a new one with 'jevctx bundle'")
}
