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

// decisionWork says what replaying the commit's decisions takes, as the bytes of messages that would take as long.
func (c *Commit) decisionWork() (bytes int) {
	const each = 2 << 10
	for i := range c.Changes {
		bytes += each + len(c.Changes[i].Shown)
	}
	return bytes
}

// load returns the session at head. It replays only the commits since known, if that is an ancestor.
func (r *Repo) load(head objects.ID, known *Session) (*Session, error) {
	log, err := r.Log(head, known.Head, 0)
	if err != nil {
		return nil, err
	}
	if len(log) > 0 && log[len(log)-1].Parent() != known.Head {
		known = r.emptySession("")
	}
	slices.Reverse(log)
	if err := checkFit(&known.State, log); err != nil {
		return nil, err
	}
	changes, size, err := r.outlineCommits(known, log)
	if err != nil {
		return nil, err
	}
	s := known.after(changes...)
	s.repo = r
	s.Name = ""
	s.Head = head
	s.stored = storedTip{head: head}
	s.uncached.commits += len(log)
	s.uncached.bytes += size
	return s, nil
}

// outlineCommits reads and parses the messages that some commits append to a session. It also returns the work in bytes.
func (r *Repo) outlineCommits(s *Session, log []Logged) (changes []change, size int, err error) {
	var ids []objects.ID
	var formats []transcript.Format
	format := s.Source.Format
	for _, commit := range log {
		if commit.Source != nil {
			format = commit.Source.Format
		}
		for _, id := range commit.Appended() {
			ids = append(ids, id)
			formats = append(formats, format)
		}
	}
	records, err := s.texts.read(r, ids)
	if err != nil {
		return nil, 0, err
	}
	outlines := make([]outline, len(ids))
	parallel.For(len(ids), func(i int) { outlines[i] = outlineOf(formats[i], records[i]) })
	for _, record := range records {
		size += len(record)
	}
	for _, commit := range log {
		count := len(commit.Appended())
		changes = append(changes, change{Commit: commit.Commit, added: outlines[:count]})
		outlines = outlines[count:]
		size += commit.decisionWork()
	}
	return changes, size, nil
}

// checkFit makes sure that commits, which may come from elsewhere, can be applied to a state one after another.
func checkFit(s *State, log []Logged) error {
	source := &s.Source
	records := len(s.Records)
	for _, commit := range log {
		if !commit.fits(source, records) {
			return fmt.Errorf("commit %s does not fit its parent: %w", commit.ID.Short(), objects.ErrCorrupt)
		}
		source = cmp.Or(commit.Source, source)
		if commit.Messages != nil {
			records = commit.Messages.Count()
		}
	}
	return nil
}

// fits reports whether the commit can follow a state with this source and so many records.
func (c *Commit) fits(before *Source, records int) bool {
	kept := records
	if m := c.Messages; m != nil {
		if !m.fits(records) {
			return false
		}
		records = m.Count()
		kept = records - len(m.Append)
	}
	source := cmp.Or(c.Source, before)
	// Outlines are positions in a record as one format reads it, so no record can stay when the format changes.
	if source.Format != before.Format && kept > 0 {
		return false
	}
	return 0 <= source.Inherited && source.Inherited <= records
}

// fits reports whether the change can be applied to a session with so many records. Each of them can be used once.
func (m *Messages) fits(records int) bool {
	if m.Keep < 0 || m.Keep > records || slices.Contains(m.Append, objects.ID{}) {
		return false
	}
	previous := reused{From: m.Keep}
	for _, run := range m.Reuse {
		inOrder := run.After >= previous.After && run.From >= previous.From+previous.Count
		inRange := run.After <= len(m.Append) && run.Count >= 1 && run.Count <= records-run.From
		if !inOrder || !inRange {
			return false
		}
		previous = run
	}
	count := m.Count()
	for index := range m.Gaps {
		if index < 0 || index >= count {
			return false
		}
	}
	return true
}
