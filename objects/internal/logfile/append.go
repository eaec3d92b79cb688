package logfile

import (
	"bufio"
	"errors"
	"io"
	"os"
)

// Reopen returns the same log, opened for writing.
func (l *Log) Reopen() (*Log, error) { return Open(l.system, l.Name(), os.O_RDWR) }

// Append makes f the durable last frame, at offset. The caller holds the write lock.
func (l *Log) Append(f *Frame, offset int64) error {
	info, err := l.Stat()
	if err != nil {
		return err
	}
	if info.Size() > offset {
		// A killed writer left part of a frame.
		if err := l.Truncate(offset); err != nil {
			return err
		}
	}
	err = l.WriteFrame(f, offset)
	if err == nil {
		err = l.Sync()
	}
	if err != nil {
		l.takeBack(offset)
		return err
	}
	// The frame is safe without the mark, which reaches the disk in its own time.
	_ = l.WriteMark(f.End)
	return nil
}

// WriteFrame writes f at offset, unsynced.
func (l *Log) WriteFrame(f *Frame, offset int64) error {
	const largestBuffer = 1 << 20
	head := f.encodeHead(offset)
	out := bufio.NewWriterSize(io.NewOffsetWriter(l, offset), int(min(f.End-offset, largestBuffer)))
	_, _ = out.Write(head) // The buffer keeps its first error.
	for _, p := range f.Packs {
		if _, err := io.CopyN(out, io.NewSectionReader(p.Source, 0, p.Stored), p.Stored); err != nil {
			return err
		}
	}
	return out.Flush()
}

// WriteMark records that the frames up to end are synced.
func (l *Log) WriteMark(end int64) error {
	_, err := l.WriteAt(encodeMark(end), 0)
	return err
}

// takeBack removes a write that failed, which readers would otherwise find whole.
func (l *Log) takeBack(offset int64) {
	// Truncating also gives back the space, which may be the disk's last.
	if err := l.Truncate(offset); err != nil {
		_, _ = l.WriteAt(make([]byte, 2*headerSize), offset)
	}
	_ = l.Sync()
}

// Flush syncs a log that was opened for reading. Its last frames may be those of a writer that died before it could.
func (l *Log) Flush() error {
	writable, err := l.Reopen()
	if err != nil {
		return err
	}
	return errors.Join(writable.Sync(), writable.Close())
}
