//go:build unix

package skills

import (
	"io/fs"
	"syscall"
)

// readStart returns as much of a file as fits in buffer.
// It makes three system calls where an [os.File] makes more, and those are most of a search's time.
func readStart(path string, buffer []byte) ([]byte, error) {
	// Without O_NONBLOCK, a named pipe in a skill's place would hang the hook.
	file, err := syscall.Open(path, syscall.O_RDONLY|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0)
	n := 0
	if err == nil {
		n, err = syscall.Read(file, buffer)
		_ = syscall.Close(file)
	}
	switch err { //nolint:errorlint // System calls return bare numbers.
	case nil:
		return buffer[:n], nil
	case syscall.EINTR:
		return readStart(path, buffer)
	}
	return nil, &fs.PathError{Op: "read", Path: path, Err: err}
}
