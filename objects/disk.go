package objects

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/jevctx/jevctx/objects/hint"
	"github.com/jevctx/jevctx/objects/internal/files"
)

// formatVersion goes up when an earlier release could misread what this one writes.
// Format 2 differs from format 1 only in the fields that a commit may have.
const formatVersion = 2

// The files in a store's "objects" folder; docs/store-format.md describes them.
const (
	formatFile    = "format"
	formatText    = "jevctx store format %d\n"
	logName       = "log-%08d"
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

// checkFormat returns the store's format, or 0 if there is no store. It refuses one that this release cannot read.
func (d *disk) checkFormat() (version int, _ error) {
	text, err := os.ReadFile(d.path(formatFile))
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	} else if err != nil {
		return 0, hint.With(fmt.Errorf("open the store: %w", err), "check the folder and its permissions, or name another with --store")
	}
	if _, err := fmt.Sscanf(string(text), formatText, &version); err != nil || version < 1 {
		return 0, hint.With(fmt.Errorf("%w: %s names no format", ErrCorrupt, d.path(formatFile)),
			"delete that file, then run 'jevctx fsck'")
	}
	if version > formatVersion {
		return 0, hint.With(fmt.Errorf("the store in %s has format %d, newer than this jevctx can read (%d)",
			filepath.Dir(d.root), version, formatVersion), "upgrade jevctx; the store was not touched")
	}
	return version, nil
}

// makeFolder makes sure of a folder that this release may write to.
func (d *disk) makeFolder() error {
	if version, err := d.checkFormat(); version > 0 || err != nil {
		return err
	}
	return os.MkdirAll(d.root, 0o700)
}

// prepare adds the files that a store lacks at first, and raises an older one's format. The caller holds the write lock.
func (d *disk) prepare(generation int) error {
	version, err := d.checkFormat()
	if err == nil && version < formatVersion {
		err = files.Replace(d.files, d.path(formatFile), true, fmt.Appendf(nil, formatText, formatVersion))
		if err == nil && generation > 0 {
			err = d.files.SyncFolder(d.root)
		}
	}
	if err != nil || generation > 0 {
		return err
	}
	return files.Replace(d.files, d.logPath(1), true, encodeMark(logStart))
}

// syncFolders makes the path to a new log durable.
func (d *disk) syncFolders() error {
	store := filepath.Dir(d.root)
	// The folder above the store need not be ours to open.
	_ = d.files.SyncFolder(filepath.Dir(store))
	return errors.Join(d.files.SyncFolder(d.root), d.files.SyncFolder(store))
}

// writeError says what to do about the system's refusal to write.
func writeError(err error) error {
	if errors.Is(err, ErrRead) || !errors.As(err, new(*fs.PathError)) && !errors.As(err, new(*os.LinkError)) {
		return err
	}
	return hint.With(fmt.Errorf("cannot write to the store: %w", err),
		"check that its disk has room and that you may write there, or name another folder with --store")
}

// Damaged reports whether fsck or a read has found damage that fsck has not since seen healed.
func (s *Store) Damaged() bool {
	if s.disk == nil {
		return false
	}
	_, err := os.Stat(s.disk.path(damagedFile))
	return err == nil
}

// SetDamaged records the outcome of a full check, for [Store.Damaged].
func (s *Store) SetDamaged(damaged bool) {
	switch {
	case s.disk == nil:
	case damaged:
		s.disk.noteDamage()
	default:
		_ = os.Remove(s.disk.path(damagedFile))
	}
}

// noteDamage does what it can: the store may be read-only.
func (d *disk) noteDamage() { _ = os.WriteFile(d.path(damagedFile), nil, 0o600) }
