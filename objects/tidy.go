package objects

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/jevctx/jevctx/objects/internal/files"
)

const (
	// Every process reads the log's tail, so it is indexed once it passes either size.
	tailFrames  = 96
	tailEntries = 4096
	// Every lookup opens every index, so each is kept this many times larger than the next.
	indexRatio = 8
	// An index below this size is merged whenever the tail is.
	smallIndex = 16 << 10
	// No index is merged past this size, which bounds the time that upkeep adds to a command.
	largeIndex = 512 << 10
	// A scratch file of this age belongs to no live process.
	scratchAge = time.Hour
)

// Tidy does routine upkeep, if this Store has seen a need for it. It never waits for a lock, and holds up no other process.
func (s *Store) Tidy() error {
	d := s.disk
	if d == nil || !d.untidy() {
		return nil
	}
	unlock, ok := d.tryLock(upkeepLock)
	if !ok {
		// Another process is tidying, or the store is read-only. Either way it works as it is.
		return nil
	}
	defer unlock()
	now, err := d.present()
	if err != nil {
		return err
	}
	defer now.close()
	if !now.untidy() {
		return nil
	}
	if err := d.indexTail(now); err != nil && !errors.Is(err, errNoRoom) {
		return writeError(err)
	}
	return nil
}

func (d *disk) untidy() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.reader != nil && d.reader.untidy()
}

func (r *reader) untidy() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.tail) > tailFrames || r.tailEntries > tailEntries
}

// toIndex returns the stretch of the log that the next index should cover, and where the tail starts.
func (r *reader) toIndex() (from, tail, to int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	from, weight := r.indexed(), r.tailEntries+len(r.tailRefs)
	for _, x := range slices.Backward(r.indexes) {
		if x.entries > max(smallIndex, indexRatio*weight) || x.entries+weight > largeIndex {
			break
		}
		from, weight = x.from, weight+x.entries
	}
	if r.unsynced != nil {
		return from, r.indexed(), r.unsynced.offset
	}
	return from, r.indexed(), r.end
}

// indexTail replaces the smaller indexes with one that covers the tail too. The caller holds the upkeep lock.
func (d *disk) indexTail(now *diskSnapshot) error {
	from, tail, to := now.toIndex()
	if to == tail {
		return nil
	}
	// An index must not cover any part of the log that a power cut could still lose.
	if err := now.log.flush(); err != nil {
		return err
	}
	x, err := gatherIndex(now.log, now.generation, from, to)
	if err != nil && !errors.Is(err, ErrCorrupt) {
		return err
	}
	if err != nil || x.flawed {
		d.noteDamage()
	}
	if err != nil {
		// The old indexes know what the log has lost.
		if x, err = gatherIndex(now.log, now.generation, tail, to); err != nil {
			return err
		}
	}
	if err := d.saveIndex(x); err != nil {
		return err
	}
	d.close()
	// A process that still has a replaced file open keeps it.
	_ = d.sweep()
	return nil
}

// sweep removes replaced logs and indexes, and the scratch of killed processes. The caller holds the upkeep lock.
func (d *disk) sweep() error {
	generation, names, err := d.list()
	chain := chainIndexes(d.root, generation, names)
	for _, name := range names {
		path := d.path(name)
		stale := logGeneration(name) > 0 && logGeneration(name) < generation
		x := parseIndexName(d.root, name)
		if x != nil {
			stale = !slices.ContainsFunc(chain, func(used *index) bool { return used.path == path })
		}
		if strings.HasPrefix(name, files.ScratchPrefix) {
			// A folder is never in use without the upkeep lock.
			info, err := os.Lstat(path)
			stale = err == nil && (info.IsDir() || time.Since(info.ModTime()) >= scratchAge)
		}
		if !stale {
			continue
		}
		// Windows keeps an index that another process has mapped. It goes next time, and matters only if the next log would adopt it.
		if failure := removeWhole(path); x == nil || x.generation > generation {
			err = errors.Join(err, failure)
		}
	}
	return err
}

// removeWhole removes a file or folder so that no reader, and no crash, finds part of it under its name.
func removeWhole(path string) error {
	if err := os.Remove(path); err == nil {
		return nil
	}
	doomed := filepath.Join(filepath.Dir(path), files.ScratchPrefix+rand.Text())
	if err := os.Rename(path, doomed); errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	return os.RemoveAll(doomed)
}
