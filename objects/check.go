package objects

import (
	"errors"
	"fmt"
	"io"
	"os"
	"sync"

	"github.com/jevctx/jevctx/objects/task"
)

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
	var group task.Group
	group.SetLimit(workers())
	var mu sync.Mutex
	sound, packsIntact := map[ID]bool{}, true
	inventory, err := s.inventory(func(f *frame) {
		entries := f.entries
		for _, p := range f.packs {
			members := entries[:p.count]
			entries = entries[p.count:]
			group.Go(func() {
				log := persistentReader{s.log}
				ids := soundMembers(log, members)
				intact, _ := p.sound(log)
				mu.Lock()
				defer mu.Unlock()
				for _, id := range ids {
					sound[id] = true
				}
				packsIntact = packsIntact && intact
			})
		}
	})
	if group.Wait(); err != nil {
		return nil, err
	}
	for id, info := range inventory.Objects {
		info.Damaged = !sound[id]
		inventory.Objects[id] = info
	}
	if !packsIntact && len(sound) == len(inventory.Objects) {
		inventory.Flaws = append(inventory.Flaws, "the log has damaged bytes, but a sound copy of every object")
	}
	return inventory, nil
}

func (r *reader) checkIndexes(inventory *Inventory) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.consult(func(x *index) (bool, error) {
		err := x.scan(nil, func(key, _ []byte) bool { return key[0] != lastKey })
		// One that is gone was replaced by upkeep.
		if _, gone := os.Stat(x.path); err != nil && gone == nil {
			inventory.Flaws = append(inventory.Flaws, fmt.Sprintf("%s was damaged, and is rebuilt from the log", x.path))
		}
		return false, err
	})
}

// A persistentReader tries a failed read again. Only what keeps failing, as a bad sector does, is damage.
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

// soundMembers returns the ids of the objects in one pack that hash as they should.
func soundMembers(log io.ReaderAt, members []entry) (ids []ID) {
	if len(members) == 0 {
		return nil
	}
	first := &members[0]
	if first.long() {
		// A stream cannot be taken back, so it is refused for any damage at all.
		if sound, _ := first.pack.sound(log); !sound {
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
	inflated, _ := first.pack.inflate(log)
	for i := range members {
		if _, ok := members[i].cut(inflated); ok {
			ids = append(ids, members[i].id)
		}
	}
	return ids
}
