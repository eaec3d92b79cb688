package upkeep

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/klauspost/compress/zstd"
	"github.com/zeebo/blake3"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/ingest/stream"
	"github.com/jevctx/jevctx/objects"
	"github.com/jevctx/jevctx/objects/hint"
)

// An unpacked is a bundle whose objects are in a temporary store. Its hash is right, but nothing else is checked yet.
type unpacked struct {
	manifest
	repo    *branch.Repo
	objects map[objects.ID]objectInfo
	// size is that of the bundle's file.
	size int64
}

type objectInfo struct {
	kind objects.Type
	size int64
}

func (b *unpacked) sizeOf(id objects.ID) int64 { return b.objects[id].size }

// unpack reads a bundle into an empty temporary store.
func unpack(ctx context.Context, in io.Reader, temporary *objects.Store) (*unpacked, error) {
	b := &unpacked{repo: &branch.Repo{Store: temporary}, objects: map[objects.ID]objectInfo{}}
	// The file's size and hash come before its contents, and a pipe can be read only once. So it is saved first.
	var batch objects.Batch
	file, size, err := putText(temporary, &batch, in)
	if err != nil {
		return nil, err
	}
	b.size = size
	if err := b.repo.Write(ctx, &batch); err != nil {
		return nil, err
	}
	if err := b.checkHash(file); err != nil {
		return nil, err
	}
	if err := b.decode(ctx, file); err != nil {
		return nil, err
	}
	b.repo.Close()
	return b, nil
}

var errDamagedBundle = hint.With(errors.New("the bundle is cut short or damaged"),
	"copy it again as a binary file, or make a new one")

func (b *unpacked) checkHash(file objects.ID) error {
	if b.size < hashSize {
		return errDamagedBundle
	}
	in, err := b.repo.Snapshot().OpenText(file)
	if err != nil {
		return err
	}
	defer in.Close()
	hash := blake3.New()
	if _, err := io.CopyN(hash, in, b.size-hashSize); err != nil {
		return err
	}
	stated, err := io.ReadAll(in)
	if err != nil {
		return err
	}
	if !bytes.Equal(stated, hash.Sum(nil)) {
		return errDamagedBundle
	}
	return nil
}

func (b *unpacked) decode(ctx context.Context, file objects.ID) error {
	in, err := b.repo.Snapshot().OpenText(file)
	if err != nil {
		return err
	}
	defer in.Close()
	body := io.LimitReader(in, b.size-hashSize)
	line, err := io.ReadAll(io.LimitReader(body, int64(len(bundleLine))))
	if err != nil {
		return err
	}
	if string(line) != bundleLine {
		return hint.With(errors.New("the bundle is from a newer jevctx"), "upgrade jevctx")
	}
	decoder, err := zstd.NewReader(body, zstd.WithDecoderMaxWindow(bundleWindow), zstd.WithDecoderConcurrency(1))
	if err != nil {
		return err
	}
	defer decoder.Close()
	records := &recordReader{in: bufio.NewReader(decoder), budget: min(stream.MaxSize, freeBytes+bytesPerByte*b.size)}
	if err := records.readManifest(&b.manifest); err != nil {
		return malformed(err)
	}
	return b.storeObjects(ctx, records)
}

func (b *unpacked) storeObjects(ctx context.Context, records *recordReader) error {
	out := &batchWriter{store: b.repo.Store}
	for records.more() {
		info, err := records.next()
		if err != nil {
			return malformed(err)
		}
		if typeNames[info.kind] == "" {
			return malformed(fmt.Errorf("it has an object of type %q", info.kind))
		}
		id, err := out.put(info.kind, info.size, records)
		if records.err != nil {
			return malformed(records.err)
		}
		if err != nil {
			return err
		}
		b.objects[id] = info
		if err := out.flushIfFull(ctx); err != nil {
			return err
		}
	}
	return out.flush(ctx)
}

// A recordReader reads records one after another. As an [io.Reader] it gives the bytes of the current one.
type recordReader struct {
	in *bufio.Reader
	// budget is how much more the records may cost.
	budget int64
	// unread is what is left of the current record, and err why that could not be read.
	unread int64
	err    error
}

func (r *recordReader) more() bool {
	_, err := r.in.Peek(1)
	return !errors.Is(err, io.EOF)
}

// next starts a record. The one before must have been read to its end.
func (r *recordReader) next() (objectInfo, error) {
	kind, err := r.in.ReadByte()
	if err != nil {
		return objectInfo{}, err
	}
	size, err := binary.ReadUvarint(r.in)
	if err != nil {
		return objectInfo{}, err
	}
	r.unread = int64(min(size, stream.MaxSize))
	r.budget -= r.unread + recordCost
	if r.budget < 0 {
		return objectInfo{}, errors.New("it expands further than a bundle of its size may")
	}
	return objectInfo{objects.Type(kind), r.unread}, nil
}

func (r *recordReader) Read(data []byte) (int, error) {
	if r.unread == 0 {
		return 0, io.EOF
	}
	n, err := r.in.Read(data[:min(int64(len(data)), r.unread)])
	r.unread -= int64(n)
	if errors.Is(err, io.EOF) {
		if r.unread == 0 {
			return n, nil
		}
		err = io.ErrUnexpectedEOF
	}
	r.err = err
	return n, err
}

func (r *recordReader) readManifest(list *manifest) error {
	info, err := r.next()
	if err != nil {
		return err
	}
	if info.kind != manifestType {
		return errors.New("it has no manifest")
	}
	data, err := io.ReadAll(r)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, list)
}

// malformed blames the bundle for an error, unless that is a failed read.
// It hides the cause's kind, which would read as a fault of the user's store.
func malformed(cause error) error {
	if errors.Is(cause, objects.ErrRead) {
		return cause
	}
	why, _, _ := strings.Cut(cause.Error(), ": "+objects.ErrCorrupt.Error())
	why = strings.Replace(why, objects.ErrNotFound.Error(), "it is missing", 1)
	return hint.With(errors.New("the bundle is malformed: "+why),
		"nothing was imported; make a new one with 'jevctx bundle'")
}
