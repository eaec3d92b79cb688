package objects

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/jevctx/jevctx/objects/internal/field"
)

func (d *disk) cachePath(name string) string {
	return filepath.Join(d.root, cacheFolder, Sum(Text, []byte(name)).String()[:32])
}

func (d *disk) readCache(name string) []byte {
	file, err := os.ReadFile(d.cachePath(name))
	if err != nil {
		return nil
	}
	data, _ := field.CutSum(file)
	return data
}

// writeCache needs no sync and no rename, since a file that is not whole fails its checksum and reads as absent.
func (d *disk) writeCache(name string, data []byte) error {
	if err := d.makeFolder(); err != nil {
		return writeError(err)
	}
	if err := os.MkdirAll(d.path(cacheFolder), 0o700); err != nil {
		return writeError(err)
	}
	// ext4 flushes a file that is truncated and written again, but not a new one.
	path := d.cachePath(name)
	_ = os.Remove(path)
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if errors.Is(err, fs.ErrNotExist) {
		return nil // gc has just dropped the caches, this one with them.
	}
	if err != nil {
		return writeError(err)
	}
	_, err = file.Write(data)
	if err == nil {
		_, err = file.Write(field.Sum(data))
	}
	return writeError(errors.Join(err, file.Close()))
}
