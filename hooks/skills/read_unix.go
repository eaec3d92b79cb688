//go:build unix

package skills

import (
	"io/fs"
	"strings"

	"golang.org/x/sys/unix"
)

// A base is an open folder, below which files open faster. The zero base is none.
//
// System calls are most of a search's time, and an [os.File] or [os.Root] would double them.
type base struct {
	prefix string
	fd     int
}

func openBase(dir string) base {
	fd, err := unix.Open(dir, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return base{}
	}
	return base{dir + "/", fd}
}

func (b base) close() {
	if b.prefix != "" {
		_ = unix.Close(b.fd)
	}
}

// readStart returns as much of a file as fits in buffer.
func (b base) readStart(path string, buffer []byte) ([]byte, error) {
	from := unix.AT_FDCWD
	rest, below := strings.CutPrefix(path, b.prefix)
	if below && b.prefix != "" {
		from = b.fd
	}
	// Without O_NONBLOCK, a named pipe in a skill's place would hang the hook.
	file, err := unix.Openat(from, rest, unix.O_RDONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	n := 0
	if err == nil {
		n, err = unix.Read(file, buffer)
		_ = unix.Close(file)
	}
	switch err { //nolint:errorlint // System calls return bare numbers.
	case nil:
		return buffer[:n], nil
	case unix.EINTR:
		return b.readStart(path, buffer)
	}
	return nil, &fs.PathError{Op: "read", Path: path, Err: err}
}
