package upkeep

import (
	"context"
	"time"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/objects"
)

// A Retention says which branches and outputs to forget. The zero Retention forgets none.
// Neither limit forgets a text that a marker in something kept names.
type Retention struct {
	// Before forgets those last changed earlier.
	Before time.Time
	// MaxSize, if positive, keeps the newest that fit in so many bytes, and passes over any that would not.
	MaxSize int64
	// Outputs forgets stored outputs by id, which may be shortened.
	Outputs []string
	// DryRun changes nothing. For MaxSize it may name more, since it cannot know what repacking alone will save.
	DryRun bool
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
	// Named counts the texts that are past a limit, and stay because something kept names them.
	Named int `json:"named_kept,omitempty"`
	// Ancestors maps each session that has no branch left to a branch whose history keeps its text.
	Ancestors map[string]string `json:"ancestors_kept,omitempty"`
}

// Forgotten is a branch or output that gc forgets.
type Forgotten struct {
	Root
	// OnlyCopy says why the store holds text that is nowhere else, if it does.
	OnlyCopy string `json:"only_copy,omitempty"`
}

// Collect forgets what keep says to, drops the objects that nothing reaches, and repacks the rest.
// It returns what was forgotten even if it then fails.
func Collect(ctx context.Context, store *objects.Store, keep Retention) (*Collection, error) {
	repo := &branch.Repo{Store: store}
	defer repo.Close()
	done := &Collection{Forgotten: []Forgotten{}, SizeBefore: store.DiskUsage()}
	if keep.DryRun {
		plan, err := planCollect(repo, keep)
		if err != nil {
			return done, err
		}
		return &plan.Collection, nil
	}
	// Repacking may make room enough, so the first round forgets nothing for size.
	round := keep
	round.MaxSize = 0
	for {
		plan, err := forget(ctx, repo, round)
		if err != nil {
			return done, err
		}
		if round.MaxSize > 0 && plan.rootsRemoved == 0 {
			return done, nil
		}
		done.Forgotten = append(done.Forgotten, plan.Forgotten...)
		if err := store.Repack(ctx, newWalker(nil, nil).wanted); err != nil {
			return done, err
		}
		done.Dropped += plan.Dropped
		done.DroppedBytes += plan.DroppedBytes
		done.Outputs = plan.Outputs
		done.Named = max(done.Named, plan.Named)
		done.Ancestors = plan.Ancestors
		done.SizeAfter = store.DiskUsage()
		if keep.MaxSize <= 0 || done.SizeAfter <= keep.MaxSize {
			return done, nil
		}
		round = Retention{MaxSize: keep.MaxSize}
	}
}

// forget removes the refs that keep says to. Their objects stay until the store is repacked.
func forget(ctx context.Context, repo *branch.Repo, keep Retention) (plan *gcPlan, err error) {
	// An open snapshot would hold on to the log that repacking replaces.
	defer repo.Close()
	err = repo.Retry(func() error {
		plan, err = planCollect(repo, keep)
		if err != nil {
			return err
		}
		if err := plan.keepOrphans(repo); err != nil {
			return err
		}
		return repo.Store.Write(ctx, &plan.batch)
	})
	return plan, err
}
