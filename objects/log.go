package objects

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/zeebo/xxh3"

	"github.com/jevctx/jevctx/objects/internal/files"
)

// A logFile is a mark and then frames. Frames are only ever appended, so readers need no lock.
//
// The mark says how much of the log is known to be synced. It tells damage, which lies before
// it, from a write that was cut short and never acknowledged, which lies after it.
type logFile struct {
	files.File
	system files.System
}

const logStart = 8 + sumSize

// errNoFrame reports bytes that are not a whole frame.
var errNoFrame = errors.New("no frame")

func encodeMark(synced int64) []byte { return appendSum(le.AppendUint64(nil, uint64(synced))) }

// ReadAt reports any failure but the end of the file as [ErrRead].
func (l logFile) ReadAt(data []byte, offset int64) (int, error) {
	n, err := l.File.ReadAt(data, offset)
	if err != nil && !errors.Is(err, io.EOF) {
		err = fmt.Errorf("%w: %w", ErrRead, err)
	}
	return n, err
}

// extent returns how many of the log's bytes are synced, and how many there are.
func (l logFile) extent() (synced, size int64, err error) {
	synced = -1
	// A read can overlap the writer that moves the mark.
	for try := 0; try < 3 && synced < 0; try++ {
		mark := make([]byte, logStart)
		if _, err := l.ReadAt(mark, 0); err != nil && !errors.Is(err, io.EOF) {
			return 0, 0, err
		}
		if value, ok := cutSum(mark); ok {
			synced = int64(le.Uint64(value))
		}
	}
	info, err := l.Stat()
	if err != nil {
		return 0, 0, err
	}
	if synced < 0 {
		synced = max(info.Size(), logStart)
	}
	return synced, info.Size(), nil
}

// readFrame reads all but the packs of the frame at offset, which must end by limit.
func (l logFile) readFrame(offset, limit int64) (*frame, error) {
	// One read is enough for the frame of a usual turn.
	head := make([]byte, max(0, min(1024, limit-offset)))
	n, err := l.ReadAt(head, offset)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if int64(n) < 2*headerSize {
		return nil, errNoFrame
	}
	h, first := decodeHeader(head, offset)
	spare, second := decodeHeader(head[headerSize:], offset)
	if !first {
		h = spare
	}
	if !first && !second || h.packs > limit-offset-h.packsStart() {
		return nil, errNoFrame
	}
	if h.packsStart() > int64(n) {
		head = make([]byte, h.packsStart())
		if _, err := l.ReadAt(head, offset); errors.Is(err, io.EOF) {
			return nil, errNoFrame
		} else if err != nil {
			return nil, err
		}
	}
	f := &frame{offset: offset, end: offset + h.packsStart() + h.packs, sum: xxh3.Hash(head[:h.packsStart()])}
	refs, spareRefs := head[2*headerSize:][:h.refs], head[2*headerSize+h.refs:][:h.refs]
	var ok bool
	if f.refs, ok = decodeRefs(refs); !ok {
		if f.refs, ok = decodeRefs(spareRefs); !ok {
			return nil, errNoFrame
		}
	}
	f.unlisted = !f.decodeDirectory(head[h.directoryStart():h.packsStart()], offset+h.packsStart())
	f.flawed = f.unlisted || !first || !second || !bytes.Equal(refs, spareRefs)
	return f, nil
}

func (l logFile) holeAt(offset int64) error {
	return fmt.Errorf("%w, at byte %d of %s", ErrUnreadable, offset, l.Name())
}

// scan visits the frames from offset on, up to limit or the last whole write, and returns where they end.
func (l logFile) scan(offset, limit int64, visit func(*frame)) (int64, error) {
	synced, size, err := l.extent()
	if err != nil {
		return offset, err
	}
	for offset < min(max(size, synced), limit) {
		f, err := l.readFrame(offset, size)
		missing := errors.Is(err, errNoFrame)
		switch {
		case err != nil && !missing:
			return offset, err
		case offset < synced && missing:
			return offset, l.holeAt(offset)
		case missing:
			return offset, nil
		case offset >= synced:
			if whole, err := l.whole(f); !whole {
				return offset, err
			}
		}
		visit(f)
		offset = f.end
	}
	return offset, nil
}

func (l logFile) whole(f *frame) (bool, error) {
	for _, p := range f.packs {
		if sound, err := p.sound(l); !sound {
			return false, err
		}
	}
	return !f.flawed, nil
}

// writeFrame writes f at offset, unsynced.
func (l logFile) writeFrame(f *frame, offset int64) error {
	head := f.encodeHead(offset)
	out := bufio.NewWriterSize(io.NewOffsetWriter(l, offset), int(min(f.end-offset, 1<<20)))
	_, _ = out.Write(head) // The buffer keeps its first error.
	for _, p := range f.packs {
		if _, err := io.CopyN(out, io.NewSectionReader(p.source, 0, p.stored), p.stored); err != nil {
			return err
		}
	}
	return out.Flush()
}

// append makes f the durable last frame, at offset. The caller holds the write lock.
func (l logFile) append(f *frame, offset int64) error {
	info, err := l.Stat()
	if err != nil {
		return err
	}
	if info.Size() > offset {
		// What a killed writer left.
		if err := l.Truncate(offset); err != nil {
			return err
		}
	}
	if err = l.writeFrame(f, offset); err == nil {
		err = l.Sync()
	}
	if err != nil {
		l.takeBack(offset)
		return err
	}
	// The frame is safe without the mark, which reaches the disk in its own time.
	_, _ = l.WriteAt(encodeMark(f.end), 0)
	return nil
}

// takeBack removes a write that failed, which readers would otherwise find whole.
func (l logFile) takeBack(offset int64) {
	// Truncating also gives back the space, which may be the disk's last.
	if l.Truncate(offset) != nil {
		_, _ = l.WriteAt(make([]byte, 2*headerSize), offset)
	}
	_ = l.Sync()
}

// reopen returns the log of a reader, opened for writing.
func (l logFile) reopen() (logFile, error) {
	file, err := l.system.Open(l.Name(), os.O_RDWR)
	return logFile{file, l.system}, err
}

// flush syncs a reader's log, whose last frames may be those of a writer that died before it could.
func (l logFile) flush() error {
	log, err := l.reopen()
	if err != nil {
		return err
	}
	return errors.Join(log.Sync(), log.Close())
}
