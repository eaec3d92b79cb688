// Package files is the part of the file system that the store's promises rest on, as an interface that tests can make fail.
package files

import (
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
)

// A File is an open file.
type File interface {
	io.ReaderAt
	io.WriterAt
	io.Closer
	Name() string
	Stat() (fs.FileInfo, error)
	Truncate(size int64) error
	Sync() error
}

// A System opens and renames files.
type System interface {
	// Open takes the flags of [os.OpenFile]. A new file is its owner's alone, and an open one can be deleted.
	Open(path string, flag int) (File, error)
	Rename(from, to string) error
	// SyncFolder makes a folder's names durable.
	SyncFolder(path string) error
}

// OS is the real file system.
type OS struct{}

// Open implements [System].
func (OS) Open(path string, flag int) (File, error) {
	open := os.OpenFile
	if runtime.GOOS == "windows" {
		open = openDeletable
	}
	file, err := open(path, flag, 0o600)
	if err != nil {
		return nil, err
	}
	return file, nil
}

// openDeletable opens a file with FILE_SHARE_DELETE, which [os.Root] asks Windows for and [os.OpenFile] does not.
// Without it no process could delete the file while it is open.
func openDeletable(path string, flag int, mode fs.FileMode) (*os.File, error) {
	folder, err := os.OpenRoot(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	return folder.OpenFile(filepath.Base(path), flag, mode)
}

// Rename implements [System].
func (OS) Rename(from, to string) error { return os.Rename(from, to) }

// SyncFolder implements [System].
func (OS) SyncFolder(path string) error {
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

// ScratchPrefix starts the name of a file that is still being written.
const ScratchPrefix = "scratch-"

// Scratch creates a file with a new name in a folder.
func Scratch(system System, folder string) (File, error) {
	return system.Open(filepath.Join(folder, ScratchPrefix+rand.Text()), os.O_RDWR|os.O_CREATE|os.O_EXCL)
}

// Unnamed creates a file in a folder that goes when it is closed or collected, or its process ends.
func Unnamed(system System, folder string) (File, error) {
	file, err := Scratch(system, folder)
	if err != nil {
		return nil, err
	}
	_ = os.Remove(file.Name())
	return file, nil
}

// RemoveWhole removes a file or folder so that no reader, and no crash, finds part of it under its name.
func RemoveWhole(path string) error {
	if err := os.Remove(path); err == nil {
		return nil
	}
	doomed := filepath.Join(filepath.Dir(path), ScratchPrefix+rand.Text())
	err := os.Rename(path, doomed)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return os.RemoveAll(doomed)
}
