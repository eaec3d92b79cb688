package objects

import (
	"context"
	"slices"
)

// smallBatch is the size up to which storing an object again costs less than asking the indexes for it.
const smallBatch = 32 << 10

func (d *disk) write(ctx context.Context, batch *Batch) error {
	if batch.empty() {
		now, err := d.present()
		if err != nil {
			return err
		}
		defer now.close()
		return batch.checkExpected(now)
	}
	// Compression comes before the lock, so that others wait only for the append.
	before, err := d.recent()
	if err != nil {
		return err
	}
	defer before.close()
	f, err := before.newFrame(batch)
	if err != nil {
		return err
	}
	if err := d.makeFolder(); err != nil {
		return writeError(err)
	}
	unlock, err := d.lock(ctx, writeLock)
	if err != nil {
		return writeError(err)
	}
	defer unlock()

	now, err := d.writable()
	if err != nil {
		return writeError(err)
	}
	defer now.close()
	if err := batch.checkExpected(now); err != nil {
		return err
	}
	if now.reader != before.reader && len(f.entries) < len(batch.objects)+len(batch.long)+len(batch.links) {
		// gc may have dropped what the frame left out as already stored.
		if f, err = now.newFrame(batch); err != nil {
			return err
		}
	}
	return writeError(now.append(f))
}

// append adds a frame to the log. The caller took the snapshot under the write lock, and holds that still.
func (s *diskSnapshot) append(f *frame) error {
	// Whoever made the log may have failed or died before this.
	if s.end == logStart {
		if err := s.disk.syncFolders(); err != nil {
			return err
		}
	}
	if len(f.entries)+len(f.refs) == 0 {
		return s.log.flush()
	}
	log, err := s.log.reopen()
	if err != nil {
		return err
	}
	defer log.Close()
	if err := log.append(f, s.end); err != nil {
		return err
	}
	for _, p := range f.packs {
		p.source = nil
	}
	s.appended(f)
	return nil
}

// writable returns the present state of a store that exists. The caller holds the write lock.
func (d *disk) writable() (*diskSnapshot, error) {
	now, err := d.present()
	if err != nil {
		return nil, err
	}
	if err = d.prepare(now.generation); err == nil && now.generation > 0 {
		return now, nil
	}
	if now.close(); err != nil {
		return nil, err
	}
	return d.present()
}

// newFrame packs what the store lacks of a batch. An object counts as stored only if
// its pack is still sound, so writing it again heals it.
func (s *diskSnapshot) newFrame(batch *Batch) (*frame, error) {
	small := batch.size <= smallBatch && len(batch.long) == 0
	sound := map[*pack]bool{}
	var err error
	stored := func(id ID) bool {
		if !small && err == nil {
			_, err = s.locate(id)
		}
		entries, _ := s.listed(id)
		return slices.ContainsFunc(entries, func(e *entry) bool {
			if _, checked := sound[e.pack]; !checked && e.pack != nil {
				sound[e.pack], _ = e.pack.sound(s.log)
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
		same := func(e *entry) bool { return e.kind == linkEntry && *e.container == *link.container }
		if entries, _ := s.listed(link.id); !slices.ContainsFunc(entries, same) {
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
