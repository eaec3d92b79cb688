// Package logfile is the append-only file that holds a store's objects and refs.
//
// A log is a mark and then frames, one for each write. Frames are only ever appended, so readers need no lock.
//
// The mark says how much of the log is known to be synced. A bad frame before that point is damage.
// One after it is a write that was cut short and never acknowledged, and the next write replaces it.
package logfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/zeebo/xxh3"

	"github.com/jevctx/jevctx/objects/hint"
	"github.com/jevctx/jevctx/objects/internal/field"
	"github.com/jevctx/jevctx/objects/internal/files"
)

// The errors of reading. Package objects exports them, and says what they mean.
var (
	ErrCorrupt = hint.With(errors.New("the store is damaged"),
		"run 'jevctx fsck' to see what is affected and how to heal it")
	ErrUnreadable = fmt.Errorf("%w: part of its log cannot be read", ErrCorrupt)
	ErrRead       = hint.With(errors.New("cannot read the store"),
		"try again; if it keeps failing, check the disk and run 'jevctx fsck'")
)

// ErrNoFrame reports bytes that are not a whole frame.
var ErrNoFrame = errors.New("no frame")

// Start is where the mark ends and the first frame starts.
const Start = 8 + field.SumSize

// A Log is an open log.
type Log struct {
	files.File
	system files.System
}

// Open opens a log with the flags of [os.OpenFile].
func Open(system files.System, path string, flag int) (*Log, error) {
	file, err := system.Open(path, flag)
	if err != nil {
		return nil, err
	}
	return &Log{file, system}, nil
}

// Empty returns the bytes of a log with no frame.
func Empty() []byte { return encodeMark(Start) }

func encodeMark(synced int64) []byte {
	return field.AppendSum(binary.LittleEndian.AppendUint64(nil, uint64(synced)))
}

// ReadAt reports any failure but the end of the file as [ErrRead].
func (l *Log) ReadAt(data []byte, offset int64) (int, error) {
	n, err := l.File.ReadAt(data, offset)
	if err != nil && !errors.Is(err, io.EOF) {
		return n, fmt.Errorf("%w: %w", ErrRead, err)
	}
	return n, err
}

// Extent returns how many of the log's bytes are synced, and how many there are.
func (l *Log) Extent() (synced, size int64, err error) {
	synced, marked, err := l.readMark()
	if err != nil {
		return 0, 0, err
	}
	info, err := l.Stat()
	if err != nil {
		return 0, 0, fmt.Errorf("%w: %w", ErrRead, err)
	}
	if !marked {
		// Taking all of it for synced lets no damage pass for an unfinished write.
		synced = max(info.Size(), Start)
	}
	return synced, info.Size(), nil
}

// readMark tries several times, because a read can overlap the writer that moves the mark.
func (l *Log) readMark() (synced int64, sound bool, err error) {
	const tries = 3
	for range tries {
		mark := make([]byte, Start)
		if _, err := l.ReadAt(mark, 0); errors.Is(err, ErrRead) {
			return 0, false, err
		}
		if value, ok := field.CutSum(mark); ok {
			return int64(binary.LittleEndian.Uint64(value)), true, nil
		}
	}
	return 0, false, nil
}

// ReadFrame reads all but the packs of the frame at offset, which must end by limit.
func (l *Log) ReadFrame(offset, limit int64) (*Frame, error) {
	// One read of this size is enough for the frame of a usual turn.
	const usualHead = 1024
	head := make([]byte, max(0, min(usualHead, limit-offset)))
	n, err := l.ReadAt(head, offset)
	if errors.Is(err, ErrRead) {
		return nil, err
	}
	if int64(n) < 2*headerSize {
		return nil, ErrNoFrame
	}
	h, ok := decodeHeader(head, offset)
	if !ok {
		h, ok = decodeHeader(head[headerSize:], offset)
	}
	if !ok || h.packs > limit-offset-h.packsStart() {
		return nil, ErrNoFrame
	}
	if h.packsStart() > int64(n) {
		head = make([]byte, h.packsStart())
		_, err := l.ReadAt(head, offset)
		if errors.Is(err, io.EOF) {
			return nil, ErrNoFrame
		}
		if err != nil {
			return nil, err
		}
	}
	return decodeHead(h, head[:h.packsStart()], offset)
}

// decodeHead decodes all that precedes a frame's packs.
func decodeHead(h header, head []byte, offset int64) (*Frame, error) {
	firstRefs := head[2*headerSize:][:h.refs]
	spareRefs := head[2*headerSize+h.refs:][:h.refs]
	refs, ok := decodeRefs(firstRefs)
	if !ok {
		refs, ok = decodeRefs(spareRefs)
	}
	if !ok {
		return nil, ErrNoFrame
	}
	packsStart := offset + h.packsStart()
	f := &Frame{Offset: offset, End: packsStart + h.packs, Refs: refs, Sum: xxh3.Hash(head)}
	f.BadDirectory = !f.decodeDirectory(head[h.directoryStart():], packsStart)
	headersAgree := bytes.Equal(head[:headerSize], head[headerSize:2*headerSize])
	f.Flawed = f.BadDirectory || !headersAgree || !bytes.Equal(firstRefs, spareRefs)
	return f, nil
}

// HoleAt returns the error for acknowledged writes that should be at offset, and are not.
func (l *Log) HoleAt(offset int64) error {
	return fmt.Errorf("%w, at byte %d of %s", ErrUnreadable, offset, l.Name())
}

// Scan visits the frames from offset on, up to limit or the last whole write, and returns where they end.
func (l *Log) Scan(offset, limit int64, visit func(*Frame)) (int64, error) {
	synced, size, err := l.Extent()
	if err != nil {
		return offset, err
	}
	for offset < min(max(size, synced), limit) {
		acknowledged := offset < synced
		f, err := l.ReadFrame(offset, size)
		if err == nil && !acknowledged {
			err = l.checkWhole(f)
		}
		switch {
		case errors.Is(err, ErrNoFrame) && acknowledged:
			return offset, l.HoleAt(offset)
		case errors.Is(err, ErrNoFrame):
			return offset, nil
		case err != nil:
			return offset, err
		}
		visit(f)
		offset = f.End
	}
	return offset, nil
}

// checkWhole returns [ErrNoFrame] unless every byte of a frame reached the disk.
func (l *Log) checkWhole(f *Frame) error {
	if f.Flawed {
		return ErrNoFrame
	}
	for _, p := range f.Packs {
		sound, err := p.Sound(l)
		if err != nil {
			return err
		}
		if !sound {
			return ErrNoFrame
		}
	}
	return nil
}
