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

// latestSession returns the newest session that a host keeps for a folder, and that is no subagent's.
func latestSession(folder string) ([]File, error) {
	if folder == "" {
		return nil, branch.ErrNoFolder
	}
	sessions, err := hosts.Sessions(folder, peekSession)
	if err != nil {
		return nil, err
	}
	for _, session := range sessions {
		if !session.Subagent {
			file := fileOf(session)
			file.ImportedIn = folder
			return []File{file}, nil
		}
	}
	return nil, noSession(" for " + folder)
}

// everySession returns the sessions of all hosts, oldest first, so that a session is in the store before its forks.
func everySession() ([]File, error) {
	sessions, err := hosts.Sessions("", peekSession)
	if err != nil {
		return nil, err
	}
	if len(sessions) == 0 {
		return nil, noSession("")
	}
	var files []File
	for _, session := range slices.Backward(sessions) {
		file := fileOf(session)
		file.Bulk = true
		files = append(files, file)
	}
	return files, nil
}

func fileOf(session hosts.Session) File {
	file := File{Label: session.Path, Host: session.Host.Name, read: session.Export}
	if session.Export == nil {
		file.Path = session.Path
	}
	return file
}

func noSession(where string) error {
	return hint.With(errors.New("found no session of Pi, OpenCode, Claude Code or Codex"+where), "name a transcript file")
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
