// Package ingest finds the transcripts to import: in files, folders and pipes, and among the hosts' own sessions.
package ingest

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/ingest/stream"
	"github.com/jevctx/jevctx/branch/internal/folders"
	"github.com/jevctx/jevctx/objects/hint"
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
func (f File) Open() (input branch.Input, err error) {
	input = f.Input
	if f.read != nil {
		if input.Data, err = f.read(); input.Data == nil {
			input.Data = []byte{}
		}
	}
	return input, err
}

// Find turns a command's arguments into transcripts. A path is a file, a folder or "-".
// With none it finds the latest session of folder, or with all set, every session of every host.
func Find(paths []string, all bool, folder string, stdin io.Reader) ([]File, error) {
	if len(paths) == 0 {
		return findInHosts(all, folder)
	}
	if all {
		return nil, hint.With(errors.New("--all takes no path"), "leave out one or the other")
	}
	var files []File
	for _, path := range paths {
		found, err := findAt(path, folder, stdin)
		if err != nil {
			return nil, err
		}
		files = append(files, found...)
	}
	return files, nil
}

func findAt(path, folder string, stdin io.Reader) ([]File, error) {
	piped := File{Label: path, Input: branch.Input{ImportedIn: folder}, pipe: path, stdin: stdin}
	piped.read = func() ([]byte, error) { return stream.Read(path, stdin) }
	if path == "-" {
		piped.Label = "stdin"
		return []File{piped}, nil
	}
	info, err := os.Stat(path)
	if err != nil {
		return nil, hint.With(fmt.Errorf("%s: %w", path, errors.Unwrap(err)), "give a transcript, a folder of them, or - for stdin")
	}
	absolute, err := filepath.Abs(path)
	switch {
	case err != nil:
		return nil, err
	case info.Mode().IsRegular():
		return []File{{Label: path, Input: branch.Input{Path: absolute, ImportedIn: folder}}}, nil
	case !info.IsDir():
		return []File{piped}, nil
	}
	var files []File
	for name, err := range folders.Files(path, nil) {
		if err != nil {
			return nil, fmt.Errorf("look for transcripts in %s: %w", path, err)
		}
		// A pipe or a device is no saved session, even behind a link.
		info, err := os.Stat(name)
		if !mayBeTranscript(name) || err == nil && !info.Mode().IsRegular() {
			continue
		}
		relative, err := filepath.Rel(path, name)
		if err != nil {
			return nil, fmt.Errorf("look for transcripts in %s: %w", path, err)
		}
		files = append(files, File{Label: name, Input: branch.Input{Path: filepath.Join(absolute, relative), Bulk: true}})
	}
	if len(files) == 0 {
		return nil, hint.With(fmt.Errorf("%s holds no .jsonl or .json file", path), "name the file itself if it has another ending")
	}
	return files, nil
}

func mayBeTranscript(name string) bool {
	name = strings.TrimSuffix(strings.TrimSuffix(name, ".gz"), ".zst")
	return slices.Contains([]string{".jsonl", ".json", ".traj"}, filepath.Ext(name)) && !strings.HasSuffix(name, ".meta.json")
}
