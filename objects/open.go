package objects

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/jevctx/jevctx/objects/hint"
	"github.com/jevctx/jevctx/objects/internal/logfile"
)

func (d *disk) snapshot() (contents, error) { return d.current() }

// current returns the store as it is now. It keeps the reader, so that the next call reads only what is new.
func (d *disk) current() (*diskSnapshot, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.reader != nil && d.hasCurrentFiles(d.reader) {
		if err := d.reader.catchUp(); err == nil {
			return d.share(), nil
		}
	}
	d.dropReader()
	r, err := d.openReader()
	if err != nil {
		return nil, err
	}
	if err := r.catchUp(); err != nil {
		r.close()
		return nil, err
	}
	d.reader = r
	return d.share(), nil
}

// lastSeen returns the store as this process last saw it, which costs no system call.
func (d *disk) lastSeen() (*diskSnapshot, error) {
	d.mu.Lock()
	if d.reader == nil {
		d.mu.Unlock()
		return d.current()
	}
	defer d.mu.Unlock()
	return d.share(), nil
}

// openReader returns a reader that has read nothing yet.
func (d *disk) openReader() (*reader, error) {
	if _, err := d.checkFormat(); err != nil {
		return nil, err
	}
	missing := 0
	for {
		listed, err := d.list()
		if err != nil {
			return nil, err
		}
		if listed.generation == 0 && listed.hasIndex() {
			return nil, hint.With(fmt.Errorf("%w: the log is missing from %s", ErrCorrupt, d.root),
				"restore it from a backup, or delete that folder to start afresh")
		}
		if listed.generation == 0 {
			return newReader(nil, listed), nil
		}
		log, err := logfile.Open(d.files, d.logPath(listed.generation), os.O_RDONLY)
		if errors.Is(err, fs.ErrNotExist) && listed.generation != missing {
			missing = listed.generation // gc has just replaced it, so list the folder again.
			continue
		}
		if err != nil {
			return nil, fmt.Errorf("%w: %w", ErrRead, err)
		}
		return newReader(log, listed), nil
	}
}

// share returns a snapshot of all that the reader has read. The caller holds d.mu.
func (d *disk) share() *diskSnapshot {
	r := d.reader
	r.users.Add(1)
	r.mu.Lock()
	defer r.mu.Unlock()
	return &diskSnapshot{disk: d, reader: r, end: r.end}
}

// hasCurrentFiles reports whether r has the files that a new reader would open.
func (d *disk) hasCurrentFiles(r *reader) bool {
	listed, err := d.list()
	if err != nil || r.log == nil || listed.generation != r.generation {
		return false
	}
	if !slices.Equal(r.chain, indexPaths(listed.chain())) {
		return false
	}
	// A store that was deleted or restored has another log under the same name.
	named, err := os.Stat(d.logPath(r.generation))
	if err != nil {
		return false
	}
	opened, err := r.log.Stat()
	return err == nil && os.SameFile(named, opened)
}

func (d *disk) close() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.dropReader()
}

func (d *disk) dropReader() {
	if d.reader != nil {
		d.reader.close()
		d.reader = nil
	}
}
