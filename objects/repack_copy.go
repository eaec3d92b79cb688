package objects

import (
	"maps"
	"slices"

	"github.com/jevctx/jevctx/objects/internal/logfile"
	"github.com/jevctx/jevctx/objects/task"
)

// frameEntries bounds the directories that gc writes, since a lookup reads a whole one.
const frameEntries = 2048

// A logCopier copies what is wanted from the current log to the next.
type logCopier struct {
	wanted func(*Snapshot, []Ref) ([]ID, error)

	// log is the new log, and end where its next frame goes.
	log *logfile.Log
	end int64
	// copied is how much of the old log has been dealt with.
	copied int64
	// kept and linked hold the objects and linked ids in the new log.
	kept, linked map[ID]bool
	// links holds the links that are not there yet, by container.
	links map[ID][]ID
}

func newLogCopier(log *logfile.Log, wanted func(*Snapshot, []Ref) ([]ID, error)) *logCopier {
	return &logCopier{
		wanted: wanted, log: log, end: logfile.Start, copied: logfile.Start,
		kept: map[ID]bool{}, linked: map[ID]bool{}, links: map[ID][]ID{},
	}
}

// copyAll is the first round, which alone drops objects. It closes the snapshot.
func (c *logCopier) copyAll(now *diskSnapshot) error {
	defer now.close()
	var printed []ID
	changed, err := c.readOn(now, func(e logfile.Entry) {
		if isPrinted(e) {
			printed = append(printed, e.ID)
		}
	})
	if err != nil {
		return err
	}
	refs := liveRefs(changed)
	ids, err := c.wanted(&Snapshot{contents: now}, slices.Clone(refs))
	if err != nil {
		return err
	}
	// The refs stand at both ends of the log, so that no one stretch of damage takes them all.
	if err := c.write(&logfile.Frame{Refs: refs}); err != nil {
		return err
	}
	if err := c.copyObjects(now, ids, logfile.Tight); err != nil {
		return err
	}
	last := c.lastFrame(refs)
	if err := c.markForgotten(printed); err != nil {
		return err
	}
	return c.finishRound(last)
}

// isPrinted reports whether an entry's id is of a kind that markers and listings show, and that someone may ask for.
func isPrinted(e logfile.Entry) bool {
	return e.Pack == nil || Type(e.Kind) == Text || Type(e.Kind) == Commit
}

// copyNew is a later round, which copies all that was written since the last. It closes the snapshot.
func (c *logCopier) copyNew(now *diskSnapshot) error {
	defer now.close()
	if now.end == c.copied {
		return nil
	}
	// What was written during gc stays, for its ref may be yet to come.
	var written []ID
	changed, err := c.readOn(now, func(e logfile.Entry) {
		if e.Pack != nil {
			written = append(written, e.ID)
		}
	})
	if err != nil {
		return err
	}
	ids, err := c.wanted(&Snapshot{contents: now}, liveRefs(maps.Clone(changed)))
	if err != nil {
		return err
	}
	if err := c.copyObjects(now, append(ids, written...), logfile.Quick); err != nil {
		return err
	}
	return c.finishRound(c.lastFrame(logfile.SortedRefs(changed)))
}

// readOn visits the entries that the old log has gained, notes its links, and returns the refs that it has changed.
func (c *logCopier) readOn(now *diskSnapshot, visit func(logfile.Entry)) (changed map[string][]byte, err error) {
	changed = map[string][]byte{}
	c.copied, err = now.log.Scan(c.copied, now.end, func(f *logfile.Frame) {
		for _, ref := range f.Refs {
			changed[ref.Name] = slices.Clone(ref.Value)
		}
		for _, e := range f.Entries {
			if e.Kind == logfile.Link && !slices.Contains(c.links[*e.Container], e.ID) {
				c.links[*e.Container] = append(c.links[*e.Container], e.ID)
			}
			visit(e)
		}
	})
	return changed, err
}

// lastFrame returns the frame that ends a round: its refs, and the new links into objects of earlier rounds.
func (c *logCopier) lastFrame(refs []Ref) *logfile.Frame {
	last := &logfile.Frame{Refs: refs}
	for container := range c.links {
		if c.kept[container] {
			c.addLinks(last, container)
		}
	}
	return last
}

func (c *logCopier) finishRound(last *logfile.Frame) error {
	if err := c.write(last); err != nil {
		return err
	}
	if err := c.log.WriteMark(c.end); err != nil {
		return err
	}
	return c.log.Sync()
}

func (c *logCopier) write(f *logfile.Frame) error {
	err := c.log.WriteFrame(f, c.end)
	c.end = f.End
	return err
}

func (c *logCopier) addLinks(f *logfile.Frame, container ID) {
	for _, id := range c.links[container] {
		f.Entries = append(f.Entries, logfile.NewLink(id, container))
		c.linked[id] = true
	}
	delete(c.links, container)
}

// markForgotten writes an entry for each of the ids that is not in the new log.
func (c *logCopier) markForgotten(ids []ID) error {
	ids = slices.DeleteFunc(ids, func(id ID) bool { return c.kept[id] || c.linked[id] })
	for some := range slices.Chunk(sortedIDs(ids), frameEntries) {
		f := &logfile.Frame{}
		for _, id := range some {
			f.Entries = append(f.Entries, logfile.Entry{ID: id, Kind: logfile.Forgotten})
		}
		if err := c.write(f); err != nil {
			return err
		}
	}
	return nil
}

// copyObjects writes a frame for each pack's worth of the objects, compressing several at a time.
func (c *logCopier) copyObjects(now *diskSnapshot, ids []ID, how logfile.Packing) error {
	var groups [][]ID
	var groupSize int64
	for _, id := range ids {
		if c.kept[id] {
			continue
		}
		c.kept[id] = true
		e, err := now.locate(id)
		if err != nil {
			return objectError(id, err)
		}
		if e == nil {
			return objectError(id, ErrCorrupt)
		}
		if e.Pack.Count == 1 && e.Size > int64(logfile.Tight.Size) {
			if err := c.copyPack(now, id); err != nil {
				return err
			}
			continue
		}
		groupSize += e.Size
		if len(groups) == 0 || groupSize > int64(how.Size) || len(groups[len(groups)-1]) == frameEntries {
			groups = append(groups, nil)
			groupSize = e.Size
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], id)
	}
	for some := range slices.Chunk(groups, logfile.Workers()) {
		if err := c.copyGroups(now, some, how); err != nil {
			return err
		}
	}
	return nil
}

func (c *logCopier) copyGroups(now *diskSnapshot, groups [][]ID, how logfile.Packing) error {
	frames := make([]logfile.Frame, len(groups))
	var packers task.Group
	defer packers.Wait()
	for i, ids := range groups {
		found, err := now.get(ids)
		if err != nil {
			return err
		}
		objects := make([]logfile.Object, len(ids))
		for n, id := range ids {
			objects[n] = logfile.Object{ID: id, Kind: byte(found[n].Type), Data: found[n].Data}
		}
		packers.Go(func() { packObjects(&frames[i], objects, how) })
	}
	packers.Wait()
	for i, ids := range groups {
		for _, id := range ids {
			c.addLinks(&frames[i], id)
		}
		if err := c.write(&frames[i]); err != nil {
			return err
		}
	}
	return nil
}

// copyPack copies an object that is too long to share a pack, as it is stored.
func (c *logCopier) copyPack(now *diskSnapshot, id ID) error {
	var place *logfile.Entry
	err := now.tryCopies(id, func(e *logfile.Entry) (bool, error) {
		if e.Pack.Count > 1 {
			return false, nil
		}
		place = e
		return e.Pack.Sound(now.log)
	})
	if err != nil {
		return err
	}
	pack := *place.Pack
	pack.Source = pack.Section(now.log)
	f := &logfile.Frame{}
	f.AddCompressed(id, place.Kind, pack)
	c.addLinks(f, id)
	return c.write(f)
}
