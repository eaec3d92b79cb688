package objects

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/jevctx/jevctx/objects/hint"
)

// list returns the newest log's generation and the folder's names.
func (d *disk) list() (generation int, names []string, err error) {
	listed, err := os.ReadDir(d.root)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil, nil
	}
	for _, file := range listed {
		names = append(names, file.Name())
		generation = max(generation, logGeneration(file.Name()))
	}
	return generation, names, err
}

// logGeneration returns 0 for a name that is no log's.
func logGeneration(name string) (generation int) {
	if !strings.HasPrefix(name, "log-") {
		return 0
	}
	if _, err := fmt.Sscanf(name, logName, &generation); err != nil || fmt.Sprintf(logName, generation) != name {
		return 0
	}
	return generation
}

// openLog returns a reader that has read nothing yet, and the names beside its log.
func (d *disk) openLog() (*reader, []string, error) {
	if _, err := d.checkFormat(); err != nil {
		return nil, nil, err
	}
	for missing := 0; ; {
		generation, names, err := d.list()
		if generation == 0 && slices.ContainsFunc(names, func(name string) bool { return parseIndexName(d.root, name) != nil }) {
			return nil, nil, hint.With(fmt.Errorf("%w: the log is missing from %s", ErrCorrupt, d.root),
				"restore it from a backup, or delete that folder to start afresh")
		}
		r := newReader(generation, chainIndexes(d.root, generation, names))
		if err != nil || generation == 0 {
			return r, names, err
		}
		r.log.system = d.files
		r.log.File, err = d.files.Open(d.logPath(generation), os.O_RDONLY)
		if !errors.Is(err, fs.ErrNotExist) || generation == missing {
			return r, names, err
		}
		missing = generation // gc has just replaced it.
	}
}

func (d *disk) snapshot() (contents, error) { return d.present() }

// present returns the store as it is now. It keeps the reader, so that the next call reads only what is new.
func (d *disk) present() (*diskSnapshot, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.reader != nil && d.stillReads(d.reader) && d.reader.catchUp() == nil {
		return d.share(), nil
	}
	d.dropReader()
	r, _, err := d.openLog()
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

// recent returns the store as this process last saw it, which costs no system call.
func (d *disk) recent() (*diskSnapshot, error) {
	d.mu.Lock()
	if d.reader == nil {
		d.mu.Unlock()
		return d.present()
	}
	defer d.mu.Unlock()
	return d.share(), nil
}

// share returns a snapshot of all that the reader has read. The caller holds d.mu.
func (d *disk) share() *diskSnapshot {
	r := d.reader
	r.users.Add(1)
	r.mu.Lock()
	defer r.mu.Unlock()
	return &diskSnapshot{disk: d, reader: r, end: r.end}
}

// stillReads reports whether r has the files that a new reader would open.
func (d *disk) stillReads(r *reader) bool {
	generation, names, err := d.list()
	if err != nil || generation == 0 || generation != r.generation || !slices.Equal(r.chain, indexPaths(chainIndexes(d.root, generation, names))) {
		return false
	}
	// A store that was deleted or restored has another log under the same name.
	named, err := os.Stat(d.logPath(generation))
	opened, openedErr := r.log.Stat()
	return err == nil && openedErr == nil && os.SameFile(named, opened)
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
