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
func Memory() *Store {
	return &Store{backend: &memory{objects: map[ID]memoryObject{}, known: map[ID][]logfile.Entry{}, values: refHistory{}}}
}

// A memory numbers its writes, and a snapshot of it sees those below a number.
type memory struct {
	// writing is held from a write's check of its expectations to its end.
	writing sync.Mutex
	mu      sync.RWMutex
	writes  int64
	objects map[ID]memoryObject
	known   map[ID][]logfile.Entry
	values  refHistory
	caches  sync.Map
}

type memoryObject struct {
	Object
	write int64
}

type memorySnapshot struct {
	*memory
	end int64
}

func (m *memory) snapshot() (contents, error) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return memorySnapshot{m, m.writes}, nil
}

func (m memorySnapshot) get(ids []ID) ([]Object, error) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	found := make([]Object, len(ids))
	for i, id := range ids {
		object, ok := m.objects[id]
		if !ok || object.write >= m.end {
			return nil, objectError(id, ErrNotFound)
		}
		found[i] = object.Object
	}
	return found, nil
}

func (m memorySnapshot) openLong(ID) (io.ReadCloser, error) { return nil, nil }

func (m memorySnapshot) has(id ID) (bool, error) {
	_, err := m.get([]ID{id})
	return err == nil, nil
}

func (m memorySnapshot) entries(prefix []byte) ([]logfile.Entry, error) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return slices.DeleteFunc(withPrefix(m.known, prefix), func(e logfile.Entry) bool { return e.Frame >= m.end }), nil
}

// withPrefix returns a copy of what is listed under the ids that start with prefix.
func withPrefix[T any](lists map[ID][]T, prefix []byte) (found []T) {
	if len(prefix) == len(ID{}) {
		return slices.Clone(lists[ID(prefix)])
	}
	for id, list := range lists {
		if bytes.HasPrefix(id[:], prefix) {
			found = append(found, list...)
		}
	}
	return found
}

func (m memorySnapshot) refs(name string, exact bool) (map[string][]byte, error) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.values.match(name, exact, m.end), nil
}

func (m *memory) write(_ context.Context, batch *Batch) error {
	m.writing.Lock()
	defer m.writing.Unlock()
	if err := batch.checkExpected(memorySnapshot{m, m.writes}); err != nil {
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, object := range batch.objects {
		if _, stored := m.objects[object.ID]; stored {
			continue
		}
		m.objects[object.ID] = memoryObject{Object{Type(object.Kind), object.Data}, m.writes}
		listed := logfile.Entry{ID: object.ID, Kind: object.Kind, Frame: m.writes}
		m.known[object.ID] = append(m.known[object.ID], listed)
	}
	for _, link := range batch.links {
		link.Frame = m.writes
		m.known[link.ID] = slices.Insert(m.known[link.ID], 0, link)
	}
	m.values.add(batch.refs, m.writes)
	m.writes++
	return nil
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

func (m *memory) close() {}
