package logfile

import (
	"encoding/binary"

	"github.com/jevctx/jevctx/objects/internal/field"
)

// An ID is an object's hash. The log never computes one.
type ID = [idSize]byte

const idSize = 32

// An Entry is what a frame's directory says of one id.
type Entry struct {
	ID ID
	// Kind is [Link], [Forgotten] or an object's type.
	Kind byte
	// An object is the Size bytes at Start in its inflated Pack. Other entries have no pack.
	Pack        *Pack
	Start, Size int64
	// Container is the object that a linked id lives in.
	Container *ID
	// Frame is the offset of the frame that lists the entry. It is for readers to set.
	Frame int64
}

// The kinds of entry that are not objects.
const (
	// Link names a text inside another object.
	Link = 0
	// Forgotten names what gc has dropped.
	Forgotten = 1
)

// EntryCost is about what an id takes in a directory and an index.
const EntryCost = 44

// NewLink returns the entry of a text that lives in container.
func NewLink(id, container ID) Entry { return Entry{ID: id, Kind: Link, Container: &container} }

func (f *Frame) encodeDirectory() []byte {
	data := make([]byte, 0, EntryCost*len(f.Entries))
	data = field.AppendNumber(data, int64(len(f.Packs)))
	for _, p := range f.Packs {
		data = field.AppendNumber(data, p.Stored)
		data = field.AppendNumber(data, p.Count)
		data = binary.LittleEndian.AppendUint64(data, p.Sum)
	}
	// Most containers are in the same frame. A link names those by their position, counted from 1.
	positions := make(map[ID]int64, len(f.Entries))
	for i, e := range f.Entries {
		data = append(data, e.ID[:]...)
		data = append(data, e.Kind)
		switch e.Kind {
		case Forgotten:
		case Link:
			position := positions[*e.Container]
			data = field.AppendNumber(data, position)
			if position == 0 {
				data = append(data, e.Container[:]...)
			}
		default:
			positions[e.ID] = int64(i + 1)
			data = field.AppendNumber(data, e.Size)
		}
	}
	return field.AppendSum(data)
}

// decodeDirectory fills in the packs and the entries, if the section is sound.
func (f *Frame) decodeDirectory(section []byte, packsStart int64) (sound bool) {
	in := field.Checked(section)
	packs := decodePacks(&in, packsStart, f.End)
	entries := make([]Entry, 0, len(in.Rest)/(idSize+1))
	for _, p := range packs {
		for n := p.Count; n > 0 && !in.Failed; n-- {
			entries = append(entries, decodeObject(&in, p))
		}
	}
	for in.More() {
		e := decodeEntry(&in)
		if e.Kind == Link {
			e.Container = decodeContainer(&in, entries)
		}
		entries = append(entries, e)
	}
	if in.Failed {
		return false
	}
	f.Packs = packs
	f.Entries = entries
	return true
}

// decodePacks reads the list of the packs that lie between offset and end.
func decodePacks(in *field.Decoder, offset, end int64) (packs []*Pack) {
	for n := in.Number(); n > 0 && !in.Failed; n-- {
		p := &Pack{Offset: offset}
		p.Stored = in.Number()
		p.Count = in.Number()
		p.Sum = binary.LittleEndian.Uint64(in.Bytes(field.SumSize))
		packs = append(packs, p)
		offset += p.Stored
		if offset > end {
			in.Failed = true
		}
	}
	return packs
}

// decodeEntry reads what every kind of entry starts with.
func decodeEntry(in *field.Decoder) Entry {
	start := in.Bytes(idSize + 1)
	return Entry{ID: ID(start), Kind: start[idSize]}
}

// decodeObject reads the next object of a pack, and adds it to the pack's size.
func decodeObject(in *field.Decoder, p *Pack) Entry {
	e := decodeEntry(in)
	e.Pack = p
	e.Start = p.Size
	e.Size = in.Number()
	p.Size += e.Size
	if p.Size > field.MaxNumber || e.Kind <= Forgotten {
		in.Failed = true
	}
	return e
}

func decodeContainer(in *field.Decoder, earlier []Entry) *ID {
	position := in.Number()
	switch {
	case position == 0:
		return new(ID(in.Bytes(idSize)))
	case position <= int64(len(earlier)):
		return &earlier[position-1].ID
	}
	in.Failed = true
	return nil
}
