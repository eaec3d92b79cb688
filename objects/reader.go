package objects

import (
	"cmp"
	"errors"
	"maps"
	"math"
	"slices"
	"sync"
	"sync/atomic"
)

// A reader is an open log, the indexes of its start, and the frames after them, which are its tail.
// It only ever learns more, so the snapshots of one process share it, and each ignores what lies past its own end.
type reader struct {
	// generation numbers the log. It is 0 if there is none yet.
	generation int
	log        logFile
	// chain names the indexes that the reader started with.
	chain []string
	// users counts those who have yet to close the reader.
	users atomic.Int64

	// mu guards what follows. It is never held while a pack is compressed or inflated.
	mu      sync.Mutex
	end     int64
	indexes []*index
	// unsynced is the last frame, if its writer may yet take it back.
	unsynced *frame

	tail        []*frame
	tailRefs    refHistory
	tailEntries int

	// frames and known hold the directories that have been read, of the tail or not.
	frames map[int64]*frame
	known  map[ID][]*entry
	// unknown are the frames whose entries have yet to go into known, which reading refs does not need.
	unknown []*frame

	inflated     map[*pack][]byte
	inflatedSize int
}

func newReader(generation int, indexes []*index) *reader {
	r := &reader{
		generation: generation, indexes: indexes, chain: indexPaths(indexes),
		tailRefs: refHistory{}, frames: map[int64]*frame{}, inflated: map[*pack][]byte{},
	}
	r.end = r.indexed()
	r.users.Store(1)
	return r
}

func indexPaths(indexes []*index) (paths []string) {
	for _, x := range indexes {
		paths = append(paths, x.path)
	}
	return paths
}

func (r *reader) close() {
	if r.users.Add(-1) > 0 {
		return
	}
	for _, x := range r.indexes {
		x.close()
	}
	if r.log.File != nil {
		_ = r.log.Close()
	}
}

// indexed returns where the tail starts.
func (r *reader) indexed() int64 {
	if len(r.indexes) == 0 {
		return logStart
	}
	return r.indexes[len(r.indexes)-1].to
}

var errTakenBack = errors.New("a write that was read has since failed")

// catchUp reads the frames that are new. After an error the reader is of no use to a new snapshot.
func (r *reader) catchUp() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.generation == 0 {
		return nil
	}
	synced, size, err := r.log.extent()
	if err != nil {
		return err
	}
	if last := r.unsynced; last != nil {
		if again, err := r.log.readFrame(last.offset, size); err != nil || again.sum != last.sum {
			return errTakenBack
		}
	}
	// The indexes must not hide that the log has lost its end.
	if size < r.end {
		return r.log.holeAt(size)
	}
	if max(synced, size) > r.end {
		if _, err := r.log.scan(r.end, math.MaxInt64, r.extend); err != nil {
			return err
		}
	}
	if r.unsynced = nil; r.end > synced && len(r.tail) > 0 {
		r.unsynced = r.tail[len(r.tail)-1]
	}
	return nil
}

// appended takes in a frame that this process wrote, unless a snapshot has read it back already.
func (r *reader) appended(f *frame) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.end == f.offset {
		r.extend(f)
		r.unsynced = nil
	}
}

// extend adds a frame to the tail.
func (r *reader) extend(f *frame) {
	r.tail, r.end = append(r.tail, f), f.end
	r.tailEntries += len(f.entries)
	r.tailRefs.add(f.refs, f.offset)
	r.remember(f)
}

func (r *reader) remember(f *frame) {
	if r.frames[f.offset] == nil {
		r.frames[f.offset] = f
		r.unknown = append(r.unknown, f)
	}
}

// byID returns the entries of the directories read so far. A list is replaced, never changed.
func (r *reader) byID() map[ID][]*entry {
	if r.known == nil {
		r.known = make(map[ID][]*entry, r.tailEntries)
	}
	for _, f := range r.unknown {
		// Most ids have one entry, so their lists share an allocation.
		lists := make([]*entry, len(f.entries))
		for i := range f.entries {
			e := &f.entries[i]
			e.frame, lists[i] = f.offset, e
			r.known[e.id] = append(lists[i:i+1:i+1], r.known[e.id]...)
		}
	}
	r.unknown = nil
	return r.known
}

// consult asks each index in turn, newest first, until ask says that it is done.
// An index that fails is dropped and the log read in its place, so callers look at the tail afterwards.
func (r *reader) consult(ask func(*index) (done bool, err error)) error {
	for i, x := range slices.Backward(r.indexes) {
		done, err := ask(x)
		if done && err == nil {
			return nil
		}
		if err == nil {
			continue
		}
		// The reader changes only once the log has been read, so that a failure leaves it as it was.
		var frames []*frame
		if _, err := r.log.scan(x.from, r.end, func(f *frame) { frames = append(frames, f) }); err != nil {
			x.close()
			return err
		}
		x.discard()
		for _, dropped := range r.indexes[i:] {
			dropped.close()
		}
		r.indexes, r.tail, r.tailEntries = r.indexes[:i], nil, 0
		clear(r.tailRefs)
		for _, f := range frames {
			r.extend(f)
		}
	}
	return nil
}

// lookUp returns every entry before end whose id starts with prefix, newest first.
// It also reports whether a directory that should have listed one is damaged.
func (r *reader) lookUp(prefix []byte, end int64) (found []*entry, lost bool, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	var offsets []int64
	err = r.consult(func(x *index) (bool, error) {
		more, err := x.frames(prefix)
		offsets = append(offsets, more...)
		return false, err
	})
	if err != nil {
		return nil, false, err
	}
	for _, offset := range offsets {
		if r.frames[offset] == nil {
			f, err := r.log.readFrame(offset, r.end)
			if errors.Is(err, errNoFrame) {
				f = &frame{offset: offset, unlisted: true}
			} else if err != nil {
				return nil, false, err
			}
			r.remember(f)
		}
		lost = lost || r.frames[offset].unlisted
	}
	found = slices.DeleteFunc(withPrefix(r.byID(), prefix), func(e *entry) bool { return e.frame >= end })
	slices.SortStableFunc(found, func(a, b *entry) int { return cmp.Compare(b.frame, a.frame) })
	return found, lost || len(found) == 0 && slices.ContainsFunc(r.tail, func(f *frame) bool { return f.unlisted }), nil
}

// listed returns an id's entries in the directories read so far, and whether an index may know of more.
func (r *reader) listed(id ID) (entries []*entry, indexed bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.byID()[id], len(r.indexes) > 0
}

func (r *reader) refsBefore(end int64, name string, exact bool) (map[string][]byte, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	found := r.tailRefs.match(name, exact, end)
	if exact && len(found) > 0 {
		return found, nil
	}
	err := r.consult(func(x *index) (bool, error) {
		older, err := x.refs(name, exact)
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
