package branch

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/jevctx/jevctx/branch/parallel"
	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/objects"
)

// work is an amount of history to replay.
type work struct{ commits, bytes int }

// load returns the state at head. It starts from an earlier state, if that is an ancestor's.
func (r *Repo) load(head objects.ID, session *Session) (*Session, error) {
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
		if !s.fits(commit.Commit) {
			return fmt.Errorf("commit %s does not fit its parent: %w", commit.ID.Short(), objects.ErrCorrupt)
		}
		s.apply(commit.Commit, outlines[:added])
		s.Head, outlines = commit.ID, outlines[added:]
		s.uncached.commits++
	}
	return nil
}

// fits reports whether a commit, which may come from elsewhere, can be applied.
func (s *Session) fits(c *Commit) bool {
	source, records := cmp.Or(c.Source, &s.Source), len(s.Records)
	if m := c.Messages; m != nil {
		// Outlines are positions in a record as one format reads it.
		if !m.fits(records) || source.Format != s.Source.Format && m.Count() > len(m.Append) || slices.Contains(m.Append, objects.ID{}) {
			return false
		}
		records = m.Count()
	} else if source.Format != s.Source.Format && records > 0 {
		return false
	}
	return 0 <= source.Inherited && source.Inherited <= records
}

// Appended returns the messages that the commit adds.
func (c *Commit) Appended() []objects.ID {
	if c.Messages == nil {
		return nil
	}
	return c.Messages.Append
}
