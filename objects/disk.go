package objects

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"sync"
)

// formatVersion goes up when an earlier release could misread what this one writes.
const formatVersion = 1

// The files in a store's "objects" folder; docs/storage.md describes them.
const (
	formatFile    = "format"
	formatText    = "jevctx store format %d\n"
	logName       = "log-%08d"
	writeLock     = "write.lock"
	upkeepLock    = "upkeep.lock"
	damagedFile   = "damaged"
	cacheFolder   = "cache"
	scratchPrefix = "scratch-"
)

// A disk is the backend of a store in a folder.
type disk struct {
	root string
	// turn queues this process's writers, so that only one of them polls the write lock.
	turn chan struct{}

	mu sync.Mutex
	// reader is what the latest snapshot read, or nil.
	reader *reader
}

func (d *disk) path(name string) string { return filepath.Join(d.root, name) }

func (d *disk) logPath(generation int) string { return d.path(fmt.Sprintf(logName, generation)) }

// checkFormat reports whether the store exists, and refuses one that this release cannot read.
func (d *disk) checkFormat() (bool, error) {
	text, err := os.ReadFile(d.path(formatFile))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return false, WithHint(fmt.Errorf("open the store: %w", err), "check the folder and its permissions, or name another with --store")
	}
	var version int
	if _, err := fmt.Sscanf(string(text), formatText, &version); err != nil || version < 1 {
		return false, WithHint(fmt.Errorf("%w: %s names no format", ErrCorrupt, d.path(formatFile)),
			"delete that file, then run 'jevctx fsck'")
	}
	if version > formatVersion {
		return false, WithHint(fmt.Errorf("the store in %s has format %d, newer than this jevctx can read (%d)",
			filepath.Dir(d.root), version, formatVersion), "upgrade jevctx; the store was not touched")
	}
	return true, nil
}

// makeFolder makes sure of a folder that this release may write to.
func (d *disk) makeFolder() error {
	if exists, err := d.checkFormat(); exists || err != nil {
		return err
	}
	return os.MkdirAll(d.root, 0o700)
}

// create adds the files that a store lacks at first. The caller holds the write lock.
func (d *disk) create(generation int) error {
	if exists, err := d.checkFormat(); err != nil {
		return err
	} else if !exists {
		if err := replaceFile(d.path(formatFile), true, fmt.Appendf(nil, formatText, formatVersion)); err != nil {
			return err
		}
	}
	if generation > 0 {
		return nil
	}
	if err := replaceFile(d.logPath(1), true, encodeMark(logStart)); err != nil {
		return err
	}
	// The folders may be as new as the log, and the one above them need not be ours to open.
	store := filepath.Dir(d.root)
	_ = syncFolder(filepath.Dir(store))
	return errors.Join(syncFolder(d.root), syncFolder(store))
}

// replaceFile puts a whole file in place, or nothing.
func replaceFile(path string, durable bool, parts ...[]byte) error {
	file, err := os.CreateTemp(filepath.Dir(path), scratchPrefix)
	if err != nil {
		return err
	}
	for _, part := range parts {
		if err == nil {
			_, err = file.Write(part)
		}
	}
	if err == nil && durable {
		err = file.Sync()
	}
	if err = errors.Join(err, file.Close()); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		_ = os.Remove(file.Name())
	}
	return err
}

func syncFolder(path string) error {
	if runtime.GOOS == "windows" {
		return nil // It cannot sync a folder.
	}
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	defer folder.Close()
	return folder.Sync()
}

// writeError says what to do about the system's refusal to write.
func writeError(err error) error {
	if _, ok := errors.AsType[*fs.PathError](err); !ok {
		return err
	}
	return WithHint(fmt.Errorf("cannot write to the store: %w", err),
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
