// Package atomicfile writes a file whole or not at all.
package atomicfile

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/jevctx/jevctx/objects/internal/files"
)

// Write replaces a file with one that only its owner can read, and makes any missing folders. A symbolic link stays one.
func Write(path string, data []byte) error { return WriteOn(files.OS{}, path, data) }

// WriteOn is [Write] on another file system.
func WriteOn(system files.System, path string, data []byte) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	scratch, err := files.Scratch(system, filepath.Dir(path))
	if err != nil {
		return err
	}
	err = errors.Join(fill(scratch, data), scratch.Close())
	if err == nil {
		err = system.Rename(scratch.Name(), path)
	}
	if err != nil {
		_ = os.Remove(scratch.Name())
	}
	return err
}

// fill syncs the data, or a power cut could leave the new name on an empty file.
func fill(file files.File, data []byte) error {
	if _, err := file.WriteAt(data, 0); err != nil {
		return err
	}
	return file.Sync()
}
