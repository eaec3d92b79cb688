package objects

import (
	"context"
	"slices"

	"github.com/jevctx/jevctx/objects/internal/logfile"
)

// smallBatch is the size up to which storing an object again costs less than asking the indexes for it.
const smallBatch = 32 << 10

// write appends a batch to the log as one frame, if all that it expects still holds under the write lock.
func (d *disk) write(ctx context.Context, batch *Batch) error {
	if batch.empty() {
		now, err := d.current()
		if err != nil {
			return err
		}
		defer now.close()
		return batch.checkExpected(now)
	}
	// Compression comes before the lock, so that others wait only for the append.
	before, err := d.lastSeen()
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
	unlock, err := d.lockWrites(ctx)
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
	// gc may have dropped what the frame left out as already stored.
	logWasReplaced := now.reader != before.reader
	leftSomethingOut := len(f.Entries) < batch.entries()
	if logWasReplaced && leftSomethingOut {
		f, err = now.newFrame(batch)
		if err != nil {
			return err
		}
	}
	return writeError(now.append(f))
}

// writable returns the current state of the store, once it exists and has this release's format.
// The caller holds the write lock.
func (d *disk) writable() (*diskSnapshot, error) {
	now, err := d.current()
	if err != nil {
		return nil, err
	}
	if now.log == nil {
		now.close()
		if err := d.create(); err != nil {
			return nil, err
		}
		return d.current()
	}
	if err := d.raiseFormat(); err != nil {
		now.close()
		return nil, err
	}
	return now, nil
}

// append adds a frame to the log. The caller took the snapshot under the write lock, and holds that still.
func (s *diskSnapshot) append(f *logfile.Frame) error {
	// Whoever made the log may have failed or died before it synced the folders.
	if s.end == logfile.Start {
		if err := s.disk.syncFolders(); err != nil {
			return err
		}
	}
	// All of the batch is there already, but perhaps not yet on the disk.
	if len(f.Entries)+len(f.Refs) == 0 {
		return s.log.Flush()
	}
	log, err := s.log.Reopen()
	if err != nil {
		return err
	}
	defer log.Close()
	if err := log.Append(f, s.end); err != nil {
		return err
	}
	// The reader keeps the frame, and must not keep its bytes.
	for _, p := range f.Packs {
		p.Source = nil
	}
	s.appended(f)
	return nil
}

// newFrame packs what the store lacks of a batch.
func (s *diskSnapshot) newFrame(batch *Batch) (*logfile.Frame, error) {
	store := copyFinder{
		diskSnapshot: s,
		useIndexes:   batch.size > smallBatch || len(batch.long) > 0,
		sound:        map[*logfile.Pack]bool{},
	}
	var missing []logfile.Object
	for _, object := range batch.objects {
		// A gap is the bytes between two records, and nearly every branch has the same few.
		// Each branch gets its own copy, so that one flipped byte cannot touch them all.
		isSmallGap := Type(object.Kind) == Gap && len(object.Data) <= logfile.EntryCost
		ownCopy := isSmallGap && len(batch.refs) > 0
		if ownCopy || !store.hasSoundCopy(object.ID) {
			missing = append(missing, object)
		}
	}
	f := &logfile.Frame{Refs: batch.refs}
	packing := logfile.Quick
	if batch.size <= logfile.SmallWrite {
		packing = logfile.Small
	}
	packObjects(f, missing, packing)
	for _, text := range batch.long {
		if !store.hasSoundCopy(text.id) {
			f.AddCompressed(text.id, byte(Text), text.pack)
		}
	}
	for _, link := range batch.links {
		if !s.knowsLink(link) {
			f.Entries = append(f.Entries, link)
		}
	}
	return f, store.err
}

func (s *diskSnapshot) knowsLink(link logfile.Entry) bool {
	entries, _ := s.known(link.ID)
	return slices.ContainsFunc(entries, func(e *logfile.Entry) bool {
		return e.Kind == logfile.Link && *e.Container == *link.Container
	})
}

// A copyFinder tells which objects need not be written again.
type copyFinder struct {
	*diskSnapshot
	useIndexes bool
	// sound holds the answer for each pack that has been checked.
	sound map[*logfile.Pack]bool
	// err is the first failure to ask the indexes.
	err error
}

// hasSoundCopy does not count a copy in a pack that is damaged or cannot be read, so writing an object again heals it.
func (c *copyFinder) hasSoundCopy(id ID) bool {
	if c.useIndexes && c.err == nil {
		_, c.err = c.locate(id)
	}
	entries, _ := c.known(id)
	return slices.ContainsFunc(entries, func(e *logfile.Entry) bool { return e.Pack != nil && c.isSound(e.Pack) })
}

func (c *copyFinder) isSound(p *logfile.Pack) bool {
	sound, checked := c.sound[p]
	if !checked {
		sound, _ = p.Sound(c.log)
		c.sound[p] = sound
	}
	return sound
}
