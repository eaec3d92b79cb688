package objects

import (
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

// The errors that callers tell apart, with [errors.Is].
var (
	ErrNotFound  = errors.New("not in the store")
	ErrForgotten = WithHint(errors.New("forgotten by gc"), "it is gone for good; run the command or read the file again")
	ErrCorrupt   = WithHint(errors.New("the store is damaged"), "run 'jevctx fsck' to see what is affected and how to heal it")
	// ErrUnreadable is the [ErrCorrupt] of acknowledged writes that are lost whole. What they did to refs is unknown.
	ErrUnreadable = fmt.Errorf("%w: part of its log cannot be read", ErrCorrupt)
	ErrBusy       = WithHint(errors.New("the store is locked by another process"), "try again, or end the jevctx process that is stuck")
	ErrConflict   = errors.New("changed by another process")
)

// A Ref is a name for a small value.
type Ref struct {
	Name  string
	Value []byte
}

// A Store holds objects and refs. It is safe for concurrent use, by goroutines and by processes.
//
// Reads take no lock. They see the store as it was at the first of them, until [Store.Write] or
// [Store.Release]. The bytes that they return are shared and must not be changed.
type Store struct {
	// Wait is how long a write queues for the lock before it gives [ErrBusy].
	Wait time.Duration

	dir     string
	mu      sync.Mutex
	backend backend
	// disk is the backend of a store in a folder, which alone has upkeep. It is nil for one in memory.
	disk *disk
}

// A backend keeps a store's contents, on disk or in memory.
type backend interface {
	get(ids []ID) ([]Object, error)
	// entries returns what is known of the ids that start with prefix, newest first.
	entries(prefix []byte) ([]entry, error)
	has(id ID) (bool, error)
	// refs returns the refs that start with name or, if exact, equal it. A deleted one may be there as nil.
	refs(name string, exact bool) (map[string][]byte, error)
	write(batch *Batch, wait time.Duration) error
	readCache(name string) []byte
	writeCache(name string, data []byte) error
	release()
}

// Open returns the store in dir, and touches nothing. A missing store reads as empty; the first write creates it.
func Open(dir string) *Store {
	d := &disk{root: filepath.Join(dir, "objects")}
	return &Store{Wait: 30 * time.Second, dir: dir, backend: d, disk: d}
}

// Dir returns the store's folder, or "" for a store in memory.
func (s *Store) Dir() string { return s.dir }

// Release closes the store's files. The next call opens them again and sees what others have written since.
func (s *Store) Release() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.backend.release()
}

// Get returns an object, having checked its hash. An id that is only linked gives [ErrNotFound]; see [Store.Holders].
func (s *Store) Get(id ID) (Object, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	found, err := s.backend.get([]ID{id})
	if err != nil {
		return Object{}, err
	}
	return found[0], nil
}

// GetAll returns the bytes of each object. It is much faster than one [Store.Get] after another.
func (s *Store) GetAll(ids []ID) ([][]byte, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	found, err := s.backend.get(ids)
	if err != nil {
		return nil, err
	}
	data := make([][]byte, len(found))
	for i, object := range found {
		data[i] = object.Data
	}
	return data, nil
}

// Find returns, sorted, the stored, linked and forgotten ids that start with some hex digits.
func (s *Store) Find(hexPrefix string) ([]ID, error) {
	hexPrefix = strings.ToLower(hexPrefix)
	if len(hexPrefix) > hex.EncodedLen(len(ID{})) || strings.Trim(hexPrefix, "0123456789abcdef") != "" {
		return nil, nil
	}
	prefix, _ := hex.DecodeString(hexPrefix[:len(hexPrefix)&^1])
	s.mu.Lock()
	defer s.mu.Unlock()
	entries, err := s.backend.entries(prefix)
	var ids []ID
	for _, e := range entries {
		if strings.HasPrefix(e.id.String(), hexPrefix) {
			ids = append(ids, e.id)
		}
	}
	return sortedIDs(ids), err
}

// sortedIDs sorts ids in place and drops repeats.
func sortedIDs(ids []ID) []ID {
	slices.SortFunc(ids, func(a, b ID) int { return slices.Compare(a[:], b[:]) })
	return slices.Compact(ids)
}

// Holders returns the objects that a linked id lives in, newest first.
func (s *Store) Holders(id ID) (holders []ID, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	entries, err := s.backend.entries(id[:])
	for _, e := range entries {
		if e.kind == linkEntry {
			holders = append(holders, *e.holder)
		}
	}
	return holders, err
}

// Ref returns a ref's value, or nil if there is no such ref.
func (s *Store) Ref(name string) ([]byte, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	values, err := s.backend.refs(name, true)
	return values[name], err
}

// Refs returns the refs whose names start with prefix, sorted by name.
func (s *Store) Refs(prefix string) ([]Ref, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	values, err := s.backend.refs(prefix, false)
	return liveRefs(values), err
}

// Write applies all of a batch or none of it. When it returns nil the batch is on disk.
func (s *Store) Write(batch *Batch) error {
	if err := batch.checkSizes(); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.backend.write(batch, s.Wait)
}

// ReadCache returns what [Store.WriteCache] last saved under name, or nil if that is gone or damaged.
func (s *Store) ReadCache(name string) []byte { return s.backend.readCache(name) }

// WriteCache saves data that can be made again. A crash or gc may drop it.
func (s *Store) WriteCache(name string, data []byte) error { return s.backend.writeCache(name, data) }

func liveRefs(values map[string][]byte) []Ref {
	maps.DeleteFunc(values, func(_ string, value []byte) bool { return value == nil })
	return sortedRefs(values)
}

func sortedRefs(values map[string][]byte) []Ref {
	refs := make([]Ref, 0, len(values))
	for name, value := range values {
		refs = append(refs, Ref{name, value})
	}
	slices.SortFunc(refs, func(a, b Ref) int { return cmp.Compare(a.Name, b.Name) })
	return refs
}

func objectError(id ID, cause error) error { return fmt.Errorf("object %s: %w", id.Short(), cause) }
