package branch

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/jevctx/jevctx/objects"
)

// A RootKind says what sort of ref keeps objects in the store.
type RootKind string

// The kinds of root.
const (
	BranchRoot RootKind = "branch"
	OutputRoot RootKind = "output"
	// AnswerRoot is a cached answer from Jev, which can be asked for again.
	AnswerRoot RootKind = "answer"
)

// answerRefs hold the raw id of a verdict.
const answerRefs = "asks/"

// A Root is a branch, a stored output or a cached answer.
type Root struct {
	Kind RootKind  `json:"kind"`
	Name string    `json:"name"`
	Time time.Time `json:"time,omitzero"`
	// Source is a branch's file, or an output's command.
	Source string `json:"source,omitempty"`
	// Session is where a branch's messages came from.
	Session Source `json:"-"`

	id  objects.ID
	ref objects.Ref
}

// roots returns all of the store's roots, and all of its refs.
func (r *Repo) roots() ([]Root, []objects.Ref, error) {
	refs, err := r.Snapshot().Refs("")
	if err != nil {
		return nil, nil, err
	}
	roots, err := rootsIn(refs)
	return roots, refs, err
}

// rootsIn returns the roots among refs, the latest first.
func rootsIn(refs []objects.Ref) ([]Root, error) {
	var roots []Root
	for _, ref := range refs {
		root := Root{ref: ref}
		switch name, isBranch := strings.CutPrefix(ref.Name, branchRefs); {
		case isBranch:
			tip, err := decodeTip(name, ref.Value)
			if err != nil {
				return nil, err
			}
			root.Kind, root.Name, root.id, root.Time = BranchRoot, name, tip.Head, tip.Updated
			root.Source, root.Session = tip.Source.Path, tip.Source
		case strings.HasPrefix(ref.Name, OutputRefs):
			output, err := decodeOutput(ref)
			if err != nil {
				return nil, err
			}
			root.Kind, root.Name, root.id, root.Time = OutputRoot, output.ID.Short(), output.ID, output.Time
			root.Source = output.Command
		case strings.HasPrefix(ref.Name, answerRefs) && len(ref.Value) == len(root.id):
			root.Kind, root.id = AnswerRoot, objects.ID(ref.Value)
			root.Name = root.id.Short()
		case isLookUp(ref):
			continue
		default:
			// Whatever it keeps would otherwise be taken for garbage.
			return nil, objects.WithHint(fmt.Errorf("ref %q is of a kind that this jevctx does not know", ref.Name), "upgrade jevctx")
		}
		roots = append(roots, root)
	}
	slices.SortStableFunc(roots, func(a, b Root) int { return b.Time.Compare(a.Time) })
	return roots, nil
}

// isLookUp reports whether a ref only holds the name of a branch.
func isLookUp(ref objects.Ref) bool {
	return strings.HasPrefix(ref.Name, sourceRefs) || strings.HasPrefix(ref.Name, originRefs)
}

// A reference is an id that a root leads to.
type reference struct {
	id   objects.ID
	kind objects.Type
	// inner marks a result's text, which usually lives inside a message.
	inner bool
}

// references returns every id that a commit names, but for its parents.
func (c *Commit) references() []reference {
	var all []reference
	add := func(kind objects.Type, ids ...objects.ID) {
		for _, id := range ids {
			if !id.IsZero() {
				all = append(all, reference{id: id, kind: kind})
			}
		}
	}
	if m := c.Messages; m != nil {
		add(objects.Message, m.Append...)
		for _, index := range slices.Sorted(maps.Keys(m.Gaps)) {
			add(objects.Gap, m.Gaps[index])
		}
		add(objects.Gap, m.Tail)
	}
	for _, output := range c.Outputs {
		add(objects.Text, output.ID)
	}
	add(objects.Verdict, c.Verdicts...)
	for _, change := range c.Changes {
		add(objects.Verdict, change.Verdict)
		if change.Hides() {
			all = append(all, reference{id: change.ID, kind: objects.Text, inner: true})
		}
	}
	return all
}

// A reach finds the ids that roots lead to, each once.
type reach struct {
	store *objects.Snapshot
	seen  map[objects.ID]bool
	// checked, if set, lets the walk pass the commits that a check has found lost.
	checked *objects.Inventory
	// sessions maps each session that the walk has met to the branch in whose history it was.
	sessions map[string]string
}

func newReach(store *objects.Snapshot, checked *objects.Inventory) *reach {
	return &reach{store, map[objects.ID]bool{}, checked, map[string]string{}}
}

// from returns what a root leads to that no earlier root did, oldest first.
func (r *reach) from(root Root) ([]reference, error) {
	var groups [][]reference
	switch root.Kind {
	case OutputRoot:
		groups = [][]reference{{{id: root.id, kind: objects.Text}}}
	case AnswerRoot:
		groups = [][]reference{{{id: root.id, kind: objects.Verdict}}}
	case BranchRoot:
		for pending := []objects.ID{root.id}; len(pending) > 0; pending = pending[1:] {
			id := pending[0]
			if r.seen[id] {
				continue
			}
			var commit Commit
			object, err := r.store.Get(id)
			if err == nil {
				err = json.Unmarshal(object.Data, &commit)
			}
			self := reference{id: id, kind: objects.Commit}
			if err != nil && (r.checked == nil || problemWith(self, r.checked) == "") {
				return nil, fmt.Errorf("branch %s: %w", root.Name, err)
			}
			if source := commit.Source; source != nil && source.Session != "" {
				r.sessions[source.sessionName()] = root.Name
			}
			groups = append(groups, append(commit.references(), self))
			pending = append(pending, commit.Parents...)
		}
	}
	var found []reference
	for _, group := range slices.Backward(groups) {
		for _, ref := range group {
			if !r.seen[ref.id] {
				// The same text may yet be named as an object of its own, which must be kept.
				r.seen[ref.id] = !ref.inner
				found = append(found, ref)
			}
		}
	}
	return found, nil
}

// wanted returns the objects that refs keep, in an order that packs well: a project's sessions side by side.
func (r *reach) wanted(store *objects.Snapshot, refs []objects.Ref) ([]objects.ID, error) {
	r.store = store
	roots, err := rootsIn(refs)
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(roots, func(a, b Root) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Session.Folder, b.Session.Folder), cmp.Compare(a.Source, b.Source))
	})
	var ids []objects.ID
	for _, root := range roots {
		found, err := r.from(root)
		if err != nil {
			return nil, err
		}
		for _, ref := range found {
			if !ref.inner {
				ids = append(ids, ref.id)
			}
		}
	}
	return ids, nil
}
