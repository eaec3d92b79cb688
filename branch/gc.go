package branch

import (
	"context"
	"time"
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
			return r.Write(context.Background(), &plan.refs)
		})
		if err != nil {
			return done, err
		}
		if round.MaxSize > 0 && !plan.oversize {
			return done, nil
		}
		done.Forgotten = append(done.Forgotten, plan.Forgotten...)
		if err := r.Store.Repack(context.Background(), newReach(nil, nil).wanted); err != nil {
			return done, err
		}
		r.Refresh()
		done.Dropped, done.DroppedBytes = done.Dropped+plan.Dropped, done.DroppedBytes+plan.DroppedBytes
		done.Outputs, done.Ancestors, done.SizeAfter = plan.Outputs, plan.Ancestors, r.Store.DiskUsage()
		if keep.MaxSize <= 0 || done.SizeAfter <= keep.MaxSize {
			return done, nil
		}
		round = Retention{MaxSize: keep.MaxSize}
	}
}
