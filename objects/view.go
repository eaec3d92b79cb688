package objects

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"os"
	"slices"
	"strings"
)

// A view is the store at one moment: a log, the indexes of its start, and the frames of its tail.
type view struct {
	// generation numbers the log. It is 0 if there is none yet.
	generation int
	log        logFile
	end        int64
	indexes    []*index
	// err is why the log could not be read to its end. Such a view would show old refs.
	err error

	tail        []*frame
	tailRefs    map[string][]byte
	tailEntries int

	// frames and known hold the directories that have been read, of the tail or not.
	frames map[int64]*frame
	known  map[ID][]*entry
	// unknown are the frames whose entries have yet to go into known, which reading refs does not need.
	unknown []*frame

	inflated     map[*pack][]byte
	inflatedSize int
}

// list returns the newest log's generation and the folder's names.
func (d *disk) list() (generation int, names []string, err error) {
	files, err := os.ReadDir(d.root)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil, nil
	}
	for _, file := range files {
		names = append(names, file.Name())
		generation = max(generation, logGeneration(file.Name()))
	}
	return generation, names, err
}

// logGeneration returns 0 for a name that is no log's.
func logGeneration(name string) (generation int) {
	if !strings.HasPrefix(name, "log-") {
		return 0
	}
	if _, err := fmt.Sscanf(name, logName, &generation); err != nil || fmt.Sprintf(logName, generation) != name {
		return 0
	}
	return generation
}

// openLog returns a view that has read nothing yet, and the names beside its log.
func (d *disk) openLog() (*view, []string, error) {
	if _, err := d.checkFormat(); err != nil {
		return nil, nil, err
	}
	for missing := 0; ; {
		generation, names, err := d.list()
		v := &view{
			generation: generation, end: logStart, tailRefs: map[string][]byte{},
			frames: map[int64]*frame{}, inflated: map[*pack][]byte{},
		}
		if generation == 0 && slices.ContainsFunc(names, func(name string) bool { return parseIndexName(d.root, name) != nil }) {
			return nil, nil, WithHint(fmt.Errorf("%w: the log is missing from %s", ErrCorrupt, d.root),
				"restore it from a backup, or delete that folder to start afresh")
		}
		if err != nil || generation == 0 {
			return v, names, err
		}
		v.log.File, err = os.Open(d.logPath(generation))
		if !errors.Is(err, fs.ErrNotExist) || generation == missing {
			return v, names, err
		}
		missing = generation // gc has just replaced it.
	}
}

// current returns the view that reads see.
func (d *disk) current() (*view, error) {
	if d.view != nil {
		return d.view, d.view.err
	}
	v, names, err := d.openLog()
	if err != nil {
		return nil, err
	}
	v.indexes = chainIndexes(d.root, v.generation, names)
	v.end = v.indexed()
	if err := v.catchUp(); err != nil {
		v.close()
		return nil, err
	}
	d.view = v
	return v, nil
}

// refresh moves the view to the present.
func (d *disk) refresh() (*view, error) {
	if d.view != nil {
		generation, _, err := d.list()
		if err != nil {
			return nil, err
		}
		if generation == d.view.generation && d.view.err == nil {
			d.view.err = d.view.catchUp()
			return d.view, d.view.err
		}
		d.release()
	}
	return d.current()
}

func (d *disk) release() {
	if d.view != nil {
		d.untidy = d.view.untidy()
		d.view.close()
		d.view = nil
	}
}

func (v *view) close() {
	for _, x := range v.indexes {
		x.close()
	}
	if v.log.File != nil {
		_ = v.log.Close()
	}
}

// indexed returns where the tail starts.
func (v *view) indexed() int64 {
	if len(v.indexes) == 0 {
		return logStart
	}
	return v.indexes[len(v.indexes)-1].to
}

func (v *view) catchUp() (err error) {
	if v.generation == 0 {
		return nil
	}
	if v.end, err = v.log.scan(v.end, math.MaxInt64, v.extend); err != nil {
		return err
	}
	// The indexes must not hide that the log has lost its end.
	info, err := v.log.Stat()
	if err == nil && info.Size() < v.end {
		return v.log.holeAt(info.Size())
	}
	return err
}

// extend adds a frame to the tail.
func (v *view) extend(f *frame) {
	v.tail, v.end = append(v.tail, f), f.end
	v.tailEntries += len(f.entries)
	for _, ref := range f.refs {
		v.tailRefs[ref.Name] = ref.Value
	}
	v.remember(f)
}

func (v *view) remember(f *frame) {
	if v.frames[f.offset] == nil {
		v.frames[f.offset] = f
		v.unknown = append(v.unknown, f)
	}
}

// byID returns the entries of the directories read so far.
func (v *view) byID() map[ID][]*entry {
	if v.known == nil {
		v.known = make(map[ID][]*entry, v.tailEntries)
	}
	for _, f := range v.unknown {
		// Most ids have one entry, so their lists share an allocation.
		lists := make([]*entry, len(f.entries))
		for i := range f.entries {
			e := &f.entries[i]
			e.frame, lists[i] = f.offset, e
			v.known[e.id] = append(lists[i:i+1:i+1], v.known[e.id]...)
		}
	}
	v.unknown = nil
	return v.known
}

// consult asks each index in turn, newest first, until ask says that it is done.
// An index that fails is dropped and the log read in its place, so callers look at the tail afterwards.
func (v *view) consult(ask func(*index) (done bool, err error)) error {
	for i, x := range slices.Backward(v.indexes) {
		done, err := ask(x)
		if done && err == nil {
			return nil
		}
		if err == nil {
			continue
		}
		x.discard()
		for _, dropped := range v.indexes[i:] {
			dropped.close()
		}
		v.indexes, v.tail, v.tailEntries = v.indexes[:i], nil, 0
		clear(v.tailRefs)
		if v.end, v.err = v.log.scan(x.from, v.end, v.extend); v.err != nil {
			return v.err
		}
	}
	return nil
}

// lookUp returns every entry whose id starts with prefix, newest first.
// It also reports whether a directory that should have listed one is damaged.
func (v *view) lookUp(prefix []byte) (found []*entry, lost bool, err error) {
	var offsets []int64
	err = v.consult(func(x *index) (bool, error) {
		more, err := x.frames(prefix)
		offsets = append(offsets, more...)
		return false, err
	})
	if err != nil {
		return nil, false, err
	}
	for _, offset := range offsets {
		if v.frames[offset] == nil {
			f, err := v.log.readFrame(offset, v.end)
			if errors.Is(err, errNoFrame) {
				f = &frame{offset: offset, unlisted: true}
			} else if err != nil {
				return nil, false, err
			}
			v.remember(f)
		}
		lost = lost || v.frames[offset].unlisted
	}
	if len(prefix) == len(ID{}) {
		found = slices.Clone(v.byID()[ID(prefix)])
	} else {
		for id, entries := range v.byID() {
			if bytes.HasPrefix(id[:], prefix) {
				found = append(found, entries...)
			}
		}
	}
	slices.SortStableFunc(found, func(a, b *entry) int { return cmp.Compare(b.frame, a.frame) })
	return found, lost || len(found) == 0 && slices.ContainsFunc(v.tail, func(f *frame) bool { return f.unlisted }), nil
}

// locate returns one place where an object is stored, or nil. Objects are mostly
// read with their neighbours, so one visit to the indexes serves a whole frame.
func (v *view) locate(id ID) (*entry, error) {
	stored := func(e *entry) bool { return e.pack != nil }
	entries := v.byID()[id]
	var err error
	if len(v.indexes) > 0 && !slices.ContainsFunc(entries, stored) {
		entries, _, err = v.lookUp(id[:])
	}
	if i := slices.IndexFunc(entries, stored); i >= 0 {
		return entries[i], nil
	}
	return nil, err
}

func (v *view) refs(name string, exact bool) (map[string][]byte, error) {
	found := matchRefs(v.tailRefs, name, exact)
	if exact && len(found) > 0 {
		return found, nil
	}
	err := v.consult(func(x *index) (bool, error) {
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
	maps.Copy(found, matchRefs(v.tailRefs, name, exact))
	return found, nil
}
