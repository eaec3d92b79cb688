package branch

import (
	"maps"
	"slices"

	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/objects"
)

// A Session is the state of a branch at one commit, with any changes staged on top.
// Its exported fields are for reading; its methods stage changes.
type Session struct {
	// Name is the branch, or empty for a revision that is not a branch's tip.
	Name string
	Head objects.ID
	State

	repo   *Repo
	staged staging
	// data holds the bytes of the records that have been read so far.
	data map[objects.ID][]byte
	live *live
	// uncached is the work that loading took beyond the cached state.
	uncached work
}

// State is everything that follows from a chain of commits.
type State struct {
	Source   Source
	Settings map[string]string
	// Suspended says that decisions are kept but not applied.
	Suspended bool
	// Records and Entries are parallel.
	Records []Record
	Entries []transcript.Entry
	Tail    objects.ID
	Seen    Fingerprint
	// Outputs are keyed by call id.
	Outputs   map[string]CallOutput
	Verdicts  []objects.ID
	Decisions map[Key]Decision
	Views     Views
	// Planned says that the planner has seen every message, and EverPlanned that it has run at all.
	Planned, EverPlanned bool
}

// A Record is one occurrence of a message.
type Record struct {
	ID, Gap objects.ID
	// Measures are parallel to the entry's blocks.
	Measures []Measure
}

func (r *Repo) newSession(name string) *Session {
	return &Session{Name: name, repo: r, data: map[objects.ID][]byte{}, State: State{
		Settings:  map[string]string{},
		Outputs:   map[string]CallOutput{},
		Decisions: map[Key]Decision{},
		Views:     Views{History: map[Key][]ViewChange{}, Origins: map[Key]origin{}},
	}}
}

// Repo returns the repository that holds the session.
func (s *Session) Repo() *Repo { return s.repo }

// apply moves the state by one commit, whose messages have been outlined.
func (s *Session) apply(c *Commit, added []outline) {
	if c.Source != nil {
		if c.Source.Format != s.Source.Format {
			s.live = nil
		}
		s.Source = *c.Source
	}
	maps.Copy(s.Settings, c.Settings)
	maps.DeleteFunc(s.Settings, func(_, value string) bool { return value == "" })
	if c.Suspended != nil {
		s.Suspended = *c.Suspended
		s.noteViews(maps.Keys(s.Decisions))
	}
	if c.FellBack != nil {
		s.Views.Sent = max(0, min(s.Views.Sent, *c.FellBack))
	}
	if c.Messages != nil {
		s.applyMessages(c.Messages, added)
	}
	if c.Catalog != nil {
		s.Views.Catalogs = append(s.Views.Catalogs, skillList{len(s.Records), *c.Catalog})
	}
	if c.Toolset != "" {
		s.Views.Toolset = c.Toolset
		s.Views.Resets.Toolsets++
	}
	for _, output := range c.Outputs {
		s.Outputs[output.CallID] = output
	}
	s.Verdicts = append(s.Verdicts, c.Verdicts...)
	s.applyChanges(c.Changes)
	if c.Planned {
		s.Planned, s.EverPlanned = true, true
	}
	if c.Sent {
		s.Views.Sent = s.Views.Version
	}
}

func (s *Session) applyMessages(m *Messages, added []outline) {
	s.Planned = s.Planned && len(m.Append) == 0 && m.Keep == len(s.Records)
	if m.Keep < len(s.Records) {
		s.live, s.Views.Resets.Compactions = nil, compactionsIn(s.Entries[:m.Keep])
	}
	records, entries := slices.Clone(s.Records[m.Keep:]), slices.Clone(s.Entries[m.Keep:])
	s.Records, s.Entries = slices.Grow(s.Records[:m.Keep], m.Count()-m.Keep), slices.Grow(s.Entries[:m.Keep], m.Count()-m.Keep)
	next := 0
	for _, run := range append(slices.Clip(m.Reuse), reused{After: len(m.Append), From: m.Keep}) {
		for ; next < run.After; next++ {
			s.Records = append(s.Records, Record{ID: m.Append[next], Measures: added[next].measures})
			s.Entries = append(s.Entries, added[next].entry)
		}
		s.Records, s.Entries = append(s.Records, records[run.From-m.Keep:][:run.Count]...), append(s.Entries, entries[run.From-m.Keep:][:run.Count]...)
	}
	for index, gap := range m.Gaps {
		s.Records[index].Gap = gap
	}
	s.Tail, s.Seen = m.Tail, m.Seen
	s.noteOrigins(m.Keep)
}

func (s *Session) applyChanges(changes []Decision) {
	Amend(s.Decisions, changes)
	if s.live != nil {
		s.live.amend(changes)
	}
	s.noteViews(func(yield func(Key) bool) {
		for _, change := range changes {
			yield(change.Key)
		}
	})
}

func (s *Session) noteViews(keys func(yield func(Key) bool)) {
	changes := map[Key]ViewChange{}
	for key := range keys {
		decision := s.Applied()[key]
		changes[key] = ViewChange{Hash: decision.ViewHash(), Records: len(s.Records), Tokens: decision.Tokens}
	}
	s.Views.record(changes)
}

// An outline is a parsed and measured record.
type outline struct {
	entry    transcript.Entry
	measures []Measure
}

func outlineOf(format transcript.Format, record []byte) outline {
	entry := transcript.Parse(format, record)
	measures := make([]Measure, len(entry.Blocks))
	for i, block := range entry.Blocks {
		measures[i] = measure(block, record)
	}
	return outline{entry, measures}
}
