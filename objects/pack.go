package objects

import (
	"bytes"
	"errors"
	"io"
	"runtime"
	"sync"

	"github.com/klauspost/compress/zstd"
	"github.com/zeebo/xxh3"

	"github.com/jevctx/jevctx/objects/task"
)

// A pack is objects compressed together, which leaves half of what compressing each would.
type pack struct {
	offset, stored int64
	// count objects take size bytes once inflated.
	count, size int64
	sum         uint64
	// source holds the stored bytes until they are in the log.
	source io.ReaderAt
}

// A packing trades time for size.
type packing struct {
	size    int
	encoder func() *zstd.Encoder
}

var (
	quickPacking = newPacking(1<<20, zstd.SpeedFastest)
	tightPacking = newPacking(4<<20, zstd.SpeedBestCompression)
)

// workers is capped because each one holds a pack and zstd's tables.
func workers() int { return min(runtime.GOMAXPROCS(0), 4) }

func newPacking(size int, level zstd.EncoderLevel) packing {
	return packing{size, sync.OnceValue(func() *zstd.Encoder {
		// Only an invalid option can fail.
		encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(level), zstd.WithWindowSize(size), zstd.WithEncoderCRC(false),
			zstd.WithLowerEncoderMem(true), zstd.WithEncoderConcurrency(workers()), zstd.WithZeroFrames(true))
		return encoder
	})}
}

var inflater = sync.OnceValue(func() *zstd.Decoder {
	decoder, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(workers()), zstd.WithDecodeAllCapLimit(true))
	return decoder
})

// addObjects compresses objects into packs at the end of the frame.
func (f *frame) addObjects(objects []namedObject, how packing) {
	var group task.Group
	group.SetLimit(workers())
	for _, members := range groupObjects(objects, how.size) {
		p := &pack{count: int64(len(members))}
		f.packs = append(f.packs, p)
		parts := make([][]byte, len(members))
		for i, object := range members {
			f.entries = append(f.entries, entry{id: object.id, kind: object.Type, pack: p, start: p.size, size: int64(len(object.Data))})
			p.size += int64(len(object.Data))
			parts[i] = object.Data
		}
		group.Go(func() {
			stored := how.encoder().EncodeAll(bytes.Join(parts, nil), make([]byte, 0, p.size/4))
			p.stored, p.sum, p.source = int64(len(stored)), xxh3.Hash(stored), bytes.NewReader(stored)
		})
	}
	group.Wait()
}

// groupObjects keeps commits and verdicts apart from content, so that walking history inflates no messages.
func groupObjects(objects []namedObject, limit int) [][]namedObject {
	var groups [][]namedObject
	for _, history := range []bool{false, true} {
		var group []namedObject
		size := 0
		for _, object := range objects {
			if (object.Type == Commit || object.Type == Verdict) != history {
				continue
			}
			if len(group) > 0 && size+len(object.Data) > limit {
				groups, group, size = append(groups, group), nil, 0
			}
			group = append(group, object)
			size += len(object.Data)
		}
		if len(group) > 0 {
			groups = append(groups, group)
		}
	}
	return groups
}

// inflate returns the pack's objects end to end. It gives what it can of a damaged pack,
// since the hash of each object says whether that one survived.
func (p *pack) inflate(log io.ReaderAt) ([]byte, error) {
	stored := make([]byte, p.stored)
	n, err := log.ReadAt(stored, p.offset)
	if errors.Is(err, ErrRead) {
		return nil, err
	}
	// With some room to spare, zstd copies in whole words.
	data, _ := inflater().DecodeAll(stored[:n], make([]byte, 0, p.size+64))
	return data, nil
}

// sound checks the stored bytes without holding or inflating them.
func (p *pack) sound(log io.ReaderAt) (bool, error) {
	hash := xxh3.New()
	n, err := io.Copy(hash, io.NewSectionReader(log, p.offset, p.stored))
	return err == nil && n == p.stored && hash.Sum64() == p.sum, err
}

// cut returns the entry's object from its inflated pack, if it hashes to the entry's id.
func (e *entry) cut(inflated []byte) (Object, bool) {
	if inflated == nil || int64(len(inflated)) < e.start+e.size {
		return Object{}, false
	}
	data := inflated[e.start : e.start+e.size : e.start+e.size]
	return Object{e.kind, data}, Sum(e.kind, data) == e.id
}
