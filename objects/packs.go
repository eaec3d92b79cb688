package objects

import (
	"errors"
	"io"
	"sync"
	"sync/atomic"

	"github.com/jevctx/jevctx/objects/internal/logfile"
	"github.com/jevctx/jevctx/objects/task"
)

// packObjects compresses objects into packs at the end of a frame.
// It keeps commits and verdicts apart from content, so that walking a history inflates no messages.
func packObjects(f *logfile.Frame, objects []logfile.Object, how logfile.Packing) {
	var content, history []logfile.Object
	for _, object := range objects {
		if kind := Type(object.Kind); kind == Commit || kind == Verdict {
			history = append(history, object)
		} else {
			content = append(content, object)
		}
	}
	f.AddPacks(append(groupBySize(content, how.Size), groupBySize(history, how.Size)...), how)
}

// groupBySize cuts objects into runs of at most limit bytes. A larger object is a run by itself.
func groupBySize(objects []logfile.Object, limit int) (groups [][]logfile.Object) {
	for len(objects) > 0 {
		count := 1
		size := len(objects[0].Data)
		for count < len(objects) && size+len(objects[count].Data) <= limit {
			size += len(objects[count].Data)
			count++
		}
		groups = append(groups, objects[:count])
		objects = objects[count:]
	}
	return groups
}

// A packCache reads objects out of packs, and keeps the latest packs inflated for the next read.
type packCache struct {
	mu       sync.Mutex
	inflated map[*logfile.Pack][]byte
	size     int
}

// packCacheSize bounds the bytes in a packCache. One that would pass it starts again empty.
const packCacheSize = 32 << 20

// read returns the object at each place. Data is nil where the place is nil, is damaged or could not be read.
// Only the last of those is an error.
func (c *packCache) read(log io.ReaderAt, places []*logfile.Entry) ([]Object, error) {
	packs, members := byPack(places)
	found := make([]Object, len(places))
	errs := make([]error, len(packs))
	var taken atomic.Int64
	work := func() {
		for {
			n := int(taken.Add(1)) - 1
			if n >= len(packs) {
				return
			}
			inflated, err := c.inflate(log, packs[n])
			errs[n] = err
			for _, i := range members[packs[n]] {
				found[i], _ = cutObject(places[i], inflated)
			}
		}
	}
	// The caller works too, so the usual read of one pack starts no goroutine.
	var workers task.Group
	for range min(len(packs), logfile.Workers()) - 1 {
		workers.Go(work)
	}
	workers.Run(work)
	workers.Wait()
	return found, errors.Join(errs...)
}

// byPack returns the packs that places lie in, and for each the positions of its places.
func byPack(places []*logfile.Entry) (packs []*logfile.Pack, members map[*logfile.Pack][]int) {
	members = map[*logfile.Pack][]int{}
	for i, e := range places {
		if e == nil {
			continue
		}
		if members[e.Pack] == nil {
			packs = append(packs, e.Pack)
		}
		members[e.Pack] = append(members[e.Pack], i)
	}
	return packs, members
}

func (c *packCache) inflate(log io.ReaderAt, p *logfile.Pack) ([]byte, error) {
	c.mu.Lock()
	data := c.inflated[p]
	c.mu.Unlock()
	if data != nil {
		return data, nil
	}
	data, err := p.Inflate(log)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.inflated == nil || c.size+len(data) > packCacheSize {
		c.inflated = map[*logfile.Pack][]byte{}
		c.size = 0
	}
	c.inflated[p] = data
	c.size += len(data)
	return data, nil
}

// cutObject returns an entry's object from its inflated pack, or the zero Object if it does not hash to the entry's id.
func cutObject(e *logfile.Entry, inflated []byte) (_ Object, sound bool) {
	end := e.Start + e.Size
	if inflated == nil || int64(len(inflated)) < end {
		return Object{}, false
	}
	object := Object{Type(e.Kind), inflated[e.Start:end:end]}
	if Sum(object.Type, object.Data) != e.ID {
		return Object{}, false
	}
	return object, true
}
