package objects

import (
	"encoding/hex"
	"errors"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/jevctx/jevctx/objects/internal/logfile"
)

// A Snapshot is a store's contents at one moment. No later write or gc changes what it returns.
//
// It is safe for concurrent use, and holds up no writer. The bytes that it returns are shared and must not be changed.
type Snapshot struct {
	// mu keeps Close from overlapping a read.
	mu       sync.RWMutex
	contents contents
	// err is why the store could not be opened, or errClosed.
	err error
	// repacks is how many times gc had replaced the log.
	repacks int
}

// contents is what a snapshot reads, on disk or in memory.
type contents interface {
	get(ids []ID) ([]Object, error)
	// entries returns what is known of the ids that start with prefix, newest first.
	entries(prefix []byte) ([]logfile.Entry, error)
	has(id ID) (bool, error)
	// openLong streams an object that is too long to hold. It returns nil for any other.
	openLong(id ID) (io.ReadCloser, error)
	// refs returns the refs that start with name or, if exact, equal it. A deleted one may be there as nil.
	refs(name string, exact bool) (map[string][]byte, error)
	repacks() int
	close()
}

var errClosed = errors.New("the snapshot is closed")

// Snapshot returns the store as it is now, with all that any process has written. The caller closes it.
// It reads only what is new since the last one. If the store cannot be opened, each read says why.
func (s *Store) Snapshot() *Snapshot {
	now, err := s.backend.snapshot()
	if err != nil {
		return &Snapshot{err: err}
	}
	return &Snapshot{contents: now, repacks: now.repacks()}
}

// Close frees the snapshot's files. Closing it again does nothing.
func (s *Snapshot) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.err == nil {
		s.contents.close()
	}
	s.contents = nil
	s.err = errClosed
}

// read runs a job on the contents of a snapshot that is open.
func read[T any](s *Snapshot, job func(contents) (T, error)) (none T, _ error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if s.err != nil {
		return none, s.err
	}
	return job(s.contents)
}

// Get returns an object, having checked its hash. An id that is only linked gives [ErrNotFound]; see [Snapshot.Containers].
func (s *Snapshot) Get(id ID) (Object, error) {
	found, err := s.get([]ID{id})
	if err != nil {
		return Object{}, err
	}
	return found[0], nil
}

// GetAll returns the bytes of each object. It is much faster than one [Snapshot.Get] after another.
func (s *Snapshot) GetAll(ids []ID) ([][]byte, error) {
	found, err := s.get(ids)
	if err != nil {
		return nil, err
	}
	data := make([][]byte, len(found))
	for i, object := range found {
		data[i] = object.Data
	}
	return data, nil
}

func (s *Snapshot) get(ids []ID) ([]Object, error) {
	return read(s, func(c contents) ([]Object, error) { return c.get(ids) })
}

// Find returns, sorted, the stored, linked and forgotten ids that start with some hex digits.
func (s *Snapshot) Find(hexPrefix string) ([]ID, error) {
	hexPrefix = strings.ToLower(hexPrefix)
	if len(hexPrefix) > hex.EncodedLen(len(ID{})) || strings.Trim(hexPrefix, "0123456789abcdef") != "" {
		return nil, nil
	}
	wholeBytes := hexPrefix[:len(hexPrefix)-len(hexPrefix)%2]
	prefix, _ := hex.DecodeString(wholeBytes)
	entries, err := s.entries(prefix)
	var ids []ID
	for _, e := range entries {
		if strings.HasPrefix(ID(e.ID).String(), hexPrefix) {
			ids = append(ids, e.ID)
		}
	}
	return sortedIDs(ids), err
}

// sortedIDs sorts ids in place and drops repeats.
func sortedIDs(ids []ID) []ID {
	slices.SortFunc(ids, func(a, b ID) int { return slices.Compare(a[:], b[:]) })
	return slices.Compact(ids)
}

// Containers returns the objects that a linked id lives in, newest first.
func (s *Snapshot) Containers(id ID) (containers []ID, err error) {
	entries, err := s.entries(id[:])
	for _, e := range entries {
		if e.Kind == logfile.Link {
			containers = append(containers, *e.Container)
		}
	}
	return containers, err
}

func (s *Snapshot) entries(prefix []byte) ([]logfile.Entry, error) {
	return read(s, func(c contents) ([]logfile.Entry, error) { return c.entries(prefix) })
}

// The two ways in which a name can match a ref's.
const (
	wholeName   = true
	startOfName = false
)

// Ref returns a ref's value, or nil if there is no such ref.
func (s *Snapshot) Ref(name string) ([]byte, error) {
	values, err := s.refs(name, wholeName)
	return values[name], err
}

// Refs returns the refs whose names start with prefix, sorted by name.
func (s *Snapshot) Refs(prefix string) ([]Ref, error) {
	values, err := s.refs(prefix, startOfName)
	return liveRefs(values), err
}

func (s *Snapshot) refs(name string, exact bool) (map[string][]byte, error) {
	return read(s, func(c contents) (map[string][]byte, error) { return c.refs(name, exact) })
}
