package objects

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/jevctx/jevctx/objects/task"
)

// inflatedLimit bounds the packs that a reader keeps for its next read.
const inflatedLimit = 32 << 20

// A diskSnapshot is a reader's log up to some frame.
type diskSnapshot struct {
	*reader
	disk *disk
	end  int64
}

func (s *diskSnapshot) refs(name string, exact bool) (map[string][]byte, error) {
	return s.refsBefore(s.end, name, exact)
}

// locate returns one place where an object is stored, or nil. Objects are mostly
// read with their neighbours, so one visit to the indexes serves a whole frame.
func (s *diskSnapshot) locate(id ID) (_ *entry, err error) {
	stored := func(e *entry) bool { return e.pack != nil && e.frame < s.end }
	entries, indexed := s.listed(id)
	if indexed && !slices.ContainsFunc(entries, stored) {
		entries, _, err = s.lookUp(id[:], s.end)
	}
	if i := slices.IndexFunc(entries, stored); i >= 0 {
		return entries[i], nil
	}
	return nil, err
}

func (s *diskSnapshot) has(id ID) (bool, error) {
	e, err := s.locate(id)
	return e != nil, err
}

func (s *diskSnapshot) entries(prefix []byte) ([]entry, error) {
	found, lost, err := s.lookUp(prefix, s.end)
	if lost && len(found) == 0 {
		s.disk.noteDamage()
		return nil, fmt.Errorf("ids that start with %x may be lost: %w", prefix[:min(len(prefix), ShortLength/2)], ErrCorrupt)
	}
	entries := make([]entry, len(found))
	for i, e := range found {
		entries[i] = *e
	}
	return entries, err
}

func (s *diskSnapshot) get(ids []ID) (_ []Object, err error) {
	places := make([]*entry, len(ids))
	for i, id := range ids {
		if places[i], err = s.locate(id); err != nil {
			return nil, err
		}
	}
	found, _ := s.read(places)
	for i, id := range ids {
		if found[i].Data != nil {
			continue
		}
		err := s.tryCopies(id, func(e *entry) (bool, error) {
			again, err := s.read([]*entry{e})
			found[i] = again[0]
			return found[i].Data != nil, err
		})
		if err != nil {
			return nil, err
		}
	}
	return found, nil
}

// tryCopies offers each stored copy of an object until one is sound. If none is, it says why.
func (s *diskSnapshot) tryCopies(id ID, sound func(*entry) (bool, error)) error {
	entries, damaged, err := s.lookUp(id[:], s.end)
	if err != nil {
		return err
	}
	cause := ErrNotFound
	// The newest entry has the last word: a forgotten text can come back inside a message.
	if len(entries) > 0 && entries[0].kind == forgottenEntry {
		cause = ErrForgotten
	}
	for _, e := range entries {
		if e.pack != nil {
			ok, failure := sound(e)
			if ok {
				return nil
			}
			damaged, err = true, cmp.Or(err, failure)
		}
	}
	if err != nil {
		return objectError(id, err)
	}
	if damaged {
		s.disk.noteDamage()
		cause = ErrCorrupt
	}
	return objectError(id, cause)
}

// read returns the object at each place. Data is nil where the place is nil or damaged.
func (r *reader) read(places []*entry) ([]Object, error) {
	members := map[*pack][]int{}
	var packs []*pack
	for i, e := range places {
		if e == nil {
			continue
		}
		if members[e.pack] == nil {
			packs = append(packs, e.pack)
		}
		members[e.pack] = append(members[e.pack], i)
	}
	found := make([]Object, len(places))
	inflated := make([][]byte, len(packs))
	r.mu.Lock()
	for n, p := range packs {
		inflated[n] = r.inflated[p]
	}
	r.mu.Unlock()
	var next atomic.Int64
	errs := make([]error, len(packs))
	work := func() {
		for n := next.Add(1) - 1; n < int64(len(packs)); n = next.Add(1) - 1 {
			p := packs[n]
			if inflated[n] == nil {
				inflated[n], errs[n] = p.inflate(r.log)
			}
			for _, i := range members[p] {
				if object, ok := places[i].cut(inflated[n]); ok {
					found[i] = object
				}
			}
		}
	}
	// The caller works too, so the usual read of one pack starts no goroutine.
	var helpers task.Group
	for range min(len(packs), workers()) - 1 {
		helpers.Go(work)
	}
	helpers.Run(work)
	helpers.Wait()
	r.mu.Lock()
	defer r.mu.Unlock()
	for n, p := range packs {
		r.keepInflated(p, inflated[n])
	}
	return found, errors.Join(errs...)
}

func (r *reader) keepInflated(p *pack, data []byte) {
	if r.inflated[p] != nil {
		return
	}
	if r.inflatedSize += len(data); r.inflatedSize > inflatedLimit {
		clear(r.inflated)
		r.inflatedSize = len(data)
	}
	r.inflated[p] = data
}
