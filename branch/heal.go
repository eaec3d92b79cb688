package branch

import (
	"context"
	"fmt"

	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/objects"
)

// healFrom offers a damaged store every part of a transcript; it keeps those of which it has no sound copy.
// This needs no session, since the damage may be what keeps one from loading.
func (r *Repo) healFrom(ctx context.Context, input Input) error {
	if !r.Store.Damaged() {
		return nil
	}
	data, err := input.read()
	if err != nil {
		return err
	}
	doc, err := transcript.Split(data)
	if err != nil || !doc.HasBegun() {
		return nil //nolint:nilerr // The import itself says why it refuses the file.
	}
	var batch objects.Batch
	for _, piece := range doc.Pieces {
		batch.Put(objects.Gap, piece.Gap)
		container := batch.Put(objects.Message, piece.Record)
		for _, id := range TextsIn(doc.Format, piece.Record) {
			batch.Link(id, container)
		}
	}
	batch.Put(objects.Gap, doc.Tail)
	if err := r.Write(ctx, &batch); err != nil {
		return fmt.Errorf("store the messages again: %w", err)
	}
	return nil
}
