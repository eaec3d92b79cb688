package objects

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/jevctx/jevctx/objects/atomicfile"
	"github.com/jevctx/jevctx/objects/hint"
	"github.com/jevctx/jevctx/objects/internal/files"
	"github.com/jevctx/jevctx/objects/internal/index"
	"github.com/jevctx/jevctx/objects/internal/logfile"
)

// Repair gives up the stretches of the log that cannot be read, so that the rest can be used again,
// and returns how many bytes those were. A ref that was last set in such a stretch may go back to an earlier value.
//
// It then calls rescue with every known change of a ref, oldest first, so that rescue can give refs to
// what has lost them. Until that has succeeded, gc refuses to run.
func (s *Store) Repair(ctx context.Context, rescue func(history []Ref) error) (lost int64, err error) {
	d := s.disk
	if d == nil {
		return 0, errInMemory
	}
	listed, err := d.list()
	if err != nil || listed.generation == 0 {
		return 0, err
	}
	if _, err := d.checkFormat(); err != nil {
		return 0, err
	}
	unlock, err := d.lockUpkeep(ctx)
	if err != nil {
		return 0, writeError(err)
	}
	defer unlock()
	if err := atomicfile.WriteOn(d.files, d.path(repairingFile), nil); err != nil {
		return 0, writeError(err)
	}
	found, err := d.patchLog(ctx)
	d.close()
	if err != nil {
		return 0, writeError(err)
	}
	if err := rescue(found.History); err != nil {
		return found.Lost(), err
	}
	return found.Lost(), writeError(os.Remove(d.path(repairingFile)))
}

// checkRepaired keeps gc from taking for garbage what a repair has yet to rescue.
func (d *disk) checkRepaired() error {
	if !exists(d.path(repairingFile)) {
		return nil
	}
	return hint.With(fmt.Errorf("%w, and its repair has not finished", ErrCorrupt), "run 'jevctx fsck --repair' again")
}

// patchLog covers the holes in the log, if it has any. It then removes the indexes, which point into them.
func (d *disk) patchLog(ctx context.Context) (*logfile.Salvage, error) {
	unlock, err := d.lockWrites(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	found, err := d.salvage()
	if err != nil || found.Lost() == 0 {
		return found, err
	}
	listed, err := d.list()
	if err != nil {
		return nil, err
	}
	log, err := logfile.Open(d.files, d.logPath(listed.generation), os.O_RDWR)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	if err := log.Patch(found); err != nil {
		return nil, err
	}
	for _, name := range listed.names {
		if x := index.Named(d.root, name); x != nil {
			_ = files.RemoveWhole(x.Path)
		}
	}
	return found, log.Sync()
}

// salvage reads what it can of the log and its indexes.
func (d *disk) salvage() (*logfile.Salvage, error) {
	r, err := d.openReader()
	if err != nil {
		return nil, err
	}
	defer r.close()
	indexed := r.tailStart()
	indexedRefs, err := r.refsBefore(0, "", false)
	if errors.Is(err, ErrRead) {
		return nil, err
	}
	lostAnIndex := err != nil || r.tailStart() != indexed
	if lostAnIndex {
		indexedRefs = nil
	}
	return r.log.Salvage(indexed, indexedRefs)
}
