package upkeep

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/objects"
)

// A Repaired is what a repair gave up, and what it saved.
type Repaired struct {
	// Bytes is how much of the log was given up. A write that lay wholly within it has left no trace.
	Bytes int64 `json:"bytes_given_up"`
	// Lost are the roots that nothing sound was left of.
	Lost []Root `json:"lost"`
	// Rewound are the branches that went back to their last sound commit, as they are now.
	Rewound []Root `json:"rewound"`
	// Recovered are new roots for what had lost its own, which gc would otherwise drop.
	Recovered []Root `json:"recovered"`
}

// Repair gives up what cannot be read, and leaves all else within reach. It leaves damaged messages, which an import heals.
func Repair(ctx context.Context, store *objects.Store) (done *Repaired, err error) {
	done = &Repaired{Lost: []Root{}, Rewound: []Root{}, Recovered: []Root{}}
	repo := &branch.Repo{Store: store}
	defer repo.Close()
	done.Bytes, err = store.Repair(ctx, func(history []objects.Ref) error {
		return repo.Retry(func() error {
			r := &rescue{repo: repo, past: map[string][][]byte{}, sound: map[objects.ID]bool{{}: true}}
			if err := r.plan(history); err != nil {
				return err
			}
			if err := store.Write(ctx, &r.batch); err != nil {
				return err
			}
			done.Lost = append(done.Lost, r.Lost...)
			done.Rewound = append(done.Rewound, r.Rewound...)
			done.Recovered = append(done.Recovered, r.Recovered...)
			return nil
		})
	})
	return done, err
}

// A rescue plans the changes of refs that follow a repair of the log.
type rescue struct {
	Repaired
	batch     objects.Batch
	repo      *branch.Repo
	inventory *objects.Inventory
	// past holds each ref's values, oldest first.
	past map[string][][]byte
	// sound holds the answers of isSound. The zero id, which is before every history, is sound.
	sound map[objects.ID]bool
	// reached has seen what needs no rescue: what a root keeps, and what the user deleted.
	reached *walker
}

func (r *rescue) plan(history []objects.Ref) (err error) {
	store := r.repo.Snapshot()
	r.inventory, err = store.Check()
	if err != nil {
		return err
	}
	r.reached = newWalker(store, r.inventory)
	for _, ref := range history {
		r.past[ref.Name] = append(r.past[ref.Name], ref.Value)
	}
	roots, _, err := allRoots(store)
	if err != nil {
		return err
	}
	for _, root := range roots {
		if err := r.mend(root); err != nil {
			return err
		}
	}
	if err := r.passOverDeleted(); err != nil {
		return err
	}
	if err := r.recoverBranches(); err != nil {
		return err
	}
	if err := r.recoverTexts(); err != nil {
		return err
	}
	return r.recoverMessages()
}

// mend keeps a root that is sound, takes a branch back to its latest sound state, and gives up any other root.
func (r *rescue) mend(root Root) error {
	if root.Kind != branchRoot {
		if r.intact(root.id) {
			return r.keep(root)
		}
		r.giveUp(root)
		return nil
	}
	for _, state := range r.statesOf(root) {
		sound, err := r.isSound(state.id)
		if err != nil {
			return fmt.Errorf("%v: %w", root, err)
		}
		if !sound {
			continue
		}
		if state.id != root.id {
			r.batch.Expect(root.ref.Name, root.ref.Value)
			r.batch.SetRef(root.ref.Name, state.ref.Value)
			r.Rewound = append(r.Rewound, state)
		}
		return r.keep(state)
	}
	r.giveUp(root)
	return nil
}

// statesOf returns a branch as it is, and then as it was, latest first.
func (r *rescue) statesOf(root Root) []Root {
	states := []Root{root}
	for _, value := range slices.Backward(r.past[root.ref.Name]) {
		// What lies before a deletion is another branch of the same name.
		earlier, err := rootOf(objects.Ref{Name: root.ref.Name, Value: value})
		if value == nil || err != nil {
			break
		}
		states = append(states, earlier)
	}
	return states
}

func (r *rescue) keep(root Root) error {
	_, err := r.reached.walk(root)
	return err
}

func (r *rescue) giveUp(root Root) {
	r.batch.Expect(root.ref.Name, root.ref.Value)
	r.batch.SetRef(root.ref.Name, nil)
	if root.Kind != answerRoot {
		r.Lost = append(r.Lost, root)
	}
}

func (r *rescue) intact(id objects.ID) bool {
	return problemWith(branch.Reference{ID: id}, r.inventory) == ""
}

// isSound reports whether a commit and all before it can be read, with their verdicts.
func (r *rescue) isSound(head objects.ID) (bool, error) {
	lostVerdict := func(ref branch.Reference) bool { return ref.Type == objects.Verdict && !r.intact(ref.ID) }
	var walked []objects.ID
	id := head
	sound, known := r.sound[id]
	for !known {
		walked = append(walked, id)
		commit, err := readCommit(r.reached.store, id)
		if errors.Is(err, objects.ErrRead) && r.intact(id) {
			return false, err
		}
		if err != nil || slices.ContainsFunc(commit.References(), lostVerdict) {
			break
		}
		id = commit.Parent()
		sound, known = r.sound[id]
	}
	for _, id := range walked {
		r.sound[id] = sound
	}
	return sound, nil
}

// passOverDeleted keeps a repair from bringing back what the user deleted.
func (r *rescue) passOverDeleted() error {
	for name, values := range r.past {
		for i := 1; i < len(values); i++ {
			deleted := values[i] == nil && values[i-1] != nil
			if !deleted {
				continue
			}
			root, err := rootOf(objects.Ref{Name: name, Value: values[i-1]})
			if err != nil {
				continue // It was only a look-up.
			}
			if _, err := r.reached.walk(root); err != nil {
				return err
			}
		}
	}
	return nil
}
