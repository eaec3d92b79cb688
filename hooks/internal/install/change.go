package install

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/jevctx/jevctx/objects/atomicfile"
	"github.com/jevctx/jevctx/objects/hint"
)

// A Change is what installing or uninstalling does to one file.
type Change struct {
	Path string

	before, after      string
	existed, willExist bool
	mode               fs.FileMode
	// keptFolder is the nearest folder above the file that is not the change's to remove.
	keptFolder string
}

// Verb names the change.
func (c Change) Verb() string {
	switch {
	case !c.existed:
		return "create"
	case !c.willExist:
		return "remove"
	}
	return "update"
}

// readFile returns a change that knows how a file is now.
func readFile(path string) (Change, error) {
	change := Change{Path: path, keptFolder: keptFolderAbove(path)}
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return change, nil
	case err != nil:
		return change, err
	case !info.Mode().IsRegular():
		return change, fmt.Errorf("%s is not a regular file", path)
	}
	data, err := os.ReadFile(path)
	change.before = string(data)
	change.existed = true
	change.mode = info.Mode()
	return change, err
}

// keptFolderAbove returns the nearest folder above a file that exists and is not jevctx's own.
func keptFolderAbove(path string) string {
	folder := filepath.Dir(path)
	for {
		parent := filepath.Dir(folder)
		_, err := os.Lstat(folder)
		isOurs := filepath.Base(folder) == "jevctx" || filepath.Base(parent) == "jevctx"
		if isUsers := err == nil && !isOurs; isUsers || parent == folder {
			return folder
		}
		folder = parent
	}
}

// apply makes all the changes or, if one fails, takes back those before it.
func apply(changes []Change) error {
	for i, change := range changes {
		err := change.put(change.after, change.willExist)
		if err == nil {
			continue
		}
		change.removeEmptyFolders()
		var undoErr error
		for _, made := range slices.Backward(changes[:i]) {
			undoErr = errors.Join(undoErr, made.put(made.before, made.existed))
		}
		err = fmt.Errorf("%s %s: %w", change.Verb(), change.Path, err)
		if undoErr != nil {
			return fmt.Errorf("%w, and undoing the other changes failed too: %w", err, undoErr)
		}
		return hint.With(err, "nothing was changed; make that file and its folder writable, and try again")
	}
	return nil
}

func (c Change) put(text string, exists bool) error {
	if !exists {
		defer c.removeEmptyFolders()
		return os.Remove(c.Path)
	}
	if err := atomicfile.Write(c.Path, []byte(text)); err != nil || !c.existed {
		return err
	}
	return os.Chmod(c.Path, c.mode)
}

func (c Change) removeEmptyFolders() {
	for folder := filepath.Dir(c.Path); folder != c.keptFolder; folder = filepath.Dir(folder) {
		// Removing fails for a folder that holds anything, but would take a link to one.
		if info, err := os.Lstat(folder); err == nil && info.IsDir() {
			_ = os.Remove(folder)
		}
	}
}
