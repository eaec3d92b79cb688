package branch

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/jevctx/jevctx/objects"
)

// A gcPlan is a collection with the change of refs that makes it.
type gcPlan struct {
	Collection
	refs objects.Batch
	// oversize says that something is forgotten for the sake of MaxSize.
	oversize bool
}

// planCollect starts with every object dropped, and keeps roots from the latest back until a limit is reached.
func (r *Repo) planCollect(keep Retention) (*gcPlan, error) {
	inventory, err := r.Snapshot().Inventory()
	if err != nil {
		return nil, err
	}
	roots, refs, err := r.roots()
	if err != nil {
		return nil, err
	}
	named, err := namedOutputs(roots, keep.Outputs)
	if err != nil {
		return nil, err
	}
	plan := dropAll(inventory, r.Store.DiskUsage())
	// Refs, links and indexes are taken to shrink in step with the objects.
	mustDrop := float64(plan.DroppedBytes) * (1 - float64(keep.MaxSize)/float64(max(1, plan.SizeBefore)))

	kept, branches := newReach(r.Snapshot(), nil), map[string]Source{}
	for _, root := range roots {
		// A cached answer has no time, so it is the first to go under any limit.
		if plan.oversize || root.Time.Before(keep.Before) || named[root.id] && root.Kind == OutputRoot || r.lostAnswer(root) {
			plan.forget(root, r)
			continue
		}
		clear(kept.sessions)
		found, err := kept.from(root)
		if err != nil {
			return nil, err
		}
		if i := slices.IndexFunc(found, func(ref reference) bool { return named[ref.id] && !ref.inner }); i >= 0 {
			return nil, objects.WithHint(fmt.Errorf("output %s is part of branch %s", found[i].id.Short(), root.Name),
				"forget that first, with 'jevctx branch --delete "+root.Name+"'")
		}
		count, size := weigh(found, inventory)
		if plan.oversize = keep.MaxSize > 0 && float64(plan.DroppedBytes-size) < mustDrop; plan.oversize {
			plan.forget(root, r)
			continue
		}
		plan.Dropped, plan.DroppedBytes = plan.Dropped-count, plan.DroppedBytes-size
		switch root.Kind {
		case BranchRoot:
			branches[root.Name] = root.Session
			maps.Copy(plan.Ancestors, kept.sessions)
		case OutputRoot:
			plan.Outputs++
		}
	}
	for _, source := range branches {
		delete(plan.Ancestors, source.sessionName())
	}
	plan.dropLookUps(refs, branches)
	return plan, nil
}

func dropAll(inventory *objects.Inventory, diskUsage int64) *gcPlan {
	all := Collection{Forgotten: []Forgotten{}, Ancestors: map[string]string{}, SizeBefore: diskUsage, Dropped: len(inventory.Objects)}
	for _, info := range inventory.Objects {
		all.DroppedBytes += info.Stored
	}
	return &gcPlan{Collection: all}
}

// weigh returns how many of the references are stored objects, and their share of the disk.
func weigh(references []reference, inventory *objects.Inventory) (count int, size int64) {
	for _, ref := range references {
		if info, ok := inventory.Objects[ref.id]; ok && !ref.inner {
			count, size = count+1, size+info.Stored
		}
	}
	return count, size
}

// dropLookUps deletes those that lead to no kept branch. One may come back meanwhile, but a look-up only saves time.
func (p *gcPlan) dropLookUps(refs []objects.Ref, branches map[string]Source) {
	for _, ref := range refs {
		if _, kept := branches[string(ref.Value)]; isLookUp(ref) && !kept {
			p.refs.SetRef(ref.Name, nil)
		}
	}
}

func (r *Repo) lostAnswer(root Root) bool {
	if root.Kind != AnswerRoot {
		return false
	}
	_, err := r.Snapshot().Get(root.id)
	return err != nil
}

func (p *gcPlan) forget(root Root, r *Repo) {
	p.refs.Expect(root.ref.Name, root.ref.Value)
	p.refs.SetRef(root.ref.Name, nil)
	switch root.Kind {
	case BranchRoot:
		p.Forgotten = append(p.Forgotten, Forgotten{root, r.onlyCopy(root)})
	case OutputRoot:
		p.Forgotten = append(p.Forgotten, Forgotten{root, "only its pruned form was shown"})
	}
}

// namedOutputs finds the stored output that each prefix names.
func namedOutputs(roots []Root, prefixes []string) (map[objects.ID]bool, error) {
	named := map[objects.ID]bool{}
	for _, prefix := range prefixes {
		matches := map[objects.ID]bool{}
		for _, root := range roots {
			if root.Kind == OutputRoot && len(prefix) >= ShortestPrefix && strings.HasPrefix(root.id.String(), strings.ToLower(prefix)) {
				matches[root.id] = true
			}
		}
		if len(matches) != 1 {
			return nil, objects.WithHint(fmt.Errorf("%q names %d stored outputs", prefix, len(matches)),
				"give the id from the output's footer; to forget a session, use 'jevctx branch --delete'")
		}
		maps.Copy(named, matches)
	}
	return named, nil
}

// onlyCopy says why importing a branch's file again would not bring all of its text back.
func (r *Repo) onlyCopy(root Root) string {
	log, err := r.Log(root.id, objects.ID{}, 0)
	if err != nil {
		return "its history is damaged"
	}
	var seen Fingerprint
	records := 0
	for _, commit := range slices.Backward(log) {
		if slices.ContainsFunc(commit.Outputs, func(output CallOutput) bool { return output.Replaced }) {
			return "a hook replaced some of its output"
		}
		if m := commit.Messages; m != nil {
			if m.Keep < records && commit.Op == OpFork {
				return "it holds messages of the session that it was forked from"
			} else if m.Keep < records {
				return "its file was rewritten"
			}
			seen, records = m.Seen, m.Keep+len(m.Append)
		}
	}
	if root.Source == "" {
		return "it came from no file"
	}
	file, err := OpenInput(root.Source, nil)
	if err != nil {
		return "its file is gone"
	}
	hash := xxh3.New()
	size, err := io.Copy(hash, io.LimitReader(file, seen.Size))
	if errors.Join(err, file.Close()) != nil || seen != (Fingerprint{size, hash.Sum64()}) {
		return "its file has changed"
	}
	return ""
}
