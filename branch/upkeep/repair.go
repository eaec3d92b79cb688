package upkeep

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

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
			done.Lost, done.Rewound, done.Recovered = append(done.Lost, r.Lost...), append(done.Rewound, r.Rewound...), append(done.Recovered, r.Recovered...)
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
	// sound says of a commit whether it and all before it can be read, with their verdicts.
	sound map[objects.ID]bool
	// reached has seen what needs no rescue: what a root keeps, and what the user deleted.
	reached *walker
}

func (r *rescue) plan(history []objects.Ref) (err error) {
	store := r.repo.Snapshot()
	if r.inventory, err = store.Check(); err != nil {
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
		if root, left := r.mend(root); left {
			if _, err := r.reached.walk(root); err != nil {
				return err
			}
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

// mend returns the latest sound state of a root, or gives the root up if it has none.
func (r *rescue) mend(root Root) (_ Root, left bool) {
	if root.Kind == branchRoot && r.isSound(root.id) || root.Kind != branchRoot && r.intact(root.id) {
		return root, true
	}
	r.batch.Expect(root.ref.Name, root.ref.Value)
	for _, value := range slices.Backward(r.past[root.ref.Name]) {
		// What lies before a deletion is another branch of the same name.
		earlier, err := rootOf(objects.Ref{Name: root.ref.Name, Value: value})
		if value == nil || err != nil || root.Kind != branchRoot {
			break
		}
		if r.isSound(earlier.id) {
			r.batch.SetRef(root.ref.Name, value)
			r.Rewound = append(r.Rewound, earlier)
			return earlier, true
		}
	}
	r.batch.SetRef(root.ref.Name, nil)
	if root.Kind != answerRoot {
		r.Lost = append(r.Lost, root)
	}
	return root, false
}

func (r *rescue) intact(id objects.ID) bool {
	return problemWith(branch.Reference{ID: id}, r.inventory) == ""
}

func (r *rescue) isSound(head objects.ID) bool {
	var unknown []objects.ID
	for id := head; ; {
		if sound, known := r.sound[id]; known {
			for _, later := range unknown {
				r.sound[later] = sound
			}
			return sound
		}
		commit, err := readCommit(r.reached.store, id)
		if err != nil || slices.ContainsFunc(commit.References(), func(ref branch.Reference) bool { return ref.Type == objects.Verdict && !r.intact(ref.ID) }) {
			r.sound[id] = false
			continue
		}
		unknown, id = append(unknown, id), commit.Parent()
	}
}

// passOverDeleted keeps a repair from bringing back what the user deleted.
func (r *rescue) passOverDeleted() error {
	for name, values := range r.past {
		for i := 1; i < len(values); i++ {
			if values[i] != nil || values[i-1] == nil {
				continue
			}
			if root, err := rootOf(objects.Ref{Name: name, Value: values[i-1]}); err == nil {
				if _, err := r.reached.walk(root); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// recoverBranches makes a branch of each sound history that nothing reaches.
func (r *rescue) recoverBranches() error {
	heads := map[objects.ID]bool{}
	var parents []objects.ID
	for id, info := range r.inventory.Objects {
		if info.Type == objects.Commit && !r.reached.seen[id] && r.isSound(id) {
			commit, err := readCommit(r.reached.store, id)
			if err != nil {
				return err
			}
			heads[id], parents = true, append(parents, commit.Parent())
		}
	}
	for _, id := range parents {
		delete(heads, id)
	}
	for _, id := range sortedIDs(maps.Keys(heads)) {
		// One whose messages are damaged cannot be loaded. Its results are recovered one by one.
		session, err := r.repo.Resolve(id.String(), "")
		if err != nil {
			continue
		}
		value, err := json.Marshal(session.Tip(time.Now().UTC()))
		if err != nil {
			return err
		}
		if err := r.recover(objects.Ref{Name: branch.TipRefs + "recovered/" + id.Short(), Value: value}); err != nil {
			return err
		}
	}
	return nil
}

// recoverTexts makes a stored output of each text that nothing reaches, since a marker may name it.
func (r *rescue) recoverTexts() error {
	texts := map[objects.ID]bool{}
	for id, info := range r.inventory.Objects {
		if info.Type == objects.Text {
			texts[id] = true
		}
	}
	for id := range r.inventory.Containers {
		texts[id] = true
	}
	for _, id := range sortedIDs(maps.Keys(texts)) {
		if r.reached.holds(id, r.inventory) || !slices.ContainsFunc(append([]objects.ID{id}, r.inventory.Containers[id]...), r.intact) {
			continue
		}
		ref, err := copyAsOutput(r.repo, &r.batch, id, "(an output or result that lost its ref)", time.Now().UTC())
		if err == nil {
			err = r.recover(ref)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// recoverMessages makes one stored output of the messages that no commit names any more, a line each.
func (r *rescue) recoverMessages() error {
	var ids []objects.ID
	for id, info := range r.inventory.Objects {
		if info.Type == objects.Message && !info.Damaged && !r.reached.seen[id] {
			ids = append(ids, id)
		}
	}
	if len(ids) == 0 {
		return nil
	}
	slices.SortFunc(ids, func(a, b objects.ID) int { return r.inventory.Objects[a].Order - r.inventory.Objects[b].Order })
	text := r.repo.Store.NewText()
	err := eachObject(r.reached.store, r.inventory, ids, func(_ objects.ID, message io.Reader) error {
		_, err := io.Copy(text, io.MultiReader(message, strings.NewReader("\n")))
		return err
	})
	id, finishErr := text.Finish(&r.batch)
	// An earlier repair may have saved the same messages.
	if err = cmp.Or(err, finishErr); err != nil || r.reached.seen[id] {
		return err
	}
	ref, err := outputRef(branch.Output{ID: id, Time: time.Now().UTC(), Command: "(the messages of lost commits)"})
	return cmp.Or(err, r.recover(ref))
}

func (r *rescue) recover(ref objects.Ref) error {
	root, err := rootOf(ref)
	if err == nil {
		_, err = r.reached.walk(root)
	}
	r.batch.SetRef(ref.Name, ref.Value)
	r.Recovered = append(r.Recovered, root)
	return err
}
