package branch

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/jevctx/jevctx/objects"
	"github.com/jevctx/jevctx/objects/hint"
)

// TipRefs is the prefix of the refs that hold a [Tip] as JSON. The rest of the name is the branch's.
const TipRefs = "branch/"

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
func (r *Repo) Open(name string) (*Session, error) { return r.open(name, r.Pool.get(name)) }

// Reopen returns the tip of a session's branch. It loads only what has been committed since.
func (r *Repo) Reopen(s *Session) (*Session, error) { return r.open(s.Name, s) }

// open starts from a known state of the branch, which may be nil.
func (r *Repo) open(name string, known *Session) (*Session, error) {
	ref, err := r.Snapshot().Ref(TipRefs + name)
	if err != nil {
		return nil, err
	}
	if known != nil && bytes.Equal(known.stored.ref, ref) {
		return known.withRepo(r), nil
	}
	if ref == nil {
		return r.emptySession(name), CheckName(name)
	}

	tip, err := decodeTip(name, ref)
	if err != nil {
		return nil, err
	}
	// Another process has moved the branch, so commits that were not saved in time are of no use.
	if known == nil || known.Unsaved() {
		known = r.cached(name)
	}
	s, err := r.load(tip.Head, known)
	if err != nil {
		return nil, fmt.Errorf("branch %s: %w", name, err)
	}
	s.Name = name
	s.stored.ref = ref
	return s, nil
}

// OpenExisting returns a branch's tip. The branch must exist.
func (r *Repo) OpenExisting(name string) (*Session, error) {
	s, err := r.Open(name)
	if err == nil && s.Head.IsZero() {
		return nil, noBranch(name)
	}
	return s, err
}

// Retry calls attempt again for as long as it loses the race to move a branch.
// Every lost race is another writer's progress, so this ends.
func (r *Repo) Retry(attempt func() error) error {
	for {
		err := attempt()
		if !errors.Is(err, objects.ErrConflict) {
			return err
		}
		r.Close()
	}
}

// An Editor fills in a transaction, and says how it ends.
type Editor func(*Tx) (Conclusion, error)

// Update runs a transaction on an existing branch, and saves the result. It calls edit again if it loses a race.
func (r *Repo) Update(ctx context.Context, name string, setup Setup, edit Editor) (*Session, error) {
	var saved *Session
	err := r.Retry(func() error {
		s, err := r.OpenExisting(name)
		if err != nil {
			return err
		}
		tx := s.Begin(setup)
		conclusion, err := edit(tx)
		if err != nil {
			return err
		}
		next, err := tx.Commit(conclusion)
		if err != nil {
			return err
		}
		saved, err = r.Save(ctx, next)
		return err
	})
	return saved, err
}

// Delete forgets a branch and returns its tip. Its objects stay until they are collected.
func (r *Repo) Delete(ctx context.Context, name string) (Tip, error) {
	tip, found, err := r.tipOf(name)
	if err != nil {
		return Tip{}, err
	}
	if !found {
		return Tip{}, noBranch(name)
	}
	var batch objects.Batch
	batch.SetRef(TipRefs+name, nil)
	return tip, r.Write(ctx, &batch)
}

func noBranch(name string) error {
	return hint.With(fmt.Errorf("there is no branch %q", name), "run 'jevctx branch' to list branches")
}
