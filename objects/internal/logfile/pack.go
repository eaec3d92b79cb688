package logfile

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

// A Pack is objects compressed together, which takes half the room of compressing each.
type Pack struct {
	// Offset and Stored place the compressed bytes, and Sum is their checksum.
	Offset, Stored int64
	Sum            uint64
	// Count objects take Size bytes once inflated.
	Count, Size int64
	// Source holds the compressed bytes until they are in the log.
	Source io.ReaderAt
}

// An Object is what goes into a pack.
type Object struct {
	ID   ID
	Kind byte
	Data []byte
}

// A Packing trades time for size.
type Packing struct {
	// Size is how many bytes of objects share a pack.
	Size int
	// workers is how many packs are compressed at once.
	workers int
	encoder func() *zstd.Encoder
}

var (
	// Quick is for writes.
	Quick = newPacking(1<<20, Workers(), zstd.SpeedFastest)
	// Small is for writes of up to [SmallWrite] bytes, which take less time than setting up a second worker's tables.
	Small = newPacking(1<<20, 1, zstd.SpeedFastest)
	// Tight is for gc.
	Tight = newPacking(4<<20, Workers(), zstd.SpeedBestCompression)
	// Loose is for small objects by themselves, where building entropy tables would take most of the time.
	Loose = newPacking(1<<20, Workers(), zstd.SpeedFastest, zstd.WithNoEntropyCompression(true))
)

// SmallWrite is the most bytes for which [Small] is quicker than [Quick].
const SmallWrite = 128 << 10

// Workers is how many packs to work on at once. It is capped because each worker holds a pack and zstd's tables.
func Workers() int { return min(runtime.GOMAXPROCS(0), 4) }

func newPacking(size, workers int, level zstd.EncoderLevel, more ...zstd.EOption) Packing {
	return Packing{size, workers, sync.OnceValue(func() *zstd.Encoder {
		options := []zstd.EOption{
			zstd.WithEncoderLevel(level), zstd.WithWindowSize(size), zstd.WithEncoderCRC(false),
			zstd.WithLowerEncoderMem(true), zstd.WithEncoderConcurrency(workers), zstd.WithZeroFrames(true),
		}
		// Only an invalid option can fail.
		encoder, _ := zstd.NewWriter(nil, append(options, more...)...)
		return encoder
	})}
}

// Compress appends data to out, compressed. Pieces that were compressed one after another inflate as one.
func (how Packing) Compress(out, data []byte) []byte { return how.encoder().EncodeAll(data, out) }

// buffers hold a pack on its way to or from zstd. They are used again, so that many packs take the memory of a few.
var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// emptyBuffer takes one of the buffers, with room for so many bytes. The caller puts it back.
func emptyBuffer(size int64) *bytes.Buffer {
	buffer := buffers.Get().(*bytes.Buffer)
	buffer.Reset()
	buffer.Grow(int(size))
	return buffer
}

// compressAll compresses parts of some total size as one piece.
func (how Packing) compressAll(parts [][]byte, size int64) []byte {
	joined := emptyBuffer(size)
	defer buffers.Put(joined)
	for _, part := range parts {
		joined.Write(part)
	}
	return how.Compress(make([]byte, 0, size/4), joined.Bytes())
}

var inflater = sync.OnceValue(func() *zstd.Decoder {
	decoder, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(Workers()), zstd.WithDecodeAllCapLimit(true))
	return decoder
})

// AddPacks compresses each group of objects into a pack at the end of the frame.
func (f *Frame) AddPacks(groups [][]Object, how Packing) {
	var packers task.Group
	packers.SetLimit(how.workers)
	for _, members := range groups {
		p := &Pack{Count: int64(len(members))}
		f.Packs = append(f.Packs, p)
		parts := make([][]byte, len(members))
		for i, object := range members {
			size := int64(len(object.Data))
			f.Entries = append(f.Entries, Entry{ID: object.ID, Kind: object.Kind, Pack: p, Start: p.Size, Size: size})
			p.Size += size
			parts[i] = object.Data
		}
		packers.Go(func() {
			stored := how.compressAll(parts, p.Size)
			p.Stored = int64(len(stored))
			p.Sum = xxh3.Hash(stored)
			p.Source = bytes.NewReader(stored)
		})
	}
	packers.Wait()
}

// AddCompressed adds an object that is already compressed, as a pack of its own.
func (f *Frame) AddCompressed(id ID, kind byte, p Pack) {
	f.Packs = append(f.Packs, &p)
	f.Entries = append(f.Entries, Entry{ID: id, Kind: kind, Pack: &p, Size: p.Size})
}

// Section returns the pack's compressed bytes in a log.
func (p *Pack) Section(log io.ReaderAt) *io.SectionReader {
	return io.NewSectionReader(log, p.Offset, p.Stored)
}

// Inflate returns the pack's objects end to end. It fails only if the read does.
// Of a damaged pack it gives what it can, since the hash of each object says whether that one survived.
func (p *Pack) Inflate(log io.ReaderAt) ([]byte, error) {
	buffer := emptyBuffer(p.Stored)
	defer buffers.Put(buffer)
	stored := buffer.AvailableBuffer()[:p.Stored]
	n, err := log.ReadAt(stored, p.Offset)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	// With some room to spare, zstd copies in whole words.
	const spare = 64
	data, _ := inflater().DecodeAll(stored[:n], make([]byte, 0, p.Size+spare))
	return data, nil
}

// Sound checks the compressed bytes without holding or inflating them.
func (p *Pack) Sound(log io.ReaderAt) (bool, error) {
	hash := xxh3.New()
	n, err := io.Copy(hash, p.Section(log))
	if err != nil {
		return false, err
	}
	return n == p.Stored && hash.Sum64() == p.Sum, nil
}
