package branch

import (
	"maps"
	"slices"

	"github.com/jevctx/jevctx/branch/transcript"
)

// A fork goes on under the view that its parent had where the two part. That is what the provider has cached, and what
// the model's thinking was signed over. So it inherits no decision that the parent took later.

// forkPoint returns how many of a session's records come before a history parts from it, and how many replies those hold.
// The system prompts may differ. It returns zeros if the session sent no request within those records.
func forkPoint(s *Session, next history) (records, replies int) {
	old := historyOf(s)
	shared := sharedAfterSystem(old, next)
	replies = next.stepsBefore(next.afterSystem() + shared)
	end := old.afterSystem() + shared
	if end == len(old.messages) {
		return len(s.Records), replies
	}
	records = old.messages[end].index
	if !slices.ContainsFunc(s.Entries[:records], func(entry transcript.Entry) bool { return entry.Sent }) {
		return 0, 0
	}
	return records, replies
}

// forkFor returns a branch that has no messages yet as a fork of the body's parent, or nil if they share no reply.
func (r *Repo) forkFor(empty *Session, in *BodyInput) (*Session, error) {
	parent, err := r.Open(in.Parent)
	if err != nil || !parent.Source.Requests {
		return nil, err
	}
	records, replies := forkPoint(parent, in.Body.history)
	if replies == 0 {
		return nil, nil
	}
	if parent.Views.changedAfter(records) {
		parent, err = r.whenItHad(parent, records)
		if err != nil || parent.Head.IsZero() {
			return nil, err
		}
	}
	fork, err := r.forkAs(empty.Name, parent)
	if err != nil {
		return nil, err
	}
	// The branch may exist already, for what a hook or the user stored ahead of its first request.
	fork.stored.ref = empty.stored.ref
	tx := fork.Begin(Setup{Settings: empty.Settings})
	tx.LinkOutputs(slices.Collect(maps.Values(empty.Outputs))...)
	return tx.Commit(Conclusion{Op: OpConfig})
}

// changedAfter reports whether the view has changed since the session had so many records.
func (v *Views) changedAfter(records int) bool {
	for _, changes := range v.History {
		if changes[len(changes)-1].Records > records {
			return true
		}
	}
	return false
}

// whenItHad returns the newest stored state of a session with at most so many records. That may be the empty one.
func (r *Repo) whenItHad(s *Session, records int) (*Session, error) {
	newest := s.stored.head
	for id := newest; !id.IsZero(); {
		commit, err := r.ReadCommit(id)
		if err != nil {
			return nil, err
		}
		id = commit.Parent()
		if commit.Messages == nil {
			continue
		}
		if commit.Messages.Count() <= records {
			break
		}
		newest = id
	}
	if newest.IsZero() {
		return r.emptySession(""), nil
	}
	return r.load(newest, r.cached(s.Name))
}
