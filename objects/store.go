package objects

import (
	"context"
	"path/filepath"

	"github.com/jevctx/jevctx/objects/internal/files"
)

// A Store holds objects and refs. It is safe for concurrent use, by goroutines and by processes.
// Reading is done through a [Snapshot].
type Store struct {
	dir     string
	backend backend
	// disk is the backend of a store in a folder, which alone has upkeep. It is nil for one in memory.
	disk *disk
	// newSpool makes the file that a long text waits in. It is nil for a store that must not touch the disk.
	newSpool func() (files.File, error)
}

// A backend keeps a store's contents, on disk or in memory.
type backend interface {
	snapshot() (contents, error)
	write(ctx context.Context, batch *Batch) error
	readCache(name string) []byte
	writeCache(name string, data []byte) error
	close()
}

// Open returns the store in dir, and touches nothing. A missing store reads as empty; the first write creates it.
func Open(dir string) *Store { return OpenOn(files.OS{}, dir) }

// OpenOn is [Open] on another file system, such as one that a test makes fail.
func OpenOn(system files.System, dir string) *Store {
	d := &disk{root: filepath.Join(dir, "objects"), files: system, turn: make(chan struct{}, 1)}
	return &Store{dir: dir, backend: d, disk: d, newSpool: d.newSpool}
}

// Dir returns the store's folder, or "" for a store in memory.
func (s *Store) Dir() string { return s.dir }

// Close frees the files that the store keeps open between snapshots. Open snapshots keep theirs.
// A store from [Open] that is used again opens them again.
func (s *Store) Close() { s.backend.close() }

// Write applies all of a batch or none of it. When it returns nil the batch is on disk, and every later snapshot has it.
//
// The context bounds only the wait for other writers, which gives [ErrBusy] at its deadline or after 30 seconds.
func (s *Store) Write(ctx context.Context, batch *Batch) error {
	if err := batch.checkSizes(); err != nil {
		return err
	}
	if err := s.backend.write(ctx, batch); err != nil {
		return err
	}
	// After a failure they stay open, since the batch may be written again.
	batch.closeSpools()
	return nil
}

// ReadCache returns what [Store.WriteCache] last saved under name, or nil if that is gone or damaged.
func (s *Store) ReadCache(name string) []byte { return s.backend.readCache(name) }

// WriteCache saves data that can be made again. A crash or gc may drop it.
func (s *Store) WriteCache(name string, data []byte) error { return s.backend.writeCache(name, data) }
