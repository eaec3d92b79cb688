package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/jevctx/jevctx/cmd/jevctx/internal/report"
	"github.com/jevctx/jevctx/objects/atomicfile"
	"github.com/jevctx/jevctx/objects/hint"
)

// checkPagePath refuses a path where a page would replace anything but an earlier page.
// With the page's name forgotten, "--html *.jsonl" names a transcript.
func checkPagePath(path string) error {
	if path == "" || path == "-" {
		return nil
	}
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		if _, err := os.Stat(filepath.Dir(path)); err != nil {
			return fmt.Errorf("write %s: %w", path, err)
		}
		return nil
	}
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		return hint.With(fmt.Errorf("%s is not a regular file", path), "name a file, or - for stdout")
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if info.Size() > 0 && !report.IsPage(file) {
		return hint.With(fmt.Errorf("%s is not a jevctx page, so it is not replaced", path), "give the page a name of its own, as in --html page.html")
	}
	return nil
}

// writePage writes a page that only its owner can read, since it holds a session's text.
func (e *env) writePage(path string, write func(io.Writer) error) error {
	if path == "-" {
		return e.verbatim(write)
	}
	var page bytes.Buffer
	if err := write(&page); err != nil {
		return err
	}
	// A replay can take long, and a file may have appeared since.
	if err := checkPagePath(path); err != nil {
		return err
	}
	if err := atomicfile.Write(path, page.Bytes()); err != nil {
		return err
	}
	e.say("Wrote %s.", path)
	return nil
}
