package objects

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/gofrs/flock"
)

// A store has two locks, which the system frees when their process dies. The write lock is held for one append.
// The upkeep lock is held for all of a gc, a repair or the building of an index, and is taken first.

// longestWait ends the wait for a process that is stuck.
const longestWait = 30 * time.Second

// lockWrites waits for the write lock. It takes a free one even if ctx is done.
func (d *disk) lockWrites(ctx context.Context) (unlock func(), err error) {
	ctx, cancel := context.WithTimeout(ctx, longestWait)
	defer cancel()
	start := time.Now()
	if err := d.awaitTurn(ctx); err != nil {
		return nil, d.lockError(writeLock, start, err)
	}
	lock, err := d.awaitLock(ctx, writeLock)
	if err != nil {
		<-d.turn
		return nil, d.lockError(writeLock, start, err)
	}
	return func() {
		_ = lock.Unlock()
		<-d.turn
	}, nil
}

// lockUpkeep waits for the upkeep lock. It takes a free one even if ctx is done.
func (d *disk) lockUpkeep(ctx context.Context) (unlock func(), err error) {
	ctx, cancel := context.WithTimeout(ctx, longestWait)
	defer cancel()
	start := time.Now()
	lock, err := d.awaitLock(ctx, upkeepLock)
	if err != nil {
		return nil, d.lockError(upkeepLock, start, err)
	}
	return func() { _ = lock.Unlock() }, nil
}

// tryLockUpkeep takes the upkeep lock if it is free.
func (d *disk) tryLockUpkeep() (unlock func(), ok bool) {
	lock := d.lockFile(upkeepLock)
	ok, _ = lock.TryLock()
	return func() { _ = lock.Unlock() }, ok
}

func (d *disk) lockFile(name string) *flock.Flock {
	return flock.New(d.path(name), flock.SetPermissions(0o600))
}

func (d *disk) awaitLock(ctx context.Context, name string) (*flock.Flock, error) {
	lock := d.lockFile(name)
	locked, err := lock.TryLock()
	if !locked && err == nil {
		_, err = lock.TryLockContext(ctx, time.Millisecond)
	}
	return lock, err
}

func (d *disk) awaitTurn(ctx context.Context) error {
	// If both cases below were ready, select would pick either.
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

func (d *disk) lockError(name string, start time.Time, cause error) error {
	if !errors.Is(cause, context.DeadlineExceeded) {
		return cause
	}
	waited := time.Since(start).Round(100 * time.Millisecond)
	return fmt.Errorf("%w: waited %v for %s", ErrBusy, waited, d.path(name))
}
