package objects

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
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
	d := s.disk
	if d == nil {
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

// DiskUsage returns the bytes that the store's objects and indexes take. Caches are not counted.
func (s *Store) DiskUsage() (size int64) {
	d := s.disk
	if d == nil {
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
