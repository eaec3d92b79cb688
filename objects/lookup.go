package objects

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"github.com/jevctx/jevctx/objects/internal/files"
	"github.com/jevctx/jevctx/objects/internal/index"
	"github.com/jevctx/jevctx/objects/internal/logfile"
)

// lookUp returns every entry before end whose id starts with prefix, newest first.
// It also reports whether a directory that may have listed one is damaged.
func (r *reader) lookUp(prefix []byte, end int64) (found []*logfile.Entry, maybeLost bool, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	var offsets []int64
	err = r.askIndexes(func(x *index.Index) (bool, error) {
		more, err := x.Frames(prefix)
		offsets = append(offsets, more...)
		return false, err
	})
	if err != nil {
		return nil, false, err
	}
	for _, offset := range offsets {
		f, err := r.frameAt(offset)
		if err != nil {
			return nil, false, err
		}
		maybeLost = maybeLost || f.BadDirectory
	}
	for _, entries := range withPrefix(r.entriesByID(), prefix) {
		found = append(found, entries...)
	}
	found = slices.DeleteFunc(found, func(e *logfile.Entry) bool { return e.Frame >= end })
	slices.SortStableFunc(found, func(a, b *logfile.Entry) int { return cmp.Compare(b.Frame, a.Frame) })
	if len(found) == 0 && !maybeLost {
		maybeLost = slices.ContainsFunc(r.tail, func(f *logfile.Frame) bool { return f.BadDirectory })
	}
	return found, maybeLost, nil
}

// frameAt returns a frame that an index names, and reads it if that has not been done.
func (r *reader) frameAt(offset int64) (*logfile.Frame, error) {
	if f := r.frames[offset]; f != nil {
		return f, nil
	}
	f, err := r.log.ReadFrame(offset, r.end)
	if errors.Is(err, logfile.ErrNoFrame) {
		f = &logfile.Frame{Offset: offset, BadDirectory: true}
	} else if err != nil {
		return nil, err
	}
	r.remember(f)
	return f, nil
}

// known returns an id's entries in the directories read so far, and whether an index may know of more.
func (r *reader) known(id ID) (entries []*logfile.Entry, indexed bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.entriesByID()[id], len(r.indexes) > 0
}

// entriesByID returns the entries of the directories read so far. A list in it is replaced, never changed.
func (r *reader) entriesByID() map[ID][]*logfile.Entry {
	if r.entries == nil {
		r.entries = make(map[ID][]*logfile.Entry, r.tailEntries)
	}
	for _, f := range r.pending {
		// Most ids have one entry, so their lists share an allocation.
		lists := make([]*logfile.Entry, len(f.Entries))
		for i := range f.Entries {
			e := &f.Entries[i]
			e.Frame = f.Offset
			lists[i] = e
			r.entries[e.ID] = append(lists[i:i+1:i+1], r.entries[e.ID]...)
		}
	}
	r.pending = nil
	return r.entries
}

// refsBefore returns the refs that start with name or, if exact, equal it, as the frames before end left them.
func (r *reader) refsBefore(end int64, name string, exact bool) (map[string][]byte, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	found := r.tailRefs.match(name, exact, end)
	if exact && len(found) > 0 {
		return found, nil
	}
	err := r.askIndexes(func(x *index.Index) (bool, error) {
		older, err := x.Refs(name, exact)
		if err != nil {
			return false, err
		}
		maps.Copy(older, found)
		found = older
		return exact && len(found) > 0, nil
	})
	if err != nil {
		return nil, err
	}
	maps.Copy(found, r.tailRefs.match(name, exact, end))
	return found, nil
}

// askIndexes asks each index in turn, newest first, until ask says that it is done.
// An index that fails becomes part of the tail, so callers look at the tail afterwards.
func (r *reader) askIndexes(ask func(*index.Index) (done bool, err error)) error {
	for i, x := range slices.Backward(r.indexes) {
		done, err := ask(x)
		if err != nil {
			if err := r.dropIndexesFrom(i); err != nil {
				return err
			}
		} else if done {
			return nil
		}
	}
	return nil
}

// dropIndexesFrom deletes a bad index, and reads the log in place of it and of the later ones. Upkeep builds another.
func (r *reader) dropIndexesFrom(bad int) error {
	for _, x := range r.indexes[bad:] {
		x.Close()
	}
	// The reader changes only once the log has been read, so that a failure leaves it as it was.
	var frames []*logfile.Frame
	_, err := r.log.Scan(r.indexes[bad].From, r.end, func(f *logfile.Frame) { frames = append(frames, f) })
	if err != nil {
		return err
	}
	_ = files.RemoveWhole(r.indexes[bad].Path) // The store may be read-only.
	r.indexes = r.indexes[:bad]
	r.tail = nil
	r.tailEntries = 0
	clear(r.tailRefs)
	for _, f := range frames {
		r.extend(f)
	}
	return nil
}
