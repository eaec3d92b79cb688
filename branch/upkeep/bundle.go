package upkeep

import (
	"encoding/json"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/ingest/stream"
	"github.com/jevctx/jevctx/objects"
)

// Bundled is what went into a bundle.
type Bundled struct {
	Branches []string
	Outputs  int
	Bytes    int64
	// Withheld names the settings that were left out.
	Withheld []string
}

// Bundle writes branches with their histories, their subagents' branches and every text that their markers name.
// With no name it writes every branch and stored output.
func Bundle(out io.Writer, repo *branch.Repo, names []string, allowed SettingFilter) (*Bundled, error) {
	store := repo.Snapshot()
	inventory, err := store.Inventory()
	if err != nil {
		return nil, err
	}
	roots, _, err := allRoots(store)
	if err != nil {
		return nil, err
	}
	b := &bundler{repo: repo, inventory: inventory, reached: newWalker(store, nil), histories: newHistories(store, allowed)}
	for _, root := range chosen(roots, names) {
		if err := b.add(root); err != nil {
			return nil, err
		}
	}
	if err := b.addOutputs(); err != nil {
		return nil, err
	}
	size, err := b.write(out)
	done := &Bundled{Outputs: len(b.list.Outputs), Bytes: size, Withheld: slices.Sorted(maps.Keys(b.histories.withheld))}
	for _, bundled := range b.list.Branches {
		done.Branches = append(done.Branches, bundled.Name)
	}
	return done, err
}

// chosen returns the roots to bundle, in an order that compresses well.
func chosen(roots []Root, names []string) []Root {
	roots = slices.DeleteFunc(roots, func(root Root) bool {
		return root.Kind == answerRoot || len(names) > 0 && !slices.ContainsFunc(names, func(name string) bool {
			return root.Kind == branchRoot && (root.Name == name || root.Session.Agent != "" && strings.HasPrefix(root.Name, name+"/"))
		})
	})
	sortForPacking(roots)
	return roots
}

// A bundler gathers what goes into a bundle.
type bundler struct {
	repo      *branch.Repo
	inventory *objects.Inventory
	reached   *walker
	histories *histories

	list       manifest
	references []branch.Reference
	// copies are the texts that markers name and that live in other branches' messages.
	copies []objects.ID
	work   int64
}

func (b *bundler) add(root Root) error {
	found, err := b.reached.walk(root)
	if b.references = append(b.references, found...); err != nil || root.Kind != branchRoot {
		return err
	}
	history, err := b.histories.of(root.id)
	if err != nil {
		return err
	}
	b.work += workOf(history, func(id objects.ID) int64 { return b.inventory.Objects[id].Size })
	b.list.Branches = append(b.list.Branches, bundledBranch{root.Name, history[len(history)-1].id, root.Time, root.active})
	return nil
}

// addOutputs adds the texts that markers name, and lists each text that needs a ref to stay.
func (b *bundler) addOutputs() error {
	named, err := newMarkerFinder(b.repo, b.inventory).namedIn(b.references)
	if err != nil {
		return err
	}
	stored, err := branch.Outputs(b.reached.store)
	if err != nil {
		return err
	}
	hasRef := map[objects.ID]bool{}
	for _, output := range stored {
		hasRef[output.ID] = true
	}
	for _, id := range named {
		switch {
		case b.reached.seen[id]:
		case hasRef[id]:
			b.references, b.reached.seen[id] = append(b.references, branch.Reference{ID: id, Type: objects.Text}), true
		case !b.reached.holds(id, b.inventory):
			b.copies = append(b.copies, id)
			b.list.Outputs = append(b.list.Outputs, branch.Output{ID: id, Time: time.Now().UTC(), Command: "(a result of another session)"})
		}
	}
	b.list.Outputs = append(b.list.Outputs, slices.DeleteFunc(stored, func(output branch.Output) bool { return !b.reached.seen[output.ID] })...)
	return nil
}

// write returns the bundle's size.
func (b *bundler) write(out io.Writer) (int64, error) {
	ids := objectsIn(b.references)
	var size int64
	for _, id := range ids {
		size += b.inventory.Objects[id].Size + recordCost
	}
	if size > stream.MaxSize {
		return 0, errTooLarge
	}
	list, err := json.Marshal(b.list)
	if err != nil {
		return 0, err
	}
	w, err := newBundleWriter(out)
	if err != nil {
		return 0, err
	}
	if err := w.bytes(manifestType, list); err != nil {
		return 0, err
	}
	if err := eachObject(b.reached.store, b.inventory, ids, func(id objects.ID, data io.Reader) error {
		if commit := b.histories.made[id]; commit != nil {
			return w.bytes(objects.Commit, commit.data)
		}
		info := b.inventory.Objects[id]
		return w.record(info.Type, info.Size, data)
	}); err != nil {
		return 0, err
	}
	for _, id := range b.copies {
		text, err := b.repo.ReadText(id)
		if err == nil {
			err = w.bytes(objects.Text, []byte(text))
		}
		if err != nil {
			return 0, err
		}
	}
	err = w.finish(b.work)
	return int64(w.written), err
}
