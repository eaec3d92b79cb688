package objects

import (
	"fmt"

	"github.com/jevctx/jevctx/objects/internal/logfile"
)

// A diskSnapshot is a reader's log up to some frame.
type diskSnapshot struct {
	*reader
	disk *disk
	end  int64
}

func (s *diskSnapshot) refs(name string, exact bool) (map[string][]byte, error) {
	return s.refsBefore(s.end, name, exact)
}

func (s *diskSnapshot) repacks() int { return max(0, s.generation-1) }

// locate returns one place where an object is stored, or nil. Objects are mostly
// read with their neighbours, so one visit to the indexes serves a whole frame.
func (s *diskSnapshot) locate(id ID) (*logfile.Entry, error) {
	entries, indexed := s.known(id)
	place := s.firstCopy(entries)
	if place != nil || !indexed {
		return place, nil
	}
	entries, _, err := s.lookUp(id[:], s.end)
	return s.firstCopy(entries), err
}

// firstCopy returns the first of the entries that is an object in this snapshot, or nil.
func (s *diskSnapshot) firstCopy(entries []*logfile.Entry) *logfile.Entry {
	for _, e := range entries {
		if e.Pack != nil && e.Frame < s.end {
			return e
		}
	}
	return nil
}

func (s *diskSnapshot) has(id ID) (bool, error) {
	place, err := s.locate(id)
	return place != nil, err
}

func (s *diskSnapshot) entries(prefix []byte) ([]logfile.Entry, error) {
	found, maybeLost, err := s.lookUp(prefix, s.end)
	if err != nil {
		return nil, err
	}
	if maybeLost && len(found) == 0 {
		s.disk.noteDamage()
		short := prefix[:min(len(prefix), ShortLength/2)]
		return nil, fmt.Errorf("ids that start with %x may be lost: %w", short, ErrCorrupt)
	}
	entries := make([]logfile.Entry, len(found))
	for i, e := range found {
		entries[i] = *e
	}
	return entries, nil
}

func (s *diskSnapshot) get(ids []ID) ([]Object, error) {
	places := make([]*logfile.Entry, len(ids))
	for i, id := range ids {
		place, err := s.locate(id)
		if err != nil {
			return nil, objectError(id, err)
		}
		places[i] = place
	}
	// What this leaves out is tried again below, which finds another copy or says why there is none.
	found, _ := s.packs.read(s.log, places)
	for i, id := range ids {
		if found[i].Data != nil {
			continue
		}
		err := s.tryCopies(id, func(e *logfile.Entry) (bool, error) {
			again, err := s.packs.read(s.log, []*logfile.Entry{e})
			found[i] = again[0]
			return found[i].Data != nil, err
		})
		if err != nil {
			return nil, err
		}
	}
	return found, nil
}

// tryCopies offers each stored copy of an object to try, until one is sound. If none is, it says why.
func (s *diskSnapshot) tryCopies(id ID, try func(*logfile.Entry) (sound bool, err error)) error {
	entries, damaged, err := s.lookUp(id[:], s.end)
	if err != nil {
		return objectError(id, err)
	}
	var readErr error
	for _, e := range entries {
		if e.Pack == nil {
			continue
		}
		sound, err := try(e)
		switch {
		case err != nil:
			readErr = err
		case sound:
			return nil
		default:
			damaged = true
		}
	}
	// The newest entry has the last word: a forgotten text can come back inside a message.
	forgotten := len(entries) > 0 && entries[0].Kind == logfile.Forgotten
	switch {
	case readErr != nil:
		return objectError(id, readErr)
	case damaged:
		s.disk.noteDamage()
		return objectError(id, ErrCorrupt)
	case forgotten:
		return objectError(id, ErrForgotten)
	}
	return objectError(id, ErrNotFound)
}
