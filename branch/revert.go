package branch

import (
	"cmp"
	"context"
	"path/filepath"
	"strings"

	"github.com/jevctx/jevctx/branch/hosts"
	"github.com/jevctx/jevctx/branch/transcript"
)

// Codex never rewrites a file. When the user reverts a thread, it carries the thread on in a new file, which has the
// same session id and names the part of an earlier file that still holds. The thread's branch follows the newest file.

// isOtherFileOfThread reports whether a transcript is of the session's Codex thread, and has another header.
func (s *Session) isOtherFileOfThread(doc transcript.Document, u *update) bool {
	isSameThread := doc.Format == transcript.Codex && doc.Meta.Session != "" && s.Source.describes(doc)
	return isSameThread && s.Source.Inherited < len(s.Records) && s.Records[s.Source.Inherited].ID != u.ids[0]
}

// isRevertedBy reports whether a transcript is a file that Codex began for the session's thread after the session's own.
func (s *Session) isRevertedBy(doc transcript.Document, u *update, path string) bool {
	if !s.isOtherFileOfThread(doc, u) {
		return false
	}
	// After a revert of the first turn nothing holds, and only the file's name, THREAD_FILE, shows what it is.
	name := filepath.Base(path)
	if doc.Meta.ParentBytes == 0 && !strings.Contains(name, threadOf(doc)+"_") {
		return false
	}
	began := transcript.Parse(doc.Format, doc.Pieces[0].Record).Time
	ownBegan := s.Entries[s.Source.Inherited].Time
	return cmp.Or(cmp.Compare(began, ownBegan), cmp.Compare(name, filepath.Base(s.Source.Path))) > 0
}

func threadOf(doc transcript.Document) string { return cmp.Or(doc.Meta.Agent, doc.Meta.Session) }

// rebase gives a thread's branch the history that another of its files relies on, and places the update after that.
func (r *Repo) rebase(ctx context.Context, s *Session, doc transcript.Document, u *update, input Input) (*Session, error) {
	if doc.Meta.ParentBytes == 0 {
		return s, nil
	}
	path, found := hosts.FindSession(doc.Format, doc.Meta.Parent, input.Path)
	var err error
	if found && !r.importing[path] {
		s, err = r.importParent(ctx, path, s.Name, s.Name, input)
		if err != nil {
			return nil, err
		}
	} else if !hosts.IsFileOf(s.Source.Path, doc.Meta.Parent) {
		return s, nil
	}
	u.first, err = s.recordsWithin(doc.Meta.ParentBytes)
	return s, err
}
