package objects

import (
	"bytes"
	"context"
	"io"
	"slices"
	"sync"

	"github.com/jevctx/jevctx/objects/internal/logfile"
)

// Memory returns an empty store that never touches the disk.
func Memory() *Store { return &Store{backend: newMemory()} }

// A memory is the backend of a store that has no folder. It numbers its writes, and a snapshot sees those below a number.
type memory struct {
	// writing is held from a write's check of its expectations to its end.
	writing sync.Mutex
	// spool, if set, holds the objects' bytes.
	spool  *spool
	caches sync.Map

	mu      sync.RWMutex
	writes  int64
	objects map[ID]memoryObject
	// links come newest first.
	links  map[ID][]logfile.Entry
	values refHistory
}

func newMemory() *memory {
	return &memory{objects: map[ID]memoryObject{}, links: map[ID][]logfile.Entry{}, values: refHistory{}}
}

// A memoryObject has either its data, or a pack in the spool.
type memoryObject struct {
	Object
	pack  *logfile.Pack
	write int64
}

func (o memoryObject) entry(id ID) *logfile.Entry {
	e := &logfile.Entry{ID: id, Kind: byte(o.Type), Pack: o.pack, Frame: o.write}
	if o.pack != nil {
		e.Size = o.pack.Size
	}
	return e
}

func (m *memory) write(_ context.Context, batch *Batch) error {
	m.writing.Lock()
	defer m.writing.Unlock()
	if err := batch.checkExpected(memorySnapshot{m, m.writes}); err != nil {
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if err := m.addObjects(batch); err != nil {
		return err
	}
	for _, link := range batch.links {
		link.Frame = m.writes
		m.links[link.ID] = slices.Insert(m.links[link.ID], 0, link)
	}
	m.values.add(batch.refs, m.writes)
	m.writes++
	return nil
}

func (m *memory) addObjects(batch *Batch) error {
	add := func(id ID, object Object, pack *logfile.Pack) {
		if _, stored := m.objects[id]; !stored {
			m.objects[id] = memoryObject{object, pack, m.writes}
		}
	}
	if m.spool == nil {
		for _, object := range batch.objects {
			add(object.ID, Object{Type(object.Kind), object.Data}, nil)
		}
		return nil
	}
	entries, err := m.spool.add(batch)
	for _, e := range entries {
		add(e.ID, Object{Type: Type(e.Kind)}, e.Pack)
	}
	return err
}

func (m *memory) readCache(name string) []byte {
	value, _ := m.caches.Load(name)
	data, _ := value.([]byte)
	return data
}

func (m *memory) writeCache(name string, data []byte) error {
	m.caches.Store(name, bytes.Clone(data))
	return nil
}

func (m *memory) close() {
	if m.spool != nil {
		_ = m.spool.file.Close()
	}
}

func (m *memory) snapshot() (contents, error) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return memorySnapshot{m, m.writes}, nil
}

type memorySnapshot struct {
	store *memory
	end   int64
}

func (s memorySnapshot) find(id ID) (memoryObject, bool) {
	s.store.mu.RLock()
	defer s.store.mu.RUnlock()
	object, stored := s.store.objects[id]
	return object, stored && object.write < s.end
}

func (s memorySnapshot) get(ids []ID) ([]Object, error) {
	found := make([]Object, len(ids))
	for i, id := range ids {
		object, ok := s.find(id)
		if !ok {
			return nil, objectError(id, ErrNotFound)
		}
		if object.pack == nil {
			found[i] = object.Object
			continue
		}
		spooled, err := s.store.spool.read(object.entry(id))
		if err != nil {
			return nil, objectError(id, err)
		}
		found[i] = spooled
	}
	return found, nil
}

func (s memorySnapshot) openLong(id ID) (io.ReadCloser, error) {
	object, ok := s.find(id)
	if !ok || object.pack == nil || !isLong(object.pack) {
		return nil, nil
	}
	text, err := newLongReader(s.store.spool.file, object.entry(id))
	if err != nil {
		return nil, err
	}
	return text, nil
}

func (s memorySnapshot) has(id ID) (bool, error) {
	_, ok := s.find(id)
	return ok, nil
}

func (s memorySnapshot) entries(prefix []byte) (found []logfile.Entry, _ error) {
	s.store.mu.RLock()
	defer s.store.mu.RUnlock()
	for _, links := range withPrefix(s.store.links, prefix) {
		found = append(found, links...)
	}
	for id, object := range withPrefix(s.store.objects, prefix) {
		found = append(found, *object.entry(id))
	}
	return slices.DeleteFunc(found, func(e logfile.Entry) bool { return e.Frame >= s.end }), nil
}

func (s memorySnapshot) refs(name string, exact bool) (map[string][]byte, error) {
	s.store.mu.RLock()
	defer s.store.mu.RUnlock()
	return s.store.values.match(name, exact, s.end), nil
}

func (s memorySnapshot) repacks() int { return 0 }

func (s memorySnapshot) close() {}
