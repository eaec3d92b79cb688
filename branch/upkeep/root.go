// Package upkeep looks after a store as a whole: it frees space, finds and repairs damage,
// and moves sessions between stores in bundles.
//
// All three start from the roots, which are the refs that keep objects, and walk to what those lead to. [Collect] drops
// the rest, [Check] reports what a walk needs and cannot read, and [Bundle] writes out what some roots reach.
package upkeep

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/objects"
	"github.com/jevctx/jevctx/objects/hint"
)

// The kinds of root.
const (
	branchRoot = "branch"
	outputRoot = "output"
	// answerRoot is a cached answer from Jev, which can be asked for again.
	answerRoot = "answer"
)

// answerRefs hold the raw id of a verdict.
const answerRefs = "asks/"

// A Root is a ref that keeps objects in the store.
type Root struct {
	// Kind is "branch", "output" for a stored command output, or "answer" for a cached answer from Jev.
	Kind string    `json:"kind"`
	Name string    `json:"name"`
	Time time.Time `json:"time,omitzero"`
	// Source is a branch's file, or an output's command.
	Source string `json:"source,omitempty"`
	// Session is where a branch's messages came from.
	Session branch.Source `json:"-"`

	// active is when a branch last took in messages.
	active time.Time
	id     objects.ID
	ref    objects.Ref
}

func (r Root) String() string { return r.Kind + " " + r.Name }

// allRoots returns the store's roots, the latest first, and all of its refs.
func allRoots(store *objects.Snapshot) ([]Root, []objects.Ref, error) {
	refs, err := store.Refs("")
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
		if branch.IsLookUp(ref) {
			continue
		}
		root, err := rootOf(ref)
		if err != nil {
			return nil, fmt.Errorf("ref %q: %w", ref.Name, err)
		}
		roots = append(roots, root)
	}
	sortLatestFirst(roots)
	return roots, nil
}

func rootOf(ref objects.Ref) (Root, error) {
	switch {
	case strings.HasPrefix(ref.Name, branch.TipRefs):
		var tip branch.Tip
		err := json.Unmarshal(ref.Value, &tip)
		return Root{
			Kind: branchRoot, Name: strings.TrimPrefix(ref.Name, branch.TipRefs), Time: tip.Updated,
			Source: tip.Source.Path, Session: tip.Source, active: tip.Active, id: tip.Head, ref: ref,
		}, err
	case strings.HasPrefix(ref.Name, branch.OutputRefs):
		var output branch.Output
		err := json.Unmarshal(ref.Value, &output)
		return Root{
			Kind: outputRoot, Name: output.ID.Short(), Time: output.Time, Source: output.Command, id: output.ID, ref: ref,
		}, err
	case strings.HasPrefix(ref.Name, answerRefs) && len(ref.Value) == len(objects.ID{}):
		id := objects.ID(ref.Value)
		return Root{Kind: answerRoot, Name: id.Short(), id: id, ref: ref}, nil
	}
	// Whatever it keeps would otherwise be taken for garbage.
	return Root{}, hint.With(errors.New("it is of a kind that this jevctx does not know"), "upgrade jevctx")
}

func sortLatestFirst(roots []Root) {
	slices.SortStableFunc(roots, func(a, b Root) int { return b.Time.Compare(a.Time) })
}

// sortForPacking puts a project's sessions side by side, since they compress well together.
func sortForPacking(roots []Root) {
	slices.SortStableFunc(roots, func(a, b Root) int {
		return cmp.Or(
			cmp.Compare(a.Kind, b.Kind),
			cmp.Compare(a.Session.Folder, b.Session.Folder),
			cmp.Compare(a.Source, b.Source),
		)
	})
}

// outputRef returns the ref that keeps a stored output.
func outputRef(output branch.Output) (objects.Ref, error) {
	value, err := json.Marshal(output)
	return objects.Ref{Name: branch.OutputRefs + output.ID.String(), Value: value}, err
}

// copyAsOutput adds a text to a batch, so that it no longer depends on a message, and returns the ref that would keep it.
func copyAsOutput(repo *branch.Repo, batch *objects.Batch, output branch.Output) (objects.Ref, error) {
	text, err := repo.OpenObject(output.ID)
	if err != nil {
		return objects.Ref{}, fmt.Errorf("keep the text %s: %w", output.ID.Short(), err)
	}
	defer text.Close()
	if _, _, err := putText(repo.Store, batch, text); err != nil {
		return objects.Ref{}, fmt.Errorf("keep the text %s: %w", output.ID.Short(), err)
	}
	return outputRef(output)
}

func sessionName(source branch.Source) string {
	return branch.NameFor(source.Format, source.Session, source.Agent)
}
