package objects

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/rogpeppe/go-internal/robustio"

	"github.com/jevctx/jevctx/objects/atomicfile"
	"github.com/jevctx/jevctx/objects/hint"
	"github.com/jevctx/jevctx/objects/internal/logfile"
)

// formatVersion goes up when an earlier release could misread what this one writes.
// Format 2 differs from format 1 only in the fields that a commit may have.
const formatVersion = 2

const formatText = "jevctx store format %d\n"

// checkFormat returns the store's format, or 0 if there is no store. It refuses one that this release cannot read.
func (d *disk) checkFormat() (version int, _ error) {
	// Windows refuses to open a file while another process is renaming it, as the store's first writer may be.
	text, err := robustio.ReadFile(d.path(formatFile))
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	}
	if err != nil {
		return 0, hint.With(fmt.Errorf("open the store: %w", err),
			"check the folder and its permissions, or name another with --store")
	}
	_, err = fmt.Sscanf(string(text), formatText, &version)
	if err != nil || version < 1 {
		return 0, hint.With(fmt.Errorf("%w: %s names no format", ErrCorrupt, d.path(formatFile)),
			"delete that file, then run 'jevctx fsck'")
	}
	if version > formatVersion {
		err := fmt.Errorf("the store in %s has format %d, newer than this jevctx can read (%d)",
			filepath.Dir(d.root), version, formatVersion)
		return 0, hint.With(err, "upgrade jevctx; the store was not touched")
	}
	return version, nil
}

// makeFolder makes sure of a folder that this release may write to.
func (d *disk) makeFolder() error {
	version, err := d.checkFormat()
	if version > 0 || err != nil {
		return err
	}
	return os.MkdirAll(d.root, 0o700)
}

// create writes the files of a store that has no log. The caller holds the write lock.
func (d *disk) create() error {
	if err := d.writeFormat(); err != nil {
		return err
	}
	return atomicfile.WriteOn(d.files, d.logPath(1), logfile.Empty())
}

// raiseFormat gives an older store this release's format. The caller holds the write lock.
func (d *disk) raiseFormat() error {
	version, err := d.checkFormat()
	if version == formatVersion || err != nil {
		return err
	}
	if err := d.writeFormat(); err != nil {
		return err
	}
	return d.files.SyncFolder(d.root)
}

func (d *disk) writeFormat() error {
	return atomicfile.WriteOn(d.files, d.path(formatFile), fmt.Appendf(nil, formatText, formatVersion))
}

// syncFolders makes the path to a new log durable.
func (d *disk) syncFolders() error {
	store := filepath.Dir(d.root)
	// The folder above the store need not be ours to open.
	_ = d.files.SyncFolder(filepath.Dir(store))
	return errors.Join(d.files.SyncFolder(d.root), d.files.SyncFolder(store))
}
