//go:build !unix

package skills

import (
	"errors"
	"io"
	"os"
)

// A base is a folder of skills. Only on Unix is it held open.
type base struct{}

func openBase(string) base { return base{} }

func (base) close() {}

// readStart returns as much of a file as fits in buffer.
func (base) readStart(path string, buffer []byte) ([]byte, error) {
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
