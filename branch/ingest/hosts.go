package ingest

import (
	"errors"
	"io"
	"slices"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/hosts"
	"github.com/jevctx/jevctx/branch/ingest/stream"
	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/objects/hint"
)

func findInHosts(all bool, folder string) ([]File, error) {
	within, where := folder, " for "+folder
	if all {
		within, where = "", ""
	} else if folder == "" {
		return nil, branch.ErrNoFolder
	}
	found, err := hosts.Sessions(within, peekSession)
	if err != nil {
		return nil, err
	}
	var files []File
	for _, session := range found {
		file := File{Label: session.Path, Host: session.Host.Name, Input: branch.Input{Path: session.Path, Bulk: all}}
		if session.Export != nil {
			file.Path, file.read = "", session.Export
		}
		if !all && !session.Subagent {
			file.ImportedIn = folder
			return []File{file}, nil
		} else if all {
			files = append(files, file)
		}
	}
	if len(files) == 0 {
		return nil, hint.With(errors.New("found no session of Pi, OpenCode, Claude Code or Codex"+where), "name a transcript file")
	}
	// Oldest first, so that a session is in the store before its forks.
	slices.Reverse(files)
	return files, nil
}

// peekSession reads as little of a file as tells its session, and whether that has begun.
func peekSession(path string, format transcript.Format) (transcript.Meta, bool) {
	const firstRead, lastRead = 64 << 10, 64 << 20
	in, err := stream.Open(path, nil)
	if err != nil {
		return transcript.Meta{}, false
	}
	defer in.Close()
	var head []byte
	for size := firstRead; size <= lastRead; size *= 4 {
		more, err := io.ReadAll(io.LimitReader(in, int64(size-len(head))))
		head = append(head, more...)
		doc, splitErr := transcript.Split(head)
		if splitErr == nil && doc.Format == format && doc.HasBegun() {
			return doc.Meta, true
		}
		if err != nil || len(head) < size {
			break
		}
	}
	return transcript.Meta{}, false
}
