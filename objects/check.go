package objects

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"golang.org/x/sync/errgroup"
)

// An Inventory lists all that a store holds.
type Inventory struct {
	Objects map[ID]Info
	// Holders maps each linked id to the objects that it lives in, oldest first.
	Holders   map[ID][]ID
	Forgotten map[ID]bool
	// Flaws describe damage that by itself loses nothing, and that gc clears.
	Flaws []string
}

// Info describes a stored object.
type Info struct {
	Type Type
	// Damaged is set by [Store.Check] if no copy is sound.
	Damaged bool
	// Size is the object's length, and Stored its share of the disk.
	Size, Stored int64
}

// entryCost is about what an id takes in a directory and an index.
const entryCost = 44

var errInMemory = errors.New("a store in memory needs no upkeep")

// onDisk runs an upkeep job on the current view.
func (s *Store) onDisk(job func(*disk, *view) error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	d, ok := s.backend.(*disk)
	if !ok {
		return errInMemory
	}
	v, err := d.current()
	if err != nil {
		return err
	}
	return job(d, v)
}

// Inventory lists the store without reading its objects.
func (s *Store) Inventory() (inventory *Inventory, err error) {
	err = s.onDisk(func(_ *disk, v *view) error {
		inventory, err = v.inventory(func(*frame) {})
		return err
	})
	return inventory, err
}

func (v *view) inventory(visit func(*frame)) (*Inventory, error) {
	inventory := &Inventory{Objects: map[ID]Info{}, Holders: map[ID][]ID{}, Forgotten: map[ID]bool{}}
	if v.generation == 0 {
		return inventory, nil
	}
	_, err := v.log.scan(logStart, v.end, func(f *frame) {
		if f.flawed {
			inventory.Flaws = append(inventory.Flaws, fmt.Sprintf("the write at byte %d of %s has a damaged heading", f.offset, v.log.Name()))
		}
		for _, e := range f.entries {
			delete(inventory.Forgotten, e.id)
			switch e.kind {
			case forgottenEntry:
				inventory.Forgotten[e.id] = true
			case linkEntry:
				inventory.Holders[e.id] = append(inventory.Holders[e.id], *e.holder)
			default:
				share := float64(e.size) / float64(max(1, e.pack.size))
				inventory.Objects[e.id] = Info{Type: e.kind, Size: e.size, Stored: int64(share*float64(e.pack.stored)) + entryCost}
			}
		}
		visit(f)
	})
	return inventory, err
}

// Check rehashes every object and reads every index, dropping one that is damaged for upkeep to rebuild.
// It reports a stretch of the log that cannot be read at all as [ErrUnreadable]; see [Store.Repair].
func (s *Store) Check() (inventory *Inventory, err error) {
	err = s.onDisk(func(_ *disk, v *view) error {
		var group errgroup.Group
		group.SetLimit(workers())
		var mu sync.Mutex
		sound, badPacks := map[ID]bool{}, 0
		inventory, err = v.inventory(func(f *frame) {
			entries := f.entries
			for _, p := range f.packs {
				members := entries[:p.count]
				entries = entries[p.count:]
				group.Go(func() error {
					ids, intact := soundMembers(v.log, members), p.sound(v.log)
					mu.Lock()
					defer mu.Unlock()
					for _, id := range ids {
						sound[id] = true
					}
					if !intact {
						badPacks++
					}
					return nil
				})
			}
		})
		if _ = group.Wait(); err != nil {
			return err
		}
		healed := badPacks > 0
		for id, info := range inventory.Objects {
			if !sound[id] {
				info.Damaged, healed = true, false
				inventory.Objects[id] = info
			}
		}
		if healed {
			inventory.Flaws = append(inventory.Flaws, "the log has damaged bytes, but a sound copy of every object")
		}
		return v.consult(func(x *index) (bool, error) {
			err := x.scan(nil, func(key, _ []byte) bool { return key[0] != lastKey })
			// One that is gone was replaced by upkeep.
			if _, gone := os.Stat(x.path); err != nil && gone == nil {
				inventory.Flaws = append(inventory.Flaws, fmt.Sprintf("%s was damaged, and is rebuilt from the log", x.path))
			}
			return false, err
		})
	})
	return inventory, err
}

// soundMembers returns the ids of the objects in one pack that hash as they should.
func soundMembers(log logFile, members []entry) (ids []ID) {
	if len(members) == 0 {
		return nil
	}
	first := &members[0]
	if first.long() {
		// A stream cannot be taken back, so it is refused for any damage at all.
		if !first.pack.sound(log) {
			return nil
		}
		reader, err := newLongReader(log, first)
		if err != nil {
			return nil
		}
		defer reader.Close()
		if _, err := io.Copy(io.Discard, reader); err != nil {
			return nil
		}
		return []ID{first.id}
	}
	inflated := first.pack.inflate(log)
	for i := range members {
		if _, ok := members[i].cut(inflated); ok {
			ids = append(ids, members[i].id)
		}
	}
	return ids
}

// SetDamaged records the outcome of a full check, for [Store.Damaged].
func (s *Store) SetDamaged(damaged bool) {
	if d, ok := s.backend.(*disk); ok && damaged {
		d.noteDamage()
	} else if ok {
		_ = os.Remove(d.path(damagedFile))
	}
}

// DiskUsage returns the bytes that the store's objects and indexes take. Caches are not counted.
func (s *Store) DiskUsage() (size int64) {
	d, ok := s.backend.(*disk)
	if !ok {
		return 0
	}
	// Files come and go while others work, so errors only leave one out.
	_ = filepath.WalkDir(d.root, func(_ string, file fs.DirEntry, err error) error {
		if err != nil || file.Name() == cacheFolder {
			return fs.SkipDir
		}
		if info, err := file.Info(); err == nil && !file.IsDir() {
			size += info.Size()
		}
		return nil
	})
	return size
}
