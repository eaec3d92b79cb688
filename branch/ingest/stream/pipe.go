package stream

import (
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/jevctx/jevctx/objects/hint"
)

// writerTimeout is how long a named pipe may go without a writer.
const writerTimeout = 2 * time.Second

// openFile opens a file or a pipe. It refuses a device, which could keep a reader waiting for ever.
func openFile(path string) (*os.File, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil, path == os.DevNull, path == "/dev/stdin":
	case info.Mode()&fs.ModeDevice != 0:
		return nil, hint.With(fmt.Errorf("%s is a device", path), "give a file, or - for stdin")
	case info.Mode()&fs.ModeNamedPipe != 0:
		return openPipe(path)
	}
	return os.Open(path)
}

// openPipe gives up on a pipe that nothing writes to, since opening it waits for a writer.
func openPipe(path string) (*os.File, error) {
	var file *os.File
	opened := make(chan error, 1)
	// os.Open does not panic.
	go func() {
		var err error
		file, err = os.Open(path)
		opened <- err
	}()
	select {
	case err := <-opened:
		return file, err
	case <-time.After(writerTimeout):
		cause := fmt.Errorf("%s is a pipe that nothing writes to", path)
		return nil, hint.With(cause, "start its writer first, or pipe into - instead")
	}
}
