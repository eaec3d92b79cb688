package upkeep

import (
	"errors"
	"time"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/objects"
)

// A gcPlan is a collection with the change of refs that makes it.
type gcPlan struct {
	Collection
	batch objects.Batch
	// rootsRemoved counts the roots that go, cached answers included.
	rootsRemoved int
	// orphans are the texts of forgotten branches that something kept names.
	orphans []objects.ID
}

func planCollect(repo *branch.Repo, keep Retention) (*gcPlan, error) {
	roots, refs, err := allRoots(repo.Snapshot())
	if err != nil {
		return nil, err
	}
	c, err := chooseRoots(repo, roots, keep)
	if err != nil {
		return nil, err
	}
	p := &gcPlan{Collection: Collection{Forgotten: []Forgotten{}, Ancestors: c.sessions, SizeBefore: repo.Store.DiskUsage()}}
	p.removeRoots(c)
	if err := p.findOrphans(c); err != nil {
		return nil, err
	}
	p.removeLookUps(c, refs)
	p.count(c)
	return p, nil
}

// removeRoots forgets the roots that go, but for the outputs that kept ones name.
func (p *gcPlan) removeRoots(c *choice) {
	sortLatestFirst(c.gone)
	for _, root := range c.gone {
		needed := c.named[root.id] || c.reached.seen[root.id]
		if root.Kind == outputRoot && needed {
			c.kept = append(c.kept, root)
			c.reached.seen[root.id] = true
			p.Named++
			continue
		}
		p.rootsRemoved++
		p.batch.Expect(root.ref.Name, root.ref.Value)
		p.batch.SetRef(root.ref.Name, nil)
		switch root.Kind {
		case branchRoot:
			p.Forgotten = append(p.Forgotten, Forgotten{root, onlyCopy(c.repo, root)})
		case outputRoot:
			p.Forgotten = append(p.Forgotten, Forgotten{root, "only its pruned form was shown"})
		}
	}
}

// findOrphans looks only in the branches that a limit removes.
// What a deleted branch held is not spared, because deleting is how a secret is removed.
func (p *gcPlan) findOrphans(c *choice) error {
	if len(c.named) == 0 {
		return nil
	}
	leaving := newWalker(c.reached.store, c.inventory)
	for _, root := range c.gone {
		if root.Kind != branchRoot {
			continue
		}
		// A damaged branch can be forgotten, and then none of its texts are kept.
		if _, err := leaving.walk(root); errors.Is(err, objects.ErrRead) {
			return err
		}
	}
	for id := range c.named {
		if leaving.holds(id, c.inventory) && !c.reached.holds(id, c.inventory) {
			p.orphans = append(p.orphans, id)
			c.reached.seen[id] = true
		}
	}
	return nil
}

// removeLookUps removes the refs that lead to no kept branch. One may come back meanwhile, but a look-up only saves time.
func (p *gcPlan) removeLookUps(c *choice, refs []objects.Ref) {
	branches := map[string]bool{}
	for _, root := range c.kept {
		if root.Kind == branchRoot {
			branches[root.Name] = true
		}
	}
	for _, ref := range refs {
		if branch.IsLookUp(ref) && !branches[string(ref.Value)] {
			p.batch.SetRef(ref.Name, nil)
		}
	}
}

// count fills in the rest of the collection.
func (p *gcPlan) count(c *choice) {
	p.Named += len(p.orphans)
	p.Outputs = len(p.orphans)
	for _, root := range c.kept {
		switch root.Kind {
		case branchRoot:
			delete(p.Ancestors, sessionName(root.Session))
		case outputRoot:
			p.Outputs++
		}
	}
	for id, info := range c.inventory.Objects {
		if !c.reached.seen[id] {
			p.Dropped++
			p.DroppedBytes += info.Stored
		}
	}
}

// keepOrphans makes stored outputs of them. They are as old as the branches that held them, so they go once nothing
// names them.
func (p *gcPlan) keepOrphans(repo *branch.Repo) error {
	at := time.Now().UTC()
	if len(p.Forgotten) > 0 {
		at = p.Forgotten[0].Time
	}
	for _, id := range p.orphans {
		ref, err := copyAsOutput(repo, &p.batch, branch.Output{ID: id, Time: at, Command: "(a result of a forgotten session)"})
		if err != nil {
			return err
		}
		p.batch.SetRef(ref.Name, ref.Value)
	}
	return nil
}
