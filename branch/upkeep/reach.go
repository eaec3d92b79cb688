package upkeep

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"slices"
	"time"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/objects"
)

// A walker finds the ids that roots lead to.
type walker struct {
	store *objects.Snapshot
	// seen holds the objects that a walk passes over, since some root is known to keep them.
	seen map[objects.ID]bool
	// checked, if set, lets a walk pass the commits that a check has found lost.
	checked *objects.Inventory
}

func newWalker(store *objects.Snapshot, checked *objects.Inventory) *walker {
	return &walker{store, map[objects.ID]bool{}, checked}
}

// A reach is what a root leads to.
type reach struct {
	// references come oldest first, each once.
	references []branch.Reference
	// sessions are those whose messages the commits took in.
	sessions []string
}

// peek returns what a root leads to that has not been seen.
func (w *walker) peek(root Root) (found reach, _ error) {
	var groups [][]branch.Reference
	switch root.Kind {
	case outputRoot:
		groups = [][]branch.Reference{{{ID: root.id, Type: objects.Text}}}
	case answerRoot:
		groups = [][]branch.Reference{{{ID: root.id, Type: objects.Verdict}}}
	case branchRoot:
		for id := root.id; !id.IsZero() && !w.seen[id]; {
			self := branch.Reference{ID: id, Type: objects.Commit}
			commit, err := readCommit(w.store, id)
			if err != nil && (w.checked == nil || problemWith(self, w.checked) == "") {
				return found, fmt.Errorf("%v: %w", root, err)
			}
			if source := commit.Source; source != nil && source.Session != "" {
				found.sessions = append(found.sessions, sessionName(*source))
			}
			groups, id = append(groups, append(commit.References(), self)), commit.Parent()
		}
	}
	listed := map[branch.Reference]bool{}
	for _, group := range slices.Backward(groups) {
		for _, ref := range group {
			if !w.seen[ref.ID] && !listed[ref] {
				listed[ref] = true
				found.references = append(found.references, ref)
			}
		}
	}
	return found, nil
}

// mark makes later walks pass over objects. A text inside a message may yet be named as an object of its own.
func (w *walker) mark(references []branch.Reference) {
	for _, id := range objectsIn(references) {
		w.seen[id] = true
	}
}

// walk returns what a root leads to that no earlier root did.
func (w *walker) walk(root Root) ([]branch.Reference, error) {
	found, err := w.peek(root)
	w.mark(found.references)
	return found.references, err
}

// holds reports whether the walker has seen a text, or a message that holds it.
func (w *walker) holds(id objects.ID, inventory *objects.Inventory) bool {
	return w.seen[id] || slices.ContainsFunc(inventory.Containers[id], func(container objects.ID) bool { return w.seen[container] })
}

// objectsIn returns the ids that are objects of their own.
func objectsIn(references []branch.Reference) (ids []objects.ID) {
	for _, ref := range references {
		if !ref.InMessage {
			ids = append(ids, ref.ID)
		}
	}
	return ids
}

func readCommit(store *objects.Snapshot, id objects.ID) (commit branch.Commit, _ error) {
	object, err := store.Get(id)
	if err == nil && object.Type != objects.Commit {
		err = fmt.Errorf("%s is not a commit", id.Short())
	}
	if err == nil {
		err = json.Unmarshal(object.Data, &commit)
	}
	return commit, err
}

// wanted returns the objects that refs keep, in an order that packs well.
func (w *walker) wanted(store *objects.Snapshot, refs []objects.Ref) ([]objects.ID, error) {
	w.store = store
	roots, err := rootsIn(refs)
	if err != nil {
		return nil, err
	}
	sortForPacking(roots)
	var ids []objects.ID
	for _, root := range roots {
		found, err := w.walk(root)
		if err != nil {
			return nil, err
		}
		ids = append(ids, objectsIn(found)...)
	}
	return ids, nil
}

// sortForPacking puts a project's sessions side by side.
func sortForPacking(roots []Root) {
	slices.SortStableFunc(roots, func(a, b Root) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Session.Folder, b.Session.Folder), cmp.Compare(a.Source, b.Source))
	})
}

// rootsOf returns the roots that lead to each of some ids. Branches share ancestors, so each is walked in full.
func rootsOf(store *objects.Snapshot, checked *objects.Inventory, roots []Root, ids []objects.ID) (map[objects.ID][]Root, error) {
	leading := map[objects.ID][]Root{}
	for _, id := range ids {
		leading[id] = nil
	}
	for _, root := range roots {
		found, err := newWalker(store, checked).peek(root)
		if err != nil {
			return nil, err
		}
		for _, ref := range found.references {
			if earlier, asked := leading[ref.ID]; asked && (earlier == nil || earlier[len(earlier)-1].ref.Name != root.ref.Name) {
				leading[ref.ID] = append(earlier, root)
			}
		}
	}
	return leading, nil
}

// copyAsOutput adds a text to a batch, so that it no longer depends on a message, and returns the ref that would keep it.
func copyAsOutput(repo *branch.Repo, batch *objects.Batch, id objects.ID, why string, at time.Time) (none objects.Ref, _ error) {
	text, err := repo.OpenObject(id)
	if err != nil {
		return none, err
	}
	defer text.Close()
	stored := repo.Store.NewText()
	if _, err := io.Copy(stored, text); err != nil {
		return none, err
	}
	if _, err := stored.Finish(batch); err != nil {
		return none, err
	}
	return outputRef(branch.Output{ID: id, Time: at, Command: why})
}

func sortedIDs(ids iter.Seq[objects.ID]) []objects.ID {
	return slices.SortedFunc(ids, func(a, b objects.ID) int { return bytes.Compare(a[:], b[:]) })
}
