package logfile

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/jevctx/jevctx/objects/internal/field"
)

// A Frame is one write in the log:
//
//	header, header, refs, refs, directory, packs
//
// Each part has a checksum of its own. The header and the refs are there twice,
// so that a flipped byte costs neither the way to the next frame nor a branch.
type Frame struct {
	Offset, End int64
	Refs        []Ref
	Packs       []*Pack
	// Entries start with the objects, in the order of their packs.
	Entries []Entry
	// Sum tells the frame from another that was written in its place. Only reading sets it.
	Sum uint64
	// Flawed says that some part before the packs failed its checksum.
	Flawed bool
	// BadDirectory says that the directory did, so the packs and entries are unknown.
	BadDirectory bool
}

const (
	frameMagic = "\xf7jx\x01"
	headerSize = int64(len(frameMagic)) + 4 + 4 + 8 + field.SumSize
)

// A header gives the sizes of a frame's parts.
type header struct{ refs, directory, packs int64 }

func (h header) directoryStart() int64 { return 2*headerSize + 2*h.refs }
func (h header) packsStart() int64     { return h.directoryStart() + h.directory }

// encode seeds the checksum with the offset, so that stored text cannot pass for a frame.
func (h header) encode(offset int64) []byte {
	data := append(make([]byte, 0, headerSize), frameMagic...)
	data = binary.LittleEndian.AppendUint32(data, uint32(h.refs))
	data = binary.LittleEndian.AppendUint32(data, uint32(h.directory))
	data = binary.LittleEndian.AppendUint64(data, uint64(h.packs))
	return binary.LittleEndian.AppendUint64(data, xxh3.HashSeed(data, uint64(offset)))
}

func decodeHeader(data []byte, offset int64) (h header, sound bool) {
	h = header{
		refs:      int64(binary.LittleEndian.Uint32(data[4:])),
		directory: int64(binary.LittleEndian.Uint32(data[8:])),
		packs:     int64(binary.LittleEndian.Uint64(data[12:])),
	}
	return h, h.packs >= 0 && bytes.Equal(h.encode(offset), data[:headerSize])
}

// encodeHead returns all of the frame that precedes its packs, and sets where they and it lie in the log.
func (f *Frame) encodeHead(offset int64) []byte {
	refs := encodeRefs(f.Refs)
	directory := f.encodeDirectory()
	h := header{refs: int64(len(refs)), directory: int64(len(directory))}
	for _, p := range f.Packs {
		p.Offset = offset + h.packsStart() + h.packs
		h.packs += p.Stored
	}
	f.Offset = offset
	f.End = offset + h.packsStart() + h.packs
	encoded := h.encode(offset)
	return slices.Concat(encoded, encoded, refs, refs, directory)
}
