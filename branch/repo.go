package branch

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/jevctx/jevctx/objects"
	"github.com/jevctx/jevctx/objects/hint"
)

// The prefixes of refs. A branch ref holds a [Tip]. The others hold a branch's name and only speed up a look-up:
// by the path of its file, and by its first result.
const (
	branchRefs = "branch/"
	sourceRefs = "source/"
	originRefs = "origin/"
)

// A Repo is the branches in a store, as one goroutine sees them. Any number of Repos may share a store.
type Repo struct {
	Store *objects.Store
	// Pool, if set, holds sessions that need not be loaded again.
	Pool *Pool
	// importing holds the files whose import led to this one, so that forks that name each other end.
	importing map[string]bool
	snapshot  *objects.Snapshot
}

// Snapshot returns what the Repo reads: the store as it was at the first read since [Repo.Close] or [Repo.Write].
func (r *Repo) Snapshot() *objects.Snapshot {
	if r.snapshot == nil {
		r.snapshot = r.Store.Snapshot()
	}
	return r.snapshot
}

// Close frees the snapshot. The Repo may be used again, and then takes a new one.
func (r *Repo) Close() {
	if r.snapshot != nil {
		r.snapshot.Close()
		r.snapshot = nil
	}
}

// Write stores a batch, and closes the snapshot whether or not that works.
func (r *Repo) Write(ctx context.Context, batch *objects.Batch) error {
	defer r.Close()
	return r.Store.Write(ctx, batch)
}

// Open returns a branch's tip, or an empty session if the branch does not exist yet.
func (r *Repo) Open(name string) (*Session, error) {
	tip, ref, err := r.tipOf(name)
	if err != nil {
		return nil, err
	}
	session := r.Pool.take(name)
	if session != nil {
		if session.repo = r; bytes.Equal(session.staged.ref, ref) {
			return session, nil
		}
	}
	if ref == nil {
		return r.newSession(name), CheckName(name)
	}
	if session == nil || session.Unsaved() {
		session = r.cached(name)
	}
	if session, err = r.load(tip.Head, session); err != nil {
		return nil, fmt.Errorf("branch %s: %w", name, err)
	}
	session.Name, session.staged.ref = name, ref
	return session, nil
}

// OpenExisting returns a branch's tip. The branch must exist.
func (r *Repo) OpenExisting(name string) (*Session, error) {
	session, err := r.Open(name)
	if err == nil && session.Head.IsZero() {
		return nil, noBranch(name)
	}
	return session, err
}

// Retry calls attempt again for as long as it loses the race to move a branch.
// Every lost race is another writer's progress, so this ends.
func (r *Repo) Retry(attempt func() error) error {
	for {
		if err := attempt(); !errors.Is(err, objects.ErrConflict) {
			return err
		}
		r.Close()
	}
}

// Update lets change stage and commit on an existing branch, and saves the result. It may call change more than once.
func (r *Repo) Update(ctx context.Context, name string, change func(*Session) error) (session *Session, err error) {
	err = r.Retry(func() error {
		if session, err = r.OpenExisting(name); err != nil {
			return err
		}
		if err := change(session); err != nil {
			return err
		}
		return session.Save(ctx)
	})
	return session, err
}

// Fork makes a new branch at the commit of from.
func (r *Repo) Fork(ctx context.Context, name string, from *Session) error {
	if err := CheckName(name); err != nil {
		return err
	}
	fork := *from
	if err := fork.forkAs(name); err != nil {
		return err
	}
	fork.staged.committed = true
	err := fork.Save(ctx)
	if errors.Is(err, objects.ErrConflict) {
		return hint.With(fmt.Errorf("branch %q already exists", name), "choose another name, or delete it with 'jevctx branch --delete'")
	}
	return err
}

// forkAs makes the session the start of a new branch.
func (s *Session) forkAs(name string) error {
	// The state can load from the cache although its commit is lost. Saving would then report a conflict, and be retried for ever.
	if _, err := s.repo.Snapshot().Get(s.Head); err != nil {
		return fmt.Errorf("fork from commit %s: %w", s.Head.Short(), err)
	}
	s.Name, s.staged, s.uncached.commits = name, staging{}, cacheEvery.commits
	s.staged.batch.Need(s.Head)
	return nil
}

// Delete forgets a branch and returns its tip. Its objects stay until they are collected.
func (r *Repo) Delete(ctx context.Context, name string) (Tip, error) {
	tip, ref, err := r.tipOf(name)
	if err != nil || ref == nil {
		return Tip{}, cmp.Or(err, noBranch(name))
	}
	var batch objects.Batch
	batch.SetRef(branchRefs+name, nil)
	return tip, r.Write(ctx, &batch)
}

func noBranch(name string) error {
	return hint.With(fmt.Errorf("there is no branch %q", name), "run 'jevctx branch' to list branches")
}
