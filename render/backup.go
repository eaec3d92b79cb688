package render

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/klauspost/compress/s2"

	"github.com/jevctx/jevctx/branch"
)

// backupMemory is how much of a backup, once compressed, is held before it goes to a temporary file.
const backupMemory = 16 << 20

var errBackupFull = errors.New("no room to hold the output")

// A backup holds a stream apart from the store, so that all of it can be passed on should the store fail at its end.
// A write that returns an error has still been taken.
type backup struct {
	head    []byte
	size    int64
	encoder *s2.Writer
	// The compressed stream is the first spilled bytes of file, then held.
	file    *os.File
	spilled int64
	held    bytes.Buffer
}

func newBackup(head []byte) *backup { return &backup{head: head, size: int64(len(head))} }

func (b *backup) Write(data []byte) (int, error) {
	if b.encoder == nil {
		b.encoder = s2.NewWriter(&b.held, s2.WriterConcurrency(1))
	}
	_, _ = b.encoder.Write(data) // a buffer takes everything
	if b.size += int64(len(data)); b.size > branch.MaxInputSize {
		return len(data), fmt.Errorf("%w: the limit is 4 GiB", errBackupFull)
	}
	if b.held.Len() >= backupMemory {
		if err := b.spill(); err != nil {
			return len(data), fmt.Errorf("%w: %w", errBackupFull, err)
		}
	}
	return len(data), nil
}

func (b *backup) spill() (err error) {
	if b.file == nil {
		if b.file, err = os.CreateTemp("", "jevctx-"); err != nil {
			return err
		}
		// Where the system allows this, not even a kill leaves the file behind.
		_ = os.Remove(b.file.Name())
	}
	n, err := b.held.WriteTo(b.file)
	b.spilled += n
	return err
}

// replay returns all that was written. The backup takes no more after it.
func (b *backup) replay() io.Reader {
	if b.encoder == nil {
		return bytes.NewReader(b.head)
	}
	_ = b.encoder.Close()
	packed := io.MultiReader(io.NewSectionReader(b.file, 0, b.spilled), &b.held)
	return io.MultiReader(bytes.NewReader(b.head), s2.NewReader(packed))
}

func (b *backup) close() {
	if b.file != nil {
		_ = b.file.Close()
		_ = os.Remove(b.file.Name())
	}
}
