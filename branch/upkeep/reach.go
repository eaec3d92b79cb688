package upkeep

import (
	"bytes"
	"fmt"
	"iter"
	"slices"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/objects"
)

// A walker finds the ids that roots lead to.
type walker struct {
	store *objects.Snapshot
	// seen holds the objects that a walk passes over, since some root is known to keep them.
	seen map[objects.ID]bool
	// checked, if set, lets a walk stop without an error at a commit that it lists as damaged, or does not list.
	checked *objects.Inventory
}

func newWalker(store *objects.Snapshot, checked *objects.Inventory) *walker {
	return &walker{store: store, seen: map[objects.ID]bool{}, checked: checked}
}

// A reach is what a root leads to.
type reach struct {
	// references come oldest first, each once.
	references []branch.Reference
	// sessions are those whose messages the commits took in.
	sessions []string
}

// peek returns what a root leads to that has not been seen.
func (w *walker) peek(root Root) (reach, error) {
	switch root.Kind {
	case outputRoot:
		return reach{references: w.unseen([]branch.Reference{{ID: root.id, Type: objects.Text}})}, nil
	case answerRoot:
		return reach{references: w.unseen([]branch.Reference{{ID: root.id, Type: objects.Verdict}})}, nil
	}
	var found reach
	var byCommit [][]branch.Reference
	for id := root.id; !id.IsZero() && !w.seen[id]; {
		self := branch.Reference{ID: id, Type: objects.Commit}
		commit, err := readCommit(w.store, id)
		knownLost := w.checked != nil && problemWith(self, w.checked) != ""
		if err != nil && !knownLost {
			return reach{}, fmt.Errorf("%v: %w", root, err)
		}
		if commit.Source != nil && commit.Source.Session != "" {
			found.sessions = append(found.sessions, sessionName(*commit.Source))
		}
		byCommit = append(byCommit, append(commit.References(), self))
		id = commit.Parent()
	}
	slices.Reverse(byCommit)
	found.references = w.unseen(slices.Concat(byCommit...))
	return found, nil
}

// unseen removes from references those that have been seen, and repeats.
func (w *walker) unseen(references []branch.Reference) []branch.Reference {
	listed := map[branch.Reference]bool{}
	return slices.DeleteFunc(references, func(ref branch.Reference) bool {
		repeated := listed[ref]
		listed[ref] = true
		return repeated || w.seen[ref.ID]
	})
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
	isSeen := func(container objects.ID) bool { return w.seen[container] }
	return w.seen[id] || slices.ContainsFunc(inventory.Containers[id], isSeen)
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
	if err != nil {
		return commit, err
	}
	if object.Type != objects.Commit {
		return commit, fmt.Errorf("%s is not a commit", id.Short())
	}
	decoded, err := branch.DecodeCommit(object.Data)
	if err != nil {
		return commit, fmt.Errorf("commit %s: %w", id.Short(), err)
	}
	return *decoded, nil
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
		listed := map[objects.ID]bool{}
		for _, ref := range found.references {
			if _, asked := leading[ref.ID]; asked && !listed[ref.ID] {
				listed[ref.ID] = true
				leading[ref.ID] = append(leading[ref.ID], root)
			}
		}
	}
	return leading, nil
}

// textsIn returns the id of every text in a store, be it an object or inside a message.
func textsIn(inventory *objects.Inventory) map[objects.ID]bool {
	texts := map[objects.ID]bool{}
	for id, info := range inventory.Objects {
		if info.Type == objects.Text {
			texts[id] = true
		}
	}
	for id := range inventory.Containers {
		texts[id] = true
	}
	return texts
}

// placesOf returns where a text can be read: as an object of its own, and in each message that holds it.
func placesOf(text objects.ID, inventory *objects.Inventory) []objects.ID {
	return append([]objects.ID{text}, inventory.Containers[text]...)
}

func sortedIDs(ids iter.Seq[objects.ID]) []objects.ID {
	return slices.SortedFunc(ids, func(a, b objects.ID) int { return bytes.Compare(a[:], b[:]) })
}
