package branch

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/jevctx/jevctx/branch/hosts"
	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/objects"
)

// Gathered is a transcript that has been found but not read.
type Gathered struct {
	// Label is what to call it in a message.
	Label string
	// Host names the agent among whose sessions it was found, if it was.
	Host string
	Input
	// read fetches a transcript that is not a file.
	read func() ([]byte, error)
}

// Open returns the input to import.
func (g Gathered) Open() (input Input, err error) {
	input = g.Input
	if g.read != nil {
		if input.Data, err = g.read(); input.Data == nil {
			input.Data = []byte{}
		}
	}
	return input, err
}

// Gather turns a command's arguments into transcripts. A path is a file, a folder or "-".
// With none it finds the latest session of folder, or with all set, every session of every host.
func Gather(paths []string, all bool, folder string, stdin io.Reader) ([]Gathered, error) {
	if len(paths) == 0 {
		return gatherFromHosts(all, folder)
	}
	if all {
		return nil, objects.WithHint(errors.New("--all takes no path"), "leave out one or the other")
	}
	var files []Gathered
	for _, path := range paths {
		found, err := gatherPath(path, folder, stdin)
		if err != nil {
			return nil, err
		}
		files = append(files, found...)
	}
	return files, nil
}

func gatherPath(path, folder string, stdin io.Reader) ([]Gathered, error) {
	piped := Gathered{Label: path, Input: Input{ImportedIn: folder}, read: func() ([]byte, error) { return ReadInput(path, stdin) }}
	if path == "-" {
		piped.Label = "stdin"
		return []Gathered{piped}, nil
	}
	info, err := os.Stat(path)
	if err != nil {
		return nil, objects.WithHint(fmt.Errorf("%s: %w", path, errors.Unwrap(err)), "give a transcript, a folder of them, or - for stdin")
	}
	absolute, err := filepath.Abs(path)
	switch {
	case err != nil:
		return nil, err
	case info.Mode().IsRegular():
		return []Gathered{{Label: path, Input: Input{Path: absolute, ImportedIn: folder}}}, nil
	case !info.IsDir():
		return []Gathered{piped}, nil
	}
	var files []Gathered
	err = fs.WalkDir(os.DirFS(absolute), ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || !mayBeTranscript(name) {
			return err
		}
		// A pipe or a device is no saved session, even behind a link.
		if info, err := os.Stat(filepath.Join(absolute, name)); err != nil || info.Mode().IsRegular() {
			files = append(files, Gathered{Label: filepath.Join(path, name), Input: Input{Path: filepath.Join(absolute, name), Bulk: true}})
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if len(files) == 0 {
		return nil, objects.WithHint(fmt.Errorf("%s holds no .jsonl or .json file", path), "name the file itself if it has another ending")
	}
	return files, nil
}

func mayBeTranscript(name string) bool {
	name = strings.TrimSuffix(strings.TrimSuffix(name, ".gz"), ".zst")
	return slices.Contains([]string{".jsonl", ".json", ".traj"}, filepath.Ext(name)) && !strings.HasSuffix(name, ".meta.json")
}

func gatherFromHosts(all bool, folder string) ([]Gathered, error) {
	within, where := folder, " for "+folder
	if all {
		within, where = "", ""
	} else if folder == "" {
		return nil, errNoFolder
	}
	found, err := hosts.Sessions(within, peekSession)
	if err != nil {
		return nil, err
	}
	var files []Gathered
	for _, session := range found {
		file := Gathered{Label: session.Path, Host: session.Host.Name, Input: Input{Path: session.Path, Bulk: all}}
		if session.Export != nil {
			file.Path, file.read = "", session.Export
		}
		if !all && !session.Subagent {
			file.ImportedIn = folder
			return []Gathered{file}, nil
		} else if all {
			files = append(files, file)
		}
	}
	if len(files) == 0 {
		return nil, objects.WithHint(errors.New("found no session of Pi, OpenCode, Claude Code or Codex"+where), "name a transcript file")
	}
	// Oldest first, so that a session is in the store before its forks.
	slices.Reverse(files)
	return files, nil
}

// NotATranscript reports whether an import failed because the file holds no conversation.
func NotATranscript(err error) bool {
	return errors.Is(err, transcript.ErrNoConversation) || errors.As(err, new(unsplitError))
}

// An unsplitError says why a file cannot be cut into records.
type unsplitError struct{ error }

func (e unsplitError) Unwrap() error { return e.error }
