package objects

import (
	"errors"
	"math"
	"sync"
	"sync/atomic"

	"github.com/jevctx/jevctx/objects/internal/index"
	"github.com/jevctx/jevctx/objects/internal/logfile"
)

// A reader is an open log, the indexes of its start, and the frames after them, which are its tail.
// It only ever learns more, so the snapshots of one process share it, and each ignores what lies past its own end.
type reader struct {
	// log is nil, and generation 0, in a store that has no log yet.
	log        *logfile.Log
	generation int
	// chain names the indexes that the reader started with.
	chain []string
	// users counts those who have yet to close the reader.
	users atomic.Int64
	packs packCache

	// mu guards what follows. It is never held while a pack is compressed or inflated.
	mu      sync.Mutex
	end     int64
	indexes []*index.Index
	// unsynced is the last frame, if its writer may yet take it back.
	unsynced *logfile.Frame

	tail        []*logfile.Frame
	tailRefs    refHistory
	tailEntries int

	// frames holds, by offset, every frame that has been read, of the tail or not.
	frames map[int64]*logfile.Frame
	// entries holds what their directories list. It is filled on demand, since reading refs does not need it.
	entries map[ID][]*logfile.Entry
	// pending are the frames that have yet to go into entries.
	pending []*logfile.Frame
}

func newReader(log *logfile.Log, listed listing) *reader {
	r := &reader{
		log: log, generation: listed.generation, indexes: listed.chain(),
		tailRefs: refHistory{}, frames: map[int64]*logfile.Frame{},
	}
	r.chain = indexPaths(r.indexes)
	r.end = r.tailStart()
	r.users.Store(1)
	return r
}

func indexPaths(indexes []*index.Index) (paths []string) {
	for _, x := range indexes {
		paths = append(paths, x.Path)
	}
	return paths
}

// close frees the files once the last user has called it.
func (r *reader) close() {
	if r.users.Add(-1) > 0 {
		return
	}
	for _, x := range r.indexes {
		x.Close()
	}
	if r.log != nil {
		_ = r.log.Close()
	}
}

func (r *reader) tailStart() int64 {
	if len(r.indexes) == 0 {
		return logfile.Start
	}
	return r.indexes[len(r.indexes)-1].To
}

var errTakenBack = errors.New("a write that was read has since failed")

// catchUp reads the frames that are new. After an error the reader is of no use to a new snapshot.
func (r *reader) catchUp() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.log == nil {
		return nil
	}
	synced, size, err := r.log.Extent()
	if err != nil {
		return err
	}
	if r.unsynced != nil {
		again, err := r.log.ReadFrame(r.unsynced.Offset, size)
		if err != nil || again.Sum != r.unsynced.Sum {
			return errTakenBack
		}
	}
	// The indexes must not hide that the log has lost its end.
	if size < r.end {
		return r.log.HoleAt(size)
	}
	if max(synced, size) > r.end {
		if _, err := r.log.Scan(r.end, math.MaxInt64, r.extend); err != nil {
			return err
		}
	}
	r.unsynced = nil
	if r.end > synced && len(r.tail) > 0 {
		r.unsynced = r.tail[len(r.tail)-1]
	}
	return nil
}

// appended takes in a frame that this process wrote, unless a snapshot has read it back already.
func (r *reader) appended(f *logfile.Frame) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.end == f.Offset {
		r.extend(f)
		r.unsynced = nil
	}
}

// extend adds a frame to the tail.
func (r *reader) extend(f *logfile.Frame) {
	r.tail = append(r.tail, f)
	r.end = f.End
	r.tailEntries += len(f.Entries)
	r.tailRefs.add(f.Refs, f.Offset)
	r.remember(f)
}

func (r *reader) remember(f *logfile.Frame) {
	if r.frames[f.Offset] == nil {
		r.frames[f.Offset] = f
		r.pending = append(r.pending, f)
	}
}
