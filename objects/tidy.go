package objects

import (
	"errors"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/jevctx/jevctx/objects/internal/files"
	"github.com/jevctx/jevctx/objects/internal/index"
)

const (
	// Every process reads the log's tail, so it is indexed once it passes either size.
	maxTailFrames  = 96
	maxTailEntries = 4096
	// Every lookup opens every index, so each is kept this many times larger than the next.
	indexRatio = 8
	// An index below this size is merged whenever the tail is.
	smallIndex = 16 << 10
	// No index is merged past this size, which bounds the time that upkeep adds to a command.
	largeIndex = 512 << 10
	// A scratch file of this age belongs to no live process.
	scratchAge = time.Hour
)

// Tidy indexes the log's tail, if this Store has seen it grow long.
// It never waits for a lock, and holds up no other process.
func (s *Store) Tidy() error {
	d := s.disk
	if d == nil || !d.sawLongTail() {
		return nil
	}
	unlock, ok := d.tryLockUpkeep()
	if !ok {
		// Another process is tidying, or the store is read-only. Either way it works as it is.
		return nil
	}
	defer unlock()
	now, err := d.current()
	if err != nil {
		return err
	}
	if now.hasLongTail() {
		err = d.indexTail(now)
	}
	// Windows cannot remove an index that is open, so this does not wait for the return.
	now.close()
	if errors.Is(err, index.ErrNoRoom) {
		return nil
	}
	if err != nil {
		return writeError(err)
	}
	// A file that cannot be removed now goes next time.
	_ = d.removeStale()
	return nil
}

func (d *disk) sawLongTail() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.reader != nil && d.reader.hasLongTail()
}

func (r *reader) hasLongTail() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.tail) > maxTailFrames || r.tailEntries > maxTailEntries
}

// nextIndex returns the stretch of the log that the next index should cover, and where in that the tail starts.
func (r *reader) nextIndex() (from, tail, to int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	from = r.tailStart()
	entries := r.tailEntries + len(r.tailRefs)
	for _, x := range slices.Backward(r.indexes) {
		muchLarger := x.Entries > max(smallIndex, indexRatio*entries)
		if muchLarger || x.Entries+entries > largeIndex {
			break
		}
		from = x.From
		entries += x.Entries
	}
	to = r.end
	if r.unsynced != nil {
		to = r.unsynced.Offset
	}
	return from, r.tailStart(), to
}

// indexTail writes an index that covers the tail and the smaller indexes. The caller holds the upkeep lock.
func (d *disk) indexTail(now *diskSnapshot) error {
	from, tail, to := now.nextIndex()
	if to == tail {
		return nil
	}
	// An index must not cover any part of the log that a power cut could still lose.
	if err := now.log.Flush(); err != nil {
		return err
	}
	draft, err := index.Gather(now.log, now.generation, from, to)
	if errors.Is(err, ErrCorrupt) {
		d.noteDamage()
		// The old indexes know what the log has lost, so they stay.
		draft, err = index.Gather(now.log, now.generation, tail, to)
	}
	if err != nil {
		return err
	}
	if draft.Damaged {
		d.noteDamage()
	}
	if err := draft.Save(d.files, d.root); err != nil {
		return err
	}
	d.close()
	return nil
}

// removeStale removes replaced logs and indexes, and the scratch of killed processes. A process that still has one open
// keeps it. The caller holds the upkeep lock.
func (d *disk) removeStale() error {
	listed, err := d.list()
	if err != nil {
		return err
	}
	inUse := indexPaths(listed.chain())
	for _, name := range listed.names {
		path := d.path(name)
		x := index.Named(d.root, name)
		isOldLog := logGeneration(name) > 0 && logGeneration(name) < listed.generation
		isForNextLog := x != nil && x.Generation > listed.generation
		isOldIndex := x != nil && !slices.Contains(inUse, path)
		switch {
		case isOldLog || isForNextLog:
			err = errors.Join(err, files.RemoveWhole(path))
		case isOldIndex || d.isAbandoned(name):
			// Windows keeps an index that another process has mapped, even one that has been renamed to scratch.
			// No log will use it, so it can go next time.
			_ = files.RemoveWhole(path)
		}
	}
	return err
}

// isAbandoned reports whether a name is scratch that no process will finish.
func (d *disk) isAbandoned(name string) bool {
	if !strings.HasPrefix(name, files.ScratchPrefix) {
		return false
	}
	info, err := os.Lstat(d.path(name))
	if err != nil {
		return false
	}
	// A folder is never in use without the upkeep lock.
	return info.IsDir() || time.Since(info.ModTime()) >= scratchAge
}
