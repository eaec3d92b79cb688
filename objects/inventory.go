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
	// Containers maps each linked id to the objects that it lives in, oldest first.
	Containers map[ID][]ID
	Forgotten  map[ID]bool
	// Flaws describe damage that by itself loses nothing, and that gc clears.
	Flaws []string
}

// Info describes a stored object.
type Info struct {
	Type Type
	// Damaged is set by [Snapshot.Check] if no copy is sound.
	Damaged bool
	// Size is the object's length, and Stored its share of the disk.
	Size, Stored int64
	// Order rises from the start of the log to its end.
	Order int
}

// entryCost is about what an id takes in a directory and an index.
const entryCost = 44

var errInMemory = errors.New("a store in memory needs no upkeep")

// readDisk is [read] for a job that only a store on disk can do.
func readDisk[T any](s *Snapshot, job func(*diskSnapshot) (T, error)) (T, error) {
	return read(s, func(c contents) (none T, _ error) {
		if disk, ok := c.(*diskSnapshot); ok {
			return job(disk)
		}
		return none, errInMemory
	})
}

// Inventory lists the store without reading its objects.
func (s *Snapshot) Inventory() (*Inventory, error) {
	return readDisk(s, func(s *diskSnapshot) (*Inventory, error) { return s.inventory(func(*frame) {}) })
}

func (s *diskSnapshot) inventory(visit func(*frame)) (*Inventory, error) {
	inventory := &Inventory{Objects: map[ID]Info{}, Containers: map[ID][]ID{}, Forgotten: map[ID]bool{}}
	if s.generation == 0 {
		return inventory, nil
	}
	order := 0
	_, err := s.log.scan(logStart, s.end, func(f *frame) {
		if f.flawed {
			inventory.Flaws = append(inventory.Flaws, fmt.Sprintf("the write at byte %d of %s has a damaged heading", f.offset, s.log.Name()))
		}
		for _, e := range f.entries {
			delete(inventory.Forgotten, e.id)
			switch e.kind {
			case forgottenEntry:
				inventory.Forgotten[e.id] = true
			case linkEntry:
				inventory.Containers[e.id] = append(inventory.Containers[e.id], *e.container)
			default:
				order++
				share := float64(e.size) / float64(max(1, e.pack.size))
				inventory.Objects[e.id] = Info{Type: e.kind, Size: e.size, Stored: int64(share*float64(e.pack.stored)) + entryCost, Order: order}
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
