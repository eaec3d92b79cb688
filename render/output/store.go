package output

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/judge/jev"
	"github.com/jevctx/jevctx/judge/logs"
	"github.com/jevctx/jevctx/objects"
)

// A wholeOutput is all of some output, on its way to the store.
type wholeOutput struct {
	text *objects.TextWriter
	// head is the output's start, and folder where its command ran.
	head   []byte
	folder string
}

// waits limits how long Jev and the store may take. Zero leaves each its own limit.
type waits struct{ jev, store time.Duration }

func within(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	if limit == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeout(ctx, limit)
}

// store lets Jev add to an excerpt and, if that is still worth showing, stores the whole output durably.
func (p Pruner) store(ctx context.Context, e *excerpt, whole wholeOutput, limits waits) Pruned {
	var batch objects.Batch
	var err error
	if e.id, err = whole.text.Finish(&batch); err != nil {
		return Pruned{StoreError: err}
	}
	rated := rating{judge: "local judge"}
	if p.Jev != nil && e.worthShowing(keptLines(e.selection, false)) {
		rated = p.rate(ctx, e, limits.jev)
	}
	text := e.text(rated.judge)
	if !e.worthShowing(text) {
		return Pruned{Reason: "little of it is noise", JevError: rated.err}
	}

	// The bytes per token depend on the alphabet, which is taken to be the same throughout as at the start.
	size := e.selection.Bytes
	tokens := size * int64(branch.EstimateTokens(string(whole.head))) / int64(len(whole.head))
	ctx, cancel := within(ctx, limits.store)
	defer cancel()
	err = branch.SaveOutput(ctx, p.Store, &batch, branch.Output{
		ID:      e.id,
		Time:    time.Now().UTC(),
		Command: fmt.Sprintf("%.500s", e.command),
		Folder:  whole.folder,
		Host:    e.host,
		Fee:     rated.fee,
		Before:  branch.OutputSize{Bytes: size, Tokens: tokens},
		After:   branch.OutputSize{Bytes: int64(len(text)), Tokens: int64(branch.EstimateTokens(text))},
	})
	if err != nil {
		return Pruned{ID: e.id, StoreError: err, JevError: rated.err}
	}
	return Pruned{Text: text, ID: e.id, Tokens: int(tokens), Reason: e.reason(), JevError: rated.err}
}

// A rating is how asking Jev went.
type rating struct {
	// judge is the footer's words for who chose the lines.
	judge string
	fee   float64
	err   error
}

// rate lets Jev add lines to an excerpt.
func (p Pruner) rate(ctx context.Context, e *excerpt, limit time.Duration) rating {
	ctx, cancel := within(ctx, limit)
	defer cancel()
	question := logs.Rating{Task: e.task, Command: e.command, Threshold: p.Settings.Threshold}
	usage, err := e.selection.Rate(ctx, p.Jev, question)
	if err == nil {
		return rating{judge: "judged with Jev", fee: usage.Fee}
	}
	cause := err.Error()
	if failure, ok := errors.AsType[*jev.Error](err); ok {
		cause = string(failure.Cause) // A server's own words do not belong in the agent's context.
	}
	return rating{judge: "local judge (Jev: " + cause + ")", fee: usage.Fee, err: err}
}
