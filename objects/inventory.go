package objects

import (
	"fmt"

	"github.com/jevctx/jevctx/objects/internal/logfile"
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

// EntryCost is about what listing an id takes on disk, beside the object's own bytes.
const EntryCost = logfile.EntryCost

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
	return readDisk(s, func(s *diskSnapshot) (*Inventory, error) { return s.inventory(func(*logfile.Frame) {}) })
}

// inventory also passes each frame to visit.
func (s *diskSnapshot) inventory(visit func(*logfile.Frame)) (*Inventory, error) {
	inventory := &Inventory{Objects: map[ID]Info{}, Containers: map[ID][]ID{}, Forgotten: map[ID]bool{}}
	if s.log == nil {
		return inventory, nil
	}
	order := 0
	_, err := s.log.Scan(logfile.Start, s.end, func(f *logfile.Frame) {
		if f.Flawed {
			flaw := fmt.Sprintf("the write at byte %d of %s has a damaged heading", f.Offset, s.log.Name())
			inventory.Flaws = append(inventory.Flaws, flaw)
		}
		for _, e := range f.Entries {
			delete(inventory.Forgotten, e.ID)
			switch e.Kind {
			case logfile.Forgotten:
				inventory.Forgotten[e.ID] = true
			case logfile.Link:
				inventory.Containers[e.ID] = append(inventory.Containers[e.ID], *e.Container)
			default:
				order++
				share := float64(e.Size) / float64(max(1, e.Pack.Size))
				stored := int64(share*float64(e.Pack.Stored)) + EntryCost
				inventory.Objects[e.ID] = Info{Type: Type(e.Kind), Size: e.Size, Stored: stored, Order: order}
			}
		}
		visit(f)
	})
	return inventory, err
}
