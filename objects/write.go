package objects

import (
	"slices"
	"time"
)

// smallBatch is the size up to which storing an object again costs less than asking the indexes for it.
const smallBatch = 32 << 10

func (d *disk) write(batch *Batch, wait time.Duration) error {
	// Compression comes before the lock, so that others wait only for the append.
	v, err := d.current()
	if err != nil {
		return err
	}
	if batch.empty() {
		if _, err := d.refresh(); err != nil {
			return err
		}
		return batch.checkExpected(d)
	}
	f, err := v.newFrame(batch)
	if err != nil {
		return err
	}
	if err := d.makeFolder(); err != nil {
		return writeError(err)
	}
	unlock, err := d.lock(writeLock, wait)
	if err != nil {
		return writeError(err)
	}
	defer unlock()

	before := v.generation
	if v, err = d.writable(); err != nil {
		return writeError(err)
	}
	if err := batch.checkExpected(d); err != nil {
		return err
	}
	if before != 0 && before != v.generation {
		// gc may have dropped what the frame left out as already stored.
		if f, err = v.newFrame(batch); err != nil {
			return err
		}
	}
	return writeError(v.append(f))
}

// append adds a frame to the log. The caller holds the write lock, and the view is of the present.
func (v *view) append(f *frame) error {
	if len(f.entries)+len(f.refs) == 0 {
		return v.log.flush()
	}
	log, err := v.log.reopen()
	if err != nil {
		return err
	}
	defer log.Close()
	if err := log.append(f, v.end); err != nil {
		return err
	}
	for _, p := range f.packs {
		p.source = nil
	}
	v.extend(f)
	return nil
}

// writable returns the present view of a store that exists. The caller holds the write lock.
func (d *disk) writable() (*view, error) {
	v, err := d.refresh()
	if err != nil {
		return nil, err
	}
	if err := d.create(v.generation); err != nil || v.generation > 0 {
		return v, err
	}
	return d.refresh()
}

// newFrame packs what the store lacks of a batch. An object counts as stored only if
// its pack is still sound, so writing it again heals it.
func (v *view) newFrame(batch *Batch) (*frame, error) {
	small := batch.size <= smallBatch && len(batch.long) == 0
	sound := map[*pack]bool{}
	var err error
	stored := func(id ID) bool {
		if !small && err == nil {
			_, err = v.locate(id)
		}
		return slices.ContainsFunc(v.byID()[id], func(e *entry) bool {
			if _, checked := sound[e.pack]; !checked && e.pack != nil {
				sound[e.pack] = e.pack.sound(v.log)
			}
			return sound[e.pack]
		})
	}
	redundant := func(o namedObject) bool {
		// Nearly every branch has the same few gaps, and one flipped byte should not touch them all.
		common := o.Type == Gap && len(o.Data) <= entryCost && len(batch.refs) > 0
		return !common && stored(o.id)
	}
	f := &frame{refs: batch.refs}
	f.addObjects(slices.DeleteFunc(slices.Clone(batch.objects), redundant), quickPacking)
	for _, text := range batch.long {
		if !stored(text.id) {
			f.addPack(text.id, Text, text.pack)
		}
	}
	for _, link := range batch.links {
		same := func(e *entry) bool { return e.kind == linkEntry && *e.holder == *link.holder }
		if !slices.ContainsFunc(v.byID()[link.id], same) {
			f.entries = append(f.entries, link)
		}
	}
	return f, err
}

// addPack adds an object that is already compressed, as a pack of its own.
func (f *frame) addPack(id ID, kind Type, p pack) {
	f.packs = append(f.packs, &p)
	f.entries = append(f.entries, entry{id: id, kind: kind, pack: &p, size: p.size})
}
