package branch

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/jevctx/jevctx/objects"
)

// A Retention says which branches and outputs to forget. The zero Retention forgets none.
type Retention struct {
	// Before forgets those last changed earlier.
	Before time.Time
	// MaxSize forgets the oldest until the store fits in so many bytes, if it is positive.
	MaxSize int64
	// Outputs forgets stored outputs by id, which may be shortened.
	Outputs []string
}

// A Collection is what gc did, or would do.
type Collection struct {
	Forgotten []Forgotten `json:"forgotten"`
	// Dropped counts the objects that leave the store, and DroppedBytes is about what they took.
	Dropped      int   `json:"objects_dropped"`
	DroppedBytes int64 `json:"bytes_dropped"`
	SizeBefore   int64 `json:"bytes_before"`
	SizeAfter    int64 `json:"bytes_after,omitempty"`
	// Outputs counts the stored outputs that stay.
	Outputs int `json:"outputs_kept"`
	// Ancestors maps each session that has no branch left to a branch whose history keeps its text.
	Ancestors map[string]string `json:"ancestors_kept,omitempty"`
}

// Forgotten is a branch or output that gc forgets.
type Forgotten struct {
	Root
	// OnlyCopy says why the store holds text that is nowhere else, if it does.
	OnlyCopy string `json:"only_copy,omitempty"`
}

// A gcPlan is a collection with the change of refs that makes it.
type gcPlan struct {
	Collection
	refs objects.Batch
	// oversize says that something is forgotten for the sake of MaxSize.
	oversize bool
}

// PreviewCollect returns what [Repo.Collect] would forget, and changes nothing.
// For MaxSize it may name more, since it cannot know what repacking alone will save.
func (r *Repo) PreviewCollect(keep Retention) (*Collection, error) {
	plan, err := r.planCollect(keep)
	if err != nil {
		return nil, err
	}
	return &plan.Collection, nil
}

// Collect forgets what keep says to, drops the objects that nothing reaches, and repacks the rest.
// It returns what was forgotten even if it then fails.
func (r *Repo) Collect(keep Retention) (*Collection, error) {
	done := &Collection{Forgotten: []Forgotten{}, SizeBefore: r.Store.DiskUsage()}
	// Repacking may make room enough, so the first round forgets nothing for size.
	round := keep
	round.MaxSize = 0
	for {
		var plan *gcPlan
		err := r.Retry(func() (err error) {
			if plan, err = r.planCollect(round); err != nil {
				return err
			}
			return r.Store.Write(&plan.refs)
		})
		if err != nil {
			return done, err
		}
		if round.MaxSize > 0 && !plan.oversize {
			return done, nil
		}
		done.Forgotten = append(done.Forgotten, plan.Forgotten...)
		if err := r.Store.Repack(newReach(r.Store, nil).wanted); err != nil {
			return done, err
		}
		done.Dropped, done.DroppedBytes = done.Dropped+plan.Dropped, done.DroppedBytes+plan.DroppedBytes
		done.Outputs, done.Ancestors, done.SizeAfter = plan.Outputs, plan.Ancestors, r.Store.DiskUsage()
		if keep.MaxSize <= 0 || done.SizeAfter <= keep.MaxSize {
			return done, nil
		}
		round = Retention{MaxSize: keep.MaxSize}
	}
}

func (r *Repo) planCollect(keep Retention) (*gcPlan, error) {
	inventory, err := r.Store.Inventory()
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
	plan := &gcPlan{Collection: Collection{
		Forgotten: []Forgotten{}, Ancestors: map[string]string{}, SizeBefore: r.Store.DiskUsage(), Dropped: len(inventory.Objects),
	}}
	for _, info := range inventory.Objects {
		plan.DroppedBytes += info.Stored
	}
	// Refs, links and indexes are taken to shrink in step with the objects.
	mustDrop := float64(plan.DroppedBytes) * (1 - float64(keep.MaxSize)/float64(max(1, plan.SizeBefore)))

	kept, branches := newReach(r.Store, nil), map[string]Source{}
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
		count, size := 0, int64(0)
		for _, ref := range found {
			if named[ref.id] && !ref.inner {
				return nil, objects.WithHint(fmt.Errorf("output %s is part of branch %s", ref.id.Short(), root.Name),
					"forget that first, with 'jevctx branch --delete "+root.Name+"'")
			}
			if info, ok := inventory.Objects[ref.id]; ok && !ref.inner {
				count, size = count+1, size+info.Stored
			}
		}
		if keep.MaxSize > 0 && float64(plan.DroppedBytes-size) < mustDrop {
			plan.oversize = true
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
	for _, ref := range refs {
		if _, live := branches[string(ref.Value)]; isLookUp(ref) && !live {
			// The branch may come back meanwhile, but a look-up only saves time.
			plan.refs.SetRef(ref.Name, nil)
		}
	}
	return plan, nil
}

func (r *Repo) lostAnswer(root Root) bool {
	if root.Kind != AnswerRoot {
		return false
	}
	_, err := r.Store.Get(root.id)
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
			if root.Kind == OutputRoot && len(prefix) >= 4 && strings.HasPrefix(root.id.String(), strings.ToLower(prefix)) {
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
		if slices.ContainsFunc(commit.Outputs, func(output Linked) bool { return output.Replaced }) {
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
