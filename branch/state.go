package branch

import (
	"maps"
	"slices"

	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/objects"
)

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
	Outputs  map[string]CallOutput
	Verdicts []objects.ID
	// Unnamed are the verdicts that no decision has named. The records of Jev's fees are among them,
	// and the local judge's thousands are not.
	Unnamed   []objects.ID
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

// A change is a commit, or a part of one, with the outlines of the messages that it appends.
type change struct {
	*Commit
	added []outline
}

func emptyState() State {
	return State{
		Settings:  map[string]string{},
		Outputs:   map[string]CallOutput{},
		Decisions: map[Key]Decision{},
		Views:     Views{History: map[Key][]ViewChange{}, Origins: map[Key]origin{}},
	}
}

// Applied returns the decisions that are in force.
func (s *State) Applied() map[Key]Decision {
	if s.Suspended {
		return nil
	}
	return s.Decisions
}

// copyMapsFor returns the state with its own copy of each map that the changes write to.
func (s *State) copyMapsFor(changes []change) State {
	anyChange := func(touches func(change) bool) bool { return slices.ContainsFunc(changes, touches) }
	next := *s
	if anyChange(func(c change) bool { return len(c.Settings) > 0 }) {
		next.Settings = maps.Clone(s.Settings)
	}
	if anyChange(func(c change) bool { return len(c.Outputs) > 0 }) {
		next.Outputs = maps.Clone(s.Outputs)
	}
	if anyChange(func(c change) bool { return len(c.Changes) > 0 || c.Suspended != nil }) {
		next.Decisions = maps.Clone(s.Decisions)
		next.Views.History = maps.Clone(s.Views.History)
	}
	if anyChange(func(c change) bool { return slices.ContainsFunc(c.added, outline.isSigned) }) {
		next.Views.Origins = maps.Clone(s.Views.Origins)
	}
	// With no capacity left, the first append makes a copy.
	next.Verdicts = slices.Clip(s.Verdicts)
	next.Unnamed = slices.Clip(s.Unnamed)
	next.Views.Catalogs = slices.Clip(s.Views.Catalogs)
	return next
}

// effectOnRecords says whether the changes add records, and whether they alter any that were there before.
func (s *State) effectOnRecords(changes []change) (appends, rewrites bool) {
	for _, c := range changes {
		if c.Messages == nil {
			continue
		}
		appends = appends || len(c.Messages.Append) > 0
		rewrites = rewrites || c.Messages.Keep < len(s.Records)
		for index := range c.Messages.Gaps {
			rewrites = rewrites || index < len(s.Records)
		}
	}
	return appends, rewrites
}

func (s *State) copyRecords() {
	// The room lets the next few turns be appended in place.
	room := len(s.Records) + len(s.Records)/16 + 8
	s.Records = append(make([]Record, 0, room), s.Records...)
	s.Entries = append(make([]transcript.Entry, 0, room), s.Entries...)
}

// apply changes the state in place, so no session may share what the change touches.
func (s *State) apply(c change) {
	if c.Source != nil {
		s.Source = *c.Source
	}
	for name, value := range c.Settings {
		if value == "" {
			delete(s.Settings, name)
		} else {
			s.Settings[name] = value
		}
	}
	if c.Suspended != nil {
		s.Suspended = *c.Suspended
		s.noteViews(slices.Collect(maps.Keys(s.Decisions)))
	}
	if c.FellBack != nil {
		s.Views.Sent = max(0, min(s.Views.Sent, *c.FellBack))
	}
	if c.Messages != nil {
		s.applyMessages(c.Messages, c.added)
	}
	if c.Catalog != nil {
		s.Views.Catalogs = append(s.Views.Catalogs, skillList{Records: len(s.Records), Tokens: *c.Catalog})
	}
	if c.Toolset != "" {
		s.Views.Toolset = c.Toolset
		s.Views.Resets.Toolsets++
	}
	for _, output := range c.Outputs {
		s.Outputs[output.CallID] = output
	}
	s.Verdicts = append(s.Verdicts, c.Verdicts...)
	s.Unnamed = unnamedBy(c.Changes, append(s.Unnamed, c.Verdicts...))
	Amend(s.Decisions, c.Changes)
	s.noteViews(keysOf(c.Changes))
	if c.Planned {
		s.Planned = true
		s.EverPlanned = true
	}
	if c.Sent {
		s.Views.Sent = s.Views.Version
	}
}

func (s *State) applyMessages(m *Messages, added []outline) {
	if len(m.Append) > 0 || m.Keep < len(s.Records) {
		s.Planned = false
	}
	if m.Keep < len(s.Records) {
		s.Views.Resets.Compactions = compactionsIn(s.Entries[:m.Keep])
	}
	oldRecords := slices.Clone(s.Records[m.Keep:])
	oldEntries := slices.Clone(s.Entries[m.Keep:])
	s.Records = slices.Grow(s.Records[:m.Keep], m.Count()-m.Keep)
	s.Entries = slices.Grow(s.Entries[:m.Keep], m.Count()-m.Keep)

	appended := 0
	appendUpTo := func(count int) {
		for ; appended < count; appended++ {
			s.Records = append(s.Records, Record{ID: m.Append[appended], Measures: added[appended].measures})
			s.Entries = append(s.Entries, added[appended].entry)
		}
	}
	for _, run := range m.Reuse {
		appendUpTo(run.After)
		from := run.From - m.Keep
		s.Records = append(s.Records, oldRecords[from:from+run.Count]...)
		s.Entries = append(s.Entries, oldEntries[from:from+run.Count]...)
	}
	appendUpTo(len(m.Append))

	for index, gap := range m.Gaps {
		s.Records[index].Gap = gap
	}
	s.Tail = m.Tail
	s.Seen = m.Seen
	s.noteOrigins(m.Keep)
}
