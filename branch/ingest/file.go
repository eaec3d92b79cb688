package ingest

import (
	"io"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/ingest/stream"
)

// A File is a transcript that has been found but not read.
type File struct {
	// Label is what to call it in a message.
	Label string
	// Host names the agent among whose sessions it was found, if it was.
	Host string
	branch.Input
	// read fetches a transcript that is not a file.
	read func() ([]byte, error)
	// pipe is the path of a pipe, or "-" for stdin. Either can be read only once.
	pipe  string
	stdin io.Reader
}

// OpenIfStartsWith returns a reader of a file or pipe that the user named, if it starts with prefix, and otherwise nil.
// What a pipe held is then kept for [File.Open].
func (f *File) OpenIfStartsWith(prefix string) (io.ReadCloser, error) {
	if f.pipe != "" {
		data, unread, err := stream.ReadUnless(prefix, f.pipe, f.stdin)
		f.pipe = ""
		f.read = func() ([]byte, error) { return data, nil }
		return unread, err
	}
	if f.Bulk || f.Path == "" || !startsWith(f.Path, prefix) {
		return nil, nil
	}
	return stream.Open(f.Path, nil)
}

// startsWith is false for a file that cannot be read, which is left for its import to report.
func startsWith(path, prefix string) bool {
	in, err := stream.Open(path, nil)
	if err != nil {
		return false
	}
	defer in.Close()
	start := make([]byte, len(prefix))
	_, err = io.ReadFull(in, start)
	return err == nil && string(start) == prefix
}

// Open returns the input to import.
func (f File) Open() (branch.Input, error) {
	input := f.Input
	if f.read == nil {
		return input, nil
	}
	data, err := f.read()
	// Nil data would mean that the input has a path to be read.
	if data == nil {
		data = []byte{}
	}
	input.Data = data
	return input, err
}
