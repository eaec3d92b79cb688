package upkeep

import (
	"cmp"
	"fmt"
	"io"

	"github.com/klauspost/compress/zstd"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/objects"
)

// A budget is the room that a size limit leaves.
type budget struct {
	// weights estimate what each object that is not yet paid for takes on disk, in the same unit as left.
	weights map[objects.ID]float64
	left    float64
}

// newBudget returns nil if all the roots fit in limit bytes, or there is no limit.
//
// An object's share of its pack says little, since a log and random digits may share one. So each root's
// objects are compressed by themselves, and the results are scaled to what the store takes.
func newBudget(repo *branch.Repo, inventory *objects.Inventory, roots []Root, limit int64) (*budget, error) {
	used := repo.Store.DiskUsage()
	if limit <= 0 || used <= limit {
		return nil, nil
	}
	encoder, err := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1))
	if err != nil {
		return nil, err
	}
	b := &budget{weights: map[objects.ID]float64{}}
	all := newWalker(repo.Snapshot(), nil)
	total := 0.0
	for _, root := range roots {
		found, err := all.walk(root)
		if err != nil {
			return nil, err
		}
		ids := objectsIn(found)
		ratio, err := compressionRatio(encoder, all.store, inventory, ids)
		if err != nil {
			return nil, fmt.Errorf("measure %v: %w", root, err)
		}
		for _, id := range ids {
			b.weights[id] = objects.EntryCost + ratio*float64(inventory.Objects[id].Size)
			total += b.weights[id]
		}
		total += refWeight(root)
		// An output's ref stays with its text, whoever pays for that.
		if root.Kind == outputRoot {
			b.weights[root.id] += refWeight(root)
		}
	}
	for id, info := range inventory.Objects {
		if !all.seen[id] {
			used -= info.Stored
		}
	}
	b.left = total * float64(limit) / float64(max(1, used))
	return b, nil
}

// compressionRatio returns what share of their size some objects take once compressed together.
func compressionRatio(
	encoder *zstd.Encoder, store *objects.Snapshot, inventory *objects.Inventory, ids []objects.ID,
) (float64, error) {
	var compressed, size byteCount
	encoder.Reset(&compressed)
	err := eachObject(store, inventory, ids, func(_ objects.ID, data io.Reader) error {
		_, err := io.Copy(io.MultiWriter(encoder, &size), data)
		return err
	})
	err = cmp.Or(err, encoder.Close())
	return float64(compressed) / float64(max(1, size)), err
}

// refWeight counts the four copies of a ref that gc writes.
func refWeight(root Root) float64 { return float64(4 * (len(root.ref.Name) + len(root.ref.Value))) }

// take pays for a root and its objects, if there is room.
func (b *budget) take(root Root, ids []objects.ID) bool {
	cost := 0.0
	if root.Kind != outputRoot {
		cost = refWeight(root)
	}
	counted := map[objects.ID]bool{}
	for _, id := range ids {
		if !counted[id] {
			counted[id] = true
			cost += b.weights[id]
		}
	}
	if cost > b.left {
		return false
	}
	b.left -= cost
	for _, id := range ids {
		delete(b.weights, id)
	}
	return true
}
