package objects

import (
	"fmt"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// inflatedLimit bounds the packs that a view keeps for its next read.
const inflatedLimit = 32 << 20

func (d *disk) refs(name string, exact bool) (map[string][]byte, error) {
	v, err := d.current()
	if err != nil {
		return nil, err
	}
	return v.refs(name, exact)
}

func (d *disk) has(id ID) (bool, error) {
	v, err := d.current()
	if err != nil {
		return false, err
	}
	e, err := v.locate(id)
	return e != nil, err
}

func (d *disk) entries(prefix []byte) ([]entry, error) {
	v, err := d.current()
	if err != nil {
		return nil, err
	}
	found, lost, err := v.lookUp(prefix)
	if lost && len(found) == 0 {
		d.noteDamage()
		return nil, fmt.Errorf("ids that start with %x may be lost: %w", prefix[:min(len(prefix), ShortLength/2)], ErrCorrupt)
	}
	entries := make([]entry, len(found))
	for i, e := range found {
		entries[i] = *e
	}
	return entries, err
}

func (d *disk) get(ids []ID) ([]Object, error) {
	v, err := d.current()
	if err != nil {
		return nil, err
	}
	places := make([]*entry, len(ids))
	for i, id := range ids {
		if places[i], err = v.locate(id); err != nil {
			return nil, err
		}
	}
	found := v.read(places)
	for i, id := range ids {
		if found[i].Data != nil {
			continue
		}
		err := d.tryCopies(id, func(e *entry) bool {
			found[i] = v.read([]*entry{e})[0]
			return found[i].Data != nil
		})
		if err != nil {
			return nil, err
		}
	}
	return found, nil
}

// tryCopies offers each stored copy of an object until one is sound. If none is, it says why.
func (d *disk) tryCopies(id ID, sound func(*entry) bool) error {
	entries, damaged, err := d.view.lookUp(id[:])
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
			if sound(e) {
				return nil
			}
			damaged = true
		}
	}
	if damaged {
		d.noteDamage()
		cause = ErrCorrupt
	}
	return objectError(id, cause)
}

// read returns the object at each place. Data is nil where the place is nil or damaged.
func (v *view) read(places []*entry) []Object {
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
	var next atomic.Int64
	work := func() error {
		for n := next.Add(1) - 1; n < int64(len(packs)); n = next.Add(1) - 1 {
			p := packs[n]
			if inflated[n] = v.inflated[p]; inflated[n] == nil {
				inflated[n] = p.inflate(v.log)
			}
			for _, i := range members[p] {
				if object, ok := places[i].cut(inflated[n]); ok {
					found[i] = object
				}
			}
		}
		return nil
	}
	// The caller works too, so the usual read of one pack starts no goroutine.
	var helpers errgroup.Group
	for range min(len(packs), workers()) - 1 {
		helpers.Go(work)
	}
	_ = work()
	_ = helpers.Wait()
	for n, p := range packs {
		v.keepInflated(p, inflated[n])
	}
	return found
}

func (v *view) keepInflated(p *pack, data []byte) {
	if v.inflated[p] != nil {
		return
	}
	if v.inflatedSize += len(data); v.inflatedSize > inflatedLimit {
		clear(v.inflated)
		v.inflatedSize = len(data)
	}
	v.inflated[p] = data
}
