package main

import (
	"bytes"
	"io"
	"os"
)

// writePage writes an HTML page to a file for its owner alone, since it holds a session's text, or to stdout for "-".
func (e *env) writePage(path string, write func(io.Writer) error) error {
	if path == "-" {
		return e.verbatim(write)
	}
	var page bytes.Buffer
	if err := write(&page); err != nil {
		return err
	}
	if err := os.WriteFile(path, page.Bytes(), 0o600); err != nil {
		return err
	}
	e.say("Wrote %s.", path)
	return nil
}
