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

// Find turns a command's arguments into transcripts. A path is a file, a folder or "-".
// With none it finds the latest session of folder, or with all set, every session of every host.
func Find(paths []string, all bool, folder string, stdin io.Reader) ([]File, error) {
	if len(paths) == 0 {
		if all {
			return everySession()
		}
		return latestSession(folder)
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
		cause := fmt.Errorf("%s: %w", path, errors.Unwrap(err))
		return nil, hint.With(cause, "give a transcript, a folder of them, or - for stdin")
	}
	absolute, err := filepath.Abs(path)
	switch {
	case err != nil:
		return nil, fmt.Errorf("find %s: %w", path, err)
	case info.Mode().IsRegular():
		return []File{{Label: path, Input: branch.Input{Path: absolute, ImportedIn: folder}}}, nil
	case !info.IsDir():
		return []File{piped}, nil
	}
	return findInFolder(path, absolute)
}

// findInFolder returns the files that may be transcripts, at any depth. Their labels start with path.
func findInFolder(path, absolute string) ([]File, error) {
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
		input := branch.Input{Path: filepath.Join(absolute, relative), Bulk: true}
		files = append(files, File{Label: name, Input: input})
	}
	if len(files) == 0 {
		cause := fmt.Errorf("%s holds no .jsonl or .json file", path)
		return nil, hint.With(cause, "name the file itself if it has another ending")
	}
	return files, nil
}

func mayBeTranscript(name string) bool {
	name = strings.TrimSuffix(strings.TrimSuffix(name, ".gz"), ".zst")
	// Claude Code keeps such a file beside each subagent's transcript.
	isMetadata := strings.HasSuffix(name, ".meta.json")
	return !isMetadata && slices.Contains([]string{".jsonl", ".json", ".traj"}, filepath.Ext(name))
}
