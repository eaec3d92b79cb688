package objects

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/jevctx/jevctx/objects/internal/files"
	"github.com/jevctx/jevctx/objects/internal/index"
	"github.com/jevctx/jevctx/objects/internal/logfile"
)

// Repack rewrites the store with only the objects that are wanted, packed tightly in the order given.
// The others leave the disk, and the caches with them. Ids that jevctx prints give [ErrForgotten] from then on.
//
// Other processes carry on meanwhile, and wait only while the last of their own writes are copied.
// wanted is called with all refs, then again with those that have changed since, each time with a snapshot that
// holds them. It need not return an id twice. If Repack fails or dies, the store is as it was.
func (s *Store) Repack(ctx context.Context, wanted func(*Snapshot, []Ref) ([]ID, error)) error {
	d := s.disk
	if d == nil {
		return errInMemory
	}
	now, err := d.current()
	if err != nil {
		return err
	}
	now.close()
	if now.log == nil {
		return nil
	}
	unlock, err := d.lockUpkeep(ctx)
	if err != nil {
		return writeError(err)
	}
	defer unlock()
	if err := d.checkRepaired(); err != nil {
		return err
	}
	// A killed gc may have left an index for the log that this one is about to write.
	if err := d.removeStale(); err != nil {
		return writeError(err)
	}
	if err := d.replaceLog(ctx, wanted); err != nil {
		return writeError(err)
	}
	d.close()
	// All that was copied was rehashed.
	s.SetDamaged(false)
	return errors.Join(files.RemoveWhole(d.path(cacheFolder)), d.removeStale())
}

// replaceLog writes the next log in three rounds, each of which copies what was written during the one before.
// Only the last, which has little left to do, holds up other writers.
func (d *disk) replaceLog(ctx context.Context, wanted func(*Snapshot, []Ref) ([]ID, error)) error {
	scratch, err := os.MkdirTemp(d.root, files.ScratchPrefix)
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	next, err := logfile.Open(d.files, filepath.Join(scratch, "log"), os.O_RDWR|os.O_CREATE|os.O_EXCL)
	if err != nil {
		return err
	}
	defer next.Close()
	c := newLogCopier(next, wanted)

	now, err := d.settled(ctx)
	if err != nil {
		return err
	}
	generation := now.generation + 1
	if err := c.copyAll(now); err != nil {
		return err
	}
	if err := d.indexNewLog(next, generation, c.end); err != nil {
		return err
	}

	now, err = d.settled(ctx)
	if err != nil {
		return err
	}
	if err := c.copyNew(now); err != nil {
		return err
	}

	unlock, err := d.lockWrites(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	now, err = d.current()
	if err != nil {
		return err
	}
	if err := c.copyNew(now); err != nil {
		return err
	}
	return d.install(next, generation)
}

// settled returns the store as it is between two writes, so that the snapshot holds none that may yet fail.
func (d *disk) settled(ctx context.Context) (*diskSnapshot, error) {
	unlock, err := d.lockWrites(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	return d.current()
}

func (d *disk) indexNewLog(log *logfile.Log, generation int, end int64) error {
	draft, err := index.Gather(log, generation, logfile.Start, end)
	if err != nil {
		return err
	}
	// A small log is quicker to read than an index is to open.
	if draft.Entries() <= maxTailEntries && draft.Refs() <= maxTailFrames {
		return nil
	}
	err = draft.Save(d.files, d.root)
	if errors.Is(err, index.ErrNoRoom) {
		return nil
	}
	return err
}

// install makes a finished log the store's newest. The caller holds the write lock.
func (d *disk) install(log *logfile.Log, generation int) error {
	if err := log.Close(); err != nil {
		return err
	}
	if err := d.files.Rename(log.Name(), d.logPath(generation)); err != nil {
		return err
	}
	if err := d.files.SyncFolder(d.root); err != nil {
		// A power cut could undo the rename, and with it every later write.
		return errors.Join(err, os.Remove(d.logPath(generation)))
	}
	return nil
}
