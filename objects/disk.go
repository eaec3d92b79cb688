package objects

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/jevctx/jevctx/objects/internal/files"
	"github.com/jevctx/jevctx/objects/internal/index"
)

// The files in a store's "objects" folder, beside its indexes. docs/store-format.md describes them.
const (
	formatFile    = "format"
	logPrefix     = "log-"
	logName       = logPrefix + "%08d"
	writeLock     = "write.lock"
	upkeepLock    = "upkeep.lock"
	damagedFile   = "damaged"
	cacheFolder   = "cache"
	repairingFile = "repairing"
)

// A disk is the backend of a store in a folder.
type disk struct {
	root  string
	files files.System
	// turn queues this process's writers, so that only one of them polls the write lock.
	turn chan struct{}

	mu sync.Mutex
	// reader is what the latest snapshot read, or nil.
	reader *reader
}

func (d *disk) path(name string) string { return filepath.Join(d.root, name) }

func (d *disk) logPath(generation int) string { return d.path(fmt.Sprintf(logName, generation)) }

// logGeneration returns the number in a log's name, or 0 for a name that is no log's.
func logGeneration(name string) (generation int) {
	if !strings.HasPrefix(name, logPrefix) {
		return 0
	}
	_, err := fmt.Sscanf(name, logName, &generation)
	if err != nil || fmt.Sprintf(logName, generation) != name {
		return 0
	}
	return generation
}

// A listing is what a store's folder held at one moment.
type listing struct {
	folder string
	names  []string
	// generation is that of the newest log, or 0 if there is none.
	generation int
}

func (d *disk) list() (listing, error) {
	listed := listing{folder: d.root}
	found, err := os.ReadDir(d.root)
	if errors.Is(err, fs.ErrNotExist) {
		return listed, nil
	}
	if err != nil {
		return listed, fmt.Errorf("%w: %w", ErrRead, err)
	}
	for _, file := range found {
		listed.names = append(listed.names, file.Name())
		listed.generation = max(listed.generation, logGeneration(file.Name()))
	}
	return listed, nil
}

// chain returns the indexes that a reader of the newest log uses.
func (l listing) chain() []*index.Index { return index.Chain(l.folder, l.generation, l.names) }

func (l listing) hasIndex() bool {
	return slices.ContainsFunc(l.names, func(name string) bool { return index.Named(l.folder, name) != nil })
}

// DiskUsage returns the bytes that the store's objects and indexes take. Caches are not counted.
func (s *Store) DiskUsage() (size int64) {
	if s.disk == nil {
		return 0
	}
	// Files come and go while others work, so errors only leave one out.
	_ = filepath.WalkDir(s.disk.root, func(_ string, file fs.DirEntry, err error) error {
		if err != nil || file.Name() == cacheFolder {
			return fs.SkipDir
		}
		if info, err := file.Info(); err == nil && !file.IsDir() {
			size += info.Size()
		}
		return nil
	})
	return size
}
