package logfile

import (
	"bytes"
	"errors"
	"io"
	"math"
	"slices"

	"github.com/jevctx/jevctx/objects/internal/field"
	"github.com/jevctx/jevctx/objects/internal/files"
)

// A Salvage is what can still be read of a damaged log.
type Salvage struct {
	// History holds every known change of a ref, oldest first.
	History []Ref

	holes []hole
	// atRisk holds the refs whose latest value would be lost with the holes and the indexes.
	atRisk map[string][]byte
	// end is where the log should end.
	end int64
	// cut is how many bytes the log lacks of frames that are kept.
	cut int64
}

// A hole is a stretch of the log that cannot be read.
type hole struct{ start, end int64 }

// Salvage reads the whole log, as if zeros stood for what is cut off its end.
//
// The log's indexes reach up to the offset indexed, and may still know what lost writes did to refs.
// indexedRefs holds the refs as they were at that offset, or is nil if they are unknown.
func (l *Log) Salvage(indexed int64, indexedRefs map[string][]byte) (*Salvage, error) {
	synced, size, err := l.Extent()
	if err != nil {
		return nil, err
	}
	acknowledged := max(synced, indexed)
	s := &Salvage{atRisk: map[string][]byte{}, end: Start}
	padded := &Log{File: zeroPadded{l.File}}
	for s.end < acknowledged {
		f, err := padded.ReadFrame(s.end, field.MaxNumber)
		if errors.Is(err, ErrNoFrame) {
			f = &Frame{Offset: s.end, BadDirectory: true}
			f.End, err = padded.nextFrame(s.end, size, acknowledged)
		}
		if err != nil {
			return nil, err
		}
		s.addFrame(f, size)
		endsIndexes := f.Offset < indexed && indexed <= f.End
		if endsIndexes && indexedRefs != nil {
			s.addIndexedRefs(indexedRefs)
		}
	}
	s.end, err = l.Scan(s.end, math.MaxInt64, func(f *Frame) { s.addSafeRefs(f.Refs) })
	return s, err
}

func (s *Salvage) addFrame(f *Frame, logSize int64) {
	s.end = f.End
	if f.BadDirectory {
		s.holes = append(s.holes, hole{f.Offset, f.End})
		s.addRefsAtRisk(f.Refs)
		return
	}
	s.cut += max(0, f.End-logSize)
	s.addSafeRefs(f.Refs)
}

func (s *Salvage) addSafeRefs(refs []Ref) {
	s.History = append(s.History, refs...)
	for _, ref := range refs {
		delete(s.atRisk, ref.Name)
	}
}

func (s *Salvage) addRefsAtRisk(refs []Ref) {
	s.History = append(s.History, refs...)
	for _, ref := range refs {
		s.atRisk[ref.Name] = ref.Value
	}
}

// addIndexedRefs adds the changes by which the refs in the indexes differ from those read so far.
func (s *Salvage) addIndexedRefs(indexed map[string][]byte) {
	read := map[string][]byte{}
	for _, ref := range s.History {
		read[ref.Name] = ref.Value
		if _, ok := indexed[ref.Name]; !ok {
			indexed[ref.Name] = nil
		}
	}
	unchanged := func(ref Ref) bool { return SameValue(ref.Value, read[ref.Name]) }
	s.addRefsAtRisk(slices.DeleteFunc(SortedRefs(indexed), unchanged))
}

// Lost returns how many bytes of the log cannot be read.
func (s *Salvage) Lost() int64 {
	lost := s.cut
	for _, h := range s.holes {
		lost += h.end - h.start
	}
	return lost
}

// Patch saves the refs that are at risk, and then covers each hole with an empty frame. It leaves those unsynced.
// The caller holds the write lock.
func (l *Log) Patch(s *Salvage) error {
	if err := l.Append(&Frame{Refs: SortedRefs(s.atRisk)}, s.end); err != nil {
		return err
	}
	for _, h := range s.holes {
		if _, err := l.WriteAt(emptyFrame(h), h.start); err != nil {
			return err
		}
	}
	return nil
}

// emptyFrame returns the head of a frame that holds nothing and covers a hole.
func emptyFrame(over hole) []byte {
	head := (&Frame{}).encodeHead(over.start)
	h, _ := decodeHeader(head, over.start)
	h.packs = max(0, over.end-over.start-h.packsStart())
	encoded := h.encode(over.start)
	return slices.Concat(encoded, encoded, head[2*headerSize:])
}

// nextFrame returns where the first frame after the start of a hole is, or else end. The log has size bytes.
func (l *Log) nextFrame(holeStart, size, end int64) (int64, error) {
	// Every frame is at least as long as an empty one.
	earliest := holeStart + int64(len(emptyFrame(hole{})))
	window := make([]byte, 1<<20)
	// The windows overlap, in case the magic bytes lie across the edge of one.
	for start := earliest; start < size; start += int64(len(window) - len(frameMagic)) {
		if _, err := l.ReadAt(window, start); err != nil {
			return 0, err
		}
		for at := 0; ; at++ {
			found := bytes.Index(window[at:], []byte(frameMagic))
			if found < 0 {
				break
			}
			at += found
			offset := start + int64(at)
			if _, err := l.ReadFrame(offset, field.MaxNumber); !errors.Is(err, ErrNoFrame) {
				return offset, err
			}
		}
	}
	return max(earliest, end), nil
}

// A zeroPadded file has no end.
type zeroPadded struct{ files.File }

func (f zeroPadded) ReadAt(data []byte, offset int64) (int, error) {
	n, err := f.File.ReadAt(data, offset)
	if errors.Is(err, io.EOF) {
		clear(data[n:])
		return len(data), nil
	}
	return n, err
}
