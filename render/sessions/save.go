package sessions

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/jevctx/jevctx/objects"
)

// overdueSaves are the conversations whose commits a busy store did not take. Each may have had its last request,
// so no later request can be relied on to save them.
type overdueSaves struct {
	mu sync.Mutex
	// conversations are keyed by name.
	conversations map[string]*conversation
	// retry is set while there are any.
	retry *time.Timer
	// saving is held while they are being saved.
	saving sync.Mutex
}

// save stores the commits that a conversation has in memory.
func (m *Manager) save(ctx context.Context, c *conversation) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	repo := m.newRepo()
	defer repo.Close()
	c.unsaved = 0
	session, err := repo.Open(c.name)
	if err != nil {
		return err
	}
	ctx, cancel := m.withLockTimeout(ctx)
	defer cancel()
	saved, err := repo.Save(ctx, session)
	if errors.Is(err, objects.ErrBusy) {
		m.saveLater(c)
	}
	if err != nil {
		return unlessOvertaken(err)
	}
	repo.Pool.Put(saved)
	return nil
}

func (m *Manager) saveLater(c *conversation) {
	const pause = 2 * time.Second
	o := &m.overdue
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.retry == nil {
		o.conversations = map[string]*conversation{}
		// The caller has been told of the busy store, and another such failure only sets the timer again.
		// A panic costs these saves, which the next request makes up for, and must not end the process.
		o.retry = time.AfterFunc(pause, func() {
			defer func() { _ = recover() }()
			_ = m.saveOverdue()
		})
	}
	o.conversations[c.name] = c
}

// saveOverdue tries once to save each overdue conversation.
func (m *Manager) saveOverdue() error {
	m.overdue.saving.Lock()
	defer m.overdue.saving.Unlock()
	var failure error
	for _, c := range m.overdue.takeAll() {
		// One wait for a store that is still busy is enough.
		if errors.Is(failure, objects.ErrBusy) {
			m.saveLater(c)
			continue
		}
		if err := m.save(context.Background(), c); err != nil {
			failure = fmt.Errorf("store the last requests of %s: %w", c.name, err)
		}
	}
	return failure
}

// takeAll returns the conversations, and calls off their retry.
func (o *overdueSaves) takeAll() map[string]*conversation {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.retry != nil {
		o.retry.Stop()
	}
	all := o.conversations
	o.conversations = nil
	o.retry = nil
	return all
}
