// Package atomicfile writes a file whole or not at all.
package atomicfile

import (
	"os"
	"path/filepath"

	"github.com/jevctx/jevctx/objects/internal/files"
)

// Write replaces a file with one that only its owner can read, and makes any missing folders. A symbolic link stays one.
func Write(path string, data []byte) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return files.Replace(files.OS{}, path, true, data)
}
