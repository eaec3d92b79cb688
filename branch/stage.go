package branch

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"
	"time"

	"github.com/jevctx/jevctx/objects"
)

// staging is what a session holds that the store does not.
type staging struct {
	commit Commit
	// changed says that commit has content, and committed that batch holds a commit.
	changed, committed bool
	// reached is the latest phase among the commit's changes.
	reached phase
	// failure is why an earlier commit could not be encoded.
	failure error
	// before is the context's size ahead of the commit's first decision.
	before *int
	batch  objects.Batch
	// ref is the stored value of the branch's ref, which saving expects to find.
	ref []byte
	// imported says that messages were taken in. bulk dates them by the last of them, not by the time of import.
	imported, bulk bool
}

// A phase is a group of a commit's fields whose effect depends on those before it.
type phase int

const (
	anyPhase phase = iota
	suspendPhase
	fallBackPhase
	messagesPhase
	catalogPhase
	toolsetPhase
	decisionsPhase
	plannedPhase
	sentPhase
)

// stage applies a change, and returns the commit that must record it. Loading applies a commit's fields in a fixed order,
// so a change that comes out of that order starts a new commit.
func (s *Session) stage(at phase, change *Commit, added []outline) *Commit {
	s.enter(at)
	s.apply(change, added)
	s.staged.changed, s.staged.reached = true, max(at, s.staged.reached)
	return &s.staged.commit
}

func (s *Session) enter(at phase) {
	if at != anyPhase && at <= s.staged.reached {
		_, err := s.Commit(OpImport, "")
		s.staged.failure = cmp.Or(s.staged.failure, err)
	}
}

// Unsaved reports whether the session holds anything that the store does not.
func (s *Session) Unsaved() bool { return s.staged.changed || s.staged.committed }

// Changed reports whether anything is staged that no commit holds yet.
func (s *Session) Changed() bool { return s.staged.changed }

// Batch returns the batch that [Session.Save] writes, for objects that must land together with the branch.
func (s *Session) Batch() *objects.Batch { return &s.staged.batch }

// SetSource stages a change of source.
func (s *Session) SetSource(source Source) {
	if source != s.Source {
		s.stage(anyPhase, &Commit{Source: &source}, nil).Source = &source
	}
}

// Set stages a branch setting. An empty value removes it.
func (s *Session) Set(key, value string) {
	if s.Settings[key] == value {
		return
	}
	change := map[string]string{key: value}
	commit := s.stage(anyPhase, &Commit{Settings: change}, nil)
	if commit.Settings == nil {
		commit.Settings = change
	}
	commit.Settings[key] = value
}

// Suspend stages whether decisions go unapplied.
func (s *Session) Suspend(suspended bool) {
	if suspended != s.Suspended {
		s.stage(suspendPhase, &Commit{Suspended: &suspended}, nil).Suspended = &suspended
	}
}

// FallBack stages the fact that requests since the last commit may have carried a version as old as this.
func (s *Session) FallBack(version int) {
	if version < s.Views.Sent {
		s.stage(fallBackPhase, &Commit{FellBack: &version}, nil).FellBack = &version
	}
}

// SetToolset stages the hash of a plugin's tools and prompt, and reports whether it is new.
func (s *Session) SetToolset(toolset string) bool {
	changed := toolset != "" && toolset != s.Views.Toolset
	if changed {
		s.stage(toolsetPhase, &Commit{Toolset: toolset}, nil).Toolset = toolset
	}
	return changed
}

// SetCatalog stages how many tokens of the host's list of skills a plugin removes, and reports whether that is new.
func (s *Session) SetCatalog(tokens int) bool {
	var last skillList
	if known := s.Views.Catalogs; len(known) > 0 {
		last = known[len(known)-1]
	}
	if tokens != last.Tokens {
		s.stage(catalogPhase, &Commit{Catalog: &tokens}, nil).Catalog = &tokens
	}
	return tokens != last.Tokens
}

// Link stages stored command outputs as the whole texts of their calls' results.
func (s *Session) Link(outputs ...CallOutput) {
	for _, output := range outputs {
		if s.Outputs[output.CallID] != output {
			commit := s.stage(anyPhase, &Commit{Outputs: []CallOutput{output}}, nil)
			commit.Outputs = append(commit.Outputs, output)
		}
	}
}

// AddVerdict stages an encoded verdict and returns its id.
func (s *Session) AddVerdict(data []byte) objects.ID {
	id := s.staged.batch.Put(objects.Verdict, data)
	s.data[id] = data
	commit := s.stage(anyPhase, &Commit{Verdicts: []objects.ID{id}}, nil)
	commit.Verdicts = append(commit.Verdicts, id)
	return id
}

// ReadVerdicts returns encoded verdicts, staged ones included.
func (s *Session) ReadVerdicts(ids []objects.ID) ([][]byte, error) {
	if err := s.fetch(ids); err != nil {
		return nil, err
	}
	data := make([][]byte, len(ids))
	for i, id := range ids {
		data[i] = s.data[id]
	}
	return data, nil
}

// Decide stages changes of decision.
func (s *Session) Decide(changes []Decision) {
	if len(changes) == 0 {
		return
	}
	s.enter(decisionsPhase)
	s.staged.before = new(s.appliedTokens())
	l := s.resolve()
	for i := range changes {
		// Encoding the commit would replace invalid UTF-8, so that is done now: a render must not differ after a restart.
		changes[i].Shown = strings.ToValidUTF8(changes[i].Shown, "\uFFFD")
		if at, found := l.places[changes[i].Key]; found && changes[i].Hides() {
			s.staged.batch.Link(changes[i].ID, s.Records[l.items[at.index].Record].ID)
		}
	}
	s.stage(decisionsPhase, &Commit{Changes: changes}, nil).Changes = changes
}

// MarkPlanned stages the fact that the planner has seen every message.
func (s *Session) MarkPlanned() { s.stage(plannedPhase, &Commit{Planned: true}, nil).Planned = true }

// MarkSent stages the fact that the next request carries the present view.
func (s *Session) MarkSent() {
	if s.Views.Sent != s.Views.Version {
		s.stage(sentPhase, &Commit{Sent: true}, nil).Sent = true
	}
}

// Commit turns what is staged into a commit, which [Session.Save] then stores. With nothing staged it returns nil.
func (s *Session) Commit(op Op, reason string) (*Commit, error) {
	if !s.staged.changed {
		return nil, nil
	}
	commit := s.staged.commit
	commit.Op, commit.Reason, commit.Time = op, reason, time.Now().UTC().Truncate(time.Millisecond)
	if !s.Head.IsZero() {
		commit.Parents = []objects.ID{s.Head}
	}
	after := s.appliedTokens()
	commit.Tokens = Tokens{Raw: s.Size(nil), Before: after, After: after}
	if s.staged.before != nil {
		commit.Tokens.Before = *s.staged.before
	}
	data, err := json.Marshal(&commit)
	if err != nil {
		return nil, err
	}
	s.Head = s.staged.batch.Put(objects.Commit, data)
	s.staged.commit, s.staged.before, s.staged.changed, s.staged.committed, s.staged.reached = Commit{}, nil, false, true, anyPhase
	s.uncached.commits++
	s.uncached.bytes += len(data)
	return &commit, nil
}

func (s *Session) appliedTokens() int {
	raw, decided := s.Tokens()
	if s.Suspended {
		return raw
	}
	return decided
}

// Save durably stores the commits and moves the branch.
// It fails with [objects.ErrConflict] if another writer moved the branch first.
func (s *Session) Save(ctx context.Context) error {
	if !s.staged.committed || s.staged.failure != nil {
		return s.staged.failure
	}
	ref, err := s.encodeTip()
	if err != nil {
		return err
	}
	batch := &s.staged.batch
	batch.Expect(branchRefs+s.Name, s.staged.ref)
	batch.SetRef(branchRefs+s.Name, ref)
	if err := s.repo.Write(ctx, batch); err != nil {
		return err
	}
	s.staged = staging{ref: ref}
	s.refreshCache()
	return nil
}
