package branch

import (
	"slices"

	"github.com/jevctx/jevctx/branch/parallel"
	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/objects"
)

// work is an amount of history to replay.
type work struct{ commits, bytes int }

// load returns the state at head. It starts from the named branch's cached state, if that is an ancestor's.
func (r *Repo) load(head objects.ID, cacheOf string) (*Session, error) {
	session := r.cached(cacheOf)
	log, err := r.Log(head, session.Head, 0)
	if err != nil {
		return nil, err
	}
	if len(log) > 0 && log[len(log)-1].Parent() != session.Head {
		session = r.newSession("")
	}
	slices.Reverse(log)
	return session, session.replay(log)
}

// replay applies commits, oldest first.
func (s *Session) replay(log []Logged) error {
	var ids []objects.ID
	var formats []transcript.Format
	format := s.Source.Format
	for _, commit := range log {
		if commit.Source != nil {
			format = commit.Source.Format
		}
		for _, id := range commit.Appended() {
			ids, formats = append(ids, id), append(formats, format)
		}
	}
	if err := s.fetch(ids); err != nil {
		return err
	}
	outlines := make([]outline, len(ids))
	parallel.For(len(ids), func(i int) { outlines[i] = outlineOf(formats[i], s.data[ids[i]]) })
	for _, id := range ids {
		s.uncached.bytes += len(s.data[id])
	}
	for _, commit := range log {
		added := len(commit.Appended())
		s.apply(commit.Commit, outlines[:added])
		s.Head, outlines = commit.ID, outlines[added:]
		s.uncached.commits++
	}
	return nil
}

// Appended returns the messages that the commit adds.
func (c *Commit) Appended() []objects.ID {
	if c.Messages == nil {
		return nil
	}
	return c.Messages.Append
}
