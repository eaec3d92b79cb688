package objects

import (
	"fmt"
	"io"
	"os"

	"github.com/jevctx/jevctx/objects/hint"
	"github.com/jevctx/jevctx/objects/internal/files"
	"github.com/jevctx/jevctx/objects/internal/logfile"
)

// Temporary returns an empty store that is like one from [Memory], but keeps its objects' bytes in a temporary file.
// The file has no name, so it goes with [Store.Close] or the process.
func Temporary() (*Store, error) {
	newSpool := func() (files.File, error) { return files.Unnamed(files.OS{}, os.TempDir()) }
	file, err := newSpool()
	if err != nil {
		return nil, temporaryError(err)
	}
	backend := newMemory()
	backend.spool = &spool{file: file}
	return &Store{backend: backend, newSpool: newSpool}, nil
}

// A spool is the file of a temporary store. Each object is a pack of its own, so reading them in any order costs the same.
type spool struct {
	file files.File
	end  int64
}

// add appends a batch's objects, and returns their entries.
func (s *spool) add(batch *Batch) ([]logfile.Entry, error) {
	f := &logfile.Frame{}
	var compressed []byte
	for _, object := range batch.objects {
		start := int64(len(compressed))
		compressed = logfile.Loose.Compress(compressed, object.Data)
		f.AddCompressed(object.ID, object.Kind, logfile.Pack{
			Offset: s.end + start, Stored: int64(len(compressed)) - start, Count: 1, Size: int64(len(object.Data)),
		})
	}
	if _, err := s.file.WriteAt(compressed, s.end); err != nil {
		return nil, temporaryError(err)
	}
	s.end += int64(len(compressed))
	for _, text := range batch.long {
		pack := text.pack
		if _, err := io.Copy(io.NewOffsetWriter(s.file, s.end), pack.Section(pack.Source)); err != nil {
			return nil, temporaryError(err)
		}
		pack.Offset = s.end
		pack.Source = nil
		f.AddCompressed(text.id, byte(Text), pack)
		s.end += pack.Stored
	}
	return f.Entries, nil
}

func (s *spool) read(e *logfile.Entry) (Object, error) {
	inflated, err := e.Pack.Inflate(s.file)
	if err != nil {
		return Object{}, fmt.Errorf("%w: %w", ErrRead, err)
	}
	object, sound := cutObject(e, inflated)
	if !sound {
		return Object{}, fmt.Errorf("%w: its temporary file has changed", ErrRead)
	}
	return object, nil
}

func temporaryError(err error) error {
	return hint.With(fmt.Errorf("write a temporary file: %w", err),
		"check that "+os.TempDir()+" has room, or name another folder in TMPDIR")
}
