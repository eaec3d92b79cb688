package objects

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/gofrs/flock"
)

// longestWait ends the wait for a process that is stuck.
const longestWait = 30 * time.Second

// tryLock takes one of the store's locks if it is free. The system frees a lock when its process dies.
func (d *disk) tryLock(name string) (unlock func(), ok bool) {
	lock := d.lockFile(name)
	ok, _ = lock.TryLock()
	return func() { _ = lock.Unlock() }, ok
}

func (d *disk) lockFile(name string) *flock.Flock {
	return flock.New(d.path(name), flock.SetPermissions(0o600))
}

// lock waits for one of the store's locks. It takes a free one even if ctx is done.
func (d *disk) lock(ctx context.Context, name string) (unlock func(), err error) {
	ctx, cancel := context.WithTimeout(ctx, longestWait)
	defer cancel()
	start, lock, leave := time.Now(), d.lockFile(name), func() {}
	busy := func(err error) error {
		if errors.Is(err, context.DeadlineExceeded) {
			return fmt.Errorf("%w: waited %v for %s", ErrBusy, time.Since(start).Round(100*time.Millisecond), lock.Path())
		}
		return err
	}
	if name == writeLock {
		if err := d.awaitTurn(ctx); err != nil {
			return nil, busy(err)
		}
		leave = func() { <-d.turn }
	}
	locked, err := lock.TryLock()
	if !locked && err == nil {
		locked, err = lock.TryLockContext(ctx, time.Millisecond)
	}
	if !locked {
		leave()
		return nil, busy(err)
	}
	return func() { _ = lock.Unlock(); leave() }, nil
}

func (d *disk) awaitTurn(ctx context.Context) error {
	select {
	case d.turn <- struct{}{}:
		return nil
	default:
	}
	select {
	case d.turn <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
