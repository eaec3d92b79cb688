package objects

import (
	"encoding/binary"
	"slices"

	"github.com/zeebo/xxh3"
)

// A frame is one write in the log:
//
//	header, header, refs, refs, directory, packs
//
// Each part has a checksum of its own. The header and the refs are there twice,
// so that a flipped byte costs neither the way to the next frame nor a branch.
type frame struct {
	offset, end int64
	refs        []Ref
	packs       []*pack
	entries     []entry
	// sum tells the frame from another that was written in its place. Only reading sets it.
	sum uint64
	// flawed says that some part failed its checksum, and unlisted that the directory did.
	flawed, unlisted bool
}

// An entry is what a directory says of one id.
type entry struct {
	id   ID
	kind Type
	// pack, start and size place a stored object.
	pack        *pack
	start, size int64
	container   *ID
	// frame is the offset of the frame that lists the entry.
	frame int64
}

// Entries that are not objects have a kind that is no object's type.
const (
	linkEntry      Type = 0
	forgottenEntry Type = 1
)

const (
	frameMagic = "\xf7jx\x01"
	sumSize    = 8
	headerSize = int64(len(frameMagic)) + 4 + 4 + 8 + sumSize
)

var le = binary.LittleEndian

// A header gives the sizes of a frame's parts.
type header struct{ refs, directory, packs int64 }

func (h header) directoryStart() int64 { return 2*headerSize + 2*h.refs }
func (h header) packsStart() int64     { return h.directoryStart() + h.directory }

// encode seeds the checksum with the offset, so that stored text cannot pass for a frame.
func (h header) encode(offset int64) []byte {
	data := le.AppendUint32([]byte(frameMagic), uint32(h.refs))
	data = le.AppendUint64(le.AppendUint32(data, uint32(h.directory)), uint64(h.packs))
	return le.AppendUint64(data, xxh3.HashSeed(data, uint64(offset)))
}

func decodeHeader(data []byte, offset int64) (header, bool) {
	h := header{int64(le.Uint32(data[4:])), int64(le.Uint32(data[8:])), int64(le.Uint64(data[12:]))}
	return h, h.packs >= 0 && slices.Equal(h.encode(offset), data[:headerSize])
}

// encodeHead returns all of the frame that precedes its packs, and sets where they and it end.
func (f *frame) encodeHead(offset int64) []byte {
	var refs []byte
	for _, ref := range f.refs {
		refs = appendValue(appendValue(refs, []byte(ref.Name)), ref.Value)
	}
	refs = appendSum(refs)
	directory := appendSum(f.encodeDirectory())
	h := header{refs: int64(len(refs)), directory: int64(len(directory))}
	for _, p := range f.packs {
		p.offset = offset + h.packsStart() + h.packs
		h.packs += p.stored
	}
	f.offset, f.end = offset, offset+h.packsStart()+h.packs
	return h.join(offset, refs, directory)
}

func (h header) join(offset int64, refs, directory []byte) []byte {
	encoded := h.encode(offset)
	return slices.Concat(encoded, encoded, refs, refs, directory)
}

// encodeDirectory needs the objects to come first, in the order of their packs.
func (f *frame) encodeDirectory() []byte {
	data := binary.AppendUvarint(make([]byte, 0, 40*len(f.entries)), uint64(len(f.packs)))
	for _, p := range f.packs {
		data = binary.AppendUvarint(data, uint64(p.stored))
		data = le.AppendUint64(binary.AppendUvarint(data, uint64(p.count)), p.sum)
	}
	position := make(map[ID]int, len(f.entries))
	for i, e := range f.entries {
		data = append(append(data, e.id[:]...), byte(e.kind))
		switch e.kind {
		case forgottenEntry:
		case linkEntry:
			// Most containers are in the same frame, and need not be spelled out.
			data = binary.AppendUvarint(data, uint64(position[*e.container]))
			if position[*e.container] == 0 {
				data = append(data, e.container[:]...)
			}
		default:
			position[e.id] = i + 1
			data = binary.AppendUvarint(data, uint64(e.size))
		}
	}
	return data
}

// decodeRefs reads one copy of the refs, and reports whether it was sound.
func decodeRefs(section []byte) ([]Ref, bool) {
	data, ok := cutSum(section)
	in := decoder{data: data, failed: !ok}
	var refs []Ref
	for in.more() {
		refs = append(refs, Ref{string(in.value()), in.value()})
	}
	return refs, !in.failed
}

// decodeDirectory fills in the packs, which start at offset, and the entries, if the section is sound.
func (f *frame) decodeDirectory(section []byte, offset int64) bool {
	data, ok := cutSum(section)
	in := decoder{data: data, failed: !ok}
	var packs []*pack
	for n := in.number(); n > 0 && !in.failed; n-- {
		p := &pack{offset: offset, stored: in.number(), count: in.number(), sum: le.Uint64(in.fixed(sumSize))}
		if offset += p.stored; offset > f.end {
			return false
		}
		packs = append(packs, p)
	}
	entries := make([]entry, 0, len(data)/(len(ID{})+1))
	for _, p := range packs {
		for n := p.count; n > 0 && !in.failed; n-- {
			e := entry{id: in.id(), kind: Type(in.fixed(1)[0]), pack: p, start: p.size, size: in.number()}
			if p.size += e.size; p.size > maxNumber || e.kind <= forgottenEntry {
				return false
			}
			entries = append(entries, e)
		}
	}
	for in.more() {
		e := entry{id: in.id(), kind: Type(in.fixed(1)[0])}
		if e.kind == linkEntry {
			switch position := in.number(); {
			case position == 0:
				e.container = new(in.id())
			case position <= int64(len(entries)):
				e.container = &entries[position-1].id
			default:
				return false
			}
		}
		entries = append(entries, e)
	}
	if !in.failed {
		f.packs, f.entries = packs, entries
	}
	return !in.failed
}
