package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/ingest"
	"github.com/jevctx/jevctx/cmd/jevctx/internal/replay"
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
		return fmt.Errorf("write the page: %w", err)
	}
	if !info.Mode().IsRegular() {
		return hint.With(fmt.Errorf("%s is not a regular file", path), "name a file, or - for stdout")
	}
	file, err := os.Open(path)
	if err != nil {
		return fmt.Errorf("check that the file is an earlier page: %w", err)
	}
	defer file.Close()
	if info.Size() > 0 && !report.IsPage(file) {
		return hint.With(fmt.Errorf("%s is not a jevctx page, so it is not replaced", path),
			"give the page a name of its own, as in --html page.html")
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
		return fmt.Errorf("write the page: %w", err)
	}
	e.say("Wrote %s.", path)
	return nil
}

// writeSessionPage writes the page of a revision, which the user has named so.
func (e *env) writeSessionPage(ctx context.Context, path, name string, revision report.Revision) error {
	_, tip, err := e.repo.Locate(name, e.folder)
	if err != nil {
		return err
	}
	revision.Branch = tip.Name
	if tip.Name == "" {
		if revision.Branch, err = e.branchHolding(revision.Session); err != nil {
			return fmt.Errorf("find the branch of %s: %w", name, err)
		}
	}
	revision.Replay = func() (*replay.Report, error) { return e.replayOf(ctx, revision.Session) }
	return e.writePage(path, func(w io.Writer) error { return report.WriteSession(w, revision) })
}

// branchHolding returns the latest branch of a commit's session that has the commit in its history, or "".
func (e *env) branchHolding(s *branch.Session) (string, error) {
	tips, err := e.repo.Branches("")
	if err != nil {
		return "", err
	}
	if i := slices.IndexFunc(tips, func(tip branch.Tip) bool { return tip.Head == s.Head }); i >= 0 {
		return tips[i].Name, nil
	}
	for _, tip := range tips {
		if tip.Source.Format != s.Source.Format || tip.Source.Session != s.Source.Session {
			continue
		}
		newer, err := e.repo.Log(tip.Head, s.Head, 0)
		if err != nil {
			return "", err
		}
		// A log that never meets the commit goes back to the first one, which has no parent.
		if newer[len(newer)-1].Parent() == s.Head {
			return tip.Name, nil
		}
	}
	return "", nil
}

// replayOf replays one stored session as 'jevctx replay' would its file. That asks no one but the local judge.
func (e *env) replayOf(ctx context.Context, s *branch.Session) (*replay.Report, error) {
	var transcript bytes.Buffer
	if err := s.Export(&transcript); err != nil {
		return nil, fmt.Errorf("read the transcript: %w", err)
	}
	command := replayCmd{Paths: []string{"-"}}
	options, err := command.options(e)
	if err != nil {
		return nil, err
	}
	return replay.Run(ctx, []ingest.File{{Input: branch.Input{Data: transcript.Bytes()}}}, options)
}
