package upkeep

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/objects"
	"github.com/jevctx/jevctx/objects/hint"
)

// A gcPlan is a collection with the change of refs that makes it.
type gcPlan struct {
	Collection
	batch objects.Batch
	// forgotten counts the roots that go, cached answers included.
	forgotten int
	// orphans are the texts of forgotten branches that something kept names.
	orphans []objects.ID
}

// A choice sorts roots into those that stay and those that go.
type choice struct {
	inventory  *objects.Inventory
	kept, gone []Root
	// reached has seen what the kept roots lead to.
	reached *walker
	// named holds the texts that their markers name.
	named map[objects.ID]bool
	// sessions maps each session in a kept history to a branch that has it.
	sessions map[string]string
}

func planCollect(repo *branch.Repo, keep Retention) (*gcPlan, error) {
	store := repo.Snapshot()
	inventory, err := store.Inventory()
	if err != nil {
		return nil, err
	}
	roots, refs, err := allRoots(store)
	if err != nil {
		return nil, err
	}
	unwanted, err := outputsCalled(roots, keep.Outputs)
	if err != nil {
		return nil, err
	}
	c := &choice{inventory: inventory, reached: newWalker(store, nil), named: map[objects.ID]bool{}, sessions: map[string]string{}}
	var recent []Root
	for _, root := range roots {
		// A cached answer has no time, so it is the first to go under any limit.
		if root.Time.Before(keep.Before) || unwanted[root.id] || root.Kind == answerRoot && !readable(store, root.id) {
			c.gone = append(c.gone, root)
		} else {
			recent = append(recent, root)
		}
	}
	if err := c.keepWithin(repo, recent, keep); err != nil {
		return nil, err
	}
	for id := range unwanted {
		delete(c.named, id)
		if err := c.checkGoes(id); err != nil {
			return nil, err
		}
	}
	return c.plan(repo, refs)
}

func readable(store *objects.Snapshot, id objects.ID) bool {
	_, err := store.Get(id)
	return err == nil
}

// keepWithin keeps each root, in order, that fits the size limit together with the texts that it names.
func (c *choice) keepWithin(repo *branch.Repo, roots []Root, keep Retention) error {
	room, err := newBudget(repo, c.inventory, roots, keep.MaxSize)
	if err != nil {
		return err
	}
	// Looking for markers means reading everything, so it is done only if a limit may cost something.
	var markers *markerFinder
	if room != nil || slices.ContainsFunc(c.gone, func(root Root) bool { return root.Kind != answerRoot && root.Time.Before(keep.Before) }) {
		markers = newMarkerFinder(repo, c.inventory)
	}
	for _, root := range roots {
		found, err := c.reached.peek(root)
		var named []objects.ID
		if err == nil && markers != nil {
			named, err = markers.namedIn(found.references)
		}
		if err != nil {
			return err
		}
		if room != nil && !room.take(root, append(objectsIn(found.references), named...)) {
			c.gone = append(c.gone, root)
			continue
		}
		c.kept = append(c.kept, root)
		c.reached.mark(found.references)
		for _, id := range named {
			c.named[id] = true
		}
		for _, session := range found.sessions {
			c.sessions[session] = root.Name
		}
	}
	return nil
}

// checkGoes refuses to forget an output that could still be read afterwards.
func (c *choice) checkGoes(id objects.ID) error {
	if !c.reached.holds(id, c.inventory) {
		return nil
	}
	leading, err := rootsOf(c.reached.store, nil, c.kept, append([]objects.ID{id}, c.inventory.Containers[id]...))
	if err != nil {
		return err
	}
	var names []string
	for _, root := range slices.Concat(slices.Collect(maps.Values(leading))...) {
		names = append(names, root.Name)
	}
	slices.Sort(names)
	names = slices.Compact(names)
	return hint.With(fmt.Errorf("output %s is part of branch %s, so nothing was forgotten", id.Short(), strings.Join(names, " and of branch ")),
		"forget that first, with 'jevctx branch --delete "+strings.Join(names, "' and 'jevctx branch --delete ")+"'")
}

// plan forgets the roots that go, but for what the kept ones name.
func (c *choice) plan(repo *branch.Repo, refs []objects.Ref) (*gcPlan, error) {
	p := &gcPlan{Collection: Collection{Forgotten: []Forgotten{}, Ancestors: c.sessions, SizeBefore: repo.Store.DiskUsage()}}
	// What a deleted branch held is not spared, because deleting is how a secret is removed.
	leaving := newWalker(c.reached.store, c.inventory)
	slices.SortStableFunc(c.gone, func(a, b Root) int { return b.Time.Compare(a.Time) })
	for _, root := range c.gone {
		if root.Kind == outputRoot && (c.named[root.id] || c.reached.seen[root.id]) {
			c.kept, c.reached.seen[root.id] = append(c.kept, root), true
			p.Named++
			continue
		}
		if root.Kind == branchRoot && len(c.named) > 0 {
			// A damaged branch can be forgotten, and then none of its texts are kept.
			_, _ = leaving.walk(root)
		}
		p.forget(repo, root)
	}
	for id := range c.named {
		if leaving.holds(id, c.inventory) && !c.reached.holds(id, c.inventory) {
			p.orphans, c.reached.seen[id] = append(p.orphans, id), true
		}
	}
	p.Named, p.Outputs = p.Named+len(p.orphans), len(p.orphans)

	branches := map[string]bool{}
	for _, root := range c.kept {
		switch root.Kind {
		case branchRoot:
			branches[root.Name] = true
			delete(p.Ancestors, sessionName(root.Session))
		case outputRoot:
			p.Outputs++
		}
	}
	for _, ref := range refs {
		// The branch may come back meanwhile, but a look-up only saves time.
		if branch.IsLookUp(ref) && !branches[string(ref.Value)] {
			p.batch.SetRef(ref.Name, nil)
		}
	}
	for id, info := range c.inventory.Objects {
		if !c.reached.seen[id] {
			p.Dropped, p.DroppedBytes = p.Dropped+1, p.DroppedBytes+info.Stored
		}
	}
	return p, nil
}

func (p *gcPlan) forget(repo *branch.Repo, root Root) {
	p.forgotten++
	p.batch.Expect(root.ref.Name, root.ref.Value)
	p.batch.SetRef(root.ref.Name, nil)
	switch root.Kind {
	case branchRoot:
		p.Forgotten = append(p.Forgotten, Forgotten{root, onlyCopy(repo, root)})
	case outputRoot:
		p.Forgotten = append(p.Forgotten, Forgotten{root, "only its pruned form was shown"})
	}
}

// keepOrphans makes stored outputs of them. They are as old as the branches that held them, so they go once nothing names them.
func (p *gcPlan) keepOrphans(repo *branch.Repo) error {
	at := time.Now().UTC()
	if len(p.Forgotten) > 0 {
		at = p.Forgotten[0].Time
	}
	for _, id := range p.orphans {
		ref, err := copyAsOutput(repo, &p.batch, id, "(a result of a forgotten session)", at)
		if err != nil {
			return err
		}
		p.batch.SetRef(ref.Name, ref.Value)
	}
	return nil
}

// outputsCalled finds the stored output that each prefix names.
func outputsCalled(roots []Root, prefixes []string) (map[objects.ID]bool, error) {
	named := map[objects.ID]bool{}
	for _, prefix := range prefixes {
		matches := map[objects.ID]bool{}
		for _, root := range roots {
			if root.Kind == outputRoot && len(prefix) >= branch.ShortestPrefix && strings.HasPrefix(root.id.String(), strings.ToLower(prefix)) {
				matches[root.id] = true
			}
		}
		if len(matches) != 1 {
			return nil, hint.With(fmt.Errorf("%q names %d stored outputs", prefix, len(matches)),
				"give the id from the output's footer; to forget a session, use 'jevctx branch --delete'")
		}
		maps.Copy(named, matches)
	}
	return named, nil
}
