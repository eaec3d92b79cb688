package output

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"sync/atomic"

	"github.com/klauspost/compress/s2"

	"github.com/jevctx/jevctx/branch/ingest/stream"
)

// backupMemory is how much of a backup, once compressed, is held before it goes to a temporary file.
const backupMemory = 4 << 20

var errBackupFull = errors.New("no room to hold the output")

// A backup holds a stream apart from the store, so that all of it can be passed on should the store fail at its end.
// A write that returns an error has still been taken.
type backup struct {
	head    []byte
	size    int64
	encoder *s2.Writer
	spool   spool
}

func newBackup(head []byte) *backup { return &backup{head: head, size: int64(len(head))} }

func (b *backup) Write(data []byte) (int, error) {
	if b.encoder == nil {
		b.encoder = s2.NewWriter(&b.spool, s2.WriterConcurrency(2))
	}
	_, _ = b.encoder.Write(data) // a spool takes everything
	b.size += int64(len(data))
	if b.size > stream.MaxSize {
		return len(data), fmt.Errorf("%w: the limit is 4 GiB", errBackupFull)
	}
	if err := b.spool.err.Load(); err != nil {
		return len(data), fmt.Errorf("%w: %w", errBackupFull, *err)
	}
	return len(data), nil
}

// replay returns all that was written. The backup takes no more after it.
func (b *backup) replay() io.Reader {
	if b.encoder == nil {
		return bytes.NewReader(b.head)
	}
	_ = b.encoder.Close()
	packed := io.MultiReader(io.NewSectionReader(b.spool.file, 0, b.spool.spilled), &b.spool.held)
	return io.MultiReader(bytes.NewReader(b.head), s2.NewReader(packed))
}

func (b *backup) close() {
	if b.encoder != nil {
		_ = b.encoder.Close()
	}
	if file := b.spool.file; file != nil {
		_ = file.Close()
		_ = os.Remove(file.Name())
	}
}

// A spool collects bytes in memory, and moves them to a temporary file when they are many.
// Its content is the first spilled bytes of the file, and then what it holds. It goes on holding what the file refuses.
type spool struct {
	file    *os.File
	spilled int64
	held    bytes.Buffer
	err     atomic.Pointer[error]
}

func (s *spool) Write(data []byte) (int, error) {
	s.held.Write(data)
	if s.held.Len() >= backupMemory {
		if err := s.spill(); err != nil {
			s.err.Store(&err)
		}
	}
	return len(data), nil
}

func (s *spool) spill() (err error) {
	if s.file == nil {
		if s.file, err = os.CreateTemp("", "jevctx-"); err != nil {
			return err
		}
		// Where the system allows this, not even a kill leaves the file behind.
		_ = os.Remove(s.file.Name())
	}
	n, err := s.held.WriteTo(s.file)
	s.spilled += n
	return err
}
