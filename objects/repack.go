package objects

import (
	"context"
	"errors"
	"io"
	"maps"
	"os"
	"slices"

	"github.com/jevctx/jevctx/objects/internal/files"
	"github.com/jevctx/jevctx/objects/task"
)

// frameEntries bounds the directories that gc writes, since a lookup reads a whole one.
const frameEntries = 2048

// Repack rewrites the store with only the objects that are wanted, packed tightly in the order given.
// The others leave the disk, and the caches with them. Ids that jevctx prints give [ErrForgotten] from then on.
//
// Other processes carry on meanwhile, and wait only while the last of their own writes are copied.
// wanted is called with all refs, then again with those that have changed since, each time with a snapshot that
// holds them. It need not return an id twice. If Repack fails or dies, the store is as it was.
func (s *Store) Repack(ctx context.Context, wanted func(*Snapshot, []Ref) ([]ID, error)) error {
	d := s.disk
	if d == nil {
		return errInMemory
	}
	now, err := d.present()
	if err != nil {
		return err
	}
	if now.close(); now.generation == 0 {
		return nil
	}
	unlock, err := d.lock(ctx, upkeepLock)
	if err != nil {
		return writeError(err)
	}
	defer unlock()
	if err := d.checkRepaired(); err != nil {
		return err
	}

	// A killed gc may have left an index for the log that this one is about to write.
	if err := d.sweep(); err != nil {
		return writeError(err)
	}
	scratch, err := os.MkdirTemp(d.root, files.ScratchPrefix)
	if err != nil {
		return writeError(err)
	}
	defer os.RemoveAll(scratch)
	file, err := files.Scratch(d.files, scratch)
	if err != nil {
		return writeError(err)
	}
	defer file.Close()
	r := &repacker{
		disk: d, wanted: wanted, log: logFile{file, d.files}, end: logStart, read: logStart,
		kept: map[ID]bool{}, linked: map[ID]bool{}, links: map[ID][]ID{},
	}
	if err := r.run(ctx); err != nil {
		return writeError(err)
	}
	d.close()
	// All that was copied was rehashed.
	s.SetDamaged(false)
	return errors.Join(removeWhole(d.path(cacheFolder)), d.sweep())
}

// A repacker copies what is wanted from the current log to the next.
type repacker struct {
	disk   *disk
	wanted func(*Snapshot, []Ref) ([]ID, error)

	// generation is that of the old log.
	generation int
	log        logFile
	end        int64
	// read is how much of the old log has been dealt with.
	read int64
	// started says that the first round, which drops objects, is over.
	started bool
	// kept and linked hold the objects and linked ids in the new log.
	kept, linked map[ID]bool
	// links holds the links that are not there yet, by container.
	links map[ID][]ID
}

func (r *repacker) run(ctx context.Context) error {
	if err := r.catchUpUnlocked(ctx, tightPacking); err != nil {
		return err
	}
	generation := r.generation + 1
	x, err := gatherIndex(r.log, generation, logStart, r.end)
	if err != nil {
		return err
	}
	// A small log is quicker to read than an index is to open.
	if x.entries > tailEntries || len(x.values) > tailFrames {
		if err := r.disk.saveIndex(x); err != nil && !errors.Is(err, errNoRoom) {
			return err
		}
	}
	// Once unlocked, so that little is left to copy and sync under the lock.
	if err := r.catchUpUnlocked(ctx, quickPacking); err != nil {
		return err
	}
	unlock, err := r.disk.lock(ctx, writeLock)
	if err != nil {
		return err
	}
	defer unlock()
	now, err := r.disk.present()
	if err != nil {
		return err
	}
	if err := r.catchUp(now, quickPacking); err != nil {
		return err
	}
	if err := r.log.Close(); err != nil {
		return err
	}
	if err := r.disk.files.Rename(r.log.Name(), r.disk.logPath(generation)); err != nil {
		return err
	}
	if err := r.disk.files.SyncFolder(r.disk.root); err != nil {
		// A power cut could undo the rename, and with it every later write.
		return errors.Join(err, os.Remove(r.disk.logPath(generation)))
	}
	return nil
}

// catchUpUnlocked holds the write lock only to take its snapshot, which then has no write that may yet fail.
func (r *repacker) catchUpUnlocked(ctx context.Context, how packing) error {
	unlock, err := r.disk.lock(ctx, writeLock)
	if err != nil {
		return err
	}
	now, err := r.disk.present()
	if unlock(); err != nil {
		return err
	}
	return r.catchUp(now, how)
}

// catchUp brings the new log level with a snapshot, which it closes, and syncs it.
func (r *repacker) catchUp(now *diskSnapshot, how packing) (err error) {
	defer now.close()
	r.generation = now.generation
	first := !r.started
	if !first && now.end == r.read {
		return nil
	}
	r.started = true
	changed := map[string][]byte{}
	var fresh, printed []ID
	r.read, err = now.log.scan(r.read, now.end, func(f *frame) {
		for _, ref := range f.refs {
			changed[ref.Name] = slices.Clone(ref.Value)
		}
		for _, e := range f.entries {
			if e.kind == linkEntry && !slices.Contains(r.links[*e.container], e.id) {
				r.links[*e.container] = append(r.links[*e.container], e.id)
			}
			switch {
			case first && slices.Contains([]Type{Text, Commit, linkEntry, forgottenEntry}, e.kind):
				printed = append(printed, e.id)
			case !first && e.pack != nil:
				// What was written during gc stays, for its ref may be yet to come.
				fresh = append(fresh, e.id)
			}
		}
	})
	if err != nil {
		return err
	}
	ids, err := r.wanted(&Snapshot{contents: now}, liveRefs(maps.Clone(changed)))
	if err != nil {
		return err
	}
	last := &frame{refs: sortedRefs(changed)}
	if first {
		// The refs stand at both ends of the log, so that no one stretch of damage takes them all.
		last.refs = liveRefs(changed)
		if err := r.write(&frame{refs: last.refs}); err != nil {
			return err
		}
	}
	if err := r.copyObjects(now, append(ids, fresh...), how); err != nil {
		return err
	}
	for container := range r.links {
		if r.kept[container] {
			r.addLinks(last, container)
		}
	}
	if err := errors.Join(r.forget(printed), r.write(last)); err != nil {
		return err
	}
	if _, err := r.log.WriteAt(encodeMark(r.end), 0); err != nil {
		return err
	}
	return r.log.Sync()
}

func (r *repacker) write(f *frame) error {
	err := r.log.writeFrame(f, r.end)
	r.end = f.end
	return err
}

func (r *repacker) addLinks(f *frame, container ID) {
	for _, id := range r.links[container] {
		f.entries = append(f.entries, entry{id: id, kind: linkEntry, container: &container})
		r.linked[id] = true
	}
	delete(r.links, container)
}

// forget leaves a tombstone for each of the ids that is not in the new log.
func (r *repacker) forget(ids []ID) error {
	ids = slices.DeleteFunc(ids, func(id ID) bool { return r.kept[id] || r.linked[id] })
	for some := range slices.Chunk(sortedIDs(ids), frameEntries) {
		f := &frame{}
		for _, id := range some {
			f.entries = append(f.entries, entry{id: id, kind: forgottenEntry})
		}
		if err := r.write(f); err != nil {
			return err
		}
	}
	return nil
}

// copyObjects writes a frame for each pack's worth of the objects, compressing several at a time.
func (r *repacker) copyObjects(now *diskSnapshot, ids []ID, how packing) error {
	var groups [][]ID
	var size int64
	for _, id := range ids {
		if r.kept[id] {
			continue
		}
		r.kept[id] = true
		e, err := now.locate(id)
		if err != nil {
			return err
		}
		if e == nil {
			return objectError(id, ErrCorrupt)
		}
		if e.pack.count == 1 && e.size > int64(tightPacking.size) {
			if err := r.copyPack(now, id); err != nil {
				return err
			}
			continue
		}
		if size += e.size; len(groups) == 0 || size > int64(how.size) || len(groups[len(groups)-1]) == frameEntries {
			groups, size = append(groups, nil), e.size
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], id)
	}
	for round := range slices.Chunk(groups, workers()) {
		if err := r.copyGroups(now, round, how); err != nil {
			return err
		}
	}
	return nil
}

func (r *repacker) copyGroups(now *diskSnapshot, groups [][]ID, how packing) error {
	frames := make([]frame, len(groups))
	var packers task.Group
	for i, ids := range groups {
		found, err := now.get(ids)
		if err != nil {
			return err
		}
		objects := make([]namedObject, len(ids))
		for n, id := range ids {
			objects[n] = namedObject{id, found[n]}
		}
		packers.Go(func() { frames[i].addObjects(objects, how) })
	}
	packers.Wait()
	for i, ids := range groups {
		for _, id := range ids {
			r.addLinks(&frames[i], id)
		}
		if err := r.write(&frames[i]); err != nil {
			return err
		}
	}
	return nil
}

// copyPack copies an object that is too long to share a pack, as it is stored.
func (r *repacker) copyPack(now *diskSnapshot, id ID) error {
	f := &frame{}
	err := now.tryCopies(id, func(e *entry) (bool, error) {
		if sound, err := e.pack.sound(now.log); e.pack.count > 1 || !sound {
			return false, err
		}
		p := *e.pack
		p.source = io.NewSectionReader(now.log, p.offset, p.stored)
		f.addPack(id, e.kind, p)
		return true, nil
	})
	if err != nil {
		return err
	}
	r.addLinks(f, id)
	return r.write(f)
}
