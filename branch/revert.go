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
func (f *wholeFile) isOtherFileOfThread(s *Session) bool {
	isSameThread := f.Format == transcript.Codex && f.Meta.Session != "" && f.isOf(s.Source)
	return isSameThread && s.Source.Inherited < len(s.Records) && s.Records[s.Source.Inherited].ID != f.delta.ids[0]
}

// reverts reports whether a transcript is a file that Codex began for the session's thread after the session's own.
func (f *wholeFile) reverts(s *Session) bool {
	if !f.isOtherFileOfThread(s) {
		return false
	}
	// After a revert of the first turn nothing holds, and only the file's name, THREAD_FILE, shows what it is.
	name := filepath.Base(f.input.Path)
	if f.Meta.ParentBytes == 0 && !strings.Contains(name, cmp.Or(f.Meta.Agent, f.Meta.Session)+"_") {
		return false
	}
	began := transcript.Parse(f.Format, f.Pieces[0].Record).Time
	ownBegan := s.Entries[s.Source.Inherited].Time
	return cmp.Or(cmp.Compare(began, ownBegan), cmp.Compare(name, filepath.Base(s.Source.Path))) > 0
}

// rebase gives a thread's branch the history that another of its files relies on, and places the file after that.
func (r *Repo) rebase(ctx context.Context, s *Session, f *wholeFile) (*Session, error) {
	if f.Meta.ParentBytes == 0 {
		return s, nil
	}
	path, found := hosts.FindSession(f.Format, f.Meta.Parent, f.input.Path)
	var err error
	if found && !r.importing[path] {
		s, err = r.importParent(ctx, path, s.Name, s.Name, f)
		if err != nil {
			return nil, err
		}
	} else if !hosts.IsFileOf(s.Source.Path, f.Meta.Parent) {
		return s, nil
	}
	f.delta.first, err = recordsWithin(s, f.Meta.ParentBytes)
	return s, err
}
