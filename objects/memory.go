package objects

import (
	"bytes"
	"slices"
	"strings"
	"sync"
	"time"
)

// Memory returns an empty store that never touches the disk.
func Memory() *Store {
	return &Store{backend: &memory{objects: map[ID]Object{}, known: map[ID][]entry{}, values: map[string][]byte{}}}
}

type memory struct {
	objects map[ID]Object
	known   map[ID][]entry
	values  map[string][]byte
	caches  sync.Map
}

func (m *memory) get(ids []ID) ([]Object, error) {
	found := make([]Object, len(ids))
	for i, id := range ids {
		var ok bool
		if found[i], ok = m.objects[id]; !ok {
			return nil, objectError(id, ErrNotFound)
		}
	}
	return found, nil
}

func (m *memory) has(id ID) (bool, error) {
	_, ok := m.objects[id]
	return ok, nil
}

func (m *memory) entries(prefix []byte) ([]entry, error) {
	if len(prefix) == len(ID{}) {
		return m.known[ID(prefix)], nil
	}
	var found []entry
	for id, entries := range m.known {
		if bytes.HasPrefix(id[:], prefix) {
			found = append(found, entries...)
		}
	}
	return found, nil
}

func (m *memory) refs(name string, exact bool) (map[string][]byte, error) {
	return matchRefs(m.values, name, exact), nil
}

func matchRefs(values map[string][]byte, name string, exact bool) map[string][]byte {
	found := map[string][]byte{}
	if exact {
		if value, ok := values[name]; ok {
			found[name] = value
		}
		return found
	}
	for other, value := range values {
		if strings.HasPrefix(other, name) {
			found[other] = value
		}
	}
	return found
}

func (m *memory) write(batch *Batch, _ time.Duration) error {
	if err := batch.checkExpected(m); err != nil {
		return err
	}
	for _, object := range batch.objects {
		if _, ok := m.objects[object.id]; !ok {
			m.objects[object.id] = object.Object
			m.known[object.id] = append(m.known[object.id], entry{id: object.id, kind: object.Type})
		}
	}
	for _, link := range batch.links {
		m.known[link.id] = slices.Insert(m.known[link.id], 0, link)
	}
	for _, ref := range batch.refs {
		m.values[ref.Name] = ref.Value
	}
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

func (m *memory) release() {}
