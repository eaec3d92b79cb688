//go:build !unix

package skills

import (
	"errors"
	"io"
	"os"
)

// readStart returns as much of a file as fits in buffer.
func readStart(path string, buffer []byte) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	n, err := file.Read(buffer)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return buffer[:n], err
}
