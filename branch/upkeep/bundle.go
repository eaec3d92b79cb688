package upkeep

import (
	"encoding/json"
	"fmt"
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
// With no name it writes every branch and stored output. It holds few objects in memory at a time.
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
	b := &bundler{repo: repo, inventory: inventory, reached: newWalker(store, nil)}
	b.histories = newHistories(store, allowed, b.sizeOf)
	roots = slices.DeleteFunc(roots, func(root Root) bool { return !isWanted(root, names) })
	sortForPacking(roots)
	for _, root := range roots {
		if err := b.add(root); err != nil {
			return nil, err
		}
	}
	if err := b.addOutputs(); err != nil {
		return nil, err
	}
	size, err := b.write(out)
	if err != nil {
		return nil, err
	}
	done := &Bundled{Outputs: len(b.list.Outputs), Bytes: size, Withheld: slices.Sorted(maps.Keys(b.histories.withheld))}
	for _, bundled := range b.list.Branches {
		done.Branches = append(done.Branches, bundled.Name)
	}
	return done, nil
}

// isWanted reports whether a root is one of the named branches, or a subagent's of one. No name stands for everything.
func isWanted(root Root, names []string) bool {
	if len(names) == 0 {
		return root.Kind != answerRoot
	}
	return root.Kind == branchRoot && slices.ContainsFunc(names, func(name string) bool {
		isSubagent := root.Session.Agent != "" && strings.HasPrefix(root.Name, name+"/")
		return root.Name == name || isSubagent
	})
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

func (b *bundler) sizeOf(id objects.ID) int64 { return b.inventory.Objects[id].Size }

func (b *bundler) add(root Root) error {
	found, err := b.reached.walk(root)
	if err != nil {
		return err
	}
	b.references = append(b.references, found...)
	if root.Kind != branchRoot {
		return nil
	}
	history, _, err := b.histories.of(root.id)
	if err != nil {
		return fmt.Errorf("%v: %w", root, err)
	}
	head := history[len(history)-1]
	b.work += head.work
	b.list.Branches = append(b.list.Branches, bundledBranch{root.Name, head.id, root.Time, root.active})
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
			b.reached.seen[id] = true
			b.references = append(b.references, branch.Reference{ID: id, Type: objects.Text})
		case !b.reached.holds(id, b.inventory):
			copied := branch.Output{ID: id, Time: time.Now().UTC(), Command: "(a result of another session)"}
			b.copies = append(b.copies, id)
			b.list.Outputs = append(b.list.Outputs, copied)
		}
	}
	for _, output := range stored {
		if b.reached.seen[output.ID] {
			b.list.Outputs = append(b.list.Outputs, output)
		}
	}
	return nil
}

// write returns the bundle's size.
func (b *bundler) write(out io.Writer) (int64, error) {
	ids := objectsIn(b.references)
	var cost int64
	for _, id := range ids {
		cost += b.sizeOf(id) + recordCost
	}
	if cost > stream.MaxSize {
		return 0, errTooLarge
	}
	w, err := newBundleWriter(out)
	if err != nil {
		return 0, err
	}
	if err := b.writeRecords(w, ids); err != nil {
		return 0, err
	}
	err = w.finish(b.work)
	return int64(w.written), err
}

func (b *bundler) writeRecords(w *bundleWriter, ids []objects.ID) error {
	list, err := json.Marshal(b.list)
	if err != nil {
		return fmt.Errorf("encode the bundle's manifest: %w", err)
	}
	if err := w.writeRecord(manifestType, list); err != nil {
		return err
	}
	err = eachObject(b.reached.store, b.inventory, ids, func(id objects.ID, data io.Reader) error {
		commit := b.histories.made[id]
		if commit == nil {
			info := b.inventory.Objects[id]
			return w.copyRecord(info.Type, info.Size, data)
		}
		encoded, err := b.histories.encode(commit)
		if err != nil {
			return err
		}
		return w.writeRecord(objects.Commit, encoded)
	})
	if err != nil {
		return err
	}
	for _, id := range b.copies {
		text, err := b.repo.ReadText(id)
		if err != nil {
			return fmt.Errorf("read a text that a marker names: %w", err)
		}
		if err := w.writeRecord(objects.Text, []byte(text)); err != nil {
			return err
		}
	}
	return nil
}
