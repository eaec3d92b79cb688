package objects

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/zeebo/xxh3"

	"github.com/jevctx/jevctx/objects/internal/files"
)

func (d *disk) cachePath(name string) string {
	return filepath.Join(d.root, cacheFolder, Sum(Text, []byte(name)).String()[:32])
}

func (d *disk) readCache(name string) []byte {
	file, err := os.ReadFile(d.cachePath(name))
	if err != nil {
		return nil
	}
	data, _ := cutSum(file)
	return data
}

func (d *disk) writeCache(name string, data []byte) error {
	if err := d.makeFolder(); err != nil {
		return writeError(err)
	}
	if err := os.MkdirAll(d.path(cacheFolder), 0o700); err != nil {
		return writeError(err)
	}
	// ext4 flushes a file that is renamed over another, which a cache does not need.
	path := d.cachePath(name)
	_ = os.Remove(path)
	err := files.Replace(d.files, path, false, data, le.AppendUint64(nil, xxh3.Hash(data)))
	if errors.Is(err, fs.ErrNotExist) {
		return nil // gc has just dropped the caches, this one with them.
	}
	return writeError(err)
}
