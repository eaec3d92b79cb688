package upkeep

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/objects"
)

// recoverBranches makes a branch of each sound history that nothing reaches.
func (r *rescue) recoverBranches() error {
	heads, err := r.unreachedHeads()
	if err != nil {
		return err
	}
	for _, id := range heads {
		session, err := r.repo.Resolve(id.String(), "")
		if errors.Is(err, objects.ErrRead) && !r.hasDamage() {
			return err
		}
		if err != nil {
			// Its messages are damaged. Its results are recovered one by one.
			continue
		}
		value, err := json.Marshal(session.Tip(time.Now().UTC()))
		if err != nil {
			return fmt.Errorf("recover the commit %s: %w", id.Short(), err)
		}
		if err := r.addRoot(objects.Ref{Name: branch.TipRefs + "recovered/" + id.Short(), Value: value}); err != nil {
			return err
		}
	}
	return nil
}

// hasDamage reports whether the check found any. A read that fails may then be of a bad sector, and fail for good.
func (r *rescue) hasDamage() bool {
	for _, info := range r.inventory.Objects {
		if info.Damaged {
			return true
		}
	}
	return false
}

// unreachedHeads returns the last commit of each sound history that nothing reaches.
func (r *rescue) unreachedHeads() ([]objects.ID, error) {
	heads := map[objects.ID]bool{}
	var parents []objects.ID
	for id, info := range r.inventory.Objects {
		if info.Type != objects.Commit || r.reached.seen[id] {
			continue
		}
		sound, err := r.isSound(id)
		if err != nil {
			return nil, err
		}
		if !sound {
			continue
		}
		commit, err := readCommit(r.reached.store, id)
		if err != nil {
			return nil, err
		}
		heads[id] = true
		parents = append(parents, commit.Parent())
	}
	for _, id := range parents {
		delete(heads, id)
	}
	return sortedIDs(maps.Keys(heads)), nil
}

// recoverTexts makes a stored output of each text that nothing reaches, since a marker may name it.
func (r *rescue) recoverTexts() error {
	for _, id := range sortedIDs(maps.Keys(textsIn(r.inventory))) {
		readable := slices.ContainsFunc(placesOf(id, r.inventory), r.intact)
		if !readable || r.reached.holds(id, r.inventory) {
			continue
		}
		output := branch.Output{ID: id, Time: time.Now().UTC(), Command: "(an output or result that lost its ref)"}
		ref, err := copyAsOutput(r.repo, &r.batch, output)
		if err != nil {
			return err
		}
		if err := r.addRoot(ref); err != nil {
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
	readErr := eachObject(r.reached.store, r.inventory, ids, func(_ objects.ID, message io.Reader) error {
		_, err := io.Copy(text, io.MultiReader(message, strings.NewReader("\n")))
		return err
	})
	id, err := text.Finish(&r.batch)
	if err := cmp.Or(readErr, err); err != nil {
		return fmt.Errorf("recover the messages of lost commits: %w", err)
	}
	// An earlier repair may have saved the same messages.
	if r.reached.seen[id] {
		return nil
	}
	ref, err := outputRef(branch.Output{ID: id, Time: time.Now().UTC(), Command: "(the messages of lost commits)"})
	if err != nil {
		return err
	}
	return r.addRoot(ref)
}

// addRoot sets a new ref, after which what it leads to needs no other rescue.
func (r *rescue) addRoot(ref objects.Ref) error {
	root, err := rootOf(ref)
	if err != nil {
		return err
	}
	r.batch.SetRef(ref.Name, ref.Value)
	r.Recovered = append(r.Recovered, root)
	_, err = r.reached.walk(root)
	return err
}
