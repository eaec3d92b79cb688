package objects

import (
	"errors"
	"io"
	"os"
	"sync"

	"github.com/jevctx/jevctx/objects/internal/index"
	"github.com/jevctx/jevctx/objects/internal/logfile"
	"github.com/jevctx/jevctx/objects/task"
)

// Damaged reports whether fsck or a read has found damage that fsck has not since seen healed.
func (s *Store) Damaged() bool { return s.disk != nil && exists(s.disk.path(damagedFile)) }

// SetDamaged records the outcome of a full check, for [Store.Damaged].
func (s *Store) SetDamaged(damaged bool) {
	switch {
	case s.disk == nil:
	case damaged:
		s.disk.noteDamage()
	default:
		_ = os.Remove(s.disk.path(damagedFile))
	}
}

// noteDamage does what it can: the store may be read-only.
func (d *disk) noteDamage() { _ = os.WriteFile(d.path(damagedFile), nil, 0o600) }

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// Check rehashes every object and reads every index, dropping one that is damaged for upkeep to rebuild.
// It reports a stretch of the log that cannot be read at all as [ErrUnreadable]; see [Store.Repair].
func (s *Snapshot) Check() (*Inventory, error) {
	return readDisk(s, func(s *diskSnapshot) (*Inventory, error) {
		inventory, err := s.checkObjects()
		if err != nil {
			return nil, err
		}
		return inventory, s.checkIndexes(inventory)
	})
}

func (s *diskSnapshot) checkObjects() (*Inventory, error) {
	checker := &packChecker{log: persistentReader{s.log}, sound: map[ID]bool{}}
	var workers task.Group
	workers.SetLimit(logfile.Workers())
	inventory, err := s.inventory(func(f *logfile.Frame) {
		rest := f.Entries
		for _, p := range f.Packs {
			members := rest[:p.Count]
			rest = rest[p.Count:]
			workers.Go(func() { checker.check(p, members) })
		}
	})
	workers.Wait()
	if err != nil {
		return nil, err
	}
	for id, info := range inventory.Objects {
		info.Damaged = !checker.sound[id]
		inventory.Objects[id] = info
	}
	if checker.foundBadPack && len(checker.sound) == len(inventory.Objects) {
		inventory.Flaws = append(inventory.Flaws, "the log has damaged bytes, but a sound copy of every object")
	}
	return inventory, nil
}

func (r *reader) checkIndexes(inventory *Inventory) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.askIndexes(func(x *index.Index) (bool, error) {
		err := x.Check()
		// One that is gone was replaced by upkeep.
		if err != nil && exists(x.Path) {
			inventory.Flaws = append(inventory.Flaws, x.Path+" was damaged, and is rebuilt from the log")
		}
		return false, err
	})
}

// A packChecker gathers the objects that have a sound copy, from several goroutines.
type packChecker struct {
	log io.ReaderAt

	mu           sync.Mutex
	sound        map[ID]bool
	foundBadPack bool
}

func (c *packChecker) check(p *logfile.Pack, members []logfile.Entry) {
	intact, _ := p.Sound(c.log)
	var sound []ID
	if !isLong(p) {
		sound = c.soundMembers(p, members)
	} else if intact && c.streamsWhole(&members[0]) {
		// A stream cannot be taken back, so a long text is refused for any damage at all.
		sound = []ID{members[0].ID}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, id := range sound {
		c.sound[id] = true
	}
	c.foundBadPack = c.foundBadPack || !intact
}

func (c *packChecker) soundMembers(p *logfile.Pack, members []logfile.Entry) (ids []ID) {
	inflated, _ := p.Inflate(c.log)
	for i := range members {
		if _, sound := cutObject(&members[i], inflated); sound {
			ids = append(ids, members[i].ID)
		}
	}
	return ids
}

func (c *packChecker) streamsWhole(e *logfile.Entry) bool {
	text, err := newLongReader(c.log, e)
	if err != nil {
		return false
	}
	defer text.Close()
	_, err = io.Copy(io.Discard, text)
	return err == nil
}

// A persistentReader tries a failed read again. Only what keeps failing, as a bad sector does, counts as damage.
type persistentReader struct{ io.ReaderAt }

func (r persistentReader) ReadAt(data []byte, offset int64) (n int, err error) {
	const tries = 3
	for range tries {
		n, err = r.ReaderAt.ReadAt(data, offset)
		if !errors.Is(err, ErrRead) {
			break
		}
	}
	return n, err
}
