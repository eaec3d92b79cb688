package objects

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/jevctx/jevctx/objects/hint"
	"github.com/jevctx/jevctx/objects/internal/logfile"
)

// The errors that callers tell apart, with [errors.Is].
var (
	// ErrNotFound is an id that the store has no object for.
	ErrNotFound = errors.New("not in the store")
	// ErrForgotten is an object that gc has dropped.
	ErrForgotten = hint.With(errors.New("forgotten by gc"),
		"it is gone for good; run the command or read the file again")
	// ErrCorrupt is bytes that are not what was written.
	ErrCorrupt = logfile.ErrCorrupt
	// ErrUnreadable is the [ErrCorrupt] of acknowledged writes that are lost whole. What they did to refs is unknown.
	ErrUnreadable = logfile.ErrUnreadable
	// ErrRead is a read that the system refused. It says nothing of what the store holds, and may not happen again.
	ErrRead = logfile.ErrRead
	// ErrBusy is a lock that did not come free in time.
	ErrBusy = hint.With(errors.New("the store is locked by another process"),
		"try again, or end the jevctx process that is stuck")
	// ErrConflict is a write whose [Batch.Expect] or [Batch.Need] no longer holds.
	ErrConflict = errors.New("changed by another process")
)

var errInMemory = errors.New("a store in memory needs no upkeep")

func objectError(id ID, cause error) error { return fmt.Errorf("object %s: %w", id.Short(), cause) }

// writeError says what to do about the system's refusal to write. It leaves other errors, and nil, as they are.
func writeError(err error) error {
	fromSystem := errors.As(err, new(*fs.PathError)) || errors.As(err, new(*os.LinkError))
	if !fromSystem || errors.Is(err, ErrRead) {
		return err
	}
	return hint.With(fmt.Errorf("cannot write to the store: %w", err),
		"check that its disk has room and that you may write there, or name another folder with --store")
}
